// SPDX-License-Identifier: BSD-3-Clause
/* Making, moving and removing names. The server checks the rights. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tools/mount/entries.h"
#include "tools/mount/names.h"
#include "tools/mount/need.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"
#include "tools/mount/silly.h"
#include "tools/mount/sync.h"

static void made(struct request *rq, int status)
{
	reply_entry(rq, entry_created(rq, status));
}

static void made_file_closed(struct request *rq, int status)
{
	(void)status;
	reply_entry(rq, rq->make.error);
}

static void made_file(struct request *rq, int status)
{
	rq->make.error = entry_created(rq, status);
	if (status) {
		reply_status(rq, status);
		return;
	}
	rq->must_complete = true;
	request_sent(rq,
		     rdmanfs_close(rq->make.handle,
				   request_file_call(rq, made_file_closed)));
}

static int send_make(struct request *rq)
{
	struct rdmanfs *fs = rq->mount->fs;
	const struct rdmanfs_fh *dir = &rq->node->fh;
	uint32_t mode = rq->make.mode;

	switch (mode & S_IFMT) {
	case S_IFDIR:
		return rdmanfs_mkdir(fs, dir, rq->name, mode & ALLPERMS,
				     &rq->result, request_call(rq, made));
	case S_IFLNK:
		return rdmanfs_symlink(fs, dir, rq->name, rq->to_name,
				       &rq->result, request_call(rq, made));
	case S_IFREG:
		return rdmanfs_create(fs, dir, rq->name, O_WRONLY | O_EXCL,
				      mode & ALLPERMS, &rq->make.handle,
				      &rq->result, request_call(rq, made_file));
	default:
		return rdmanfs_mknod(fs, dir, rq->name, mode,
				     major(rq->make.device),
				     minor(rq->make.device), &rq->result,
				     request_call(rq, made));
	}
}

static void make(struct request *rq)
{
	request_sent(rq, send_make(rq));
}

static void start_make(struct request *rq, mode_t mode, dev_t device)
{
	if (!rq)
		return;
	rq->make.mode = mode;
	rq->make.device = device;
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

static void linked(struct request *rq, int status)
{
	entries_changed(rq, rq->node, &rq->result.dir, rq->name, status);
	if (status) {
		node_expire(rq->other);
	} else {
		rq->child = node_get(rq->other);
		node_update(rq->mount, rq->child, &rq->result.object, rq->sent,
			    NODE_MODIFIED);
		name_set(rq->mount, rq->node, rq->name, rq->child, true);
	}
	reply_entry(rq, status);
}

static void send_link(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		request_sent(rq,
			     rdmanfs_link(rq->mount->fs, &rq->other->fh,
					  &rq->node->fh, rq->name, &rq->result,
					  request_call(rq, linked)));
}

/* Whoever finds the new name expects the data to be there. */
static void sync_and_link(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status == -EACCES ? -EPERM : status);
	else
		need_synced(rq, rq->other, send_link);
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

/* The kernel does the rest of that check, but takes FUSE to grant all rights.
 */
static void check_link(struct request *rq)
{
	bool exempt = !rq->cred.uid || rq->cred.uid == rq->other->attr.uid ||
		      !hard_links_are_protected();

	need_access(rq, rq->other, exempt ? F_OK : R_OK | W_OK, sync_and_link);
}

static void op_link(fuse_req_t req, fuse_ino_t id, fuse_ino_t dir,
		    const char *name)
{
	struct request *rq = request_create(req, dir, name, NULL);

	if (!rq)
		return;
	rq->other = node_of(rq->mount, id);
	request_start(rq, check_link);
}

static void begin_removal(struct request *rq)
{
	if (!rq->victim)
		return;
	rq->victim->removals++;
	rq->ticket = node_unsettle(rq->victim);
}

static void end_removal(struct request *rq)
{
	if (!rq->victim)
		return;
	node_expire(rq->victim);
	rq->victim->removals--;
	node_settle(rq->victim, rq->ticket);
}

static void removed(struct request *rq, int status)
{
	entry_removed(rq, rq->victim, rq->node, rq->name, status);
	end_removal(rq);
	reply_status(rq, status);
}

static void hidden(struct request *rq, int status)
{
	if (!status)
		silly_keep(rq);
	reply_status(rq, status);
}

static void send_remove(struct request *rq)
{
	begin_removal(rq);
	request_sent(rq,
		     rdmanfs_remove(rq->mount->fs, &rq->node->fh, rq->name,
				    &rq->result, request_call(rq, removed)));
}

static void send_unlink(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else if (silly_name_is(rq->victim, rq->node, rq->name))
		reply_status(rq, -EBUSY);
	else if (silly_name_needed(rq->victim))
		silly_hide(rq, rq->node, rq->name, hidden);
	else
		send_remove(rq);
}

static void await_victim(struct request *rq)
{
	rq->victim = entry_node(rq->mount, rq->node, rq->name);
	need_settled(rq, rq->victim, rq->step);
}

static void start_removal(struct request *rq, step_fn send)
{
	if (!rq)
		return;
	rq->step = send;
	request_start(rq, await_victim);
}

static void op_unlink(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	start_removal(request_create(req, dir, name, NULL), send_unlink);
}

static void send_rmdir(struct request *rq, int status)
{
	if (status) {
		reply_status(rq, status);
		return;
	}
	begin_removal(rq);
	request_sent(rq, rdmanfs_rmdir(rq->mount->fs, &rq->node->fh, rq->name,
				       &rq->result, request_call(rq, removed)));
}

static void op_rmdir(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	start_removal(request_create(req, dir, name, NULL), send_rmdir);
}

static void victim_restored(struct request *rq, int status)
{
	(void)status;
	reply_status(rq, rq->hide.error);
}

static void renamed(struct request *rq, int status)
{
	entry_renamed(rq, rq->child, rq->node, rq->name, rq->other, rq->to_name,
		      status);
	end_removal(rq);
	if (rq->hide.silly) {
		rq->hide.error = status;
		if (status) {
			silly_restore(rq, victim_restored);
			return;
		}
		silly_keep(rq);
	}
	reply_status(rq, status);
}

static void send_rename(struct request *rq, int status)
{
	if (status) {
		reply_status(rq, status);
		return;
	}
	begin_removal(rq);
	request_sent(rq,
		     rdmanfs_rename(rq->mount->fs, &rq->node->fh, rq->name,
				    &rq->other->fh, rq->to_name, &rq->result,
				    request_call(rq, renamed)));
}

static void save_victim(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else if (silly_name_is(rq->child, rq->node, rq->name) ||
		 silly_name_is(rq->victim, rq->other, rq->to_name))
		reply_status(rq, -EBUSY);
	else if (silly_name_needed(rq->victim))
		silly_hide(rq, rq->other, rq->to_name, send_rename);
	else
		send_rename(rq, 0);
}

static void settle_victim(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		need_settled(rq, rq->victim, save_victim);
}

static void rename_name(struct request *rq)
{
	rq->child = entry_node(rq->mount, rq->node, rq->name);
	rq->victim = entry_node(rq->mount, rq->other, rq->to_name);
	if (rq->child)
		need_synced(rq, rq->child, settle_victim);
	else
		settle_victim(rq, 0);
}

static void op_rename(fuse_req_t req, fuse_ino_t dir, const char *name,
		      fuse_ino_t to_dir, const char *to_name,
		      unsigned int flags)
{
	struct request *rq;

	/* NFS has neither RENAME_NOREPLACE nor RENAME_EXCHANGE. */
	if (flags) {
		fuse_reply_err(req, EINVAL);
		return;
	}
	rq = request_create(req, dir, name, to_name);
	if (!rq)
		return;
	rq->other = node_of(rq->mount, to_dir);
	request_start(rq, rename_name);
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
