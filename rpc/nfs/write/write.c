// SPDX-License-Identifier: BSD-3-Clause
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/writeback.h"

/* What a later rewrite of lost data can neither undo nor be refused by. */
#define SET_WITHOUT_SYNC                                                       \
	(RDMANFS_SET_SIZE | RDMANFS_SET_ATIME_NOW | RDMANFS_SET_MTIME_NOW)

static struct nfs_write *create(struct nfs_writeback *wb, uint64_t start,
				uint64_t end)
{
	struct nfs_write *write = malloc(sizeof(*write));

	if (!write)
		return NULL;
	*write = (struct nfs_write){
		.owner.holds = 1,
		.wb = wb,
		.start = start,
		.end = end,
		.next = start,
	};
	CDS_INIT_LIST_HEAD(&write->link);
	CDS_INIT_LIST_HEAD(&write->turn);
	return write;
}

struct nfs_write *nfs_write_create(struct rdmanfs_file *file, const void *data,
				   uint64_t start, uint64_t end)
{
	struct nfs_write *write = create(file->inode->writeback, start, end);

	if (!write)
		return NULL;
	write->first_lane =
		nfs_lane_create(file->fs, NFS_WRITE, nfs_lane_written);
	if (!write->first_lane) {
		free(write);
		return NULL;
	}
	write->file = nfs_file_get(file);
	write->data = data;
	return write;
}

void nfs_write_destroy(struct nfs_write *write)
{
	if (write->file) {
		nfs_copy_free(write->file->fs, &write->copy);
		nfs_file_put(write->file);
	}
	free(write->first_lane);
	free(write);
}

static void enqueue_locked(struct nfs_writeback *wb, struct nfs_write *write)
{
	wb->gather = NULL;
	write->number = ++wb->last_number;
	cds_list_add_tail(&write->link, &wb->unsettled);
	cds_list_add_tail(&write->turn, &wb->queued);
	if (write->file)
		wb->inode->unstable_writes++;
	if (write->early) {
		wb->early_writes++;
		wb->inode->fs->early_writes++;
		wb->inode->fs->early_bytes += write->end - write->start;
		nfs_sweep_soon(wb->inode->fs);
	}
}

static void submit(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;

	pthread_mutex_lock(&wb->lock);
	enqueue_locked(wb, write);
	nfs_writeback_push_and_unlock(wb);
}

/* Changes of size */

static void trim_locked(struct nfs_writeback *wb, uint64_t size)
{
	const struct nfs_write *write;

	range_map_erase(&wb->uncommitted, size, UINT64_MAX);
	wb->high = MIN(wb->high, size);
	cds_list_for_each_entry(write, &wb->queued, turn)
		if (write->copy.data)
			wb->high = MAX(wb->high, write->end);
}

static void resized(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct nfs_write *turn = request->resize.turn;
	struct nfs_writeback *wb = turn->wb;

	if (!status)
		nfs_writeback_take_span(wb, &op->result->object);
	pthread_mutex_lock(&wb->lock);
	if (!status)
		trim_locked(wb, op->set.attr.size);
	nfs_write_answered_locked(turn);
	range_owner_put(&wb->uncommitted, &turn->owner);
	nfs_writeback_run_and_unlock(wb);
	op->done = request->resize.next;
	op->internal = false;
	nfs_op_hand_back(op, status);
}

void nfs_writeback_resize(struct nfs_writeback *wb, struct nfs_request *request)
{
	/* It overlaps every write, and so runs alone. */
	struct nfs_write *turn = create(wb, 0, UINT64_MAX);

	if (!turn) {
		nfs_op_complete_later(&request->op, -ENOMEM);
		return;
	}
	/* Not knowing whether it ran, we could not tell what to write again. */
	if (wb->early_writes)
		nfs_request_insist(request);
	turn->request = request;
	turn->after_sync = request->op.set.which & ~SET_WITHOUT_SYNC;
	request->resize.turn = turn;
	request->resize.next = request->op.done;
	request->op.done = resized;
	request->op.internal = true; /* later writes wait for it */
	submit(turn);
}

/* Copies */

/* The newest write holds the caller's bytes, and may wait for more. */
static void accept_locked(struct nfs_writeback *wb, struct nfs_write *write)
{
	bool full = write->end - write->start >= wb->inode->fs->limits.wsize;

	wb->gather = full ? NULL : write;
	wb->stream_at = full ? write->end : UINT64_MAX;
	wb->low = MIN(wb->low, write->start);
	wb->high = MAX(wb->high, write->end);
}

static bool grow(struct nfs_write *write, size_t size)
{
	struct rdmanfs *fs = write->file->fs;
	struct nfs_copy larger;

	if (size <= write->copy.capacity)
		return true;
	if (!nfs_copy_alloc(fs, MIN(4 * size, fs->limits.wsize), &larger))
		return false;
	memcpy(larger.data, write->data, write->end - write->start);
	nfs_copy_free(fs, &write->copy);
	write->copy = larger;
	write->data = larger.data;
	return true;
}

/* Adds the bytes to the write that is being gathered, if they continue it. */
static bool gather_locked(struct nfs_writeback *wb, const struct nfs_op *op)
{
	struct nfs_write *write = wb->gather;
	uint64_t start = op->io.offset, end = start + op->io.count;

	if (!write || write->file != op->file || start < write->start ||
	    start > write->end || end - write->start > op->fs->limits.wsize ||
	    !grow(write, end - write->start))
		return false;
	memcpy(write->copy.data + (start - write->start), op->io.buffer,
	       op->io.count);
	if (end > write->end) {
		op->fs->early_bytes += end - write->end;
		write->end = end;
	}
	accept_locked(wb, write);
	return true;
}

static struct nfs_write *create_for(const struct nfs_op *op)
{
	return nfs_write_create(op->file, op->io.buffer, op->io.offset,
				op->io.offset + op->io.count);
}

/* The write completes by its answer, or at once if it could be copied. */
static void submit_copy(struct nfs_request *request, size_t capacity)
{
	struct nfs_op *op = &request->op;
	struct nfs_write *write = create_for(op);
	struct nfs_writeback *wb = op->file->inode->writeback;

	if (!write) {
		nfs_op_complete_later(op, -ENOMEM);
		return;
	}
	write->buffered = true;
	if (!nfs_copy_alloc(op->fs, capacity, &write->copy)) {
		/* It waits behind the copies, which slows its writer down. */
		write->request = request;
		write->stable = true;
		nfs_reclaim_now(op->fs);
		submit(write);
		return;
	}
	write->data = memcpy(write->copy.data, op->io.buffer, op->io.count);
	write->early = true;
	pthread_mutex_lock(&wb->lock);
	enqueue_locked(wb, write);
	accept_locked(wb, write);
	wb->gather_is_new = true;
	nfs_writeback_push_and_unlock(wb);
	nfs_op_complete_later(op, (int)op->io.count);
}

static void write_buffered(struct nfs_request *request)
{
	struct nfs_op *op = &request->op;
	struct nfs_writeback *wb = op->file->inode->writeback;
	size_t capacity = op->io.count;
	unsigned int errors;
	int status;

	pthread_mutex_lock(&wb->lock);
	errors = nfs_inode_errors(wb->inode, &status);
	if (op->file->errors_by_write != errors &&
	    !op->file->upper_reports_errors) {
		op->file->errors_by_write = errors;
	} else if (gather_locked(wb, op)) {
		status = (int)op->io.count;
	} else {
		if (op->io.offset == wb->stream_at)
			capacity = MAX(capacity, op->fs->limits.wsize);
		pthread_mutex_unlock(&wb->lock);
		submit_copy(request, capacity);
		return;
	}
	nfs_writeback_push_and_unlock(wb);
	nfs_op_complete_later(op, status);
}

/* The caller's own bytes */

static void write_lent(struct nfs_request *request)
{
	request->write.lent->request = request;
	submit(request->write.lent);
}

static void wrote_nothing(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	void (*release)(void *context) = request->write.release;
	void *context = request->write.context;
	struct rdmanfs_file *file = nfs_file_get(op->file);

	nfs_request_finish(op, status);
	if (release)
		release(context);
	nfs_file_put(file);
}

static void write_nothing(struct nfs_request *request)
{
	request->op.done = wrote_nothing;
	nfs_op_complete_later(&request->op, 0);
}

static int check(const struct rdmanfs_file *file, size_t count, uint64_t offset,
		 enum rdmanfs_write_kind kind, const struct rdmanfs_call *call)
{
	uint64_t limit = file->fs->limits.max_file_size;

	if (file->access == O_RDONLY)
		return -EBADF;
	if (!call || count > INT_MAX ||
	    (unsigned int)kind > RDMANFS_WRITE_BUFFERED ||
	    (kind == RDMANFS_WRITE_UNSTABLE && !call->release))
		return -EINVAL;
	return offset > limit || count > limit - offset ? -EFBIG : 0;
}

int rdmanfs_write(struct rdmanfs_file *file, const void *buffer, size_t count,
		  uint64_t offset, enum rdmanfs_write_kind kind,
		  struct rdmanfs_result *result,
		  const struct rdmanfs_call *call)
{
	bool unstable = kind == RDMANFS_WRITE_UNSTABLE;
	struct nfs_request *request;
	struct rdmanfs_call room;
	struct nfs_write *write;
	int rc;

	call = nfs_call_input(call, &room);
	rc = check(file, count, offset, kind, call) ?:
		     nfs_request_on_file(file, NFS_WRITE, result, call,
					 &request);
	if (rc)
		return rc;
	request->op.io.buffer = (void *)buffer;
	request->op.io.offset = offset;
	request->op.io.count = count;
	if (!count) {
		request->write.release = unstable ? call->release : NULL;
		request->write.context = request->context;
		return nfs_request_run(request, write_nothing);
	}
	if (kind == RDMANFS_WRITE_BUFFERED)
		return nfs_request_run(request, write_buffered);

	write = create_for(&request->op);
	if (!write) {
		nfs_request_put(request);
		return -ENOMEM;
	}
	write->stable = !unstable;
	write->early = unstable;
	write->release = unstable ? call->release : NULL;
	write->context = request->context;
	request->write.lent = write;
	return nfs_request_run(request, write_lent);
}
