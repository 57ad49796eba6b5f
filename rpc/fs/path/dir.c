// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/path/dir.h"

#include <errno.h>
#include <stdlib.h>

#include "rpc/fs/dir.h"
#include "rpc/fs/path/walk.h"
#include "rpc/nfs/core/inherited.h"

struct rdmanfs_fs_dir *path_dir_get(struct rdmanfs_fs_dir *dir)
{
	if (dir)
		dir->users++;
	return dir;
}

void path_dir_put(struct rdmanfs_fs_dir *dir)
{
	if (!dir || --dir->users)
		return;
	if (dir->stream)
		fs_dir_close(dir->stream);
	fs_inode_put(dir->inode);
	free(dir);
}

static int create(struct path_request *request)
{
	struct rdmanfs_fs_dir *dir = calloc(1, sizeof(*dir));
	struct rdmanfs_fs *fs = request->fs;

	if (!dir)
		return -ENOMEM;
	dir->fs = fs;
	dir->inode = fs_inode_get(request->op.inode);
	atomic_init(&dir->users, 1);
	pthread_mutex_lock(&fs->lock);
	cds_list_add(&dir->link, &fs->dirs);
	pthread_mutex_unlock(&fs->lock);
	*request->opened_dir = dir;
	return 0;
}

static void found(struct fs_op *op, int status)
{
	if (!status && !S_ISDIR(op->inode->attr.mode))
		status = -ENOTDIR;
	path_finish(op, status ?: create(path_request_of(op)));
}

static void start_opendir(struct fs_op *op, int status)
{
	(void)status;
	path_walk(op, !(path_request_of(op)->flags & O_NOFOLLOW), found);
}

int rdmanfs_fs_opendir(struct rdmanfs_fs *fs, const char *path, int flags,
		       struct rdmanfs_fs_dir **dir,
		       const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc;

	if (flags & ~O_NOFOLLOW)
		return path_fail(-EINVAL);
	rc = path_request_create(fs, path, NULL, call, &request);
	if (rc)
		return rc;
	request->flags = flags;
	request->opened_dir = dir;
	return path_run(request, start_opendir);
}

void rdmanfs_fs_closedir(struct rdmanfs_fs_dir *dir)
{
	if (!dir || nfs_is_inherited(dir->fs->cache->fs))
		return;
	pthread_mutex_lock(&dir->fs->lock);
	cds_list_del(&dir->link);
	pthread_mutex_unlock(&dir->fs->lock);
	path_dir_put(dir);
}

void path_dirs_close_all(struct rdmanfs_fs *fs)
{
	struct rdmanfs_fs_dir *dir, *next;

	cds_list_for_each_entry_safe(dir, next, &fs->dirs, link)
		rdmanfs_fs_closedir(dir);
}
