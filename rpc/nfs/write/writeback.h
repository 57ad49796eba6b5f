/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An inode's writes, from submission to stable storage.
 *
 * Writes and changes of size start in the order made. The one at the head of
 * the queue waits while it overlaps one that is unanswered. What the server
 * answers UNSTABLE enters a range map, replacing older bytes, and leaves it by
 * a COMMIT with the same verifier (RFC 1813 3.3.7). With another verifier it
 * is written again, FILE_SYNC, so that no byte is written more than twice. A
 * write is settled, and its memory let go, when it has no range left.
 *
 *   write.c      submission, copies and gathering
 *   writeback.c  ordering and WRITEs
 *   commit.c     COMMITs, rewrites, and the sweep of idle data
 *   sync.c       waiting for writes, and their errors and attributes
 */
#ifndef RPC_NFS_WRITEBACK_H
#define RPC_NFS_WRITEBACK_H

#include "rpc/nfs/write/budget.h"
#include "rpc/nfs/write/rangemap.h"
#include "rpc/nfs/core/request.h"

/* Carries a write's WRITEs, one at a time, or an inode's COMMITs. */
struct nfs_lane {
	struct nfs_op op;
	struct nfs_write *write;
	struct rdmanfs_result result;
	max_align_t state[];
};

/* The attributes around some changes that may have run in any order. */
struct nfs_span {
	struct rdmanfs_change change;
	uint64_t covered; /* the sum of the steps that the changes made */
	unsigned int count;
	bool has_gap;
};

struct nfs_write {
	struct range_owner owner; /* holds itself until it is answered */
	struct nfs_writeback *wb;
	struct cds_list_head link; /* in unsettled */
	struct cds_list_head turn; /* in queued, then in sent */
	uint64_t number; /* from 1, in the order made; 0 for a rewrite */
	struct rdmanfs_file *file; /* held; NULL for a change of size */
	struct nfs_request *request; /* ends with the answer; or NULL */
	void (*release)(void *context);
	void *context;
	struct rpcrdma_task release_task;

	const char *data;
	struct nfs_copy copy; /* if the data is ours */
	uint64_t start;
	uint64_t end;
	uint64_t next; /* what is not yet given to a lane */
	bool stable; /* goes as FILE_SYNC */
	bool buffered; /* its attributes go to the next sync */
	bool early; /* completes before it is stable */
	bool after_sync; /* starts only when earlier writes are settled */

	struct nfs_lane *first_lane; /* made early, while failure is harmless */
	unsigned int lanes;
	int error;
	struct nfs_span span;
};

struct nfs_writeback {
	struct nfs_inode *inode;
	struct cds_list_head link; /* in fs->open_inodes, under fs->lock */
	atomic_uint early_writes; /* unsettled; none, and reads need no lock */

	pthread_mutex_t lock; /* over the rest, and the writes */
	uint64_t last_number;
	struct cds_list_head unsettled;
	struct cds_list_head queued;
	struct cds_list_head sent;
	struct cds_list_head settled;
	struct nfs_write *gather; /* last in the queue, and still growing */
	bool gather_is_new; /* begun since the last sweep */
	uint64_t stream_at; /* where the last full copy ended */
	struct range_map unanswered;
	size_t window_used;

	struct range_map uncommitted;
	struct cds_list_head lost; /* its ranges that are to be written again */
	struct nfs_lane *commit;
	bool committing;
	uint64_t epoch; /* COMMITs started; one covers earlier epochs' ranges */
	uint64_t since_commit; /* bytes */
	/* Writes' numbers: what the last COMMIT covered, and the sweep wants */
	uint64_t committed_up_to;
	uint64_t commit_after;
	unsigned int age; /* sweeps since a COMMIT */

	/* Early writes lie between these. */
	uint64_t low;
	uint64_t high;
	struct cds_list_head flushers; /* requests, oldest first */
	struct cds_list_head syncers;
	struct nfs_span span;
	unsigned int
		errors_reported; /* the inode's count, at the last report */
	max_align_t version_state[];
};

/* write.c */

/* A write with its first lane, or NULL. */
struct nfs_write *nfs_write_create(struct rdmanfs_file *file, const void *data,
				   uint64_t start, uint64_t end);
void nfs_write_destroy(struct nfs_write *write);
/* Runs the request's SETATTR in its turn among the writes, then op.done. */
void nfs_writeback_resize(struct nfs_writeback *wb,
			  struct nfs_request *request);

/* writeback.c */

struct nfs_writeback *nfs_writeback_create(struct nfs_inode *inode);
void nfs_writeback_destroy(struct nfs_writeback *wb);
struct nfs_lane *nfs_lane_create(struct rdmanfs *fs, enum nfs_proc proc,
				 nfs_done_fn done);
void nfs_lane_written(struct nfs_op *op, int status);
void nfs_write_answered_locked(struct nfs_write *write);
/* The number up to which all writes have been answered. */
uint64_t nfs_writeback_answered_locked(const struct nfs_writeback *wb);
/* Starts what can start, and unlocks. */
void nfs_writeback_push_and_unlock(struct nfs_writeback *wb);
/* The same from a callback: it also ends what has ended. */
void nfs_writeback_run_and_unlock(struct nfs_writeback *wb);

/* commit.c */

void nfs_lane_committed(struct nfs_op *op, int status);
/* A COMMIT for the caller to start, if one is due. */
struct nfs_op *nfs_commit_next_locked(struct nfs_writeback *wb);
/* A write for the oldest lost range, if that can be written now. */
struct nfs_write *nfs_rewrite_next_locked(struct nfs_writeback *wb);
/* Sends, and in the end commits, data that nobody syncs. */
void nfs_sweep(struct rdmanfs *fs);
void nfs_sweep_soon(struct rdmanfs *fs);
/* Commits every file's data, because the budget is spent. */
void nfs_reclaim_now(struct rdmanfs *fs);

/* sync.c */

/* Goes on, with 0 or -ECANCELED, when earlier writes have been answered. */
void nfs_writeback_flush(struct nfs_writeback *wb, struct nfs_request *request,
			 nfs_done_fn next);
/* The same, when they are stable or have failed. */
void nfs_writeback_sync(struct nfs_writeback *wb, struct nfs_request *request,
			nfs_done_fn next);
void nfs_writeback_cancel_wait(struct nfs_request *request);
/* The write that the oldest waits for; UINT64_MAX if none waits. */
uint64_t nfs_waiters_first(const struct cds_list_head *waiters);
/* Takes out a request whose wait is over, if there is one. */
struct nfs_request *nfs_waiter_next_locked(struct nfs_writeback *wb);

/* Whether it has had any write or change of size. */
bool nfs_writeback_used(struct nfs_writeback *wb);

/* Errors from before a file was opened are not its own. */
void nfs_writeback_admit(struct rdmanfs_file *file);
/* Returns, once, an error that the file has not had from a sync. */
int nfs_writeback_take_error(struct rdmanfs_file *file);
/* Blocks. Returns an error that no sync has reported. */
int nfs_writeback_drain(struct nfs_inode *inode);

void nfs_span_add(struct nfs_span *span, const struct rdmanfs_change *change);
/* Widens a change of attributes over the buffered writes before it. */
void nfs_writeback_take_span(struct nfs_writeback *wb,
			     struct rdmanfs_change *change);
/* Counts writes that the server has not had, or has lost, in a size. */
void nfs_writeback_fix_size(struct nfs_writeback *wb,
			    struct rdmanfs_attr *attr);
/* The same, if the handle's inode is open. */
void nfs_writeback_fix_size_of(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
			       struct rdmanfs_attr *attr);

#endif
