// SPDX-License-Identifier: BSD-3-Clause
/* READ. Its data moves while no lock is held. */
#include <errno.h>

#include "rpc/fs/io.h"
#include "tools/mount/buffers.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/ops.h"
#include "tools/mount/read-ahead.h"
#include "tools/mount/refill.h"
#include "tools/mount/spares.h"
#include "tools/mount/transfers.h"
#include "tools/mount/unopened.h"
#include "tools/mount/writeback.h"

#define LEAST_SHARED_COPY (128U << 10)

static void find_data(struct fs_op *op, int status);

static void read_ended(struct fs_op *op, int status)
{
	read_ahead_end(request_of(op));
	transfer_end(request_of(op));
	reply_status(op, status);
}

static void send_data(struct fs_op *op)
{
	const struct request *rq = request_of(op);
	struct iovec parts[MAX_PIECES];

	if (rq->buffer)
		fuse_reply_buf(rq->transfer.claimed, rq->buffer->data,
			       rq->transfer.count);
	else
		fuse_reply_iov(rq->transfer.claimed, parts,
			       read_ahead_data(rq, parts));
	fs_op_run(op, read_ended, 0);
}

static void share_or_send_data(struct fs_op *op)
{
	if (request_of(op)->transfer.count >= LEAST_SHARED_COPY)
		spares_share(op, send_data);
	else
		send_data(op);
}

static int note_end(const struct request *rq)
{
	uint64_t size = rq->op.io.offset + rq->transfer.count;

	if (is_written_back(rq->op.inode))
		return writeback_check_end(rq, size);
	kernel_size_cut(rq, size);
	return 0;
}

static void answer(struct fs_op *op, size_t count)
{
	struct request *rq = request_of(op);
	struct transfer *read = &rq->transfer;
	int status;

	read->count = count;
	if (!read->direct)
		refill_note(rq);
	status = !read->direct && read->count < op->io.size ? note_end(rq) : 0;
	if (status) {
		read_ended(op, status);
		return;
	}
	read->claimed = request_claim(rq);
	fs_op_after_unlock(op, share_or_send_data);
}

static void was_read(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	struct transfer *read = &rq->transfer;

	if (status < 0 || !rq->req) {
		read_ended(op, status);
		return;
	}
	fs_read_end(op);
	if (read->overtaken) {
		buffer_drop(&rq->buffer);
		need_writes_done(op, find_data);
		return;
	}
	answer(op, (size_t)status);
}

static void submit_read(struct fs_op *op)
{
	fs_read_send(op, request_of(op)->buffer->data, was_read);
}

static void read_has_buffer(struct fs_op *op, int status)
{
	int count = status ?: fs_read_at_once(op, request_of(op)->buffer->data);

	if (status)
		read_ended(op, status);
	else if (count >= 0)
		was_read(op, count);
	else
		fs_op_after_unlock(op, submit_read);
}

static void pieces_read(struct fs_op *op, int status)
{
	if (status)
		read_ended(op, status);
	else
		need_writes_done(op, find_data);
}

/* A buffer only now, since the writes may have been waiting for one too. */
static void find_data(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	int count;

	rq->transfer.overtaken = false;
	if (status)
		read_ended(op, status);
	else if (!rq->transfer.direct && transfer_awaits_piece(rq))
		need_pieces_read(op, pieces_read);
	else if (!rq->transfer.direct && (count = read_ahead_take(rq)) >= 0)
		answer(op, (size_t)count);
	else
		need_buffer_to_read(op, read_has_buffer);
}

static void start_read(struct fs_op *op)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	struct request *rq = request_of(op);

	transfer_begin(rq, rq->transfer.direct ? NULL : &kernel->reads);
	kernel->has_pages |= !rq->transfer.direct;
	if (writeback_is_stale(rq)) {
		read_ended(op, -ESTALE);
		return;
	}
	if (!rq->transfer.direct)
		read_ahead_note(rq);
	need_writes_done(op, find_data);
}

static void read_has_file(struct fs_op *op, int status)
{
	if (status)
		reply_status(op, status);
	else
		start_read(op);
}

static void start_unopened_read(struct fs_op *op)
{
	need_file_to_read(op, read_has_file);
}

static void op_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *fi)
{
	struct request *rq = request_create_on_file(req, id, fi);

	if (!rq)
		return;
	rq->op.io.size = size;
	rq->op.io.offset = (uint64_t)offset;
	rq->transfer.direct = is_direct(fi);
	request_start(rq, rq->op.file ? start_read : start_unopened_read);
}

void add_read_ops(struct fuse_lowlevel_ops *ops)
{
	ops->read = op_read;
}
