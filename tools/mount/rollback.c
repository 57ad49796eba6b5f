// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/rollback.h"

#include <fcntl.h>
#include <sys/param.h>

#include "tools/mount/caller.h"
#include "tools/mount/handles.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/notifier.h"

/* A write(2) comes in pieces, which overlap in time or follow on in place. */
void rollback_note_write(const struct request *rq)
{
	const struct fs_op *op = &rq->op;
	struct kernel_inode *kernel = kernel_of(op->inode);
	struct direct_write *call = &kernel->direct_write;
	uint64_t end = op->io.offset + op->io.size;

	if (rq->mapped)
		return;
	/* fcntl(2) can change this, and does not tell us. */
	op->file->flags &= ~O_DIRECT;
	op->file->flags |= rq->transfer.flags & O_DIRECT;
	if (!rq->transfer.direct || call->thread != rq->pid ||
	    (cds_list_empty(&kernel->writes) &&
	     !(call->failed && call->end == op->io.offset)))
		*call = (struct direct_write){
			.thread = rq->pid,
			.least_size = kernel_size_in_doubt(op->inode) ?
					      0 :
					      MIN(kernel->safe_size,
						  op->inode->attr.size),
		};
	call->end = MAX(call->end, end);
	call->extends |= end > op->inode->attr.size || kernel->may_be_short;
	call->extends &= rq->transfer.direct;
	handle_note_direct_write(op->file);
}

void rollback_note_failure(const struct request *rq)
{
	struct direct_write *call = &kernel_of(rq->op.inode)->direct_write;

	call->failed |= call->thread == rq->pid;
	if (rq->op.file)
		handle_note_direct_write(rq->op.file);
}

bool is_rollback(const struct request *rq, uint64_t size)
{
	struct direct_write *call = &kernel_of(rq->op.inode)->direct_write;
	bool expected = call->failed && call->extends &&
			call->thread == rq->pid && size < call->end;

	call->failed = false;
	handle_note_direct_write(rq->op.file);
	if (kernel_file_of(rq->op.file)->uncached)
		return expected && size >= call->least_size;
	return expected;
}

bool may_be_rollback(const struct fs_inode *inode, uint64_t size)
{
	const struct kernel_inode *kernel = kernel_of(inode);

	return size == inode->attr.size ||
	       (kernel->may_be_short && size == kernel->safe_size);
}

static void look_at_descriptors(struct fs_op *op)
{
	fs_op_done(op, caller_may_write_direct(request_of(op)->pid,
					       mount_of(op)->device,
					       op->inode->number));
}

void need_direct_mode(struct fs_op *op, fs_step_fn next)
{
	if (op->file->flags & O_DIRECT)
		next(op, true);
	else
		notifier_run(op, NOTIFY_AT_ONCE, look_at_descriptors, next);
}
