// SPDX-License-Identifier: BSD-3-Clause
/* Attributes: GETATTR, SETATTR, ACCESS and STATFS. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/util.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/names.h"
#include "tools/mount/need.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"
#include "tools/mount/rollback.h"
#include "tools/mount/sync.h"

/* Whoever learns of a change must read the data that goes with it. */
static void refresh_pages(struct request *rq, int status)
{
	rq->size_cap = rq->node->kernel.safe_size;
	if (!status && kernel_pages_lag(rq->node))
		need_true_pages(rq, rq->node, 0, reply_attr);
	else
		reply_attr(rq, status);
}

static void get_attr(struct request *rq, int status)
{
	/* The kernel has none, and a notice would spoil our answer. */
	rq->node->kernel.attr_until = 0;
	if (status)
		reply_status(rq, status);
	else
		need_attr(rq, rq->node, refresh_pages);
}

/* stat(2) must show the times that our writes will leave. */
static void sync_and_get_attr(struct request *rq)
{
	if (rq->node->name)
		rq->node->name->dir->entries_wanted = true;
	need_synced(rq, rq->node, get_attr);
}

static void get_size(struct request *rq)
{
	get_attr(rq, 0);
}

static void op_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	/* Only read(2) and lseek(2) name the open file. */
	if (rq)
		request_start(rq, fi ? get_size : sync_and_get_attr);
}

static void attr_set(struct request *rq, int status)
{
	struct node *node = rq->node;
	bool resized = rq->set.which & RDMANFS_SET_SIZE;

	if (resized)
		node_truncated(node, rq->set.attr.size, !status && rq->req);
	if (status) {
		node_expire(node);
		reply_status(rq, status);
		return;
	}
	node_update(rq->mount, node, &rq->result.object, rq->sent,
		    resized ? NODE_TRUNCATED : NODE_MODIFIED);
	/* The cache expires, rather than take what may be overtaken. */
	rq->attr_fetched = node->expired_at < rq->sent ? node : NULL;
	need_attr(rq, node, reply_attr);
}

static void send_attr(struct request *rq, int status)
{
	const struct rdmanfs_attr *attr = &rq->set.attr;

	if (status)
		reply_status(rq, status);
	else if (rq->file && (rq->set.which & RDMANFS_SET_SIZE))
		request_sent(rq,
			     rdmanfs_truncate(rq->file->handle, attr->size,
					      &rq->result,
					      request_file_call(rq, attr_set)));
	else
		request_sent(rq,
			     rdmanfs_setattr(rq->mount->fs, &rq->node->fh, attr,
					     rq->set.which, &rq->result,
					     request_call(rq, attr_set)));
}

/* Writes sent again later would change the times, or lack the right. */
static void sync_and_send_attr(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		need_synced(rq, rq->node, send_attr);
}

static void touch_if_same_size(struct request *rq)
{
	bool same = rq->node->attr.size == rq->set.attr.size;

	rq->set.which = RDMANFS_SET_MTIME_NOW;
	sync_and_send_attr(rq, same ? 0 : -EIO);
}

static void truncate_unless_direct(struct request *rq, int direct)
{
	if (rq->abandoned)
		reply_status(rq, -EINTR);
	else if (direct > 0)
		touch_if_same_size(rq);
	else
		sync_and_send_attr(rq, direct);
}

/* Where nothing would change, it does not matter who asks; see rollback.h. */
static void judge_truncation(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else if (rq->node->attr.size == rq->set.attr.size &&
		 rq->set.which == RDMANFS_SET_SIZE &&
		 !kernel_size_in_doubt(rq->node))
		touch_if_same_size(rq);
	else
		need_direct_mode(rq, truncate_unless_direct);
}

static void fetch_size(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		need_new_attr(rq, rq->node, judge_truncation);
}

static void set_attr(struct request *rq)
{
	bool resize = rq->set.which & RDMANFS_SET_SIZE;

	if (!rq->set.which)
		need_attr(rq, rq->node, reply_attr);
	else if (rq->file && is_rollback(rq, rq->set.attr.size))
		reply_status(rq, -EIO);
	else if (rq->file && may_be_rollback(rq, rq->set.attr.size))
		need_synced(rq, rq->node, fetch_size);
	else if (resize && rq->set.attr.size > rq->mount->info.max_file_size)
		reply_status(rq, -EFBIG);
	else /* A server lets an owner truncate, whatever the mode. */
		need_access(rq, rq->node, resize && !rq->file ? W_OK : F_OK,
			    sync_and_send_attr);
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
	struct request *rq = request_create(req, id, NULL, NULL);

	if (!rq)
		return;
	rq->set.which = attributes_to_set(to_set);
	rq->set.attr = (struct rdmanfs_attr){
		.mode = st->st_mode & ALLPERMS,
		.uid = st->st_uid,
		.gid = st->st_gid,
		.size = (uint64_t)st->st_size,
		.atime = to_time(st->st_atim),
		.mtime = to_time(st->st_mtim),
	};
	if (fi && (to_set & FUSE_SET_ATTR_SIZE))
		rq->file = handle_pointer(fi->fh);
	request_start(rq, set_attr);
}

static void check_access(struct request *rq)
{
	if (rq->make.flags == F_OK)
		need_attr(rq, rq->node, reply_status);
	else
		test_access(rq, rq->node, rq->make.flags, reply_status);
}

static void op_access(fuse_req_t req, fuse_ino_t id, int mode)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (!rq)
		return;
	rq->make.flags = mode;
	request_start(rq, check_access);
}

static void got_statfs(struct request *rq, int status)
{
	const struct rdmanfs_statfs *found = &rq->statfs;
	struct statvfs st = {
		.f_bsize = rq->mount->info.wsize,
		.f_frsize = rq->mount->info.wsize,
		.f_files = found->total_files,
		.f_ffree = found->available_files,
		.f_namemax = rq->mount->info.name_max,
	};

	st.f_blocks = howmany(found->total_bytes, st.f_frsize);
	st.f_bfree = howmany(found->free_bytes, st.f_frsize);
	st.f_bavail = howmany(found->available_bytes, st.f_frsize);
	if (!status && rq->req)
		fuse_reply_statfs(request_claim(rq), &st);
	reply_status(rq, status);
}

static void get_statfs(struct request *rq)
{
	rq->statfs.size = sizeof(rq->statfs);
	request_sent(rq,
		     rdmanfs_statfs(rq->mount->fs, &rq->node->fh, &rq->statfs,
				    request_call(rq, got_statfs)));
}

static void op_statfs(fuse_req_t req, fuse_ino_t id)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (rq)
		request_start(rq, get_statfs);
}

void add_attr_ops(struct fuse_lowlevel_ops *ops)
{
	ops->getattr = op_getattr;
	ops->setattr = op_setattr;
	ops->access = op_access;
	ops->statfs = op_statfs;
}
