// SPDX-License-Identifier: BSD-3-Clause
/* OPEN, CREATE and RELEASE. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rpc/fs/lookup.h"
#include "rpc/fs/open.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"
#include "tools/mount/retries.h"

/* The kernel adds this to the flags when execve(2) opens a program. */
#define O_KERNEL_EXEC 040

static bool is_create(const struct fs_op *op)
{
	return op->name;
}

static void finish_open(struct fs_op *op, int status)
{
	const struct request *rq = request_of(op);

	if (status == -ESTALE && !rq->retried)
		retry_expect(rq, op->inode);
	reply_status(op, status);
}

static void ask_for_retry(struct fs_op *op)
{
	retry_expect(request_of(op), op->inode);
	request_fail(request_of(op), -ESTALE);
}

static void send_opened(struct request *rq)
{
	struct fs_op *op = &rq->op;
	struct fs_file *file = op->opened;
	/* We drop its pages ourselves, and so know when they have gone. */
	struct fuse_file_info fi = { .fh = (uintptr_t)file, .keep_cache = 1 };

	if (is_create(op) ? !send_entry(rq, &fi) :
			    fuse_reply_open(request_claim(rq), &fi) != 0)
		return;
	fs_file_hand_over(op);
	kernel_file_of(file)->least_size =
		kernel_size_in_doubt(file->inode) ? 0 : SIZE_NEVER_IN_DOUBT;
	/* The kernel drops all pages of a file that it has truncated. */
	if (!is_create(op) && (op->make.flags & O_TRUNC))
		kernel_of(file->inode)->has_pages = false;
}

static void reply_opened(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	/* The answer to a retry's LOOKUP carries the size, as ours cannot. */
	if (!status && !is_create(op) && !rq->retried && rq->pid &&
	    kernel_size_in_doubt(op->inode))
		ask_for_retry(op);
	else if (!status)
		send_opened(rq);
	finish_open(op, status);
}

static void refresh_pages(struct fs_op *op, int status)
{
	if (status)
		finish_open(op, status);
	else
		need_true_pages(op, op->opened->inode, 0, reply_opened);
}

static void name_checked(struct fs_op *op, int status)
{
	/* The caller may have come by /proc/self/fd, and be refused the name.
	 */
	fs_op_return(op, status == -EACCES ? 0 : status);
}

/*
 * An open for writing may be meant to make the name, but FUSE hides O_CREAT. If
 * another client has moved the file away, it must not be written over.
 */
static void check_name(struct fs_op *op, fs_step_fn next)
{
	char *name;

	fs_op_push(op, next);
	if (!kernel_may_have_walked_unasked(request_of(op), &name,
					    &op->other)) {
		fs_op_return(op, 0);
	} else if (name) {
		fs_hold(op->other);
		fs_confirm_name(op, name, name_checked);
		free(name);
	} else {
		ask_for_retry(op);
		fs_op_return(op, -ECANCELED);
	}
}

static void open_file(struct fs_op *op)
{
	struct request *rq = request_of(op);

	rq->retried = retry_take(rq, op->inode);
	if (op->cache->settings.close_to_open && (op->make.rights & W_OK) &&
	    !rq->retried)
		fs_open_checked(op, check_name, refresh_pages);
	else
		fs_open(op, refresh_pages);
}

static void set_flags(struct fs_op *op, int flags)
{
	op->make.flags = flags;
	op->make.rights =
		(flags & O_KERNEL_EXEC) ? X_OK : fs_open_rights(flags);
}

static void op_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (rq)
		set_flags(&rq->op, fi->flags);
	request_start(rq, open_file);
}

static void create_file(struct fs_op *op)
{
	request_of(op)->retried = retry_take(request_of(op), NULL);
	fs_create(op, refresh_pages);
}

static void op_create(fuse_req_t req, fuse_ino_t dir, const char *name,
		      mode_t mode, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, dir, name, NULL);

	if (!rq)
		return;
	set_flags(&rq->op, fi->flags);
	rq->op.make.mode = mode & ALLPERMS;
	request_start(rq, create_file);
}

static void op_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	(void)id;
	fs_file_release(handle_pointer(fi->fh));
	fuse_reply_err(req, 0);
}

void add_open_ops(struct fuse_lowlevel_ops *ops)
{
	ops->open = op_open;
	ops->create = op_create;
	ops->release = op_release;
}
