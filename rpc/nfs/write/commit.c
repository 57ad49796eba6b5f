// SPDX-License-Identifier: BSD-3-Clause
/*
 * An inode has at most one COMMIT in flight, for the whole file. It proves
 * nothing about a WRITE that is answered after it was sent, so each range notes
 * how many COMMITs had started, and an answer judges only older ranges. Those
 * with its verifier are stable, and the others move to wb->lost.
 */
#include "rpc/nfs/write/commit.h"

#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/queue.h"
#include "rpc/nfs/write/waiters.h"

static struct nfs_write *write_of(const struct range *range)
{
	return caa_container_of(range->owner, struct nfs_write, owner);
}

/* Whether the writes up to this one are answered, and await their COMMIT. */
static bool awaits_commit(const struct nfs_writeback *wb, uint64_t number)
{
	return number > wb->committed_up_to &&
	       number <= nfs_writeback_answered_locked(wb);
}

static bool queue_awaits_commit(struct nfs_writeback *wb)
{
	const struct nfs_write *head;

	if (cds_list_empty(&wb->queued))
		return false;
	head = cds_list_first_entry(&wb->queued, struct nfs_write, queue_link);
	return head->after_sync && awaits_commit(wb, head->number - 1);
}

static bool commit_due(struct nfs_writeback *wb)
{
	return wb->since_commit >= nfs_budget_stride(wb->inode->fs->budget) ||
	       awaits_commit(wb, wb->commit_after) ||
	       awaits_commit(wb, nfs_waiters_first(&wb->syncers)) ||
	       queue_awaits_commit(wb);
}

bool nfs_commit_begin_locked(struct nfs_writeback *wb)
{
	struct cds_list_head *ranges = &wb->uncommitted.order;
	struct range *oldest;

	if (wb->committing || cds_list_empty(ranges) || !commit_due(wb))
		return false;
	oldest = cds_list_first_entry(ranges, struct range, link);
	nfs_op_set_file(&wb->commit, nfs_file_get(write_of(oldest)->file));
	wb->committing = true;
	wb->committed_up_to = nfs_writeback_answered_locked(wb);
	wb->commits++;
	wb->since_commit = 0;
	wb->age = 0;
	return true;
}

void nfs_commit_end_locked(struct nfs_writeback *wb, int status)
{
	struct range *range, *next;
	uint64_t verifier;
	bool counted = false;

	memcpy(&verifier, wb->commit.io.verifier, sizeof(verifier));
	cds_list_for_each_entry_safe(range, next, &wb->uncommitted.order,
				     link) {
		if (range->commits == wb->commits)
			break;
		if (!status && range->verifier != verifier) {
			cds_list_del(&range->link);
			cds_list_add_tail(&range->link, &wb->lost);
		} else {
			/* First, or an heir could find neither. */
			nfs_inode_count_error(wb->inode, counted ? 0 : status);
			counted = true;
			range_map_remove(&wb->uncommitted, range);
		}
	}
	wb->committing = false;
}

struct nfs_write *nfs_rewrite_next_locked(struct nfs_writeback *wb)
{
	struct range *range;
	const struct nfs_write *first;
	struct nfs_write *again;

	range = cds_list_first_entry(&wb->lost, struct range, link);
	if (nfs_queue_window_full_locked(wb))
		return NULL;
	/* What is unanswered is newer, and may yet replace these bytes. */
	if (extent_find(wb->unanswered, range->bytes.start, range->bytes.end))
		return NULL;
	/* The range stays in the map, and holds the data, until it is saved. */
	first = write_of(range);
	again = nfs_write_create(
		first->file,
		first->data + (range->bytes.start - first->bytes.start),
		range->bytes.start, range->bytes.end);
	if (!again)
		return NULL; /* the sweep comes back to it */
	cds_list_del_init(&range->link);
	again->stable = true;
	wb->inode->fs->rewrites +=
		howmany(again->bytes.end - again->bytes.start,
			wb->inode->fs->limits.wsize);
	return again;
}
