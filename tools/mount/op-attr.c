// SPDX-License-Identifier: BSD-3-Clause
/* Attributes: GETATTR, SETATTR, ACCESS and STATFS. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/attr.h"
#include "rpc/fs/revalidate.h"
#include "tools/common/util.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"
#include "tools/mount/rollback.h"
#include "tools/mount/writeback.h"

/* Whoever learns of a change must read the data that goes with it. */
static void refresh_pages(struct fs_op *op, int status)
{
	request_of(op)->size_cap = kernel_of(op->inode)->safe_size;
	if (!status && kernel_pages_lag(op->inode))
		need_true_pages(op, op->inode, 0, reply_attr);
	else
		reply_attr(op, status);
}

/* The kernel has no attributes, and a notice would spoil our answer. */
static void get_attr(struct fs_op *op)
{
	kernel_of(op->inode)->attr_until = 0;
	fs_getattr(op, refresh_pages);
}

/* Likewise, but our writes can stay where they are. */
static void get_size(struct fs_op *op)
{
	kernel_of(op->inode)->attr_until = 0;
	fs_need_attr(op, op->inode, refresh_pages);
}

static void op_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (rq)
		rq->needs_no_attr = true;
	/* Only read(2) and lseek(2) name the open file. */
	request_start(rq, fi ? get_size : get_attr);
}

static void touch_if_same_size(struct fs_op *op)
{
	op->set.which = RDMANFS_SET_MTIME_NOW;
	if (op->inode->attr.size == op->set.attr.size)
		fs_setattr(op, fs_op_return);
	else
		fs_op_return(op, -EIO);
}

static void truncate_unless_direct(struct fs_op *op, int direct)
{
	if (op->abandoned || direct < 0)
		fs_op_return(op, direct);
	else if (direct)
		touch_if_same_size(op);
	else
		fs_setattr(op, fs_op_return);
}

/* Where nothing would change, it does not matter who asks; see rollback.h. */
static void judge_truncation(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else if (op->inode->attr.size == op->set.attr.size &&
		 op->set.which == RDMANFS_SET_SIZE &&
		 !kernel_size_in_doubt(op->inode))
		touch_if_same_size(op);
	else
		need_direct_mode(op, truncate_unless_direct);
}

static void fetch_size(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_need_new_attr(op, op->inode, judge_truncation);
}

static void change_attr(struct fs_op *op)
{
	bool expected =
		op->file && is_rollback(request_of(op), op->set.attr.size);

	if (expected && !kernel_file_of(op->file)->uncached)
		fs_op_return(op, -EIO);
	else if (expected ||
		 (op->file && may_be_rollback(op->inode, op->set.attr.size)))
		fs_need_synced(op, op->inode, fetch_size);
	else
		fs_setattr(op, fs_op_return);
}

/* The kernel takes the size from the answer to a truncation, and only that. */
static void written_back_attr_set(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	struct stat st;
	double seconds;

	fs_count_open(op->inode, -1);
	if (!status && op->set.which && writeback_is_stale(rq))
		status = -ESTALE;
	if (!status && rq->req) {
		if (!writeback_is_stale(rq))
			writeback_attr_set(rq);
		seconds = kernel_attr_tell(rq, op->inode, &st);
		st.st_size = (off_t)op->set.attr.size;
		fuse_reply_attr(request_claim(rq), &st, seconds);
	}
	reply_status(op, status);
}

/* It counts as an open, so that the node id stays. */
static void set_written_back_attr(struct fs_op *op)
{
	struct request *rq = request_of(op);

	fs_count_open(op->inode, 1);
	fs_op_push(op, written_back_attr_set);
	writeback_sift_times(rq);
	if (!op->set.which || writeback_is_stale(rq))
		fs_op_return(op, 0);
	else
		change_attr(op);
}

static void set_attr(struct fs_op *op)
{
	if (is_written_back(op->inode)) {
		set_written_back_attr(op);
	} else {
		fs_op_push(op, reply_attr);
		change_attr(op);
	}
}

static unsigned int attributes_to_set(int to_set)
{
	static const struct {
		int fuse;
		unsigned int nfs;
	} bits[] = {
		{ FUSE_SET_ATTR_MODE, RDMANFS_SET_MODE },
		{ FUSE_SET_ATTR_UID, RDMANFS_SET_UID },
		{ FUSE_SET_ATTR_GID, RDMANFS_SET_GID },
		{ FUSE_SET_ATTR_SIZE, RDMANFS_SET_SIZE },
		{ FUSE_SET_ATTR_ATIME, RDMANFS_SET_ATIME },
		{ FUSE_SET_ATTR_MTIME, RDMANFS_SET_MTIME },
		{ FUSE_SET_ATTR_ATIME_NOW, RDMANFS_SET_ATIME_NOW },
		{ FUSE_SET_ATTR_MTIME_NOW, RDMANFS_SET_MTIME_NOW },
	};
	unsigned int which = 0;

	if (to_set & FUSE_SET_ATTR_ATIME_NOW)
		to_set &= ~FUSE_SET_ATTR_ATIME;
	if (to_set & FUSE_SET_ATTR_MTIME_NOW)
		to_set &= ~FUSE_SET_ATTR_MTIME;
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		if (to_set & bits[i].fuse)
			which |= bits[i].nfs;
	return which;
}

static struct rdmanfs_time to_time(struct timespec time)
{
	return (struct rdmanfs_time){ time.tv_sec, (uint32_t)time.tv_nsec };
}

static void op_setattr(fuse_req_t req, fuse_ino_t id, struct stat *st,
		       int to_set, struct fuse_file_info *fi)
{
	struct request *rq = fi && (to_set & FUSE_SET_ATTR_SIZE) ?
				     request_create_on_file(req, id, fi) :
				     request_create(req, id, NULL, NULL);

	if (!rq)
		return;
	rq->op.set.which = attributes_to_set(to_set);
	rq->op.set.attr = (struct rdmanfs_attr){
		.mode = st->st_mode & ALLPERMS,
		.uid = st->st_uid,
		.gid = st->st_gid,
		.size = (uint64_t)st->st_size,
		.atime = to_time(st->st_atim),
		.mtime = to_time(st->st_mtim),
		.ctime = to_time(st->st_ctim),
	};
	rq->needs_no_attr = false;
	rq->setattr.names_file = fi;
	rq->setattr.truncates = to_set & FUSE_SET_ATTR_SIZE;
	request_start(rq, set_attr);
}

static void check_access(struct fs_op *op)
{
	if (op->make.rights == F_OK)
		fs_need_attr(op, op->inode, reply_status);
	else
		fs_test_access(op, op->inode, op->make.rights, reply_status);
}

static void op_access(fuse_req_t req, fuse_ino_t id, int mode)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (rq)
		rq->op.make.rights = mode;
	request_start(rq, check_access);
}

static void got_statfs(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	const struct rdmanfs_statfs *found = &rq->statfs;
	struct statvfs st = {
		.f_bsize = op->cache->info.wsize,
		.f_frsize = op->cache->info.wsize,
		.f_files = found->total_files,
		.f_ffree = found->available_files,
		.f_namemax = op->cache->info.name_max,
	};

	st.f_blocks = howmany(found->total_bytes, st.f_frsize);
	st.f_bfree = howmany(found->free_bytes, st.f_frsize);
	st.f_bavail = howmany(found->available_bytes, st.f_frsize);
	if (!status && rq->req)
		fuse_reply_statfs(request_claim(rq), &st);
	reply_status(op, status);
}

static void get_statfs(struct fs_op *op)
{
	struct rdmanfs_statfs *found = &request_of(op)->statfs;

	found->size = sizeof(*found);
	fs_op_sent(op, rdmanfs_statfs(op->cache->fs, fs_handle(op->inode),
				      found, fs_op_call(op, got_statfs)));
}

static void op_statfs(fuse_req_t req, fuse_ino_t id)
{
	request_start(request_create(req, id, NULL, NULL), get_statfs);
}

void add_attr_ops(struct fuse_lowlevel_ops *ops)
{
	ops->getattr = op_getattr;
	ops->setattr = op_setattr;
	ops->access = op_access;
	ops->statfs = op_statfs;
}
