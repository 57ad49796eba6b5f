// SPDX-License-Identifier: BSD-3-Clause
/* OPEN, CREATE and RELEASE. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rpc/fs/lookup.h"
#include "rpc/fs/open.h"
#include "rpc/fs/xattr.h"
#include "tools/mount/handles.h"
#include "tools/mount/intents.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/ops.h"
#include "tools/mount/readers.h"
#include "tools/mount/reply.h"
#include "tools/mount/retries.h"
#include "tools/mount/uncached.h"
#include "tools/mount/writeback.h"

/* The kernel adds this to the flags when execve(2) opens a program. */
#define O_KERNEL_EXEC 040

static bool is_create(const struct fs_op *op)
{
	return op->name;
}

static void finish_open(struct fs_op *op, int status)
{
	const struct request *rq = request_of(op);

	if (!is_create(op))
		kernel_of(op->inode)->last_tries -= rq->retried;
	if (is_create(op) && !rq->named)
		kernel_name_tried(rq, op->inode, op->name, -EIO);
	if (status == -ESTALE && !rq->retried)
		retry_expect(rq, op->inode);
	reply_status(op, status_of_making(rq, status));
}

static void ask_for_retry(struct fs_op *op)
{
	/* A notice during the retry would make the kernel ignore the size. */
	if (!is_create(op))
		kernel_attr_recall(op->inode);
	retry_expect(request_of(op), op->inode);
	request_fail(request_of(op), -ESTALE);
}

static void send_opened(struct request *rq)
{
	struct fs_op *op = &rq->op;
	struct fs_file *file = op->opened;

	if (!send_open_file(rq))
		return;
	fs_file_hand_over(op);
	if (op->make.rights == R_OK && fs_inode_is_delegated(file->inode))
		reader_opened_file(rq, file->inode);
	kernel_file_of(file)->least_size =
		kernel_size_in_doubt(file->inode) ? 0 : SIZE_NEVER_IN_DOUBT;
	/* The kernel drops all pages of a file that it has truncated. */
	if (!is_create(op) && (op->make.flags & O_TRUNC))
		kernel_of(file->inode)->has_pages = false;
	if (is_written_back(file->inode))
		writeback_opened(file);
	handle_note(file);
}

/* The answer to a retry's LOOKUP carries the size, as ours cannot. */
static bool must_be_looked_up_again(const struct request *rq)
{
	const struct fs_op *op = &rq->op;
	struct fs_inode *inode = op->opened->inode;

	if (!is_written_back(inode))
		return !is_create(op) && !rq->retried && rq->pid &&
		       kernel_size_in_doubt(inode);
	/* After a CREATE the kernel keeps its size, even with O_TRUNC. */
	if (is_create(op))
		return kernel_knows(inode);
	if (!(op->make.flags & O_TRUNC))
		writeback_review(rq, inode);
	return writeback_is_stale(rq);
}

static void reply_opened(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	if (!status && must_be_looked_up_again(rq))
		ask_for_retry(op);
	else if (!status)
		send_opened(rq);
	finish_open(op, status);
}

static void refresh_pages(struct fs_op *op, int status)
{
	if (status)
		finish_open(op, status);
	/* The kernel drops them all, and holds back their WRITEs till then. */
	else if (is_written_back(op->opened->inode) &&
		 (op->make.flags & O_TRUNC))
		reply_opened(op, 0);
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
	/* With a directory it has been here before, asking for more rights. */
	if (op->other || !kernel_may_have_walked_unasked(request_of(op), &name,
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

static void set_flags(struct fs_op *op, int flags)
{
	op->make.flags = flags;
	op->make.rights =
		(flags & O_KERNEL_EXEC) ? X_OK : fs_open_rights(flags);
}

static void open_on_server(struct fs_op *op);

/* With "writeback" the kernel reads through any writer, if the server lets it.
 */
static void ask_to_read_too(struct fs_op *op, bool wanted)
{
	int flags = op->make.flags & ~O_ACCMODE;

	request_of(op)->also_reads = wanted;
	set_flags(op, flags | (wanted ? O_RDWR : O_WRONLY));
}

static bool kernel_would_read(const struct fs_op *op)
{
	return mount_of(op)->settings->writeback &&
	       (op->make.flags & O_ACCMODE) == O_WRONLY;
}

static void opened(struct fs_op *op, int status)
{
	if (status != -EACCES || !request_of(op)->also_reads) {
		refresh_pages(op, status);
	} else if (op->child) { /* another client made it first */
		finish_open(op, -ESTALE);
	} else {
		fs_op_drop_files(op);
		ask_to_read_too(op, false);
		open_on_server(op);
	}
}

static void open_on_server(struct fs_op *op)
{
	if (is_create(op))
		fs_create(op, opened);
	else if (op->cache->settings.close_to_open &&
		 (op->make.rights & W_OK) && !request_of(op)->retried)
		fs_open_checked(op, check_name, opened);
	else
		fs_open(op, opened);
}

static void open_file(struct fs_op *op)
{
	struct request *rq = request_of(op);

	rq->retried = retry_take(rq, op->inode);
	kernel_of(op->inode)->last_tries += rq->retried;
	/* It would fail afterwards, and the retry may lead here again. */
	if ((op->make.flags & O_TRUNC) && writeback_is_stale(rq)) {
		ask_for_retry(op);
		finish_open(op, 0);
		return;
	}
	op->make.wants_data = !kernel_of(op->inode)->has_pages;
	if (kernel_would_read(op))
		ask_to_read_too(op, true);
	open_on_server(op);
}

static void op_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (rq)
		set_flags(&rq->op, fi->flags);
	request_start(rq, open_file);
}

static void create_with_mode(struct fs_op *op, int status)
{
	if (kernel_would_read(op) &&
	    (op->make.mode & ~op->make.umask & S_IRUSR))
		ask_to_read_too(op, true);
	if (!status && (op->make.flags & O_EXCL))
		status = intend_to_make(request_of(op));
	if (status)
		finish_open(op, status);
	else
		open_on_server(op);
}

static void create_file(struct fs_op *op)
{
	request_of(op)->retried = retry_take(request_of(op), NULL);
	fs_need_new_mode(op, create_with_mode);
}

static void op_create(fuse_req_t req, fuse_ino_t dir, const char *name,
		      mode_t mode, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, dir, name, NULL);

	if (!rq)
		return;
	set_flags(&rq->op, fi->flags);
	rq->op.make.mode = mode & ALLPERMS;
	rq->op.make.umask = fuse_req_ctx(req)->umask;
	request_start(rq, create_file);
}

static void op_release(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct fs_file *file = file_of_handle(fuse_req_userdata(req), fi->fh);

	(void)id;
	if (file)
		handle_release(file);
	fuse_reply_err(req, 0);
}

void add_open_ops(struct fuse_lowlevel_ops *ops)
{
	ops->open = op_open;
	ops->create = op_create;
	ops->release = op_release;
}
