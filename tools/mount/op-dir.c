// SPDX-License-Identifier: BSD-3-Clause
/* OPENDIR, READDIR and RELEASEDIR. */
#include <errno.h>

#include "rpc/fs/dir.h"
#include "tools/mount/dirents.h"
#include "tools/mount/handles.h"
#include "tools/mount/kernel-listings.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/ops.h"

static void reply_opened(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	if (status || fuse_reply_open(request_claim(rq), &rq->opened_dir))
		kernel_listing_close(op->list.dir);
	reply_status(op, status);
}

static void dir_opened(struct fs_op *op, int status)
{
	op->list.dir = status ? NULL : fs_dir_open(op);
	if (op->list.dir)
		need_listing_opened(op, reply_opened);
	else
		reply_status(op, status ?: -ENOMEM);
}

/* What follows a listing must agree with it. */
static void recall_names(struct fs_op *op, int status)
{
	struct fs_inode *dir = op->inode;

	if (status) {
		reply_status(op, status);
		return;
	}
	if (kernel_of(dir)->generation != dir->generation)
		kernel_names_recall(dir);
	kernel_of(dir)->generation = dir->generation;
	need_names_settled(op, dir_opened);
}

static void find_searchers(struct fs_op *op, int status)
{
	if (status)
		reply_status(op, status);
	else
		need_searchers(op, recall_names);
}

static void open_dir(struct fs_op *op)
{
	fs_need_listable(op, find_searchers);
}

static void op_opendir(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	(void)fi;
	request_start(request_create(req, id, NULL, NULL), open_dir);
}

static void op_releasedir(fuse_req_t req, fuse_ino_t id,
			  struct fuse_file_info *fi)
{
	struct fs_dir *dir = dir_of_handle(fuse_req_userdata(req), fi->fh);

	(void)id;
	if (dir)
		kernel_listing_close(dir);
	fuse_reply_err(req, 0);
}

static void dir_read(struct fs_op *op, int status)
{
	if (status)
		reply_status(op, status);
	else
		need_no_false_listing(op, reply_dirents);
}

static void read_dir(struct fs_op *op)
{
	mount_of(op)->nr_readdirs++;
	fs_dir_read(op, dir_read);
}

static void start_listing(fuse_req_t req, fuse_ino_t id, size_t size,
			  off_t offset, const struct fuse_file_info *fi,
			  bool plus)
{
	struct fs_dir *dir = dir_of_handle(fuse_req_userdata(req), fi->fh);
	struct request *rq = dir ? request_create(req, id, NULL, NULL) : NULL;

	if (!dir)
		fuse_reply_err(req, ESTALE);
	if (!rq)
		return;
	rq->op.cred = dir->cred;
	rq->op.fetch_groups = NULL;
	rq->op.list.dir = dir;
	rq->op.list.cookie = cookie_of(offset);
	rq->op.list.rewind = !offset;
	rq->dirents.size = size;
	rq->dirents.offset = offset;
	rq->dirents.plus = plus;
	request_start(rq, read_dir);
}

static void op_readdir(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		       struct fuse_file_info *fi)
{
	start_listing(req, id, size, offset, fi, false);
}

static void op_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size,
			   off_t offset, struct fuse_file_info *fi)
{
	start_listing(req, id, size, offset, fi, true);
}

void add_dir_ops(struct fuse_lowlevel_ops *ops)
{
	ops->opendir = op_opendir;
	ops->readdir = op_readdir;
	ops->readdirplus = op_readdirplus;
	ops->releasedir = op_releasedir;
}
