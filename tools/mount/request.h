/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A FUSE request, from its arrival until its last call has completed. It is an
 * operation of rpc/fs/op.h, whose last step answers; our need_*() functions are
 * like the fs_need_*() there.
 *
 * A request whose caller was killed is answered early, and is then abandoned.
 */
#ifndef TOOLS_MOUNT_REQUEST_H
#define TOOLS_MOUNT_REQUEST_H

#include <urcu/compiler.h>

#include "tools/mount/nodes.h"

struct buffer;
struct fuse_in_header;
struct request;

typedef bool (*holds_up_fn)(const struct request *other,
			    const struct request *rq);

#define MAX_PIECES 2 /* that one READ is answered from; read-ahead.h */

/* What a READ or a WRITE has beside op.io; under the inode's lock. */
struct transfer {
	struct cds_list_head link; /* see transfers.h */
	struct cds_list_head followers;
	size_t count; /* that was read */
	uint64_t kernel_offset; /* differs if it was moved */
	int flags; /* of the write(2), or the mode of fallocate(2) */
	bool direct;
	bool overtaken;
	bool in_order; /* with the other pieces of its write(2) */
	bool moved;
	struct buffer *unpinned;
	fuse_req_t claimed;
	struct request *pieces[MAX_PIECES];
	struct {
		unsigned int
			users; /* the list, and the READs that it answers */
		uint32_t generation;
		size_t given;
	} ahead; /* of a piece, which has op.file until it arrives */
};

struct request {
	struct fs_op op;
	fuse_req_t req; /* NULL once answered; set under mount->lock too */
	struct cds_list_head waiting; /* in the mount's list, until then */
	struct cds_list_head queue; /* for a buffer, or for another thread */
	struct cds_list_head review; /* the main thread's own */
	_Atomic uint64_t parked_until; /* if not 0, it goes on then anyway */
	bool awaits_buffer; /* under the buffers' lock */
	struct buffer *buffer;
	void *xattr_value; /* freed with it */

	/* Constant once it has started. */
	void (*first)(struct fs_op *op);
	uint64_t started;
	fuse_ino_t node; /* by which the kernel named op.inode */
	uint64_t unique; /* the kernel's number for it, less UNIQUE_RESENT */
	struct fuse_in_header *as_read; /* a copy, if it may wait for a lock */
	pid_t pid;
	bool resent; /* an earlier daemon had read it */
	bool left; /* to an heir; it no longer counts among the requests */
	bool had_begun; /* and left its intent */
	bool mapped; /* a WRITE of stores that succeeded long ago; it goes on */
	bool needs_no_attr; /* not even of an inode that has just woken */
	bool direct_write;
	bool may_wait_for_lock; /* which any signal ends */

	struct intent_record *intent; /* these two: intents.h */
	bool found_at_target;
	bool retried; /* these two: retries.h */
	struct retry_record *retry;
	bool named; /* the kernel has taken an answer that names op.child */
	bool only_walks; /* see walks.h */
	uint32_t acl_generation; /* for need_searchers() */
	uint64_t evictions; /* for need_names_settled() */
	unsigned int size_tries; /* for need_size_told() */
	uint64_t locked_end; /* these three: for need_true_pages() */
	bool refreshed;
	int refresh_error;
	struct {
		uint64_t since; /* later transfers do not count */
		struct cds_list_head *among;
		holds_up_fn holds_up;
	} order;

	union {
		struct transfer transfer;
		uint64_t size_cap; /* of a GETATTR */
		struct {
			bool names_file;
			bool truncates;
			bool has_mtime; /* which the kernel will keep */
		} setattr;
		struct fuse_file_info opened_dir; /* an OPENDIR's answer */
		bool also_reads; /* an open for writing only, for the kernel */
		struct {
			uint64_t size; /* the inode's, as it began */
			uint64_t end; /* the size to give the kernel, or 0 */
			char last_byte;
		} refresh;
		struct {
			struct cds_list_head names;
			bool evicting;
		} recall;
		struct {
			struct cds_list_head waiter;
			_Atomic pid_t thread; /* that is giving the notice */
			struct rpcrdma_task look;
		} probe;
		struct {
			char *path;
			int status;
		} refusal;
		struct {
			size_t size;
			off_t offset;
			bool plus;
		} dirents;
		struct rdmanfs_statfs statfs;
	};
	char storage[];
};

static inline struct request *request_of(struct fs_op *op)
{
	return caa_container_of(op, struct request, op);
}

/* What libfuse does not pass on, of the request that this thread is taking. */
struct arrival {
	const struct fuse_in_header *header;
	struct intent_record *intent;
};

extern __thread struct arrival arrival;

/* With no lock. If it returns NULL it has answered. Names may be NULL. */
struct request *request_create(fuse_req_t req, fuse_ino_t id, const char *name,
			       const char *to_name);
struct request *request_create_on_file(fuse_req_t req, fuse_ino_t id,
				       const struct fuse_file_info *fi);
/* Takes the first step. NULL will do for a request. */
void request_start(struct request *rq, void (*first)(struct fs_op *op));
/* One of our own, which nobody waits for; or NULL. So may the last two be. */
struct request *request_create_internal(struct mount *mount,
					struct fs_inode *inode,
					const char *name);

/* As fs_op_after_unlock(), but in a while, and on the main thread. */
void request_postpone(struct request *rq, void (*next)(struct fs_op *op));
/* With no lock. */
void requests_resume_postponed(struct mount *mount);

/* Takes over the duty to answer; NULL if it has been answered. */
fuse_req_t request_claim(struct request *rq);
/* Only answers, if that is still to do. */
void request_fail(struct request *rq, int status);
/* The last step: answers likewise, and lets go of all that the request has. */
void reply_status(struct fs_op *op, int status);
/* A step for any thread with a reference: answers now, and gives up waiting. */
void request_abandon(struct fs_op *op, int status);

#endif
