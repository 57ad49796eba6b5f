// SPDX-License-Identifier: BSD-3-Clause
/* WRITE and FSYNC. The data moves while no lock is held. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/io.h"
#include "rpc/fs/revalidate.h"
#include "tools/mount/buffers.h"
#include "tools/mount/caller.h"
#include "tools/mount/handles.h"
#include "tools/mount/intents.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/notifier.h"
#include "tools/mount/ops.h"
#include "tools/mount/refill.h"
#include "tools/mount/reply.h"
#include "tools/mount/rollback.h"
#include "tools/mount/transfers.h"
#include "tools/mount/writeback.h"

#ifndef RWF_NOAPPEND
#define RWF_NOAPPEND 0x20 /* since Linux 6.9 */
#endif

/* The library may keep a write waiting, and so the memory that it is in. */
#define MAX_UNPINNED_WRITES 16

/* Others are waiting for the lock, and this answer changes no size. */
static bool may_answer_late(const struct request *rq)
{
	const struct fs_op *op = &rq->op;

	return rq->transfer.direct && op->inode->writes &&
	       op->io.offset + op->io.size <= op->io.size_before &&
	       !kernel_size_in_doubt(op->inode);
}

static void answer_late(struct fs_op *op)
{
	fuse_reply_write(request_of(op)->transfer.claimed, op->io.size);
	fs_op_run(op, reply_status, 0);
}

static void reply_written(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	/* The kernel would forget this error at the first close(2). */
	if (status && rq->mapped) {
		if (writeback_is_stale(rq))
			writeback_lose_write(rq);
		else
			fs_count_error(op->inode, status);
		status = 0;
	}
	if (!rq->mapped || !is_written_back(op->inode))
		kernel_attr_disturbed(op->inode);
	transfer_end(rq);
	buffer_drop(&rq->transfer.unpinned);
	if (!status && rq->req && may_answer_late(rq)) {
		rq->transfer.claimed = request_claim(rq);
		fs_op_after_unlock(op, answer_late);
		return;
	}
	if (!status && rq->req)
		fuse_reply_write(request_claim(rq), op->io.size);
	if (rq->mapped && cds_list_empty(&kernel_of(op->inode)->writes))
		node_set_flag(op->inode, NODE_TAKES_MAPPED_WRITES, false);
	reply_status(op, status);
}

/*
 * The kernel is half as fast at a direct write that meets a page, and its NFS
 * client too lets a file's pages go after one. But another opener may need
 * them.
 */
static bool pages_are_in_the_way(const struct request *rq)
{
	const struct fs_inode *inode = rq->op.inode;

	return rq->transfer.direct && kernel_of(inode)->has_pages &&
	       inode->opens == 1 && !is_written_back(inode) &&
	       !mount_of(inode)->reads_check;
}

static void pages_are_true(struct fs_op *op, int status)
{
	bool in_the_way = pages_are_in_the_way(request_of(op));

	(void)status;
	if (in_the_way)
		fs_inode_outdate(op->inode);
	if (in_the_way || request_of(op)->transfer.moved)
		kernel_pages_catch_up(op->inode);
	reply_written(op, 0);
}

static void submit_write(struct fs_op *op);

static void failed_to_extend(const struct request *rq)
{
	const struct fs_op *op = &rq->op;
	struct kernel_inode *kernel = kernel_of(op->inode);

	if (!is_written_back(op->inode))
		kernel_size_lost(op->inode);
	else if (!rq->mapped)
		node_set_safe_size(op->inode,
				   MIN(kernel->safe_size, op->io.size_before));
}

static void was_written(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	/* The failure may be an earlier write's, and these stores must land. */
	if (status < 0 && rq->mapped && op->io.kind != RDMANFS_WRITE_STABLE) {
		op->io.kind = RDMANFS_WRITE_STABLE;
		fs_op_after_unlock(op, submit_write);
		return;
	}
	buffer_drop(&rq->buffer);
	fs_write_end(op, status);
	if (status < 0) {
		if (op->io.offset + op->io.size > op->io.size_before)
			failed_to_extend(rq);
		reply_written(op, status);
		return;
	}
	/* The kernel takes a write that we abandoned for one that failed. */
	if (op->abandoned || rq->transfer.moved) {
		kernel_size_lost(op->inode);
		fs_inode_outdate(op->inode);
	}
	transfer_end(rq);
	if (rq->mapped || op->abandoned)
		reply_written(op, 0);
	else
		need_no_refill(op, pages_are_true);
}

static void submit_write(struct fs_op *op)
{
	struct request *rq = request_of(op);

	if (rq->transfer.unpinned)
		memcpy(rq->buffer->data, rq->transfer.unpinned->data,
		       op->io.size);
	buffer_drop(&rq->transfer.unpinned);
	fs_write_send(op, rq->buffer->data, was_written);
}

/*
 * The kernel appends at the size that it last saw, without asking again. A
 * write below any such size is no append: RWF_NOAPPEND leaves the flag on.
 */
static bool append_may_be_misplaced(const struct request *rq)
{
	return (rq->transfer.flags & O_APPEND) &&
	       rq->transfer.kernel_offset >=
		       kernel_file_of(rq->op.file)->least_size;
}

static void place_append(struct request *rq)
{
	struct fs_op *op = &rq->op;
	uint64_t size = op->inode->attr.size;

	/* What lies between is in the kernel's pages. */
	if (op->io.offset > size && is_written_back(op->inode))
		return;
	rq->transfer.moved = op->io.offset != size;
	if (rq->transfer.moved) {
		op->io.offset = size;
	} else {
		kernel_file_of(op->file)->least_size = SIZE_NEVER_IN_DOUBT;
		kernel_size_set(op->inode, size);
	}
}

static void write_has_buffer(struct fs_op *op, int status)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	struct request *rq = request_of(op);

	if (!status && append_may_be_misplaced(rq) &&
	    (!rq->transfer.direct || rq->transfer.in_order))
		place_append(rq);
	if (!status && (rq->transfer.flags & O_APPEND))
		status = intend_append(rq);
	if (!status)
		status = fs_write_fit(op);
	if (status) {
		reply_written(op, status);
		return;
	}
	if (!rq->transfer.unpinned)
		fs_write_widen(op, rq->buffer->data);
	fs_write_begin(op);
	/* With no pages to keep true, only an append needs the attributes. */
	op->io.blind = op->io.kind == RDMANFS_WRITE_STABLE &&
		       !kernel->has_pages && !(rq->transfer.flags & O_APPEND) &&
		       op->io.offset + op->io.size <= op->io.size_before;
	node_set_safe_size(op->inode,
			   MAX(kernel->safe_size,
			       rq->transfer.kernel_offset + op->io.size));
	transfers_overtake(rq);
	if (!rq->transfer.unpinned && fs_write_at_once(op, rq->buffer->data))
		was_written(op, (int)op->io.size);
	else
		fs_op_after_unlock(op, submit_write);
}

static void pin_data(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	if (status || rq->buffer->pool ||
	    (op->io.kind == RDMANFS_WRITE_BUFFERED &&
	     op->cache->nr_writes < MAX_UNPINNED_WRITES)) {
		write_has_buffer(op, status);
		return;
	}
	rq->transfer.unpinned = rq->buffer;
	rq->buffer = NULL;
	need_buffer(op, write_has_buffer);
}

/* A direct write's pieces come together, and must be moved in their order. */
static void order_append(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	rq->transfer.in_order =
		!status && rq->transfer.direct && append_may_be_misplaced(rq);
	if (rq->transfer.in_order)
		need_earlier_pieces_done(op, write_has_buffer);
	else
		pin_data(op, status);
}

static void heed_write_flags(struct fs_op *op, int flags)
{
	if (flags >= 0 && (flags & RWF_NOAPPEND))
		request_of(op)->transfer.flags &= ~O_APPEND;
	order_append(op, op->abandoned ? -ECANCELED : 0);
}

static void peek_at_writer(struct fs_op *op)
{
	fs_op_done(op, caller_write_flags(request_of(op)->pid));
}

static void check_append(struct fs_op *op, int status)
{
	if (!status && append_may_be_misplaced(request_of(op)))
		notifier_run(op, NOTIFY_AT_ONCE, peek_at_writer,
			     heed_write_flags);
	else
		order_append(op, status);
}

static void find_end(struct fs_op *op, int status)
{
	if (status)
		reply_written(op, status);
	else
		fs_need_attr(op, op->inode, check_append);
}

/*
 * Mapped writes are buffered, because a process waits for them even when it is
 * killed. An FSYNC, a FLUSH or a RELEASE always follows.
 */
static bool must_be_stable(const struct request *rq)
{
	if (mount_of(&rq->op)->writes_through)
		return true;
	return !rq->mapped && ((rq->transfer.flags & (O_DIRECT | O_DSYNC)) ||
			       mount_of(&rq->op)->settings->sync);
}

static void append_again(struct fs_op *op)
{
	struct request *rq = request_of(op);

	if (rq->had_begun)
		op->io.offset = rq->intent->offset;
	rq->transfer.moved = op->io.offset != rq->transfer.kernel_offset;
	rq->transfer.flags &= ~O_APPEND;
	write_has_buffer(op, intend_append(rq));
}

static void start_write(struct fs_op *op)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	struct request *rq = request_of(op);
	int error = rq->buffer ? 0 : -ENOMEM;

	rollback_note_write(rq);
	if (rq->mapped)
		node_set_flag(op->inode, NODE_TAKES_MAPPED_WRITES, true);
	transfer_begin(rq, &kernel->writes);
	kernel->has_pages |= !rq->transfer.direct;
	op->io.kind = must_be_stable(rq) ? RDMANFS_WRITE_STABLE :
					   RDMANFS_WRITE_BUFFERED;
	if (writeback_is_stale(rq))
		error = -ESTALE;
	if (!error && !rq->mapped && !rq->transfer.direct) {
		error = fs_error_for_write(op->inode, &op->file->errors);
		if (error)
			handle_note(op->file);
	}
	if (error)
		reply_written(op, error);
	else if (!(rq->transfer.flags & O_APPEND))
		pin_data(op, 0);
	else if (append_has_its_place(rq))
		append_again(op);
	else
		need_abandoned_writes_done(op, find_end);
}

static void op_write(fuse_req_t req, fuse_ino_t id, const char *data,
		     size_t size, off_t offset, struct fuse_file_info *fi)
{
	struct request *rq = request_create_on_file(req, id, fi);

	if (!rq)
		return;
	rq->buffer = receive_area_keep(
		mount_of(&rq->op), data, size,
		/* An append may wait for a write that needs the buffer. */
		is_direct(fi) && !(fi->flags & O_APPEND));
	rq->op.io.size = size;
	rq->op.io.offset = (uint64_t)offset;
	rq->transfer.kernel_offset = (uint64_t)offset;
	rq->transfer.direct = is_direct(fi);
	rq->transfer.flags = fi->writepage ? 0 : fi->flags;
	rq->mapped = fi->writepage;
	rq->direct_write = is_direct(fi);
	request_start(rq, start_write);
}

static void sync_file(struct fs_op *op)
{
	fs_fsync(op, reply_synced);
}

static void op_fsync(fuse_req_t req, fuse_ino_t id, int datasync,
		     struct fuse_file_info *fi)
{
	(void)datasync;
	request_start(request_create_on_file(req, id, fi), sync_file);
}

void add_write_ops(struct fuse_lowlevel_ops *ops)
{
	ops->write = op_write;
	ops->fsync = op_fsync;
}
