// SPDX-License-Identifier: BSD-3-Clause
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/writeback.h"

/* Early enough that writing goes on while the server syncs. */
#define COMMIT_BYTES (NFS_BUDGET_BYTES / 4)
#define SWEEP_MS 2000
#define SWEEPS_TO_COMMIT 15

static struct nfs_write *write_of(const struct range *range)
{
	return caa_container_of(range->owner, struct nfs_write, owner);
}

/* Whether the writes up to this one are answered, and await their COMMIT. */
static bool ripe(const struct nfs_writeback *wb, uint64_t number)
{
	return number > wb->committed_up_to &&
	       number <= nfs_writeback_answered_locked(wb);
}

static bool queue_awaits_commit(struct nfs_writeback *wb)
{
	const struct nfs_write *head;

	if (cds_list_empty(&wb->queued))
		return false;
	head = cds_list_first_entry(&wb->queued, struct nfs_write, turn);
	return head->after_sync && ripe(wb, head->number - 1);
}

static bool commit_due(struct nfs_writeback *wb)
{
	return wb->since_commit >= COMMIT_BYTES || ripe(wb, wb->commit_after) ||
	       ripe(wb, nfs_waiters_first(&wb->syncers)) ||
	       queue_awaits_commit(wb);
}

struct nfs_op *nfs_commit_next_locked(struct nfs_writeback *wb)
{
	struct cds_list_head *ranges = &wb->uncommitted.order;
	struct range *oldest;

	if (wb->committing || cds_list_empty(ranges) || !commit_due(wb))
		return NULL;
	oldest = cds_list_first_entry(ranges, struct range, link);
	nfs_op_aim(&wb->commit->op, nfs_file_get(write_of(oldest)->file));
	wb->committing = true;
	wb->committed_up_to = nfs_writeback_answered_locked(wb);
	wb->epoch++;
	wb->since_commit = 0;
	wb->age = 0;
	return &wb->commit->op;
}

void nfs_lane_committed(struct nfs_op *op, int status)
{
	struct rdmanfs_file *file = op->file;
	struct nfs_writeback *wb = file->inode->writeback;
	struct range *range, *next;
	uint64_t verifier;
	int error = 0;

	memcpy(&verifier, op->io.verifier, sizeof(verifier));
	pthread_mutex_lock(&wb->lock);
	cds_list_for_each_entry_safe(range, next, &wb->uncommitted.order,
				     link) {
		if (range->epoch == wb->epoch)
			break;
		if (!status && range->verifier != verifier) {
			cds_list_del(&range->link);
			cds_list_add_tail(&range->link, &wb->lost);
		} else {
			error = status;
			range_map_remove(&wb->uncommitted, range);
		}
	}
	nfs_inode_count_error(wb->inode, error);
	wb->committing = false;
	nfs_writeback_run_and_unlock(wb);
	nfs_file_put(file);
}

struct nfs_write *nfs_rewrite_next_locked(struct nfs_writeback *wb)
{
	struct range *range;
	const struct nfs_write *first;
	struct nfs_write *again;

	range = cds_list_first_entry(&wb->lost, struct range, link);
	/* What is unanswered is newer, and may yet replace these bytes. */
	if (range_map_find(&wb->unanswered, range->start, range->end))
		return NULL;
	/* The range stays in the map, and holds the data, until it is saved. */
	first = write_of(range);
	again = nfs_write_create(first->file,
				 first->data + (range->start - first->start),
				 range->start, range->end);
	if (!again)
		return NULL; /* the sweep comes back to it */
	cds_list_del_init(&range->link);
	again->stable = true;
	wb->inode->fs->rewrites +=
		howmany(again->end - again->start, wb->inode->fs->limits.wsize);
	return again;
}

static void sweep_inode(struct nfs_writeback *wb, bool urgent)
{
	if (!wb->early_writes)
		return;
	pthread_mutex_lock(&wb->lock);
	urgent = urgent || ++wb->age >= SWEEPS_TO_COMMIT;
	if (urgent || !wb->gather_is_new)
		wb->gather = NULL;
	if (urgent)
		wb->commit_after = wb->last_number;
	wb->gather_is_new = false;
	nfs_writeback_run_and_unlock(wb);
}

static int age_inode(struct nfs_inode *inode)
{
	sweep_inode(inode->writeback, false);
	return 0;
}

static int reclaim_inode(struct nfs_inode *inode)
{
	sweep_inode(inode->writeback, true);
	return 0;
}

void nfs_sweep(struct rdmanfs *fs)
{
	nfs_inode_for_each_open(fs, age_inode);
}

static void run_sweep(struct rpcrdma_task *task)
{
	struct rdmanfs *fs = caa_container_of(task, struct rdmanfs, sweep.task);

	nfs_sweep(fs);
	fs->sweep.scheduled = false;
	if (fs->early_writes)
		nfs_sweep_soon(fs);
}

static void run_reclaim(struct rpcrdma_task *task)
{
	struct rdmanfs *fs =
		caa_container_of(task, struct rdmanfs, reclaim.task);

	fs->reclaim.scheduled = false;
	nfs_inode_for_each_open(fs, reclaim_inode);
}

static void schedule(struct rdmanfs *fs, struct nfs_chore *chore,
		     void (*run)(struct rpcrdma_task *), unsigned int delay_ms)
{
	if (chore->scheduled || atomic_exchange(&chore->scheduled, true))
		return;
	chore->task.run = run;
	rpcrdma_defer_internal(fs->client, &chore->task, delay_ms);
}

void nfs_sweep_soon(struct rdmanfs *fs)
{
	schedule(fs, &fs->sweep, run_sweep, SWEEP_MS);
}

void nfs_reclaim_now(struct rdmanfs *fs)
{
	schedule(fs, &fs->reclaim, run_reclaim, 0);
}
