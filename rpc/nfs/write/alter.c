// SPDX-License-Identifier: BSD-3-Clause
/*
 * A change is queued as a write of the bytes that it is about, with no data,
 * and the request's own primitive is sent in the place of a WRITE. No rewrite
 * may bring back what it has replaced. So after a change of size, uncommitted
 * bytes past the end are forgotten; and a hole or a copy waits until those in
 * its range are stable.
 */
#include "rpc/nfs/write/alter.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/nfs/write/queue.h"
#include "rpc/nfs/write/sync.h"
#include "rpc/nfs/write/writeback.h"

/* What a later rewrite of lost data can neither undo nor be refused by. */
#define SET_WITHOUT_SYNC                                                       \
	(RDMANFS_SET_SIZE | RDMANFS_SET_ATIME_NOW | RDMANFS_SET_MTIME_NOW)

static void trim_locked(struct nfs_writeback *wb, uint64_t size)
{
	const struct nfs_write *write;

	range_map_erase(&wb->uncommitted, size, UINT64_MAX);
	wb->high = MIN(wb->high, size);
	cds_list_for_each_entry(write, &wb->queued, queue_link)
		if (write->copy.data)
			wb->high = MAX(wb->high, write->bytes.end);
}

static void altered(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct nfs_write *write = request->alter.write;
	struct nfs_writeback *wb = write->wb;
	struct rdmanfs_change *change = &op->result->object;

	pthread_mutex_lock(&wb->lock);
	if (status >= 0 && op->proc != NFS_SETATTR)
		nfs_trail_note(&wb->trail, change);
	pthread_mutex_unlock(&wb->lock);
	if (status >= 0)
		nfs_writeback_take_span(wb, change);
	pthread_mutex_lock(&wb->lock);
	if (!status && op->proc == NFS_SETATTR)
		trim_locked(wb, op->set.attr.size);
	nfs_write_answered_locked(write);
	range_owner_put(&wb->uncommitted, &write->owner);
	nfs_writeback_run_and_unlock(wb);
	op->done = request->alter.next;
	op->internal = false;
	nfs_op_hand_back(op, status);
}

/* NULL if the request has failed. */
static struct nfs_write *stand_in(struct nfs_writeback *wb,
				  struct nfs_request *request, uint64_t start,
				  uint64_t end)
{
	struct nfs_write *write = nfs_write_create_empty(wb, start, end);

	if (!write) {
		nfs_op_complete_later(&request->op, -ENOMEM);
		return NULL;
	}
	write->request = request;
	request->alter.write = write;
	request->alter.next = request->op.done;
	request->op.done = altered;
	request->op.internal = true; /* later writes wait for it */
	return write;
}

void nfs_writeback_resize(struct nfs_writeback *wb, struct nfs_request *request)
{
	/* It overlaps every write, and so runs alone. */
	struct nfs_write *write = stand_in(wb, request, 0, UINT64_MAX);

	if (!write)
		return;
	/* Not knowing whether it ran, we could not tell what to write again. */
	if (wb->early_writes)
		nfs_request_forbid_cancel(request);
	write->after_sync = request->op.set.which & ~SET_WITHOUT_SYNC;
	pthread_mutex_lock(&wb->lock);
	nfs_write_enqueue_locked(write);
	nfs_writeback_push_and_unlock(wb);
}

void nfs_writeback_alter(struct nfs_writeback *wb, struct nfs_request *request)
{
	uint64_t start = request->op.range.offset;
	uint64_t end = start + request->op.range.length;
	struct nfs_write *write = stand_in(wb, request, start, end);

	if (!write)
		return;
	pthread_mutex_lock(&wb->lock);
	write->after_sync =
		request->op.proc != NFS_ALLOCATE &&
		nfs_writeback_may_be_unstable_locked(wb, start, end);
	nfs_write_enqueue_locked(write);
	nfs_writeback_push_and_unlock(wb);
}
