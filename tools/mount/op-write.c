// SPDX-License-Identifier: BSD-3-Clause
/* WRITE and FSYNC. The data moves while the lock is not held. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/mount/buffers.h"
#include "tools/mount/caller.h"
#include "tools/mount/file.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/need.h"
#include "tools/mount/notifier.h"
#include "tools/mount/ops.h"
#include "tools/mount/refill.h"
#include "tools/mount/rollback.h"
#include "tools/mount/sync.h"
#include "tools/mount/transfers.h"

#ifndef RWF_NOAPPEND
#define RWF_NOAPPEND 0x20 /* since Linux 6.9 */
#endif

/* The library may keep a write waiting, and so the memory that it is in. */
#define MAX_UNPINNED_WRITES 16

static void reply_written(struct request *rq, int status)
{
	/* The kernel would forget this error at the first close(2). */
	if (status && rq->mapped) {
		node_count_error(rq->node, status);
		status = 0;
	}
	kernel_attr_disturbed(rq->node);
	if (status)
		request_fail(rq, status);
	else if (rq->req)
		fuse_reply_write(request_claim(rq), rq->io.size);
	transfer_end(rq);
	reply_status(rq, status);
}

static void pages_are_true(struct request *rq, int status)
{
	(void)status;
	if (rq->io.moved)
		kernel_pages_catch_up(rq->node);
	reply_written(rq, 0);
}

static void submit_write(struct request *rq);

static void was_not_written(struct request *rq, int status)
{
	struct node *node = rq->node;
	uint64_t end = rq->io.offset + rq->io.size;

	if (end > rq->io.size_before) {
		if (node->attr.size == end)
			node->attr.size = rq->io.size_before;
		kernel_size_lost(node);
	}
	node_outdate(node);
	reply_written(rq, status);
}

static void was_written(struct request *rq, int status)
{
	struct node *node = rq->node;

	/* A failure may be an earlier write's, which the next sync collects. */
	if (rq->io.kind == RDMANFS_WRITE_BUFFERED)
		file_mark_dirty(rq->file, rq->sent);
	if (status < 0 && rq->mapped && rq->io.kind != RDMANFS_WRITE_STABLE) {
		rq->io.kind = RDMANFS_WRITE_STABLE;
		request_after_unlock(rq, submit_write);
		return;
	}
	node->writers--;
	node->modified_at = now_ns();
	rq->mount->nr_writes--;
	request_drop_buffer(rq);
	if (status < 0) {
		was_not_written(rq, status);
		return;
	}
	if (rq->io.kind == RDMANFS_WRITE_STABLE)
		node_update(rq->mount, node, &rq->result.object, rq->sent,
			    NODE_MODIFIED);
	/* The kernel takes a write that we abandoned for one that failed. */
	if (rq->abandoned || rq->io.moved) {
		kernel_size_lost(node);
		node_outdate(node);
	}
	transfer_end(rq);
	if (rq->mapped || rq->abandoned)
		reply_written(rq, 0);
	else
		need_no_refill(rq, pages_are_true);
}

static void submit_write(struct request *rq)
{
	if (rq->io.unpinned) {
		memcpy(rq->buffer->data, rq->io.unpinned->data, rq->io.size);
		buffer_put(rq->io.unpinned);
		rq->io.unpinned = NULL;
	}
	request_sent_unlocked(
		rq,
		rdmanfs_write(rq->file->handle, rq->buffer->data, rq->io.size,
			      rq->io.offset, rq->io.kind, &rq->result,
			      request_file_call(rq, was_written)));
}

/*
 * The kernel appends at the size that it last saw, without asking again. A
 * write below any such size is no append: RWF_NOAPPEND leaves the flag on.
 */
static bool append_may_be_misplaced(const struct request *rq)
{
	return (rq->io.flags & O_APPEND) &&
	       rq->io.kernel_offset >= rq->file->least_size;
}

static void place_append(struct request *rq)
{
	struct node *node = rq->node;

	rq->io.moved = rq->io.offset != node->attr.size;
	if (rq->io.moved) {
		rq->io.offset = node->attr.size;
	} else {
		rq->file->least_size = SIZE_NEVER_IN_DOUBT;
		kernel_size_set(node, node->attr.size);
	}
}

/* Shortens a write that crosses the server's limit, as write(2) should. */
static int fit_write(struct request *rq)
{
	uint64_t limit = rq->mount->info.max_file_size;

	if (rq->io.offset >= limit)
		return -EFBIG;
	rq->io.size = MIN(rq->io.size, limit - rq->io.offset);
	return 0;
}

static void send_write(struct request *rq)
{
	struct node *node = rq->node;
	uint64_t end = rq->io.offset + rq->io.size;

	node->writers++;
	rq->mount->nr_writes++;
	rq->io.size_before = node->attr.size;
	node->attr.size = MAX(node->attr.size, end);
	node->kernel.safe_size =
		MAX(node->kernel.safe_size, rq->io.kernel_offset + rq->io.size);
	transfers_overtake(rq);
	request_after_unlock(rq, submit_write);
}

static void write_has_buffer(struct request *rq, int status)
{
	if (!status && append_may_be_misplaced(rq) &&
	    (!rq->io.direct || rq->io.in_order))
		place_append(rq);
	if (!status)
		status = fit_write(rq);
	if (status) {
		buffer_put(rq->io.unpinned);
		reply_written(rq, status);
	} else {
		send_write(rq);
	}
}

static void pin_data(struct request *rq, int status)
{
	if (status || rq->buffer->pool ||
	    (rq->io.kind == RDMANFS_WRITE_BUFFERED &&
	     rq->mount->nr_writes < MAX_UNPINNED_WRITES)) {
		write_has_buffer(rq, status);
		return;
	}
	rq->io.unpinned = rq->buffer;
	rq->buffer = NULL;
	need_buffer(rq, rq->io.size, write_has_buffer);
}

/* A direct write's pieces come together, and must be moved in their order. */
static void order_append(struct request *rq, int status)
{
	rq->io.in_order =
		!status && rq->io.direct && append_may_be_misplaced(rq);
	if (rq->io.in_order)
		need_earlier_pieces_done(rq, write_has_buffer);
	else
		pin_data(rq, status);
}

static void heed_write_flags(struct request *rq, int flags)
{
	if (flags >= 0 && (flags & RWF_NOAPPEND))
		rq->io.flags &= ~O_APPEND;
	order_append(rq, rq->abandoned ? -EINTR : 0);
}

static void peek_at_writer(struct request *rq)
{
	request_done(rq, caller_write_flags(rq->pid));
}

static void check_append(struct request *rq, int status)
{
	if (!status && append_may_be_misplaced(rq))
		notifier_run(rq, NOTIFY_AT_ONCE, peek_at_writer,
			     heed_write_flags);
	else
		order_append(rq, status);
}

static void find_end(struct request *rq, int status)
{
	if (status)
		pin_data(rq, status);
	else
		need_attr(rq, rq->node, check_append);
}

/*
 * Mapped writes are buffered, because a process waits for them even when it is
 * killed. An FSYNC, a FLUSH or a RELEASE always follows.
 */
static bool must_be_stable(const struct request *rq)
{
	return !rq->mapped && ((rq->io.flags & (O_DIRECT | O_DSYNC)) ||
			       rq->mount->settings->sync);
}

static void start_write(struct request *rq)
{
	struct node *node = rq->node;
	int error = rq->buffer ? 0 : -ENOMEM;

	rollback_note_write(rq);
	transfer_begin(rq, &node->writes);
	node->kernel.has_pages |= !rq->io.direct;
	rq->io.kind = must_be_stable(rq) ? RDMANFS_WRITE_STABLE :
					   RDMANFS_WRITE_BUFFERED;
	if (!error && !rq->mapped && !rq->io.direct)
		error = file_error_for_write(rq->file);
	if (error)
		reply_written(rq, error);
	else if (rq->io.flags & O_APPEND)
		need_abandoned_writes_done(rq, find_end);
	else
		pin_data(rq, 0);
}

static void op_write(fuse_req_t req, fuse_ino_t id, const char *data,
		     size_t size, off_t offset, struct fuse_file_info *fi)
{
	struct request *rq = request_create_on_file(req, id, fi);

	if (!rq)
		return;
	rq->buffer = receive_area_keep(rq->mount, data, size);
	rq->io.size = size;
	rq->io.offset = (uint64_t)offset;
	rq->io.kernel_offset = rq->io.offset;
	rq->io.direct = is_direct(fi);
	rq->io.flags = fi->writepage ? 0 : fi->flags;
	rq->mapped = fi->writepage;
	rq->direct_write = rq->io.direct;
	request_start(rq, start_write);
}

static void file_synced(struct request *rq, int status)
{
	reply_status(rq, status ? status : file_error_for_fsync(rq->file));
}

static void sync_file(struct request *rq)
{
	need_synced(rq, rq->node, file_synced);
}

static void op_fsync(fuse_req_t req, fuse_ino_t id, int datasync,
		     struct fuse_file_info *fi)
{
	struct request *rq = request_create_on_file(req, id, fi);

	(void)datasync;
	if (rq)
		request_start(rq, sync_file);
}

void add_write_ops(struct fuse_lowlevel_ops *ops)
{
	ops->write = op_write;
	ops->fsync = op_fsync;
}
