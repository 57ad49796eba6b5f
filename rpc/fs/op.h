/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An operation: a chain of steps between calls to the server.
 *
 * Each step runs under the operation's own lock and those of its four inodes.
 * It ends in one of three ways, after which it must not touch the operation: it
 * makes a call, it hands over to a function that takes the next step, or it
 * drops its reference.
 *
 * A function that takes a step "next" pushes it, and pops it when it is done,
 * at once if the caches allow. The fs_need_*() functions only get something
 * ready, and give -ECANCELED to an operation that has been abandoned. The
 * others give what came of their call.
 */
#ifndef RPC_FS_OP_H
#define RPC_FS_OP_H

#include "rpc/fs/locking.h"

#define FS_OP_DEPTH 8

struct fs_dir;
struct fs_file;
struct fs_op;

typedef void (*fs_step_fn)(struct fs_op *op, int status);

/* Its user zeroes it, most often as a part of something larger. */
struct fs_op {
	struct fs_cache *cache;
	void (*free)(struct fs_op *op);
	atomic_uint refs;
	pthread_mutex_t lock; /* taken before any inode's */

	struct fs_work work; /* its link also serves while it is parked */
	fs_step_fn step; /* after the call in flight, or the wait */
	int step_status;
	void (*unlocked)(struct fs_op *op);
	fs_step_fn stack[FS_OP_DEPTH];
	unsigned int depth;
	bool parked; /* under the lock of the inode whose queue it is in */
	bool abandoned;
	bool must_complete; /* do not cancel the call in flight */

	uint64_t tag; /* the user's name for it, in a ledger */
	struct rpcrdma_cred cred;
	/* If set, adds the supplementary groups when they are first needed. */
	void (*fetch_groups)(struct fs_op *op);

	/* References. Whoever sets one in a step also holds it. */
	struct fs_inode
		*inode; /* what it is about, or the directory of "name" */
	struct fs_inode
		*other; /* the directory of "to_name", or a link's source */
	struct fs_inode *child; /* what "name" leads to */
	struct fs_inode *victim; /* what is losing a name */
	struct fs_file *file; /* these three: see fs_op_drop_files() */
	struct fs_file *opened;
	struct fs_file *source; /* of a copy; "other" is its inode */
	const char *name;
	const char *to_name; /* or a symbolic link's text */

	struct fs_inode
		*subject; /* of the fs_need_*() at work; one of the four */
	const struct fs_inode *attr_fetched; /* by a call of this operation */
	uint32_t rights; /* that it last checked */
	uint32_t awaited; /* these three: settle.h */
	uint64_t last_awaited;
	uint64_t ticket;
	uint64_t sync_since;
	const char *xattr_name; /* these two: xattr.h */
	void *fetched;
	uint64_t sent;
	struct rdmanfs_call call;
	struct rdmanfs_result result;

	/* Arguments, and what the steps keep. */
	union {
		struct {
			struct rdmanfs_attr attr;
			unsigned int which;
		} set;
		struct {
			uint32_t mode;
			dev_t device;
			uint32_t umask; /* see fs_need_new_mode() */
			int flags; /* of open(2) */
			int rights; /* that those ask for, as R_OK and so on */
			int error;
			struct rdmanfs_file *handle;
			struct fs_file *file;
			void (*check)(struct fs_op *op, fs_step_fn next);
			bool wants_data; /* the user has none of it cached */
			struct nfs_open_extras extras;
		} make;
		struct {
			uint64_t offset;
			size_t size;
			enum rdmanfs_write_kind kind;
			uint64_t size_before;
			bool widened; /* see fs_write_widen() */
			uint64_t source_offset; /* these two: ranges.h */
			int whence;
			bool blind; /* the attributes expire, to spare the
				       server */
		} io;
		struct {
			struct fs_dir *dir;
			uint64_t cookie;
			bool rewind;
			bool seeking; /* the cookie, from the top */
			unsigned int rescans;
			size_t index;
			struct rdmanfs_cursor start;
			struct rdmanfs_cursor cursor;
			struct rdmanfs_listing *listing;
			bool uncached; /* see fs_dir_read() */
		} list;
		struct {
			struct rdmanfs_lock range;
			unsigned int flags;
			unsigned int retries; /* left, should it be refused */
			bool waiting; /* for another owner to let go */
			int error;
			struct rpcrdma_task pause;
		} locking;
		struct {
			struct fs_silly_name *silly;
			const char *name;
			int error;
		} hide;
		struct {
			void *value;
			size_t size;
			int flags; /* of setxattr(2) */
			bool removes;
		} xattr;
		char *link_text;
	};
};

/* Gives it one reference. "free" is called after the last, with no lock. */
void fs_op_init(struct fs_op *op, struct fs_cache *cache,
		void (*free_op)(struct fs_op *op));
/* A bare one on the heap, or NULL. */
struct fs_op *fs_op_create(struct fs_cache *cache);
void fs_op_get(struct fs_op *op);
void fs_op_put(struct fs_op *op);

/* Steps */

/* Takes a step now; the thread holds nothing. */
void fs_op_run(struct fs_op *op, fs_step_fn step, int status);
/* Takes it once the thread holds nothing. Only for whose turn it is. */
void fs_op_schedule(struct fs_op *op, fs_step_fn step, int status);
/* Likewise, but with no lock: for copying data, or what may take long. */
void fs_op_after_unlock(struct fs_op *op, void (*next)(struct fs_op *op));

void fs_op_push(struct fs_op *op, fs_step_fn next);
/* Pops a step and takes it. */
void fs_op_return(struct fs_op *op, int status);
/* The same, but with -ECANCELED if it has been abandoned. */
void fs_op_resume(struct fs_op *op, int status);

/* Calls: fs_op_sent(op, rdmanfs_getattr(..., fs_op_call(op, next))); */

const struct rpcrdma_cred *fs_op_cred(struct fs_op *op);
const struct rdmanfs_call *fs_op_call(struct fs_op *op, fs_step_fn next);
/* For a call on an open file, which has its own credential. */
const struct rdmanfs_call *fs_op_file_call(struct fs_op *op, fs_step_fn next);
void fs_op_sent(struct fs_op *op, int rc);
/* The completion of every call: takes op->step. */
void fs_op_done(void *op, int status);

/* Waiting, in a queue that belongs to one of its inodes */

/* Resumes at once if it has been abandoned. */
void fs_op_park(struct fs_op *op, struct cds_list_head *queue);
void fs_op_wake(struct fs_op *op, fs_step_fn step);
void fs_op_wake_all(struct cds_list_head *queue, fs_step_fn step);

#define fs_for_each_parked(op, next, queue)                                    \
	cds_list_for_each_entry_safe(op, next, queue, work.link)

/*
 * Within fs_op_run(), by anyone who has a reference: it leaves any queue, and
 * its call is cancelled unless it must complete.
 */
void fs_op_abandon(struct fs_op *op);

#endif
