// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/unopened.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/open.h"
#include "tools/common/clock.h"

#define KEEP_NS (3 * NS_PER_SEC)
/* Past this, a file is closed after its READ. */
#define MAX_KEPT_FILES 1024
#define READABLE_BY_ALL (S_IRUSR | S_IRGRP | S_IROTH)

/* The groups are dear to fetch, so only where the mode makes them matter. */
static bool has_callers_rights(const struct fs_file *file, struct fs_op *op)
{
	const struct rdmanfs_attr *attr = &op->inode->attr;

	if (file->cred.uid != op->cred.uid || file->cred.gid != op->cred.gid)
		return false;
	return attr->uid == op->cred.uid ||
	       (attr->mode & READABLE_BY_ALL) == READABLE_BY_ALL ||
	       fs_same_cred(&file->cred, fs_op_cred(op));
}

static struct fs_file *kept_file_for(struct fs_op *op)
{
	struct fs_file *file;

	cds_list_for_each_entry(file, &op->inode->files, in_inode)
		if (file->handed_over && has_callers_rights(file, op))
			return file;
	return NULL;
}

static void use(struct fs_op *op, struct fs_file *file)
{
	op->file = fs_file_get(file);
	kernel_file_of(file)->kept_until = now_ns() + KEEP_NS;
}

static void opened(struct fs_op *op, int status)
{
	const struct transfer *read = &request_of(op)->transfer;
	struct mount *mount = mount_of(op);

	op->io = (__typeof__(op->io)){ .offset = read->kernel_offset,
				       .size = read->count };
	if (!status)
		use(op, op->opened);
	if (!status && mount->nr_kept_files < MAX_KEPT_FILES) {
		mount->nr_kept_files++;
		fs_file_hand_over(op);
	}
	fs_op_resume(op, status);
}

void need_file_to_read(struct fs_op *op, fs_step_fn next)
{
	struct transfer *read = &request_of(op)->transfer;
	struct fs_file *file = kept_file_for(op);

	fs_op_push(op, next);
	if (file) {
		use(op, file);
		fs_op_resume(op, 0);
		return;
	}
	read->kernel_offset = op->io.offset;
	read->count = op->io.size;
	/* It may be a program that can only be run, so the server judges. */
	op->make = (__typeof__(op->make)){ .flags = O_RDONLY,
					   .rights = F_OK,
					   .wants_data = true };
	fs_open(op, opened);
}

static bool close_if_idle(struct fs_file *file)
{
	if (kernel_file_of(file)->kept_until < now_ns()) {
		mount_of(file->inode)->nr_kept_files--;
		fs_file_release(file);
	}
	return true;
}

void close_kept_files(struct mount *mount)
{
	if (mount->nr_kept_files)
		fs_files_for_each(mount->cache, close_if_idle);
}

/* These can come only after a remount as "rw", which need not go through us. */

static void refuse_create(fuse_req_t req, fuse_ino_t dir, const char *name,
			  mode_t mode, struct fuse_file_info *fi)
{
	(void)dir, (void)name, (void)mode, (void)fi;
	fuse_reply_err(req, EROFS);
}

static void refuse_write(fuse_req_t req, fuse_ino_t id, const char *data,
			 size_t size, off_t offset, struct fuse_file_info *fi)
{
	(void)id, (void)data, (void)size, (void)offset, (void)fi;
	fuse_reply_err(req, EROFS);
}

static void refuse_setattr(fuse_req_t req, fuse_ino_t id, struct stat *attr,
			   int which, struct fuse_file_info *fi)
{
	(void)id, (void)attr, (void)which, (void)fi;
	fuse_reply_err(req, EROFS);
}

static void leave_opens_to_kernel(fuse_req_t req, fuse_ino_t id,
				  struct fuse_file_info *fi)
{
	(void)id, (void)fi;
	fuse_reply_err(req, ENOSYS);
}

void add_unopened_ops(struct fuse_lowlevel_ops *ops)
{
	ops->open = leave_opens_to_kernel;
	ops->release = NULL;
	ops->flush = NULL;
	ops->fsync = NULL;
	ops->create = refuse_create;
	ops->write = refuse_write;
	ops->setattr = refuse_setattr;
}
