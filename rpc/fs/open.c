// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/open.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/attr-cache.h"
#include "rpc/fs/entries.h"
#include "rpc/fs/first-read.h"
#include "rpc/fs/names.h"
#include "rpc/fs/revalidate.h"
#include "rpc/fs/settle.h"
#include "rpc/nfs/calls/cached.h"

int fs_open_rights(int flags)
{
	int mode = (flags & O_TRUNC) ? W_OK : 0;

	if ((flags & O_ACCMODE) != O_WRONLY)
		mode |= R_OK;
	if ((flags & O_ACCMODE) != O_RDONLY)
		mode |= W_OK;
	return mode;
}

/* Linux takes 3 to mean both rights but no I/O. */
int fs_open_access(int flags)
{
	return (flags & O_ACCMODE) == O_ACCMODE ? O_RDWR : flags & O_ACCMODE;
}

static int library_flags(int flags)
{
	return fs_open_access(flags) | (flags & O_TRUNC);
}

int fs_open_attach(struct fs_op *op, struct fs_inode *inode)
{
	const struct rdmanfs_file *handle = op->make.file->handle;

	op->opened = op->make.file;
	fs_file_attach(op->opened, inode);
	if (handle->inode != inode->base)
		return -ESTALE;
	if (!handle->delegation ||
	    handle->delegation != inode->base->delegation)
		return 0;
	inode->delegation = handle->delegation;
	/* No OPEN will check them now, and our own change can hide an ACL's. */
	fs_access_clear(inode);
	return 0;
}

static void open_ended(struct fs_op *op, int status)
{
	fs_count_open(op->inode, -1);
	fs_op_return(op, status);
}

static void check_still_linked(struct fs_op *op, int status)
{
	/* Someone has replaced it, and the server still has it open. */
	if (!status && op->inode->stub->unlinked && fs_names_lead_to(op->inode))
		status = -ESTALE;
	open_ended(op, status);
}

static void check_attr(struct fs_op *op, int status)
{
	if (status)
		open_ended(op, status);
	else
		fs_need_attr_for_open(op, op->inode, check_still_linked);
}

/* A truncation cannot wait for the OPEN's reply to be judged. */
static bool open_brings_rights(const struct fs_op *op)
{
	return op->cache->server_checks_opens && !(op->make.flags & O_TRUNC);
}

static void opened(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->inode;
	struct fs_file *file = op->make.file;
	bool truncated = op->make.flags & O_TRUNC;

	if (truncated)
		fs_inode_truncated(inode, 0, !status && !op->abandoned);
	if (status) {
		fs_file_discard(file);
		open_ended(op, status);
		return;
	}
	fs_inode_update(inode, &op->result.object, op->sent,
			truncated ? FS_TRUNCATED : FS_SEEN);
	if (op->result.object.attr.mode)
		op->attr_fetched = inode;
	if (fs_open_attach(op, inode)) {
		open_ended(op, -ESTALE);
		return;
	}
	fs_first_read_fill(inode, &file->first_read, &op->make.extras,
			   file->handle->delegation);
	if (!open_brings_rights(op))
		check_attr(op, 0);
	else if (op->make.extras.has_access)
		fs_take_access(op, inode, op->make.rights,
			       fs_inode_is_delegated(inode), check_attr);
	else
		fs_need_access(op, inode, op->make.rights, check_attr);
}

static bool will_read(const struct fs_op *op)
{
	return op->make.wants_data && op->cache->server_checks_opens &&
	       !fs_inode_has_writes(op->inode) &&
	       (op->make.flags & (O_ACCMODE | O_TRUNC | O_DIRECT)) == O_RDONLY;
}

static void send_open(struct fs_op *op, int status)
{
	struct nfs_open_extras *extras = &op->make.extras;
	struct fs_file *file =
		status ? NULL : fs_file_create(op, op->make.flags);

	if (!file) {
		open_ended(op, status ?: -ENOMEM);
		return;
	}
	op->make.file = file;
	*extras = (struct nfs_open_extras){ .access = fs_all_rights(
						    op->inode->attr.mode) };
	if (will_read(op))
		file->first_read = fs_first_read_create(
			op->cache, op->inode->attr.size, extras);
	fs_op_sent(op, nfs_open_cached(op->cache->fs, fs_handle(op->inode),
				       library_flags(op->make.flags), extras,
				       &file->handle, &op->result,
				       fs_op_call(op, opened)));
}

static void open_delegated(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->inode;
	struct fs_file *file = NULL;

	if (!status && fs_inode_is_delegated(inode))
		file = fs_file_create(op, op->make.flags);
	if (file)
		file->handle = nfs_open_delegated(inode->base,
						  library_flags(op->make.flags),
						  &file->cred);
	if (!file || !file->handle) {
		if (file)
			fs_file_discard(file);
		send_open(op, status);
		return;
	}
	op->make.file = file;
	if (will_read(op))
		file->first_read = fs_first_read_move(&inode->first_read);
	fs_first_read_drop(op->cache, &inode->first_read);
	fs_inode_renew_if_delegated(inode);
	check_still_linked(op, fs_open_attach(op, inode));
}

/*
 * An NFSv4 OPEN is checked by the server, but leniently: for an owner, and for
 * reading a program. It will do where the mode gives no cause for either.
 */
static bool open_is_check_enough(const struct fs_op *op)
{
	const struct rdmanfs_attr *attr = &op->inode->attr;
	uint32_t allowed = attr->mode >> 6;

	if (attr->uid != op->cred.uid)
		allowed &= attr->mode & (attr->mode >> 3);
	return op->cache->server_checks_opens && !(op->make.rights & X_OK) &&
	       fs_inode_is_fresh(op->inode) &&
	       !((uint32_t)op->make.rights & ~allowed);
}

static void check_open(struct fs_op *op, int status)
{
	if (status)
		open_ended(op, status);
	else if (!open_brings_rights(op))
		fs_need_access(op, op->inode,
			       open_is_check_enough(op) ? F_OK :
							  op->make.rights,
			       send_open);
	else if (fs_inode_is_delegated(op->inode))
		fs_need_access(op, op->inode, op->make.rights, open_delegated);
	else
		fs_need_access(op, op->inode, F_OK, send_open);
}

static void ask_user(struct fs_op *op, int status)
{
	if (!status && op->make.check)
		op->make.check(op, check_open);
	else
		check_open(op, status);
}

/* Until our writes are synced, we cannot believe that the file has shrunk. */
static void sync_first(struct fs_op *op, int status)
{
	if (!status &&
	    ((op->make.flags & O_TRUNC) || op->cache->settings.close_to_open))
		fs_need_synced(op, op->inode, ask_user);
	else
		ask_user(op, status);
}

/* A removal that comes later will spare the file; an earlier one will not. */
void fs_open_checked(struct fs_op *op,
		     void (*check)(struct fs_op *op, fs_step_fn next),
		     fs_step_fn next)
{
	fs_op_push(op, next);
	op->make.check = check;
	fs_count_open(op->inode, 1);
	if (op->inode->removals)
		fs_need_settled(op, op->inode, sync_first);
	else
		sync_first(op, 0);
}

void fs_open(struct fs_op *op, fs_step_fn next)
{
	fs_open_checked(op, NULL, next);
}

/* Another client can make the name after the caller's look-up. */
static bool may_have_existed(const struct fs_op *op)
{
	const struct rdmanfs_change *dir = &op->result.dir;
	const struct rdmanfs_attr *attr = &op->child->attr;

	if (op->make.flags & O_EXCL)
		return false;
	return attr->size || fs_inode_has_writes(op->child) ||
	       (attr->uid != op->cred.uid && dir->atomic &&
		dir->change_before == dir->attr.change);
}

static void truncated_late(struct fs_op *op, int status)
{
	fs_inode_truncated(op->child, 0, !status && !op->abandoned);
	if (!status)
		fs_inode_update(op->child, &op->result.object, op->sent,
				FS_TRUNCATED);
	fs_op_return(op, status);
}

static void truncate_late(struct fs_op *op, int status)
{
	static const struct rdmanfs_attr empty;

	if (status)
		fs_op_return(op, status);
	else
		fs_op_sent(op, rdmanfs_setattr(op->cache->fs,
					       fs_handle(op->child), &empty,
					       RDMANFS_SET_SIZE, &op->result,
					       fs_op_call(op, truncated_late)));
}

/* We may have been writing to it under another name. */
static void open_existing(struct fs_op *op, int status)
{
	if (!status && (op->make.flags & O_TRUNC))
		fs_need_synced(op, op->child, truncate_late);
	else
		fs_op_return(op, status);
}

static void created(struct fs_op *op, int status)
{
	int rc = fs_entry_created(op, status);

	if (status) {
		fs_file_discard(op->make.file);
		fs_op_return(op, status);
	} else if (rc) {
		/* With no inode of its own, the directory's serves to close it.
		 */
		fs_open_attach(op, op->inode);
		fs_op_return(op, rc);
	} else if (fs_open_attach(op, op->child) ||
		   !S_ISREG(op->child->attr.mode)) {
		fs_op_return(op, -ESTALE);
	} else if (may_have_existed(op)) {
		fs_need_access(op, op->child, op->make.rights, open_existing);
	} else {
		fs_op_return(op, 0);
	}
}

void fs_create(struct fs_op *op, fs_step_fn next)
{
	int flags = op->make.flags;

	fs_op_push(op, next);
	op->make.file = fs_file_create(op, flags);
	if (!op->make.file) {
		fs_op_return(op, -ENOMEM);
		return;
	}
	fs_op_sent(op, nfs_create_cached(op->cache->fs, fs_handle(op->inode),
					 op->name,
					 library_flags(flags & ~O_TRUNC) |
						 (flags & O_EXCL),
					 op->make.mode, op->make.umask,
					 &op->make.file->handle, &op->result,
					 fs_op_call(op, created)));
}
