// SPDX-License-Identifier: BSD-3-Clause
/*
 * rdmanfs_write(). A stable or unstable write lends the caller's bytes to the
 * queue, and completes by its answer. A buffered write is copied and completes
 * at once. If it is shorter than wsize it stays last in the queue, unsent, and
 * gathers the writes that continue it, until it is full, another write or a
 * waiter comes, or the sweep does.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/core/request.h"
#include "rpc/nfs/write/direct.h"
#include "rpc/nfs/write/journal.h"
#include "rpc/nfs/write/queue.h"
#include "rpc/nfs/write/sweep.h"
#include "rpc/nfs/write/writeback.h"

static void enqueue_locked(struct nfs_writeback *wb, struct nfs_write *write)
{
	nfs_write_enqueue_locked(write);
	if (write->early)
		nfs_sweep_soon(wb->inode->fs);
}

static void submit(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;

	pthread_mutex_lock(&wb->lock);
	enqueue_locked(wb, write);
	nfs_writeback_push_and_unlock(wb);
}

/* Copies */

/* Its extent is published once the write has its place among the others. */
static bool copy_alloc(struct rdmanfs *fs, size_t size, struct nfs_copy *copy)
{
	if (!nfs_copy_alloc(fs, size, copy))
		return false;
	if (!fs->ledger)
		return true;
	copy->extent = ledger_add(fs->ledger, sizeof(*copy->extent));
	if (!copy->extent)
		nfs_copy_free(fs, copy);
	return copy->extent;
}

static void publish_locked(const struct nfs_write *write)
{
	const struct ledger *ledger = write->file->fs->ledger;
	struct ledger_extent *extent = write->copy.extent;

	extent->file = write->file->record;
	extent->data = ledger_ref_of(ledger, write->data);
	extent->order = ledger_first_number(ledger) + write->number;
	extent->origin = write->bytes.start;
	extent->start = write->bytes.start;
	extent->end = write->bytes.end;
	ledger_publish(extent, LEDGER_EXTENT);
}

/* The newest write holds the caller's bytes, and may wait for more. */
static void accept_locked(struct nfs_writeback *wb, struct nfs_write *write)
{
	bool full = write->bytes.end - write->bytes.start >=
		    wb->inode->fs->limits.wsize;

	wb->gather = full ? NULL : write;
	wb->stream_at = full ? write->bytes.end : UINT64_MAX;
	wb->low = MIN(wb->low, write->bytes.start);
	wb->high = MAX(wb->high, write->bytes.end);
}

static bool grow(struct nfs_write *write, size_t size)
{
	struct rdmanfs *fs = write->file->fs;
	struct nfs_copy larger;

	if (size <= write->copy.capacity)
		return true;
	if (!nfs_copy_alloc(fs, MIN(2 * size, fs->limits.wsize), &larger))
		return false;
	memcpy(larger.data, write->data, write->bytes.end - write->bytes.start);
	larger.extent = write->copy.extent;
	write->copy.extent = NULL;
	ledger_fence();
	if (larger.extent)
		larger.extent->data = ledger_ref_of(fs->ledger, larger.data);
	nfs_copy_free(fs, &write->copy);
	write->copy = larger;
	write->data = larger.data;
	return true;
}

/* Adds the bytes to the write that is being gathered, if they continue it. */
static bool gather_locked(struct nfs_writeback *wb, struct rdmanfs_file *file,
			  const void *data, size_t count, uint64_t start)
{
	struct nfs_write *write = wb->gather;
	uint64_t end = start + count;

	if (!write || write->file != file || start < write->bytes.start ||
	    start > write->bytes.end ||
	    end - write->bytes.start > file->fs->limits.wsize ||
	    !grow(write, end - write->bytes.start))
		return false;
	memcpy(write->copy.data + (start - write->bytes.start), data, count);
	if (end > write->bytes.end) {
		file->fs->early_bytes += end - write->bytes.end;
		write->bytes.end = end;
		ledger_fence();
		if (write->copy.extent)
			write->copy.extent->end = end;
	}
	accept_locked(wb, write);
	return true;
}

static void begin_gathering_locked(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;

	write->early = true;
	enqueue_locked(wb, write);
	if (write->copy.extent)
		publish_locked(write);
	accept_locked(wb, write);
	wb->gather_is_new = true;
}

/* With no other write about, there is nothing to send on. */
static bool gather_first_locked(struct rdmanfs_file *file, const void *data,
				size_t count, uint64_t offset)
{
	struct nfs_write *write;
	struct nfs_copy copy;

	if (!count || count >= file->fs->limits.wsize ||
	    !copy_alloc(file->fs, count, &copy))
		return false;
	write = nfs_write_create(file, memcpy(copy.data, data, count), offset,
				 offset + count);
	if (!write) {
		nfs_copy_free(file->fs, &copy);
		return false;
	}
	write->buffered = true;
	write->copy = copy;
	begin_gathering_locked(write);
	return true;
}

bool nfs_write_at_once(struct rdmanfs_file *file, const void *data,
		       size_t count, uint64_t offset)
{
	struct nfs_writeback *wb = file->inode->writeback;
	const struct nfs_write *write;
	uint64_t size;
	bool taken;

	pthread_mutex_lock(&wb->lock);
	write = wb->gather;
	size = write ? offset + count - write->bytes.start : 0;
	if (cds_list_empty(&wb->unsettled))
		taken = gather_first_locked(file, data, count, offset);
	else
		taken = write && size <= write->copy.capacity &&
			size < file->fs->limits.wsize &&
			gather_locked(wb, file, data, count, offset);
	pthread_mutex_unlock(&wb->lock);
	return taken;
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
	if (!copy_alloc(op->fs, capacity, &write->copy)) {
		/* It waits behind the copies, which slows its writer down. */
		write->request = request;
		write->stable = true;
		nfs_sweep_urgently(op->fs);
		submit(write);
		return;
	}
	write->data = memcpy(write->copy.data, op->io.buffer, op->io.count);
	pthread_mutex_lock(&wb->lock);
	begin_gathering_locked(write);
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
	} else if (gather_locked(wb, op->file, op->io.buffer, op->io.count,
				 op->io.offset)) {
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

static void queue_stable(struct nfs_request *request)
{
	struct nfs_op *op = &request->op;
	struct nfs_write *write = create_for(op);

	if (!write) {
		nfs_op_complete_later(op, -ENOMEM);
		return;
	}
	write->stable = true;
	write->request = request;
	submit(write);
}

static inline void write_stable(struct nfs_request *request)
{
	if (!nfs_write_directly(request))
		queue_stable(request);
}

static __attribute__((noinline)) void
write_buffered_if_copyable(struct nfs_request *request)
{
	const struct nfs_op *op = &request->op;

	if (rpcrdma_is_device_memory(op->fs->client, op->io.buffer,
				     op->io.count))
		write_stable(request);
	else
		write_buffered(request);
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
	if (!call || count > INT_MAX)
		return -EINVAL;
	if (kind != RDMANFS_WRITE_STABLE && kind != RDMANFS_WRITE_BUFFERED &&
	    (kind != RDMANFS_WRITE_UNSTABLE || !call->release))
		return -EINVAL;
	return offset > limit || count > limit - offset ? -EFBIG : 0;
}

int rdmanfs_write(struct rdmanfs_file *file, const void *buffer, size_t count,
		  uint64_t offset, enum rdmanfs_write_kind kind,
		  struct rdmanfs_result *result,
		  const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	struct rdmanfs_call room;
	struct nfs_write *write;
	int rc;

	call = nfs_call_input(call, &room);
	rc = check(file, count, offset, kind, call) ?:
		     nfs_request_for_io(file, NFS_WRITE, result, call,
					&request);
	if (rc)
		return rc;
	request->op.io.buffer = (void *)buffer;
	request->op.io.offset = offset;
	request->op.io.count = count;
	if (!count) {
		request->write.release =
			kind == RDMANFS_WRITE_UNSTABLE ? call->release : NULL;
		request->write.context = request->context;
		return nfs_request_run(request, write_nothing);
	}
	if (kind == RDMANFS_WRITE_STABLE)
		return nfs_request_run(request, write_stable);
	if (kind == RDMANFS_WRITE_BUFFERED)
		return nfs_request_run(request, write_buffered_if_copyable);

	write = create_for(&request->op);
	if (!write) {
		nfs_request_put(request);
		return -ENOMEM;
	}
	write->early = true;
	write->release = call->release;
	write->context = request->context;
	request->write.lent = write;
	return nfs_request_run(request, write_lent);
}
