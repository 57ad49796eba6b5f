/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A request is one call of <rdmanfs_fs.h>: an operation of rpc/fs, with the
 * caller's arguments and a way to complete. Its first step is run again after
 * -ESTALE, so the arguments stay here, and go into the operation's own union
 * only after the walk, which uses that too.
 */
#ifndef RPC_FS_PATH_REQUEST_H
#define RPC_FS_PATH_REQUEST_H

#include <rdmanfs_fs.h>
#include <urcu/compiler.h>

#include "rpc/fs/file.h"
#include "rpc/fs/path/cursor.h"
#include "rpc/nfs/calls/whole-file.h"
#include "rpc/nfs/core/freelist.h"
#include "rpc/nfs/write/budget.h"

struct rdmanfs_fs {
	struct fs_cache *cache;
	struct rpcrdma_client *client;
	char *root_path;
	atomic_int lost; /* the error of writes that no call has reported */
	atomic_bool stopped;
	struct freelist idle; /* requests */

	pthread_mutex_t
		lock; /* over the rest; taken after any other of rpc/fs */
	struct cds_list_head
		active; /* requests, until their callback returns */
	struct cds_list_head waiters; /* for "active" to be empty */
	struct cds_list_head dirs; /* that the caller has open */
};

/* It is file->upper. */
struct rdmanfs_fs_file {
	struct fs_file *file;
	atomic_uint users; /* 1 until it is closed, and 1 for each request */
	struct fs_op *closer; /* takes its step when no user is left */
};

struct path_transfer {
	struct iovec *iov; /* "one", or allocated */
	struct iovec one;
	size_t skip; /* in iov[index] */
	int index;
	size_t size;
	size_t done;
	uint64_t offset;
	bool at_end;
	bool on_device; /* some segment is */
	char *bounce; /* from the heap, unless it is "borrowed" */
	struct nfs_copy borrowed;
	char *data; /* of the piece in flight */
};

struct path_request {
	struct fs_op op;
	struct rdmanfs_fs *fs;
	struct cds_list_head link; /* these three: under fs->lock */
	struct path_request *next_cancelled;
	bool cancelled;

	void (*done)(void *context, int status);
	void *context;
	struct rpcrdma_task task;
	int woken;
	int status;

	fs_step_fn first;
	bool retried;
	bool insists; /* it can be neither cancelled nor retried */
	struct rdmanfs_fs_file *file; /* of which it is a user */
	struct rdmanfs_fs_file *source; /* likewise; of a copy */
	struct rdmanfs_fs_dir *dir; /* likewise; the root of its paths */
	struct path_cursor paths[2];
	struct path_cursor *at; /* the one being walked, or last walked */

	/* Arguments */
	int flags;
	uint32_t mode;
	struct stat *st;
	struct path_transfer transfer;
	union {
		struct rdmanfs_fs_file **opened;
		struct rdmanfs_fs_dir **opened_dir;
		dev_t device;
		uint64_t *found;
		struct {
			void *value;
			size_t size;
			void (*act)(struct fs_op *op, fs_step_fn next);
		} xattr;
		struct {
			struct rdmanfs_attr attr;
			unsigned int which;
		} set;
		struct {
			struct rdmanfs_fs_listing **out;
			struct rdmanfs_fs_listing *listing;
			uint64_t began;
			bool in_parts;
		} list;
		struct {
			bool writes;
			bool reached_file; /* which one compound cannot do */
			fs_step_fn otherwise;
			size_t start; /* of the part that the server walks */
			struct nfs_whole_walk walk;
		} whole;
	};
};

static inline struct path_request *path_request_of(struct fs_op *op)
{
	return caa_container_of(op, struct path_request, op);
}

/* Where its paths start. */
struct fs_inode *path_root(const struct path_request *request);

/* Records strerror()'s text for rdmanfs_last_error(), and returns the error. */
int path_fail(int error);

/*
 * These set the thread's message if they fail. Otherwise path_run() or
 * path_discard() follows. The paths are copied; only the second may be NULL.
 */
int path_request_create(struct rdmanfs_fs *fs, const char *path,
			const char *second, const struct rdmanfs_fs_call *call,
			struct path_request **request);
/* Sets op.file and op.inode. */
int path_request_on_file(struct rdmanfs_fs_file *file, bool closes,
			 const struct rdmanfs_fs_call *call,
			 struct path_request **request);
int path_discard(struct path_request *request, int error);
/* Takes the first step, and waits for the last unless there is a callback. */
int path_run(struct path_request *request, fs_step_fn first);

/* In a step: from here on it runs to its end. */
void path_insist(struct fs_op *op);
/* The last step. */
void path_finish(struct fs_op *op, int status);

/* With no lock held. */
void path_file_put(struct rdmanfs_fs_file *file);

/* Cancels all, and from now on accepts only closes. */
void path_requests_stop(struct rdmanfs_fs *fs);

#endif
