// SPDX-License-Identifier: BSD-3-Clause
/*
 * A change of size is queued as a write of every byte, with no data, and the
 * request's own SETATTR is sent in the place of a WRITE. When that succeeds,
 * uncommitted bytes past the new size are forgotten, so that no rewrite can
 * bring them back.
 */
#include "rpc/nfs/write/resize.h"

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

static void resized(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct nfs_write *write = request->resize.write;
	struct nfs_writeback *wb = write->wb;

	if (!status)
		nfs_writeback_take_span(wb, &op->result->object);
	pthread_mutex_lock(&wb->lock);
	if (!status)
		trim_locked(wb, op->set.attr.size);
	nfs_write_answered_locked(write);
	range_owner_put(&wb->uncommitted, &write->owner);
	nfs_writeback_run_and_unlock(wb);
	op->done = request->resize.next;
	op->internal = false;
	nfs_op_hand_back(op, status);
}

void nfs_writeback_resize(struct nfs_writeback *wb, struct nfs_request *request)
{
	/* It overlaps every write, and so runs alone. */
	struct nfs_write *write = nfs_write_create_empty(wb, 0, UINT64_MAX);

	if (!write) {
		nfs_op_complete_later(&request->op, -ENOMEM);
		return;
	}
	/* Not knowing whether it ran, we could not tell what to write again. */
	if (wb->early_writes)
		nfs_request_forbid_cancel(request);
	write->request = request;
	write->after_sync = request->op.set.which & ~SET_WITHOUT_SYNC;
	request->resize.write = write;
	request->resize.next = request->op.done;
	request->op.done = resized;
	request->op.internal = true; /* later writes wait for it */
	pthread_mutex_lock(&wb->lock);
	nfs_write_enqueue_locked(write);
	nfs_writeback_push_and_unlock(wb);
}
