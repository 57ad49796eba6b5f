// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/file-lock.h"

#include <errno.h>
#include <fcntl.h>
#include <urcu/compiler.h>

#include "rpc/fs/revalidate.h"
#include "rpc/fs/settle.h"

#define PAUSE_MS(retries_left) (1U << 2 * (FS_LOCK_RETRIES - (retries_left)))

static void unlocked(struct fs_op *op, int status)
{
	fs_settle(op->inode, op->ticket);
	fs_op_return(op, op->locking.error ?: status);
}

static void send_unlock(struct fs_op *op)
{
	op->must_complete = true;
	op->locking.range.type = F_UNLCK;
	fs_op_sent(op, rdmanfs_lock(op->file->handle, &op->locking.range, 0,
				    fs_op_file_call(op, unlocked)));
}

static void report_and_unlock(struct fs_op *op, int status)
{
	if (!op->locking.error)
		op->locking.error = status;
	if (!op->locking.error && fs_file_allows(op->file, FS_WRITES))
		op->locking.error =
			fs_error_for_close(op->inode, &op->file->errors);
	send_unlock(op);
}

void fs_unlock_begin(struct fs_op *op)
{
	op->ticket = fs_unsettle(op->inode);
}

void fs_unlock(struct fs_op *op, int error, fs_step_fn next)
{
	fs_op_push(op, next);
	op->locking.error = error;
	fs_need_synced(op, op->inode, report_and_unlock);
}

static void lock_is_ready(struct fs_op *op, int status)
{
	op->locking.error = status ?:
				     fs_file_add_lock_owner(
					     op->file, op->locking.range.owner);
	if (op->locking.error) {
		fs_unlock_begin(op);
		send_unlock(op);
	} else {
		fs_op_return(op, 0);
	}
}

static void get_attr(struct fs_op *op, int status)
{
	if (status)
		lock_is_ready(op, status);
	else
		fs_need_new_attr(op, op->inode, lock_is_ready);
}

static void send_lock(struct fs_op *op, int status);

static void pause_ended(struct rpcrdma_task *task)
{
	fs_op_run(caa_container_of(task, struct fs_op, locking.pause),
		  send_lock, 0);
}

static void locked(struct fs_op *op, int status)
{
	op->locking.waiting = false;
	if (status == -EAGAIN && op->locking.retries) {
		op->locking.pause.run = pause_ended;
		rpcrdma_defer(rdmanfs_client(op->cache->fs), &op->locking.pause,
			      PAUSE_MS(op->locking.retries--));
	} else if (status) {
		fs_op_return(op, status);
	} else {
		fs_need_synced(op, op->inode, get_attr);
	}
}

static void send_lock(struct fs_op *op, int status)
{
	if (status || op->abandoned) {
		fs_op_resume(op, status);
		return;
	}
	op->locking.waiting = op->locking.flags & RDMANFS_LOCK_WAIT;
	fs_op_sent(op, rdmanfs_lock(op->file->handle, &op->locking.range,
				    op->locking.flags,
				    fs_op_file_call(op, locked)));
}

static void sync_and_lock(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_need_synced(op, op->inode, send_lock);
}

void fs_lock(struct fs_op *op, fs_step_fn next)
{
	bool exclusive = op->locking.range.type == F_WRLCK;

	fs_op_push(op, next);
	if (!fs_file_allows(op->file, exclusive ? FS_WRITES : FS_READS))
		fs_op_return(op, -EBADF);
	else
		fs_need_settled(op, op->inode, sync_and_lock);
}

static void send_test(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_op_sent(op, rdmanfs_test_lock(
				       op->file->handle, &op->locking.range,
				       fs_op_file_call(op, fs_op_return)));
}

void fs_test_lock(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_need_settled(op, op->inode, send_test);
}
