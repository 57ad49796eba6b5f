// SPDX-License-Identifier: BSD-3-Clause
/*
 * The short way for a stable write that fits one WRITE and has nothing to wait
 * for. It skips the queue, and the request's own operation carries it. To other
 * writes and to waiters it is a write like any other: sent, then answered, and
 * settled once its callback has run.
 */
#include "rpc/nfs/write/direct.h"

#include <errno.h>
#include <stdlib.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/writeback.h"

/* Only these can have been held up by a stable write, or been replaced. */
static bool others_wait_locked(struct nfs_writeback *wb)
{
	return wb->early_writes || !cds_list_empty(&wb->queued) ||
	       !cds_list_empty(&wb->flushers) || !cds_list_empty(&wb->syncers);
}

static inline void settle(struct nfs_request *request, struct nfs_write *write,
			  struct nfs_writeback *wb, int status)
{
	nfs_request_report(request, status);
	pthread_mutex_lock(&wb->lock);
	cds_list_del(&write->link);
	if (others_wait_locked(wb))
		nfs_writeback_run_and_unlock(wb);
	else
		pthread_mutex_unlock(&wb->lock);
	nfs_request_put(request);
}

static void settle_later(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	settle(request, request->own_write, request->own_write->wb, status);
}

static __attribute__((noinline)) void
record_locked(struct nfs_writeback *wb, const struct nfs_op *op, uint32_t count)
{
	static const struct rdmanfs_change unknown;

	if (wb->uncommitted.tree)
		nfs_inode_count_error(wb->inode,
				      range_map_erase(&wb->uncommitted,
						      op->io.offset,
						      op->io.offset + count));
	/* A sync must not report what this has overtaken. */
	if (wb->span.count || wb->window_used)
		nfs_span_add(&wb->span,
			     op->result ? &op->result->object : &unknown);
}

/* Called with the lock, which it drops. */
static inline __attribute__((always_inline)) void
answered(struct nfs_op *op, struct nfs_writeback *wb, int status)
{
	struct nfs_write *write = nfs_request_of(op)->own_write;

	extent_remove(&wb->unanswered, &write->bytes);
	cds_list_del(&write->queue_link);
	wb->inode->unstable_writes--;
	op->internal = false;
	if (rpcrdma_on_library_thread()) {
		op->done = settle_later;
		nfs_op_complete_later(op, status);
		nfs_writeback_run_and_unlock(wb);
		return;
	}
	pthread_mutex_unlock(&wb->lock);
	settle(nfs_request_of(op), write, wb, status);
}

/* The server took only a part, or failed. */
static void replied_in_part(struct nfs_op *op, int status)
{
	struct nfs_write *write = nfs_request_of(op)->own_write;
	struct nfs_writeback *wb = write->wb;
	struct nfs_io *io = &op->io;

	/* Going on would never end if it takes nothing, or will not sync. */
	if (!status || (status > 0 && !io->stable))
		status = -EIO;
	if (status > 0 && op->result)
		nfs_span_add(&write->span, &op->result->object);
	pthread_mutex_lock(&wb->lock);
	if (status > 0)
		record_locked(wb, op, status);
	if (status > 0 && (uint32_t)status < io->count) {
		nfs_writeback_run_and_unlock(wb);
		io->buffer = (char *)io->buffer + status;
		io->offset += status;
		io->count -= status;
		if (op->result)
			nfs_result_clear(op->result);
		op->done = replied_in_part;
		nfs_op_start(op);
		return;
	}
	if (op->result)
		op->result->object = write->span.change;
	write->span = (struct nfs_span){ 0 };
	answered(op, wb,
		 status < 0 ? status :
			      (int)(write->bytes.end - write->bytes.start));
}

static void replied(struct nfs_op *op, int status)
{
	struct nfs_writeback *wb = nfs_request_of(op)->own_write->wb;

	if (status != (int)op->io.count || !op->io.stable) {
		replied_in_part(op, status);
		return;
	}
	pthread_mutex_lock(&wb->lock);
	if (wb->uncommitted.tree || wb->span.count || wb->window_used)
		record_locked(wb, op, status);
	answered(op, wb, status);
}

bool nfs_write_directly(struct nfs_request *request)
{
	struct nfs_op *op = &request->op;
	struct nfs_writeback *wb = op->file->inode->writeback;
	struct nfs_write *write = request->own_write;

	if (op->io.count > op->fs->limits.wsize)
		return false;
	if (!write)
		write = request->own_write = calloc(1, sizeof(*write));
	if (!write)
		return false;
	write->wb = wb;
	write->bytes.start = op->io.offset;
	write->bytes.end = op->io.offset + op->io.count;

	pthread_mutex_lock(&wb->lock);
	if (!cds_list_empty(&wb->queued) ||
	    (wb->unanswered && extent_find(wb->unanswered, write->bytes.start,
					   write->bytes.end))) {
		pthread_mutex_unlock(&wb->lock);
		return false;
	}
	write->number = ++wb->last_number;
	cds_list_add_tail(&write->link, &wb->unsettled);
	cds_list_add_tail(&write->queue_link, &wb->sent);
	extent_insert(&wb->unanswered, &write->bytes);
	wb->inode->unstable_writes++;
	pthread_mutex_unlock(&wb->lock);

	op->io.stable = true;
	op->io.wants_before = false;
	op->internal = true; /* later writes may wait for it */
	op->done = replied;
	nfs_op_start(op);
	return true;
}
