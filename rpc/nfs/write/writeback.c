// SPDX-License-Identifier: BSD-3-Clause
/*
 * Whoever changes an inode's state runs the loop at the end of this file, until
 * nothing more can be done. Each turn starts a COMMIT, a rewrite or the next
 * write; or else frees a settled write; or else wakes a waiter. The lock is
 * dropped around every call out, so several threads may be in the loop at once.
 *
 * The RPCs are internal work, so a reply may be taken on a thread of the
 * library. There "done" and "release" are deferred to the application, and the
 * write stays unsettled until they have run. Only what waits for it to be
 * settled waits for the application.
 */
#include "rpc/nfs/write/writeback.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/commit.h"
#include "rpc/nfs/write/queue.h"
#include "rpc/nfs/write/waiters.h"

#define COMMIT_UNIT 4096 /* the least that a WRITE counts towards a COMMIT */

/* Gives the RPC the write's next bytes, if there are any. */
static bool take_segment(struct nfs_write *write, struct nfs_write_rpc *rpc)
{
	struct nfs_io *io = &rpc->op.io;

	io->offset = write->next;
	io->count =
		MIN(write->bytes.end - write->next, rpc->op.fs->limits.wsize);
	write->next += io->count;
	return io->count;
}

static void start_rpc(struct nfs_write_rpc *rpc)
{
	const struct nfs_write *write = rpc->write;
	struct nfs_io *io = &rpc->op.io;

	io->buffer = (void *)(write->data + (io->offset - write->bytes.start));
	io->stable = write->stable;
	io->wants_before = write->buffered;
	if (write->buffered || (write->request && write->request->op.result)) {
		nfs_result_clear(&rpc->result);
		rpc->op.result = &rpc->result;
	}
	nfs_op_start(&rpc->op);
}

static void report_later(struct nfs_op *op, int status)
{
	struct nfs_write *write = nfs_request_of(op)->write.answered;
	struct nfs_writeback *wb = write->wb;

	nfs_request_finish(op, status);
	pthread_mutex_lock(&wb->lock);
	range_owner_put(&wb->uncommitted, &write->owner);
	nfs_writeback_run_and_unlock(wb);
}

/* The write's own hold keeps "release" after "done". */
static void report_locked(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;
	struct nfs_request *request = write->request;
	int status =
		write->error ?: (int)(write->bytes.end - write->bytes.start);

	if (!write->early)
		wb->inode->unstable_writes--;
	if (request->op.result)
		request->op.result->object = write->span.change;
	if (rpcrdma_on_library_thread()) {
		request->write.answered = write;
		request->op.done = report_later;
		nfs_op_complete_later(&request->op, status);
		return;
	}
	pthread_mutex_unlock(&wb->lock);
	nfs_request_finish(&request->op, status);
	pthread_mutex_lock(&wb->lock);
	range_owner_put(&wb->uncommitted, &write->owner);
}

static void end_write_locked(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;

	nfs_write_answered_locked(write);
	if (write->request) {
		report_locked(write);
		return;
	}
	nfs_inode_count_error(wb->inode, write->error);
	ledger_remove(wb->inode->fs->ledger, write->copy.extent);
	write->copy.extent = NULL;
	if (!write->number) /* what a rewrite did not save is given up */
		range_map_erase(&wb->uncommitted, write->bytes.start,
				write->bytes.end);
	range_owner_put(&wb->uncommitted, &write->owner);
}

static void record_locked(struct nfs_write_rpc *rpc, uint32_t count)
{
	struct nfs_write *write = rpc->write;
	struct nfs_writeback *wb = write->wb;
	struct nfs_io *io = &rpc->op.io;
	struct range range = {
		.bytes = { .start = io->offset, .end = io->offset + count },
		.owner = &write->owner,
		.commits = wb->commits,
		.extent = write->copy.extent,
	};
	static const struct rdmanfs_change unknown;
	const struct rdmanfs_change *change =
		rpc->op.result ? &rpc->result.object : &unknown;
	int rc;

	if (io->stable) {
		rc = range_map_erase(&wb->uncommitted, range.bytes.start,
				     range.bytes.end);
	} else {
		memcpy(&range.verifier, io->verifier, sizeof(range.verifier));
		rc = range_map_put(&wb->uncommitted, &range);
		wb->since_commit += MAX(count, COMMIT_UNIT);
		wb->high = MAX(wb->high, range.bytes.end);
	}
	nfs_inode_count_error(wb->inode, rc);
	if (rpc->op.result && !write->buffered)
		nfs_span_add(&write->span, change);
	if (write->buffered)
		nfs_trail_note(&wb->trail, change);
	/* A sync must not report what an unbuffered write has overtaken. */
	if (write->buffered || wb->span.count || wb->window_used)
		nfs_span_add(&wb->span, change);
	io->offset += count;
	io->count -= count;
}

static void write_replied(struct nfs_op *op, int status)
{
	struct nfs_write_rpc *rpc =
		caa_container_of(op, struct nfs_write_rpc, op);
	struct nfs_write *write = rpc->write;
	struct nfs_writeback *wb = write->wb;
	bool more;

	/* Going on would never end if it takes nothing, or will not sync. */
	if (!status || (status > 0 && write->stable && !op->io.stable))
		status = -EIO;
	pthread_mutex_lock(&wb->lock);
	if (status > 0)
		record_locked(rpc, status);
	else if (!write->error)
		write->error = status;
	more = !write->error && (op->io.count || take_segment(write, rpc));
	if (!more) {
		nfs_write_rpc_destroy(rpc);
		if (--write->rpcs == 0)
			end_write_locked(write);
	}
	nfs_writeback_run_and_unlock(wb);
	if (more)
		start_rpc(rpc);
}

static void commit_replied(struct nfs_op *op, int status)
{
	struct nfs_writeback *wb =
		caa_container_of(op, struct nfs_writeback, commit);
	struct rdmanfs_file *file = op->file;

	pthread_mutex_lock(&wb->lock);
	nfs_commit_end_locked(wb, status);
	nfs_writeback_run_and_unlock(wb);
	nfs_file_put(file);
}

/* Returns how many RPCs the write has; with little memory, fewer. */
static unsigned int make_rpcs_locked(struct nfs_write *write,
				     struct nfs_write_rpc **rpcs)
{
	struct nfs_write_rpc *rpc = write->first_rpc;
	unsigned int count = 0;

	write->first_rpc = NULL;
	while (rpc) {
		rpc->op.done = write_replied;
		take_segment(write, rpc);
		rpcs[count++] = rpc;
		if (write->next == write->bytes.end ||
		    count == NFS_MAX_PARALLEL_RPCS)
			break;
		rpc = nfs_write_rpc_create(write);
	}
	write->rpcs = count;
	return count;
}

/* Drops the lock meanwhile. */
static void send_locked(struct nfs_writeback *wb, struct nfs_write *write)
{
	struct nfs_write_rpc *rpcs[NFS_MAX_PARALLEL_RPCS];
	struct nfs_op *change = write->file ? NULL : &write->request->op;
	unsigned int count = write->file ? make_rpcs_locked(write, rpcs) : 0;

	nfs_write_sent_locked(write);
	pthread_mutex_unlock(&wb->lock);
	if (change)
		nfs_op_start(change);
	for (unsigned int i = 0; i < count; i++)
		start_rpc(rpcs[i]);
	pthread_mutex_lock(&wb->lock);
}

static void release_later(struct rpcrdma_task *task)
{
	struct nfs_write *write =
		caa_container_of(task, struct nfs_write, release_task);
	struct nfs_writeback *wb = write->wb;

	pthread_mutex_lock(&wb->lock);
	cds_list_add(&write->owner.link, &wb->settled);
	nfs_writeback_run_and_unlock(wb);
}

/* The next three drop the lock meanwhile, and say whether they did anything. */

static bool start_one_locked(struct nfs_writeback *wb)
{
	struct nfs_write *write;

	if (nfs_commit_begin_locked(wb)) {
		wb->commit.done = commit_replied;
		pthread_mutex_unlock(&wb->lock);
		nfs_op_start(&wb->commit);
		pthread_mutex_lock(&wb->lock);
		return true;
	}
	write = cds_list_empty(&wb->lost) ? nfs_queue_next_locked(wb) :
					    nfs_rewrite_next_locked(wb);
	if (write)
		send_locked(wb, write);
	return write;
}

static bool settle_one_locked(struct nfs_writeback *wb)
{
	struct nfs_write *write;

	if (cds_list_empty(&wb->settled))
		return false;
	write = cds_list_first_entry(&wb->settled, struct nfs_write,
				     owner.link);
	cds_list_del(&write->owner.link);
	if (write->release && rpcrdma_on_library_thread()) {
		write->release_task.run = release_later;
		rpcrdma_defer(wb->inode->fs->client, &write->release_task, 0);
		return true;
	}
	/* While it is still unsettled, so that a sync returns after this. */
	if (write->release) {
		pthread_mutex_unlock(&wb->lock);
		write->release(write->context);
		pthread_mutex_lock(&wb->lock);
	}
	nfs_write_destroy_locked(write);
	return true;
}

static bool wake_one_locked(struct nfs_writeback *wb)
{
	struct nfs_request *request = nfs_waiter_next_locked(wb);

	if (!request)
		return false;
	pthread_mutex_unlock(&wb->lock);
	nfs_op_hand_back(&request->op, 0);
	pthread_mutex_lock(&wb->lock);
	return true;
}

static void run_and_unlock(struct nfs_writeback *wb, bool in_callback)
{
	struct nfs_inode *inode = wb->inode;

	/* Whenever the lock is dropped, the last file may be closed. */
	inode->refs++;
	while (start_one_locked(wb) ||
	       (in_callback && (settle_one_locked(wb) || wake_one_locked(wb))))
		continue;
	pthread_mutex_unlock(&wb->lock);
	nfs_inode_put(inode);
}

void nfs_writeback_push_and_unlock(struct nfs_writeback *wb)
{
	run_and_unlock(wb, false);
}

void nfs_writeback_run_and_unlock(struct nfs_writeback *wb)
{
	run_and_unlock(wb, true);
}
