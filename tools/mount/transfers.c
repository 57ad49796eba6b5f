// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/transfers.h"

#include "tools/common/clock.h"
#include "tools/mount/notifier.h"

void transfer_begin(struct request *rq, struct cds_list_head *list)
{
	CDS_INIT_LIST_HEAD(&rq->transfer.followers);
	CDS_INIT_LIST_HEAD(&rq->transfer.link);
	if (list)
		cds_list_add_tail(&rq->transfer.link, list);
}

/* Waits behind the first transfer that holds it up, and then looks again. */
static void proceed(struct fs_op *op, int status)
{
	const struct request *rq = request_of(op);
	struct request *other;

	cds_list_for_each_entry(other, rq->order.among, transfer.link) {
		if (rq->order.holds_up(other, rq)) {
			fs_op_park(op, &other->transfer.followers);
			return;
		}
	}
	fs_op_resume(op, status);
}

void transfer_wake_followers(struct request *rq)
{
	fs_op_wake_all(&rq->transfer.followers, proceed);
}

void transfer_end(struct request *rq)
{
	cds_list_del_init(&rq->transfer.link);
	transfer_wake_followers(rq);
}

static void wait_among(struct fs_op *op, struct cds_list_head *list,
		       holds_up_fn holds_up, fs_step_fn next)
{
	struct request *rq = request_of(op);

	fs_op_push(op, next);
	if (cds_list_empty(list)) {
		fs_op_resume(op, 0);
		return;
	}
	rq->order.among = list;
	rq->order.holds_up = holds_up;
	rq->order.since = now_ns();
	proceed(op, 0);
}

static bool overlap(const struct fs_op *a, const struct fs_op *b)
{
	return a->io.offset < b->io.offset + b->io.size &&
	       b->io.offset < a->io.offset + a->io.size;
}

static bool came_first(const struct request *other, const struct request *rq)
{
	return other->started <= rq->order.since;
}

void transfers_overtake(const struct request *write)
{
	struct cds_list_head *reads = &kernel_of(write->op.inode)->reads;
	struct request *read;

	cds_list_for_each_entry(read, reads, transfer.link)
		if (overlap(&read->op, &write->op))
			read->transfer.overtaken = true;
}

/* What goes into the kernel's pages outlives the READ: later writes count. */
static bool write_holds_up(const struct request *write,
			   const struct request *read)
{
	return overlap(&write->op, &read->op) &&
	       (!read->transfer.direct || came_first(write, read));
}

void need_writes_done(struct fs_op *op, fs_step_fn next)
{
	wait_among(op, &kernel_of(op->inode)->writes, write_holds_up, next);
}

static bool brings_its_bytes(const struct request *piece,
			     const struct request *read)
{
	return transfer_is_piece(piece) && piece->op.file &&
	       !piece->transfer.overtaken && overlap(&piece->op, &read->op);
}

bool transfer_awaits_piece(const struct request *read)
{
	const struct request *piece;

	cds_list_for_each_entry(piece, &kernel_of(read->op.inode)->reads,
				transfer.link)
		if (brings_its_bytes(piece, read))
			return true;
	return false;
}

void need_pieces_read(struct fs_op *op, fs_step_fn next)
{
	wait_among(op, &kernel_of(op->inode)->reads, brings_its_bytes, next);
}

static bool piece_holds_up(const struct request *write,
			   const struct request *rq)
{
	return write->transfer.direct &&
	       write->transfer.kernel_offset < rq->transfer.kernel_offset;
}

static void await_pieces(struct fs_op *op, int status)
{
	if (status)
		fs_op_resume(op, status);
	else
		wait_among(op, &kernel_of(op->inode)->writes, piece_holds_up,
			   fs_op_return);
}

/* They were queued first, but another worker may still have one in hand. */
static void await_workers(struct fs_op *op)
{
	mount_await_intake(mount_of(op));
	fs_op_done(op, 0);
}

void need_earlier_pieces_done(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	notifier_run(op, NOTIFY_AT_ONCE, await_workers, await_pieces);
}

static bool is_abandoned(const struct request *write, const struct request *rq)
{
	return write->op.abandoned && write != rq;
}

void need_abandoned_writes_done(struct fs_op *op, fs_step_fn next)
{
	wait_among(op, &kernel_of(op->inode)->writes, is_abandoned, next);
}

static bool mapped_write_holds_up(const struct request *write,
				  const struct request *rq)
{
	return write->mapped && came_first(write, rq);
}

void need_mapped_writes_done(struct fs_op *op, fs_step_fn next)
{
	wait_among(op, &kernel_of(op->inode)->writes, mapped_write_holds_up,
		   next);
}

static bool read_holds_up(const struct request *read, const struct request *rq)
{
	return read->op.file == rq->op.file && came_first(read, rq);
}

void need_read_ahead_done(struct fs_op *op, fs_step_fn next)
{
	wait_among(op, &kernel_of(op->inode)->reads, read_holds_up, next);
}
