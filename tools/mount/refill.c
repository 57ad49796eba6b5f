// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/refill.h"

#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/attr-cache.h"
#include "tools/common/clock.h"
#include "tools/mount/caller.h"
#include "tools/mount/handles.h"
#include "tools/mount/notifier.h"

#define LOOK_AGAIN_NS (50 * NS_PER_US)

struct last_page {
	struct fs_inode *inode;
	off_t offset;
	_Atomic pid_t thread;
	atomic_bool dropped;
};

void refill_note(const struct request *rq)
{
	const struct fs_op *op = &rq->op;
	struct kernel_inode *kernel = kernel_of(op->inode);

	if (kernel_file_of(op->file)->uncached) {
		kernel_file_of(op->file)->fills_pages = true;
		handle_note(op->file);
	}
	if (!kernel->filled_end) {
		kernel->filled_by = rq->pid;
		kernel->filled_start = op->io.offset;
	} else if (kernel->filled_by != rq->pid) {
		kernel->filled_by = 0;
	}
	kernel->filled_start = MIN(kernel->filled_start, op->io.offset);
	kernel->filled_end =
		MAX(kernel->filled_end, op->io.offset + op->io.size);
}

/* The kernel drops pages by itself for a direct write, and with "noac". */
static bool may_have_been_refilled(const struct request *rq)
{
	const struct fs_op *op = &rq->op;
	const struct kernel_inode *kernel = kernel_of(op->inode);

	return (kernel->dropped || rq->transfer.direct ||
		mount_of(op)->reads_check) &&
	       (!rq->pid || kernel->filled_by != rq->pid) &&
	       kernel->filled_start < op->io.offset + op->io.size &&
	       op->io.offset < kernel->filled_end;
}

static void *drop_last_page(void *context)
{
	struct last_page *page = context;

	page->thread = gettid();
	kernel_drop(page->inode, page->offset, 1);
	fs_hold(page->inode);
	kernel_of(page->inode)->drops--;
	fs_unhold(page->inode);
	page->dropped = true;
	return NULL;
}

/*
 * A writer keeps its last page locked until we answer if that page had no
 * contents, and then nobody can have read into it. Only trying tells, so
 * another thread tries, and we answer once it is done or stuck.
 */
static void drop_again(struct fs_op *op)
{
	const struct transfer *write = &request_of(op)->transfer;
	uint64_t end = write->kernel_offset + op->io.size;
	off_t start = write->moved ? 0 : (off_t)op->io.offset;
	struct last_page last = {
		.inode = op->inode,
		.offset = (off_t)((end - 1) & -(uint64_t)getpagesize()),
	};
	pthread_t thread;
	int rc;

	if (start < last.offset)
		kernel_drop(last.inode, start, last.offset - start);
	fs_inode_get(last.inode); /* the thread may outlast the request */
	fs_hold(last.inode);
	rc = -pthread_create(&thread, NULL, drop_last_page, &last);
	if (!rc)
		kernel_of(last.inode)->drops++;
	fs_unhold(last.inode);
	while (!rc && !last.dropped &&
	       !(last.thread && own_thread_is_stuck(last.thread)))
		sleep_until(now_ns() + LOOK_AGAIN_NS);
	fs_op_done(op, rc);
	if (!rc)
		pthread_join(thread, NULL);
	fs_inode_put(last.inode);
}

/* Whatever else fills pages makes them do so, but not a private mapping. */
static bool writes_take_turns(const struct fs_inode *inode)
{
	const struct fs_file *file;

	cds_list_for_each_entry(file, &inode->files, in_inode)
		if (kernel_file_of(file)->fills_pages)
			return false;
	return true;
}

static void next_write_may_begin(struct fs_op *op, int status)
{
	struct kernel_inode *kernel = kernel_of(op->inode);

	/* The data is written, so the best that is left is a later drop. */
	if (status)
		fs_inode_outdate(op->inode);
	kernel->dropped = kernel->drops;
	if (kernel->filled_end && writes_take_turns(op->inode))
		kernel->filled_end = 0;
	fs_op_resume(op, 0);
}

void need_no_refill(struct fs_op *op, fs_step_fn next)
{
	const struct request *rq = request_of(op);

	fs_op_push(op, next);
	if (rq->transfer.moved || may_have_been_refilled(rq))
		notifier_run(op, NOTIFY_AT_ONCE, drop_again,
			     next_write_may_begin);
	else
		next_write_may_begin(op, 0);
}
