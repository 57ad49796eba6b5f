// SPDX-License-Identifier: BSD-3-Clause
/* OPEN, CREATE and RELEASE. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/mount/entries.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/need.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"
#include "tools/mount/retries.h"
#include "tools/mount/sync.h"

static int library_flags(int flags)
{
	/* Linux takes 3 to mean both rights but no I/O. */
	if ((flags & O_ACCMODE) == O_ACCMODE)
		flags &= ~O_WRONLY;
	return flags & (O_ACCMODE | O_TRUNC);
}

static void finish_open(struct request *rq, int status)
{
	if (!rq->name)
		node_count_open(rq->mount, rq->node, -1);
	if (status == -ESTALE && !rq->retried)
		retry_expect(rq, rq->node);
	reply_status(rq, status);
}

static bool can_be_retried(const struct request *rq)
{
	return !rq->name && !rq->retried && rq->pid;
}

static void ask_for_retry(struct request *rq)
{
	retry_expect(rq, rq->node);
	request_fail(rq, -ESTALE);
}

/* The file is open in the library, and has the reference for the kernel. */
static void reply_opened(struct request *rq, int status)
{
	struct open_file *file = rq->make.file;
	struct node *node = file->node;
	/* We drop its pages ourselves, and so know when they have gone. */
	struct fuse_file_info fi = { .fh = (uintptr_t)file, .keep_cache = 1 };
	bool taken = false;

	if (!status && rq->req)
		taken = rq->name ? send_entry(rq, &fi) :
				   !fuse_reply_open(request_claim(rq), &fi);
	file->least_size = kernel_size_in_doubt(node) ? 0 : SIZE_NEVER_IN_DOUBT;
	/* The kernel drops all pages of a file that it has truncated. */
	if (taken && !rq->name && (rq->make.flags & O_TRUNC))
		node->kernel.has_pages = false;
	if (taken)
		file_hand_over(file);
	else
		file_release(file);
	finish_open(rq, status);
}

/* The answer to the retry's LOOKUP carries the size, which ours cannot. */
static void check_size(struct request *rq, int status)
{
	if (!status && can_be_retried(rq) && kernel_size_in_doubt(rq->node))
		ask_for_retry(rq);
	reply_opened(rq, status);
}

static void refresh_pages(struct request *rq, int status)
{
	if (status)
		reply_opened(rq, status);
	else
		need_true_pages(rq, rq->make.file->node, 0, check_size);
}

static void check_still_linked(struct request *rq, int status)
{
	const struct node *node = rq->node;

	/* Someone has replaced it, and the server still has it open. */
	if (!status && !node->attr.nlink && node->name &&
	    node->name->generation)
		status = -ESTALE;
	refresh_pages(rq, status);
}

static void opened(struct request *rq, int status)
{
	struct node *node = rq->node;
	bool truncated = rq->make.flags & O_TRUNC;

	if (truncated)
		node_truncated(node, 0, !status && rq->req);
	if (status) {
		file_discard(rq->make.file);
		finish_open(rq, status);
		return;
	}
	file_attach(rq->make.file, node);
	node_update(rq->mount, node, &rq->result.object, rq->sent,
		    truncated ? NODE_TRUNCATED : NODE_SEEN);
	if (rq->result.object.attr.mode)
		rq->attr_fetched = node;
	need_attr_for_open(rq, node, check_still_linked);
}

static void send_open(struct request *rq, int status)
{
	if (!status) {
		rq->make.file = file_create(rq, rq->make.flags);
		status = rq->make.file ? 0 : -ENOMEM;
	}
	if (status) {
		finish_open(rq, status);
		return;
	}
	request_sent(rq, rdmanfs_open(rq->mount->fs, &rq->node->fh,
				      library_flags(rq->make.flags),
				      &rq->make.file->handle, &rq->result,
				      request_call(rq, opened)));
}

/*
 * An NFSv4 OPEN is checked by the server, but leniently: for an owner, and for
 * reading a program. It will do where the mode gives no cause for either.
 */
static bool open_is_check_enough(const struct request *rq, int mode)
{
	const struct rdmanfs_attr *attr = &rq->node->attr;
	uint32_t rights = attr->mode >> 6;

	if (attr->uid != rq->cred.uid)
		rights &= attr->mode & (attr->mode >> 3);
	return rq->mount->info.version > 3 && !(mode & X_OK) &&
	       node_is_fresh(rq->node) && !((uint32_t)mode & ~rights);
}

static void check_open(struct request *rq, int status)
{
	int mode = open_access_mode(rq->make.flags);

	if (status)
		finish_open(rq, status);
	else
		need_access(rq, rq->node,
			    open_is_check_enough(rq, mode) ? F_OK : mode,
			    send_open);
}

static bool is_same_file(const struct rdmanfs_fh *a, const struct rdmanfs_fh *b)
{
	return a->len == b->len && !memcmp(a->data, b->data, a->len);
}

static void name_checked(struct request *rq, int status)
{
	struct node *node = rq->node;

	if (status == -ENOENT ||
	    (!status && !is_same_file(&rq->result.fh, &node->fh)))
		status = -ESTALE;
	if (!status) {
		node_update(rq->mount, node, &rq->result.object, rq->sent,
			    NODE_SEEN);
		rq->attr_fetched = node;
	}
	/* The caller may have come by /proc/self/fd, and be refused the name.
	 */
	if (status == -EACCES)
		status = 0;
	check_open(rq, rq->abandoned ? -EINTR : status);
}

/*
 * An open for writing may be meant to make the name, but FUSE hides O_CREAT. If
 * another client has moved the file away, it must not be written over.
 */
static void check_name(struct request *rq, int status)
{
	const struct name *name = rq->node->kernel.lent_as;

	if (status || !rq->mount->settings->close_to_open ||
	    !(open_access_mode(rq->make.flags) & W_OK) || rq->retried ||
	    !kernel_may_have_walked_unasked(rq)) {
		check_open(rq, status);
	} else if (name) {
		rq->other = node_get(name->dir);
		request_sent(rq,
			     rdmanfs_lookup(rq->mount->fs, &name->dir->fh,
					    name->text, &rq->result,
					    request_call(rq, name_checked)));
	} else {
		ask_for_retry(rq);
		finish_open(rq, 0);
	}
}

/* Until our writes are synced, we cannot believe that the file has shrunk. */
static void sync_first(struct request *rq, int status)
{
	if (!status &&
	    ((rq->make.flags & O_TRUNC) || rq->mount->settings->close_to_open))
		need_synced(rq, rq->node, check_name);
	else
		check_name(rq, status);
}

/* A removal that comes later will spare the file; an earlier one will not. */
static void open_file(struct request *rq)
{
	rq->retried = retry_take(rq, rq->node);
	node_count_open(rq->mount, rq->node, 1);
	if (rq->node->removals)
		need_settled(rq, rq->node, sync_first);
	else
		sync_first(rq, 0);
}

static void op_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (!rq)
		return;
	rq->make.flags = fi->flags;
	request_start(rq, open_file);
}

/* Another client can make the name after the kernel's look-up. */
static bool may_have_existed(const struct request *rq)
{
	const struct rdmanfs_change *dir = &rq->result.dir;
	const struct rdmanfs_attr *attr = &rq->child->attr;

	if (rq->make.flags & O_EXCL)
		return false;
	return attr->size || rq->child->writers ||
	       (attr->uid != rq->cred.uid && dir->atomic &&
		dir->change_before == dir->attr.change);
}

static void truncated_late(struct request *rq, int status)
{
	node_truncated(rq->child, 0, !status && rq->req);
	if (!status)
		node_update(rq->mount, rq->child, &rq->result.object, rq->sent,
			    NODE_TRUNCATED);
	refresh_pages(rq, status);
}

static void truncate_late(struct request *rq, int status)
{
	static const struct rdmanfs_attr empty;

	if (status)
		reply_opened(rq, status);
	else
		request_sent(rq, rdmanfs_setattr(
					 rq->mount->fs, &rq->child->fh, &empty,
					 RDMANFS_SET_SIZE, &rq->result,
					 request_call(rq, truncated_late)));
}

/* We may have been writing to it under another name. */
static void open_existing(struct request *rq, int status)
{
	if (!status && (rq->make.flags & O_TRUNC))
		need_synced(rq, rq->child, truncate_late);
	else
		refresh_pages(rq, status);
}

static void created(struct request *rq, int status)
{
	struct open_file *file = rq->make.file;
	int rc = entry_created(rq, status);

	if (status) {
		file_discard(file);
		reply_status(rq, status);
		return;
	}
	/* Without memory for a node, the directory's serves for closing it. */
	file_attach(file, rc ? rq->node : rq->child);
	if (rc)
		reply_opened(rq, rc);
	else if (!S_ISREG(rq->child->attr.mode))
		reply_opened(rq, -ESTALE); /* has the kernel look again */
	else if (may_have_existed(rq))
		need_access(rq, rq->child, open_access_mode(rq->make.flags),
			    open_existing);
	else
		refresh_pages(rq, 0);
}

static void create_file(struct request *rq)
{
	int flags = rq->make.flags;

	rq->retried = retry_take(rq, NULL);
	rq->make.file = file_create(rq, flags);
	if (!rq->make.file) {
		reply_status(rq, -ENOMEM);
		return;
	}
	request_sent(rq,
		     rdmanfs_create(rq->mount->fs, &rq->node->fh, rq->name,
				    library_flags(flags & ~O_TRUNC) |
					    (flags & O_EXCL),
				    rq->make.mode, &rq->make.file->handle,
				    &rq->result, request_call(rq, created)));
}

static void op_create(fuse_req_t req, fuse_ino_t dir, const char *name,
		      mode_t mode, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, dir, name, NULL);

	if (!rq)
		return;
	rq->make.flags = fi->flags;
	rq->make.mode = mode & ALLPERMS;
	request_start(rq, create_file);
}

static void op_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct mount *mount = fuse_req_userdata(req);

	(void)id;
	mount_lock(mount);
	file_release(handle_pointer(fi->fh));
	mount_unlock(mount);
	fuse_reply_err(req, 0);
}

void add_open_ops(struct fuse_lowlevel_ops *ops)
{
	ops->open = op_open;
	ops->create = op_create;
	ops->release = op_release;
}
