// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/settle.h"

uint64_t fs_unsettle(struct fs_inode *inode)
{
	inode->unsettled++;
	return ++inode->tickets;
}

/* Each waits only for those that it found, so a busy file starves nobody. */
void fs_settle(struct fs_inode *inode, uint64_t ticket)
{
	struct fs_op *op, *next;

	inode->unsettled--;
	fs_for_each_parked(op, next, &inode->settle_queue)
		if (ticket <= op->last_awaited && !--op->awaited)
			fs_op_wake(op, fs_op_resume);
}

void fs_need_settled(struct fs_op *op, struct fs_inode *inode, fs_step_fn next)
{
	fs_op_push(op, next);
	if (!inode || !inode->unsettled) {
		fs_op_resume(op, 0);
		return;
	}
	op->awaited = inode->unsettled;
	op->last_awaited = inode->tickets;
	fs_op_park(op, &inode->settle_queue);
}
