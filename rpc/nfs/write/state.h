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
 * An "early" write is one that completes before it is stable: a buffered or an
 * unstable one.
 *
 *     queued --> sent --> answered --> settled
 *                           |   ^
 *                           v   |
 *                     lost, and rewritten
 *
 * A file calls only those that are listed below it:
 *
 *   replay.c     the writes that an earlier process accepted
 *   write.c      rdmanfs_write(): copying and gathering
 *   direct.c     the short way for a stable write
 *   alter.c      changes that bring no data, in their place among the writes
 *   sync.c       waiting for writes, and their errors and attributes
 *   sweep.c      the timer for data that nobody syncs
 *   writeback.c  the loop that sends every RPC, and takes every reply
 *   commit.c     when to COMMIT, and what to write again
 *   queue.c      a write's life, and which may be sent next
 *   waiters.c    the requests that wait for writes
 *   state.c      what is declared here
 *
 * Under them are budget.c, span.c, trail.c, journal.h, and rangemap.c with its
 * tree, extent.c.
 */
#ifndef RPC_NFS_WRITE_STATE_H
#define RPC_NFS_WRITE_STATE_H

#include "rpc/nfs/write/budget.h"
#include "rpc/nfs/write/rangemap.h"
#include "rpc/nfs/write/span.h"
#include "rpc/nfs/write/trail.h"

struct nfs_write {
	struct range_owner owner; /* holds itself until it is answered */
	struct nfs_writeback *wb;
	struct cds_list_head link; /* in unsettled */
	struct cds_list_head queue_link; /* in queued, then in sent */
	uint64_t number; /* from 1, in the order made; 0 for a rewrite */
	struct rdmanfs_file *file; /* held; NULL for a change with no data */
	struct nfs_request *request; /* ends with the answer; or NULL */
	void (*release)(void *context);
	void *context;
	struct rpcrdma_task release_task;

	const char *data;
	struct nfs_copy copy; /* if the data is ours */
	struct extent bytes; /* in unanswered, while it is */
	uint64_t next; /* what is not yet given to an RPC */
	bool stable; /* goes as FILE_SYNC */
	bool buffered; /* its attributes go to the next sync */
	bool early; /* completes before it is stable */
	bool after_sync; /* starts only when earlier writes are settled */

	/* Made early, while failure is harmless */
	struct nfs_write_rpc *first_rpc;
	unsigned int rpcs; /* in flight */
	int error;
	struct nfs_span span;
};

/* Carries WRITEs for one write, one at a time. */
struct nfs_write_rpc {
	struct nfs_op op;
	struct nfs_write *write;
	struct rdmanfs_result result;
	max_align_t state[];
};

struct nfs_writeback {
	struct nfs_inode *inode;
	struct rdmanfs_fh fh; /* the inode has no room for a whole one */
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
	struct extent *unanswered; /* of sent writes, and rewrites */
	size_t window_used;

	struct range_map uncommitted;
	struct cds_list_head lost; /* its ranges that are to be written again */
	struct nfs_op commit;
	bool committing;
	uint64_t commits; /* started so far; each range notes the count */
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
	struct nfs_trail trail;
	unsigned int errors_reported; /* the inode's count, when last told */
	max_align_t version_state[]; /* the inode's, then the COMMIT's */
};

/* An attachment's, so that writes allocate nothing once it has enough. */
struct nfs_write_freelists {
	struct freelist writes;
	struct freelist rpcs;
	struct freelist ranges;
};

int nfs_write_freelists_create(struct rdmanfs *fs);
void nfs_write_freelists_destroy(struct rdmanfs *fs);

struct nfs_writeback *nfs_writeback_create(struct nfs_inode *inode,
					   unsigned int errors);
void nfs_writeback_destroy(struct nfs_writeback *wb);

/* Whether an early write that has not settled may have some of these bytes. */
bool nfs_writeback_may_be_unstable_locked(const struct nfs_writeback *wb,
					  uint64_t start, uint64_t end);
/* The number up to which all writes have been answered. */
uint64_t nfs_writeback_answered_locked(const struct nfs_writeback *wb);

#endif
