/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A FUSE request, from its arrival until its last call has completed.
 *
 * It runs as a chain of steps, each under the mount's lock. A step ends in one
 * of three ways, after which it must not touch the request: it makes a call, it
 * hands over to a helper that takes the next step, or it answers.
 *
 * A request whose caller was killed is answered early, and is then "abandoned".
 * Its calls still complete, but it leaves any queue at once, and a helper gives
 * its next step -EINTR.
 */
#ifndef TOOLS_MOUNT_REQUEST_H
#define TOOLS_MOUNT_REQUEST_H

#include "tools/mount/node.h"

struct buffer;
struct open_dir;
struct open_file;
struct request;

typedef void (*step_fn)(struct request *rq, int status);
typedef bool (*holds_up_fn)(const struct request *other,
			    const struct request *rq);

struct request {
	struct mount *mount;
	fuse_req_t req; /* NULL once answered */
	struct cds_list_head waiting; /* in the mount's list, until then */
	struct cds_list_head queue; /* parked, or for another thread */
	step_fn step; /* after the call in flight */
	step_fn resume; /* after the helper at work */
	void (*unlocked)(struct request *rq);
	uint64_t started;
	uint64_t sent;
	pid_t pid;
	uint64_t parked_until; /* if not 0, it goes on then regardless */
	bool parked;
	bool abandoned;
	bool mapped; /* a WRITE of stores that succeeded long ago; it goes on */
	bool direct_write;
	bool retried; /* see retries.h */
	bool only_walks; /* see walks.h */
	bool must_complete; /* do not cancel the call in flight */
	bool interruptible; /* any signal cancels the call in flight */
	bool has_groups;
	struct rpcrdma_cred cred;

	/* References, dropped at the end. */
	struct node *node; /* what it is about, or the directory of "name" */
	struct node *other; /* the directory of "to_name", or a link's source */
	struct node *child; /* what "name" leads to */
	struct node *victim; /* what is losing a name */
	struct open_file *file;
	struct buffer *buffer;
	const char *name;
	const char *to_name; /* or a symbolic link's text */

	struct node *subject; /* of the helper at work */
	struct open_file *syncing; /* the file that it is at */
	uint32_t rights; /* that it is checking */
	uint32_t awaited; /* these two: for need_settled() */
	uint64_t last_awaited;
	uint64_t ticket; /* from node_unsettle() */
	step_fn after_acl; /* these two: for need_searchers() */
	uint32_t acl_generation;
	uint64_t inode; /* for looking at the caller's descriptors */
	unsigned int size_tries; /* for need_size_told() */
	uint64_t locked_end; /* these three: for need_true_pages() */
	bool refreshed;
	int refresh_error;
	struct {
		uint64_t since; /* later writes and transfers do not count */
		struct cds_list_head *among;
		holds_up_fn holds_up;
	} order;
	const struct node *attr_fetched; /* by a call of this request */
	struct rdmanfs_call call;
	struct rdmanfs_result result;

	union {
		struct {
			struct rdmanfs_attr attr;
			unsigned int which;
		} set;
		uint64_t size_cap; /* of a GETATTR */
		struct {
			uint32_t mode;
			dev_t device;
			int flags;
			int error;
			struct rdmanfs_file *handle;
			struct open_file *file;
		} make;
		struct {
			struct cds_list_head link; /* see transfers.h */
			struct cds_list_head followers;
			size_t size;
			size_t count; /* that was read */
			uint64_t offset;
			uint64_t kernel_offset; /* differs if it was moved */
			uint64_t size_before;
			enum rdmanfs_write_kind kind;
			int flags; /* of the write(2) */
			bool direct;
			bool overtaken;
			bool in_order; /* with the other pieces of its write(2)
					*/
			bool moved;
			struct buffer *unpinned;
			fuse_req_t claimed;
		} io;
		struct {
			uint64_t size; /* the node's, as it began */
			uint64_t end; /* the size to give the kernel, or 0 */
			char last_byte;
		} refresh;
		struct {
			struct cds_list_head names;
			bool evicting;
		} recall;
		struct {
			struct cds_list_head waiter;
			char *name;
			_Atomic pid_t thread; /* that is giving the notice */
			struct rpcrdma_task look;
			unsigned int users;
		} probe;
		struct {
			char *path;
			int status;
		} refusal;
		struct {
			struct open_dir *dir;
			size_t size;
			off_t offset;
			uint64_t cookie;
			unsigned int rescans;
			bool seeking; /* the cookie, from the top */
			bool plus;
			struct rdmanfs_cursor start;
			struct rdmanfs_cursor cursor;
			struct rdmanfs_listing *listing;
		} list;
		struct {
			struct rdmanfs_lock range;
			unsigned int flags;
			int error;
			unsigned int retries; /* left, should it be refused */
			struct rpcrdma_task pause;
		} lock;
		struct {
			struct silly_name *silly;
			const char *name;
			int error;
		} hide;
		struct rdmanfs_statfs statfs;
		char *link_text;
	};
	char storage[];
};

void mount_lock(struct mount *mount);
/* Also runs what was left for request_after_unlock(). */
void mount_unlock(struct mount *mount);
/*
 * Without the lock: waits until the workers have taken up each close(2),
 * read-ahead and write that they have read from the kernel.
 */
void mount_await_intake(struct mount *mount);

/* Without the lock. If it returns NULL it has answered. Names may be NULL. */
struct request *request_create(fuse_req_t req, fuse_ino_t id, const char *name,
			       const char *to_name);
struct request *request_create_on_file(fuse_req_t req, fuse_ino_t id,
				       const struct fuse_file_info *fi);
/* Takes the lock, references to "node", "other" and "file", and a step. */
void request_start(struct request *rq, void (*first)(struct request *rq));
/* Under the lock: one of our own, which nobody waits for. */
struct request *request_create_internal(struct mount *mount);

/* The caller's. Supplementary groups are read on first use. */
const struct rpcrdma_cred *request_cred(struct request *rq);

/* request_sent(rq, rdmanfs_getattr(..., request_call(rq, next))); */
const struct rdmanfs_call *request_call(struct request *rq, step_fn next);
/* The same for a call on an open file, which has its own credential. */
const struct rdmanfs_call *request_file_call(struct request *rq, step_fn next);
void request_sent(struct request *rq, int rc);
void request_sent_unlocked(struct request *rq, int rc);
/* The completion of every call. It takes the lock. */
void request_done(void *context, int status);

/* For helpers: takes the step in "resume". */
void request_resume(struct request *rq, int status);
/* For helpers: waits in a queue, unless it is or until it is abandoned. */
void request_park(struct request *rq, struct cds_list_head *queue);
void request_unpark(struct request *rq);
/* Takes it out of its queue, and resumes it after the unlock. */
void request_stop_waiting(struct request *rq);
/* Empties the queue and takes a step for each, which may park there again. */
void requests_release(struct cds_list_head *queue,
		      void (*next)(struct request *rq));
/* Takes a step that runs without the lock, on this thread. */
void request_after_unlock(struct request *rq, void (*next)(struct request *rq));
/* The same, but in a while, and on the main thread. */
void request_postpone(struct request *rq, void (*next)(struct request *rq));
/* Has the postponed steps taken after the unlock. */
void requests_resume_postponed(struct mount *mount);

/* Takes over the duty to answer; NULL if it has been answered. */
fuse_req_t request_claim(struct request *rq);
void request_drop_buffer(struct request *rq);
void request_destroy(struct request *rq);

/* Only answers, if that is still to do. */
void request_fail(struct request *rq, int status);
/* Answers, and destroys the request. */
void reply_status(struct request *rq, int status);

/* Answers now, and has the call in flight given up. */
void request_abandon(struct request *rq, int status);

#endif
