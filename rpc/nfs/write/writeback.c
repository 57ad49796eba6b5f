// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/writeback.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"

/* What a small write counts as, in the window and towards a COMMIT */
#define WINDOW_UNIT (64U << 10)
#define COMMIT_UNIT 4096

struct nfs_writeback *nfs_writeback_create(struct nfs_inode *inode)
{
	struct nfs_writeback *wb =
		calloc(1, sizeof(*wb) + inode->fs->version->inode_size);

	if (!wb)
		return NULL;
	wb->commit = nfs_lane_create(inode->fs, NFS_COMMIT, nfs_lane_committed);
	if (!wb->commit) {
		free(wb);
		return NULL;
	}
	wb->inode = inode;
	wb->errors_reported = nfs_inode_errors(inode, NULL);
	wb->low = UINT64_MAX;
	wb->stream_at = UINT64_MAX;
	pthread_mutex_init(&wb->lock, NULL);
	CDS_INIT_LIST_HEAD(&wb->unsettled);
	CDS_INIT_LIST_HEAD(&wb->queued);
	CDS_INIT_LIST_HEAD(&wb->sent);
	CDS_INIT_LIST_HEAD(&wb->settled);
	CDS_INIT_LIST_HEAD(&wb->lost);
	CDS_INIT_LIST_HEAD(&wb->flushers);
	CDS_INIT_LIST_HEAD(&wb->syncers);
	range_map_init(&wb->unanswered, &wb->settled);
	range_map_init(&wb->uncommitted, &wb->settled);
	return wb;
}

void nfs_writeback_destroy(struct nfs_writeback *wb)
{
	if (!wb)
		return;
	pthread_mutex_destroy(&wb->lock);
	free(wb->commit);
	free(wb);
}

uint64_t nfs_writeback_answered_locked(const struct nfs_writeback *wb)
{
	const struct cds_list_head *list = &wb->sent;

	if (list->next == list)
		list = &wb->queued;
	if (list->next == list)
		return wb->last_number;
	return cds_list_first_entry(list, struct nfs_write, turn)->number - 1;
}

struct nfs_lane *nfs_lane_create(struct rdmanfs *fs, enum nfs_proc proc,
				 nfs_done_fn done)
{
	struct nfs_lane *lane = malloc(sizeof(*lane) + fs->version->op_size);

	if (lane)
		lane->op = (struct nfs_op){
			.fs = fs,
			.proc = proc,
			.internal = true,
			.done = done,
			.state = lane->state,
		};
	return lane;
}

/* Gives the lane the write's next bytes, if there are any. */
static bool take_segment(struct nfs_write *write, struct nfs_lane *lane)
{
	struct nfs_io *io = &lane->op.io;

	io->offset = write->next;
	io->count = MIN(write->end - write->next, lane->op.fs->limits.wsize);
	write->next += io->count;
	return io->count;
}

static void start_lane(struct nfs_lane *lane)
{
	const struct nfs_write *write = lane->write;
	struct nfs_io *io = &lane->op.io;

	io->buffer = (void *)(write->data + (io->offset - write->start));
	io->stable = write->stable;
	if (write->buffered || (write->request && write->request->op.result)) {
		memset(&lane->result, 0, sizeof(lane->result));
		lane->op.result = &lane->result;
	}
	nfs_op_start(&lane->op);
}

static size_t window_share(const struct nfs_write *write)
{
	/* Callers choose the depth of the writes that they wait for. */
	return write->request ? 0 : MAX(write->end - write->start, WINDOW_UNIT);
}

void nfs_write_answered_locked(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;

	range_map_erase(&wb->unanswered, write->start, write->end);
	cds_list_del(&write->turn);
	wb->window_used -= window_share(write);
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
	int status = write->error ?: (int)(write->end - write->start);

	if (!write->early)
		wb->inode->unstable_writes--;
	request->result.object = write->span.change;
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
	if (!write->number) /* what a rewrite did not save is given up */
		range_map_erase(&wb->uncommitted, write->start, write->end);
	range_owner_put(&wb->uncommitted, &write->owner);
}

static void record_locked(struct nfs_lane *lane, uint32_t count)
{
	struct nfs_write *write = lane->write;
	struct nfs_writeback *wb = write->wb;
	struct nfs_io *io = &lane->op.io;
	struct range range = {
		.start = io->offset,
		.end = io->offset + count,
		.owner = &write->owner,
		.epoch = wb->epoch,
	};
	static const struct rdmanfs_change unknown;
	const struct rdmanfs_change *change =
		lane->op.result ? &lane->result.object : &unknown;
	int rc;

	if (io->stable) {
		rc = range_map_erase(&wb->uncommitted, range.start, range.end);
	} else {
		memcpy(&range.verifier, io->verifier, sizeof(range.verifier));
		rc = range_map_put(&wb->uncommitted, &range);
		wb->since_commit += MAX(count, COMMIT_UNIT);
		wb->high = MAX(wb->high, range.end);
	}
	nfs_inode_count_error(wb->inode, rc);
	if (lane->op.result && !write->buffered)
		nfs_span_add(&write->span, change);
	/* A sync must not report what an unbuffered write has overtaken. */
	if (write->buffered || wb->span.count || wb->window_used)
		nfs_span_add(&wb->span, change);
	io->offset += count;
	io->count -= count;
}

void nfs_lane_written(struct nfs_op *op, int status)
{
	struct nfs_lane *lane = caa_container_of(op, struct nfs_lane, op);
	struct nfs_write *write = lane->write;
	struct nfs_writeback *wb = write->wb;
	bool more;

	/* Going on would never end if it takes nothing, or will not sync. */
	if (!status || (status > 0 && write->stable && !op->io.stable))
		status = -EIO;
	pthread_mutex_lock(&wb->lock);
	if (status > 0)
		record_locked(lane, status);
	else if (!write->error)
		write->error = status;
	more = !write->error && (op->io.count || take_segment(write, lane));
	if (!more && --write->lanes == 0)
		end_write_locked(write);
	nfs_writeback_run_and_unlock(wb);
	if (more)
		start_lane(lane);
	else
		free(lane);
}

/* Returns how many lanes the write has; with little memory, fewer. */
static unsigned int make_lanes_locked(struct nfs_write *write,
				      struct nfs_lane **lanes)
{
	struct nfs_lane *lane = write->first_lane;
	unsigned int count = 0;

	write->first_lane = NULL;
	while (lane) {
		lane->write = write;
		nfs_op_aim(&lane->op, write->file);
		take_segment(write, lane);
		lanes[count++] = lane;
		if (write->next == write->end || count == NFS_MAX_LANES)
			break;
		lane = nfs_lane_create(write->file->fs, NFS_WRITE,
				       nfs_lane_written);
	}
	write->lanes = count;
	return count;
}

/* Drops the lock meanwhile. */
static void send_locked(struct nfs_writeback *wb, struct nfs_write *write)
{
	const struct range range = {
		.start = write->start,
		.end = write->end,
		.owner = &write->owner,
	};
	struct nfs_lane *lanes[NFS_MAX_LANES];
	struct nfs_op *resize = write->file ? NULL : &write->request->op;
	unsigned int count = write->file ? make_lanes_locked(write, lanes) : 0;
	int rc = range_map_put(&wb->unanswered, &range);

	wb->window_used += window_share(write);
	pthread_mutex_unlock(&wb->lock);
	if (resize && rc)
		nfs_op_complete_later(resize, rc);
	else if (resize)
		nfs_op_start(resize);
	for (unsigned int i = 0; i < count; i++) {
		if (rc)
			nfs_op_complete_later(&lanes[i]->op, rc);
		else
			start_lane(lanes[i]);
	}
	pthread_mutex_lock(&wb->lock);
}

static bool window_full(const struct nfs_writeback *wb)
{
	return wb->window_used &&
	       wb->window_used >= nfs_budget_window(wb->inode->fs);
}

static struct nfs_write *next_write_locked(struct nfs_writeback *wb)
{
	struct nfs_write *write;

	if (!cds_list_empty(&wb->lost))
		return window_full(wb) ? NULL : nfs_rewrite_next_locked(wb);
	if (cds_list_empty(&wb->queued))
		return NULL;
	write = cds_list_first_entry(&wb->queued, struct nfs_write, turn);
	if (write == wb->gather || (!write->request && window_full(wb)) ||
	    range_map_find(&wb->unanswered, write->start, write->end))
		return NULL;
	if (write->after_sync && wb->unsettled.next != &write->link)
		return NULL;
	/* A sync must not see its bytes replaced by some that are less safe. */
	if (write->number > nfs_waiters_first(&wb->syncers) &&
	    range_map_find(&wb->uncommitted, write->start, write->end))
		write->stable = true;
	cds_list_del(&write->turn);
	cds_list_add_tail(&write->turn, &wb->sent);
	return write;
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
	struct nfs_op *commit = nfs_commit_next_locked(wb);
	struct nfs_write *write;

	if (commit) {
		pthread_mutex_unlock(&wb->lock);
		nfs_op_start(commit);
		pthread_mutex_lock(&wb->lock);
		return true;
	}
	write = next_write_locked(wb);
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
	cds_list_del(&write->link);
	if (write->early) {
		wb->inode->unstable_writes--;
		wb->inode->fs->early_writes--;
		wb->inode->fs->early_bytes -= write->end - write->start;
		if (--wb->early_writes == 0) {
			wb->low = UINT64_MAX;
			wb->high = 0;
			wb->age = 0;
		}
	}
	nfs_write_destroy(write);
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
