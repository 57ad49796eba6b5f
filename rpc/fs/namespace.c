// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/namespace.h"

#include <errno.h>
#include <sys/sysmacros.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/entries.h"
#include "rpc/fs/names.h"
#include "rpc/fs/settle.h"
#include "rpc/fs/silly.h"
#include "rpc/fs/sync.h"
#include "rpc/nfs/calls/cached.h"

static void made(struct fs_op *op, int status)
{
	fs_op_return(op, fs_entry_created(op, status));
}

static void made_file_closed(struct fs_op *op, int status)
{
	(void)status;
	fs_op_return(op, op->make.error);
}

static void made_file(struct fs_op *op, int status)
{
	op->make.error = fs_entry_created(op, status);
	if (status) {
		fs_op_return(op, status);
		return;
	}
	op->must_complete = true;
	fs_op_sent(op, rdmanfs_close(op->make.handle,
				     fs_op_file_call(op, made_file_closed)));
}

static int send_make(struct fs_op *op)
{
	struct rdmanfs *fs = op->cache->fs;
	const struct rdmanfs_fh *dir = fs_handle(op->inode);
	uint32_t mode = op->make.mode;

	switch (mode & S_IFMT) {
	case S_IFLNK:
		return rdmanfs_symlink(fs, dir, op->name, op->to_name,
				       &op->result, fs_op_call(op, made));
	case S_IFREG:
		return nfs_create_cached(fs, dir, op->name, O_WRONLY | O_EXCL,
					 mode, op->make.umask, &op->make.handle,
					 &op->result,
					 fs_op_call(op, made_file));
	default:
		return nfs_make_cached(fs, dir, op->name, mode, op->make.umask,
				       major(op->make.device),
				       minor(op->make.device), &op->result,
				       fs_op_call(op, made));
	}
}

void fs_make(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_op_sent(op, send_make(op));
}

static void linked(struct fs_op *op, int status)
{
	fs_entry_linked(op, status);
	fs_op_return(op, status);
}

static void send_link(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_op_sent(op,
			   rdmanfs_link(op->cache->fs, fs_handle(op->other),
					fs_handle(op->inode), op->name,
					&op->result, fs_op_call(op, linked)));
}

/* Whoever finds the new name expects the data to be there. */
void fs_link(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_need_synced(op, op->other, send_link);
}

/*
 * A name can come to lead elsewhere while the operation waits. Returns whether
 * it has, and so whether the operation's inode has been replaced.
 */
static bool follow_again(struct fs_inode **inode, struct fs_inode *dir,
			 const char *name)
{
	struct fs_inode *found = fs_name_hold(dir, name, NULL);
	bool changed = found && found != *inode;
	struct fs_inode *spare = changed ? *inode : found;

	if (changed)
		*inode = found;
	fs_unhold(spare);
	fs_inode_put(spare);
	return changed;
}

static void begin_removal(struct fs_op *op)
{
	if (!op->victim)
		return;
	op->victim->removals++;
	op->ticket = fs_unsettle(op->victim);
}

static void end_removal(struct fs_op *op)
{
	if (!op->victim)
		return;
	fs_inode_expire(op->victim);
	op->victim->removals--;
	fs_settle(op->victim, op->ticket);
}

static void removed(struct fs_op *op, int status)
{
	fs_entry_removed(op, op->name, status);
	end_removal(op);
	fs_op_return(op, status);
}

static void hidden(struct fs_op *op, int status)
{
	if (!status)
		fs_silly_keep(op);
	fs_op_return(op, status);
}

static void send_unlink(struct fs_op *op, int status)
{
	if (status) {
		fs_op_return(op, status);
	} else if (follow_again(&op->victim, op->inode, op->name)) {
		fs_need_settled(op, op->victim, send_unlink);
	} else if (fs_silly_name_is(op->victim, op->inode, op->name)) {
		fs_op_return(op, -EBUSY);
	} else if (fs_silly_name_needed(op->victim)) {
		fs_silly_hide(op, op->inode, op->name, hidden);
	} else {
		begin_removal(op);
		fs_op_sent(op, nfs_remove_cached(
				       op->cache->fs, fs_handle(op->inode),
				       op->name, fs_base(op->victim),
				       &op->result, fs_op_call(op, removed)));
	}
}

void fs_unlink(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	op->victim = fs_name_hold(op->inode, op->name, NULL);
	fs_need_settled(op, op->victim, send_unlink);
}

static void send_rmdir(struct fs_op *op, int status)
{
	if (status) {
		fs_op_return(op, status);
		return;
	}
	begin_removal(op);
	fs_op_sent(op,
		   rdmanfs_rmdir(op->cache->fs, fs_handle(op->inode), op->name,
				 &op->result, fs_op_call(op, removed)));
}

void fs_rmdir(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	op->victim = fs_name_hold(op->inode, op->name, NULL);
	fs_need_settled(op, op->victim, send_rmdir);
}

static void victim_restored(struct fs_op *op, int status)
{
	(void)status;
	fs_op_return(op, op->hide.error);
}

static void renamed(struct fs_op *op, int status)
{
	fs_entry_renamed(op, op->child, op->inode, op->name, op->other,
			 op->to_name, status);
	end_removal(op);
	if (op->hide.silly && status) {
		op->hide.error = status;
		fs_silly_restore(op, victim_restored);
		return;
	}
	if (op->hide.silly)
		fs_silly_keep(op);
	fs_op_return(op, status);
}

static void send_rename(struct fs_op *op, int status)
{
	if (status) {
		fs_op_return(op, status);
		return;
	}
	if (op->hide.silly) /* that was a wait too */
		follow_again(&op->child, op->inode, op->name);
	begin_removal(op);
	fs_op_sent(op, nfs_rename_cached(op->cache->fs, fs_handle(op->inode),
					 op->name, fs_base(op->child),
					 fs_handle(op->other), op->to_name,
					 fs_base(op->victim), &op->result,
					 fs_op_call(op, renamed)));
}

static void prepare_rename(struct fs_op *op);

static void save_victim(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else if (follow_again(&op->child, op->inode, op->name) ||
		 follow_again(&op->victim, op->other, op->to_name))
		prepare_rename(op);
	else if (fs_silly_name_is(op->child, op->inode, op->name) ||
		 fs_silly_name_is(op->victim, op->other, op->to_name))
		fs_op_return(op, -EBUSY);
	else if (fs_silly_name_needed(op->victim))
		fs_silly_hide(op, op->other, op->to_name, send_rename);
	else
		send_rename(op, 0);
}

static void settle_victim(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_need_settled(op, op->victim, save_victim);
}

static void prepare_rename(struct fs_op *op)
{
	if (!op->child)
		settle_victim(op, 0);
	else if (op->child == op->victim) /* as rename(2) has it */
		fs_op_return(op, 0);
	else
		fs_need_synced(op, op->child, settle_victim);
}

void fs_rename(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	op->hide.silly = NULL;
	op->child = fs_name_hold(op->inode, op->name, NULL);
	op->victim = fs_name_hold(op->other, op->to_name, NULL);
	prepare_rename(op);
}
