// SPDX-License-Identifier: BSD-3-Clause
/*
 * A vector is moved one piece after another. A long or last segment is a piece
 * by itself, with no copy. Short ones share a bounce buffer, since a copy costs
 * less than a round trip for each, unless any segment is in device memory.
 */
#include "rpc/fs/path/io.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/fs/io.h"

#define BOUNCE_BYTES ((size_t)NFS_MAX_IO)
#define SMALL_BOUNCE_BYTES (32U << 10) /* the transport copies these */

int path_transfer_init(struct path_transfer *transfer, const struct iovec *iov,
		       int iovcnt, uint64_t offset)
{
	if (iovcnt < 0 || iovcnt > IOV_MAX || offset > INT64_MAX)
		return -EINVAL;
	transfer->offset = offset;
	transfer->iov = iovcnt > 1 ? calloc((size_t)iovcnt, sizeof(*iov)) :
				     &transfer->one;
	if (!transfer->iov)
		return -ENOMEM;
	for (int i = 0; i < iovcnt; i++) {
		if (iov[i].iov_len > INT_MAX - transfer->size)
			return -EINVAL;
		transfer->iov[i] = iov[i];
		transfer->size += iov[i].iov_len;
	}
	return 0;
}

static struct path_transfer *transfer_of(struct fs_op *op)
{
	return &path_request_of(op)->transfer;
}

/* What is left of the segment that has the next byte; there must be one. */
static struct iovec segment(struct path_transfer *transfer)
{
	const struct iovec *iov = &transfer->iov[transfer->index];

	for (; transfer->skip == iov->iov_len; iov++) {
		transfer->index++;
		transfer->skip = 0;
	}
	return (struct iovec){ (char *)iov->iov_base + transfer->skip,
			       iov->iov_len - transfer->skip };
}

static void look_for_device_memory(struct fs_op *op)
{
	const struct rpcrdma_client *client = rdmanfs_client(op->cache->fs);
	struct path_transfer *transfer = transfer_of(op);
	const struct iovec *iov = transfer->iov;

	for (size_t seen = 0; seen < transfer->size; seen += iov++->iov_len)
		transfer->on_device |=
			rpcrdma_is_device_memory(client, iov->iov_base,
						 iov->iov_len) != 0;
}

/* Write-back's largest copies are registered, and it can usually spare one. */
static void make_bounce(struct fs_op *op)
{
	struct path_transfer *transfer = transfer_of(op);

	if (op->io.size > SMALL_BOUNCE_BYTES &&
	    nfs_copy_alloc(op->cache->fs, BOUNCE_BYTES, &transfer->borrowed))
		transfer->bounce = transfer->borrowed.data;
	else
		transfer->bounce = malloc(op->io.size);
}

/* Sets op->io and transfer->data. */
static int choose_piece(struct fs_op *op)
{
	struct path_transfer *transfer = transfer_of(op);
	size_t left = transfer->size - transfer->done;
	struct iovec next = segment(transfer);

	op->io.offset = transfer->offset + transfer->done;
	op->io.size = transfer->on_device ?
			      next.iov_len :
			      MAX(next.iov_len, MIN(left, BOUNCE_BYTES));
	transfer->data = next.iov_base;
	if (op->io.size == next.iov_len)
		return 0;
	if (!transfer->bounce)
		make_bounce(op); /* no later piece is larger */
	transfer->data = transfer->bounce;
	return transfer->bounce ? 0 : -ENOMEM;
}

/* Moves past the piece's first bytes, and copies them if they bounce. */
static void pass(struct path_transfer *transfer, size_t count, bool writes)
{
	bool bounces = transfer->bounce && transfer->data == transfer->bounce;

	for (size_t at = 0, step; at < count; at += step) {
		struct iovec next = segment(transfer);

		step = MIN(next.iov_len, count - at);
		if (bounces && writes)
			memcpy(transfer->bounce + at, next.iov_base, step);
		else if (bounces)
			memcpy(next.iov_base, transfer->bounce + at, step);
		transfer->skip += step;
	}
	transfer->done += count;
}

/* Reading */

static void read_piece(struct fs_op *op, int status);

static void scatter(struct fs_op *op)
{
	struct path_transfer *transfer = transfer_of(op);

	pass(transfer, op->io.size, false);
	fs_op_run(op, read_piece, 0);
}

static void piece_read(struct fs_op *op, int count)
{
	struct path_transfer *transfer = transfer_of(op);

	if (count < 0) {
		fs_op_return(op, count);
		return;
	}
	fs_read_end(op);
	transfer->at_end = (size_t)count < op->io.size;
	op->io.size = (size_t)count;
	fs_op_after_unlock(op, scatter);
}

static void send_read(struct fs_op *op)
{
	fs_read_send(op, transfer_of(op)->data, piece_read);
}

static void read_piece(struct fs_op *op, int status)
{
	const struct path_transfer *transfer = transfer_of(op);

	if (transfer->at_end || transfer->done == transfer->size) {
		fs_op_return(op, (int)transfer->done);
		return;
	}
	status = op->abandoned ? -ECANCELED : choose_piece(op);
	if (status) {
		fs_op_return(op, status);
		return;
	}
	status = transfer->on_device ? -ENODATA :
				       fs_read_at_once(op, transfer->data);
	if (status >= 0)
		piece_read(op, status);
	else
		fs_op_after_unlock(op, send_read);
}

void path_read(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	look_for_device_memory(op);
	read_piece(op, 0);
}

/* Writing */

static void write_piece(struct fs_op *op, int status);

static void piece_written(struct fs_op *op, int status)
{
	fs_write_end(op, status);
	write_piece(op, MIN(status, 0));
}

static void send_write(struct fs_op *op)
{
	struct path_transfer *transfer = transfer_of(op);

	pass(transfer, op->io.size, true);
	fs_write_send(op, transfer->data, piece_written);
}

static void write_piece(struct fs_op *op, int status)
{
	const struct path_transfer *transfer = transfer_of(op);

	if (!status && transfer->done == transfer->size) {
		fs_op_return(op, (int)transfer->done);
		return;
	}
	status = status ?: choose_piece(op);
	if (status) {
		fs_op_return(op, status);
		return;
	}
	op->io.kind =
		transfer->on_device || op->file->flags &
					       (O_SYNC | O_DSYNC | O_DIRECT) ?
			RDMANFS_WRITE_STABLE :
			RDMANFS_WRITE_BUFFERED;
	fs_write_begin(op);
	/* On NFSv4 the attributes would cost the server a GETATTR each time. */
	op->io.blind = (op->file->flags & O_DIRECT) &&
		       op->io.offset + op->io.size <= op->io.size_before;
	fs_op_after_unlock(op, send_write);
}

void path_write(struct fs_op *op, fs_step_fn next)
{
	const struct path_transfer *transfer = transfer_of(op);

	path_insist(op);
	look_for_device_memory(op);
	fs_op_push(op, next);
	if (transfer->size &&
	    transfer->offset + transfer->size > op->cache->info.max_file_size)
		fs_op_return(op, -EFBIG);
	else
		write_piece(op,
			    fs_error_for_write(op->inode, &op->file->errors));
}

/* The calls */

static void start_read(struct fs_op *op, int status)
{
	(void)status;
	path_read(op, path_finish);
}

static void start_write(struct fs_op *op, int status)
{
	(void)status;
	path_write(op, path_finish);
}

static int run(struct rdmanfs_fs_file *file, unsigned int use,
	       const struct iovec *iov, int iovcnt, uint64_t offset,
	       const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_on_file(file, false, call, &request);

	if (rc)
		return rc;
	rc = fs_file_allows(file->file, use) ?
		     path_transfer_init(&request->transfer, iov, iovcnt,
					offset) :
		     -EBADF;
	if (rc)
		return path_discard(request, rc);
	return path_run(request, use == FS_READS ? start_read : start_write);
}

int rdmanfs_fs_preadv(struct rdmanfs_fs_file *file, const struct iovec *iov,
		      int iovcnt, uint64_t offset,
		      const struct rdmanfs_fs_call *call)
{
	return run(file, FS_READS, iov, iovcnt, offset, call);
}

int rdmanfs_fs_pread(struct rdmanfs_fs_file *file, void *buffer, size_t count,
		     uint64_t offset, const struct rdmanfs_fs_call *call)
{
	return run(file, FS_READS, &(struct iovec){ buffer, count }, 1, offset,
		   call);
}

int rdmanfs_fs_pwritev(struct rdmanfs_fs_file *file, const struct iovec *iov,
		       int iovcnt, uint64_t offset,
		       const struct rdmanfs_fs_call *call)
{
	return run(file, FS_WRITES, iov, iovcnt, offset, call);
}

int rdmanfs_fs_pwrite(struct rdmanfs_fs_file *file, const void *data,
		      size_t count, uint64_t offset,
		      const struct rdmanfs_fs_call *call)
{
	return run(file, FS_WRITES, &(struct iovec){ (void *)data, count }, 1,
		   offset, call);
}
