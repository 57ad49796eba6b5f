// SPDX-License-Identifier: BSD-3-Clause
/* Making, moving and removing names. */
#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rpc/fs/namespace.h"
#include "rpc/fs/revalidate.h"
#include "rpc/fs/xattr.h"
#include "tools/mount/intents.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"

static void reply_made(struct fs_op *op, int status)
{
	kernel_name_tried(request_of(op), op->inode, op->name, status);
	reply_entry(op, status);
}

static void made(struct fs_op *op, int status)
{
	reply_made(op, status_of_making(request_of(op), status));
}

static void make_with_mode(struct fs_op *op, int status)
{
	status = status ?: intend_to_make(request_of(op));
	if (status)
		reply_status(op, status);
	else
		fs_make(op, made);
}

static void make(struct fs_op *op)
{
	fs_need_new_mode(op, make_with_mode);
}

static void start_make(struct request *rq, mode_t mode, dev_t device)
{
	if (!rq)
		return;
	rq->op.make.mode = mode;
	rq->op.make.umask = S_ISLNK(mode) ? 0 : fuse_req_ctx(rq->req)->umask;
	rq->op.make.device = device;
	request_start(rq, make);
}

static void op_mknod(fuse_req_t req, fuse_ino_t dir, const char *name,
		     mode_t mode, dev_t device)
{
	start_make(request_create(req, dir, name, NULL), mode, device);
}

static void op_mkdir(fuse_req_t req, fuse_ino_t dir, const char *name,
		     mode_t mode)
{
	start_make(request_create(req, dir, name, NULL), S_IFDIR | mode, 0);
}

static void op_symlink(fuse_req_t req, const char *text, fuse_ino_t dir,
		       const char *name)
{
	start_make(request_create(req, dir, name, text), S_IFLNK, 0);
}

static void link_unless_done(struct fs_op *op, int status)
{
	if (status)
		reply_made(op, MIN(status, 0));
	else
		fs_link(op, reply_made);
}

static void link_if_allowed(struct fs_op *op, int status)
{
	if (status)
		reply_status(op, status == -EACCES ? -EPERM : status);
	else
		need_to_link(op, link_unless_done);
}

/* Only root may be able to read the setting, which is on nearly everywhere. */
static bool hard_links_are_protected(void)
{
	FILE *setting = fopen("/proc/sys/fs/protected_hardlinks", "re");
	bool off = setting && getc(setting) == '0';

	if (setting)
		(void)fclose(setting);
	return !off;
}

/* The kernel does the rest of that check, but takes FUSE to grant anything. */
static void check_link(struct fs_op *op)
{
	bool exempt = !op->cred.uid || op->cred.uid == op->other->attr.uid ||
		      !hard_links_are_protected();

	fs_need_access(op, op->other, exempt ? F_OK : R_OK | W_OK,
		       link_if_allowed);
}

static void lack_memory(struct fs_op *op)
{
	reply_status(op, -ENOMEM);
}

static void start_with_other(struct request *rq, fuse_ino_t other,
			     void (*first)(struct fs_op *op))
{
	if (!rq)
		return;
	rq->op.other = inode_get(mount_of(&rq->op), other);
	request_start(rq, rq->op.other ? first : lack_memory);
}

static void op_link(fuse_req_t req, fuse_ino_t id, fuse_ino_t dir,
		    const char *name)
{
	start_with_other(request_create(req, dir, name, NULL), id, check_link);
}

static void unlink_unless_done(struct fs_op *op, int status)
{
	if (status)
		reply_status(op, status);
	else
		fs_unlink(op, reply_status);
}

static void unlink_name(struct fs_op *op)
{
	need_to_remove(op, unlink_unless_done);
}

static void op_unlink(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	request_start(request_create(req, dir, name, NULL), unlink_name);
}

static void rmdir_unless_done(struct fs_op *op, int status)
{
	if (status)
		reply_status(op, status);
	else
		fs_rmdir(op, reply_status);
}

static void remove_dir(struct fs_op *op)
{
	need_to_remove(op, rmdir_unless_done);
}

static void op_rmdir(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	request_start(request_create(req, dir, name, NULL), remove_dir);
}

static void reply_renamed(struct fs_op *op, int status)
{
	rename_ended(request_of(op), status);
	kernel_name_tried(request_of(op), op->other, op->to_name, status);
	reply_status(op, status);
}

static void rename_unless_done(struct fs_op *op, int status)
{
	if (status == ALREADY_DONE)
		kernel_name_moved(op->inode, op->name, op->other, op->to_name);
	if (status)
		reply_renamed(op, MIN(status, 0));
	else
		fs_rename(op, reply_renamed);
}

static void rename_name(struct fs_op *op)
{
	need_to_rename(op, rename_unless_done);
}

static void op_rename(fuse_req_t req, fuse_ino_t dir, const char *name,
		      fuse_ino_t to_dir, const char *to_name,
		      unsigned int flags)
{
	/* NFS has neither RENAME_NOREPLACE nor RENAME_EXCHANGE. */
	if (flags)
		fuse_reply_err(req, EINVAL);
	else
		start_with_other(request_create(req, dir, name, to_name),
				 to_dir, rename_name);
}

void add_name_ops(struct fuse_lowlevel_ops *ops)
{
	ops->mknod = op_mknod;
	ops->mkdir = op_mkdir;
	ops->symlink = op_symlink;
	ops->link = op_link;
	ops->unlink = op_unlink;
	ops->rmdir = op_rmdir;
	ops->rename = op_rename;
}
