// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-pages.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/fs/attr-cache.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/notifier.h"
#include "tools/mount/read-ahead.h"
#include "tools/mount/transfers.h"
#include "tools/mount/writeback.h"

static void drop_begins(struct fs_inode *inode)
{
	kernel_of(inode)->drops++;
	kernel_of(inode)->dropped = true;
	read_ahead_discard(inode);
}

static void drop_ended(struct fs_inode *inode)
{
	kernel_of(inode)->drops--;
	kernel_attr_disturbed(inode);
}

/* Refreshing */

static void review(struct fs_op *op, int status);

static void fail_waiters(struct kernel_inode *kernel, int status)
{
	struct request *rq;

	cds_list_for_each_entry(rq, &kernel->queue, op.work.link)
		rq->refresh_error = rq->refreshed ? status : 0;
}

static void refreshed(struct fs_op *op, int status)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	uint64_t end = request_of(op)->refresh.end;

	if (!status && end && is_written_back(op->inode))
		writeback_grown(op->inode, end);
	if (status && end)
		kernel->may_be_short = true;
	else if (end > op->inode->attr.size)
		kernel_size_lost(op->inode);
	/* No later answer can give the size instead. */
	if (status && status != -ENOENT && is_written_back(op->inode))
		fail_waiters(kernel, status);
	drop_ended(op->inode);
	kernel->refreshing = false;
	fs_op_wake_all(&kernel->queue, review);
	reply_status(op, 0);
}

/* Only a byte that is stored past its end makes the kernel's file grow. */
static void store_last_byte(struct fs_op *op)
{
	struct request *job = request_of(op);
	struct fuse_bufvec byte = FUSE_BUFVEC_INIT(1);
	off_t offset = (off_t)(job->refresh.end - 1);
	int rc;

	byte.buf[0].mem = &job->refresh.last_byte;
	rc = fuse_lowlevel_notify_store(mount_of(op)->session,
					node_id(op->inode), offset, &byte, 0);
	kernel_drop(op->inode, offset, 1);
	fs_op_done(op, rc);
}

static void got_last_byte(struct fs_op *op, int count)
{
	if (kernel_of(op->inode)->cut && is_written_back(op->inode)) {
		request_of(op)->refresh.end = 0;
		refreshed(op, 0);
	} else if (count == 1) {
		notifier_run(op, NOTIFY_AT_ONCE, store_last_byte, refreshed);
	} else if (!count && is_written_back(op->inode)) {
		/* It has shrunk again, and the next refresh knows how far. */
		fs_inode_outdate(op->inode);
		refreshed(op, -ESTALE);
	} else {
		refreshed(op, -EIO);
	}
}

static void drop_failed(struct fs_op *job, int status)
{
	struct kernel_inode *kernel = kernel_of(job->inode);

	kernel->has_pages = true;
	fs_inode_outdate(job->inode);
	fail_waiters(kernel, status);
	refreshed(job, status);
}

static void give_size(struct fs_op *op, int status)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	struct request *job = request_of(op);

	if (status) {
		drop_failed(op, status);
		return;
	}
	if (!is_written_back(op->inode))
		node_set_safe_size(op->inode,
				   MAX(kernel->safe_size, job->refresh.size));
	if (!job->refresh.end) {
		refreshed(op, 0);
		return;
	}
	/* Opens wait for us, so with no reader nobody can see a wrong byte. */
	op->file = fs_file_get(fs_file_for(op->inode, FS_READS));
	if (op->file)
		fs_op_sent(op,
			   rdmanfs_read(op->file->handle,
					&job->refresh.last_byte, 1,
					job->refresh.end - 1, NULL,
					fs_op_file_call(op, got_last_byte)));
	else
		got_last_byte(op, 1);
}

static void drop_all(struct fs_op *op)
{
	kernel_drop(op->inode, 0, 0);
	fs_op_done(op, 0);
}

static bool pages_in_doubt(const struct fs_inode *inode)
{
	const struct kernel_inode *kernel = kernel_of(inode);

	return kernel->has_pages && kernel->generation != inode->generation;
}

static void mark_true(struct fs_inode *inode)
{
	kernel_of(inode)->generation = inode->generation;
	kernel_of(inode)->outdated = false;
}

/* "end" is the size to give the kernel, or 0. */
static int start_refresh(struct fs_inode *inode, uint64_t end)
{
	struct request *job =
		request_create_internal(mount_of(inode), inode, NULL);
	struct kernel_inode *kernel = kernel_of(inode);
	bool must_drop = pages_in_doubt(inode);

	if (!job)
		return -ENOMEM;
	job->refresh.size = inode->attr.size;
	job->refresh.end = end;
	kernel->refreshing = true;
	kernel->cut = false;
	if (end && end == inode->attr.size)
		kernel->may_be_short = false;
	mark_true(inode);
	drop_begins(inode);
	if (must_drop) {
		/* Its write-back cache makes pages without a word to us. */
		kernel->has_pages =
			is_written_back(inode) && fs_file_for(inode, FS_WRITES);
		notifier_run(&job->op, NOTIFY_AT_ONCE, drop_all, give_size);
	} else {
		fs_op_schedule(&job->op, give_size, 0);
	}
	return 0;
}

static uint64_t size_to_give(const struct fs_inode *inode, uint64_t locked_end)
{
	uint64_t size = MIN(inode->attr.size, INT64_MAX);

	/* With "noopen" no opener waits, and one could read the stored byte. */
	if (!kernel_of(inode)->may_be_short || !kernel_knows(inode) ||
	    mount_of(inode)->settings->kernel_opens)
		return 0;
	if (is_written_back(inode))
		return kernel_of(inode)->unseen ? 0 : size;
	return fs_file_for(inode, FS_WRITES) ? MIN(size, locked_end) : size;
}

static void review(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	struct fs_inode *inode = op->subject;
	uint64_t end = size_to_give(inode, rq->locked_end);

	/*
	 * One refresh that began after we came is enough, whatever followed.
	 * But the next may have begun since we were woken, and counts on there
	 * being no new opener.
	 */
	if (kernel_of(inode)->refreshing) {
		fs_op_park(op, &kernel_of(inode)->queue);
	} else if (rq->refreshed || op->abandoned) {
		fs_op_resume(op, rq->refresh_error);
	} else if (!end && !pages_in_doubt(inode)) {
		mark_true(inode);
		fs_op_resume(op, status);
	} else if (start_refresh(inode, end)) {
		fs_op_resume(op, -ENOMEM);
	} else {
		rq->refreshed = true;
		fs_op_park(op, &kernel_of(inode)->queue);
	}
}

void need_true_pages(struct fs_op *op, struct fs_inode *inode,
		     uint64_t locked_end, fs_step_fn next)
{
	struct request *rq = request_of(op);

	fs_op_push(op, next);
	op->subject = inode;
	rq->locked_end = locked_end;
	rq->refreshed = false;
	rq->refresh_error = 0;
	review(op, 0);
}

bool kernel_pages_lag(const struct fs_inode *inode)
{
	const struct kernel_inode *kernel = kernel_of(inode);

	/* With "noopen" the kernel sees only a new size or mtime. */
	if (mount_of(inode)->settings->kernel_opens ?
		    inode->attr.size != kernel->safe_size :
		    !inode->opens || mount_of(inode)->reads_check)
		return false;
	if (is_written_back(inode) && size_to_give(inode, 0))
		return true;
	return kernel->refreshing || (kernel->outdated && kernel->has_pages);
}

void kernel_pages_catch_up(struct fs_inode *inode)
{
	if (!kernel_of(inode)->refreshing && kernel_pages_lag(inode))
		start_refresh(inode, is_written_back(inode) ?
					     size_to_give(inode, 0) :
					     0);
}

/* Mappings */

/* Pages that others had begun to write back may still be in the queue. */
static void write_back_node(const struct mount *mount, fuse_ino_t node)
{
	fuse_lowlevel_notify_inval_inode(mount->session, node, 0, 0);
	notifier_await_workers(mount->notifier, node);
}

/* Its WRITEs will fail, which the caller must hear of. */
static bool has_stale_node(const struct request *rq)
{
	return rq->node && writeback_is_stale(rq);
}

static void write_back(struct fs_op *op)
{
	const struct request *rq = request_of(op);

	write_back_node(mount_of(op), node_id(op->inode));
	if (has_stale_node(rq))
		write_back_node(mount_of(op), rq->node);
	fs_op_done(op, 0);
}

static void written_back(struct fs_op *op, int status)
{
	drop_ended(op->inode);
	if (status)
		fs_op_resume(op, status);
	else
		need_mapped_writes_done(op, fs_op_return);
}

void need_mappings_written(struct fs_op *op, fs_step_fn next)
{
	const struct kernel_inode *kernel = kernel_of(op->inode);

	fs_op_push(op, next);
	if (!(kernel->has_pages || kernel->refreshing ||
	      has_stale_node(request_of(op))) ||
	    !fs_file_for(op->inode, FS_READS | FS_WRITES)) {
		fs_op_resume(op, 0);
		return;
	}
	drop_begins(op->inode);
	notifier_run(op, request_of(op)->req ? NOTIFY_AT_ONCE : NOTIFY_IN_TURN,
		     write_back, written_back);
}
