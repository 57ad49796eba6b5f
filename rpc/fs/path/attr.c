// SPDX-License-Identifier: BSD-3-Clause
/* Getting and setting attributes. */
#include "rpc/fs/path/attr.h"

#include <errno.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/attr.h"
#include "rpc/fs/path/walk.h"
#include "rpc/nfs/core/clock.h"

static void identify(const struct rdmanfs_attr *attr, struct stat *st)
{
	st->st_dev = attr->fsid;
	st->st_ino = attr->fileid;
}

void path_stat_attr(const struct fs_cache *cache,
		    const struct rdmanfs_attr *attr, struct stat *st)
{
	fs_attr_stat(cache, attr, st);
	identify(attr, st);
}

void path_stat(const struct fs_inode *inode, struct stat *st)
{
	if (!st)
		return;
	fs_inode_stat(inode, st);
	identify(&inode->attr, st);
}

static void got_attr(struct fs_op *op, int status)
{
	if (!status)
		path_stat(op->inode, path_request_of(op)->st);
	path_finish(op, status);
}

static void get_attr(struct fs_op *op, int status)
{
	if (status)
		path_finish(op, status);
	else
		fs_getattr(op, got_attr);
}

static void start_stat(struct fs_op *op, int status)
{
	(void)status;
	path_walk(op, !(path_request_of(op)->flags & O_NOFOLLOW), get_attr);
}

static int stat_path(struct rdmanfs_fs *fs, const char *path, int flags,
		     struct stat *st, const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_create(fs, path, NULL, call, &request);

	if (rc)
		return rc;
	request->flags = flags;
	request->st = st;
	return path_run(request, start_stat);
}

int rdmanfs_fs_stat(struct rdmanfs_fs *fs, const char *path, struct stat *st,
		    const struct rdmanfs_fs_call *call)
{
	return stat_path(fs, path, 0, st, call);
}

int rdmanfs_fs_lstat(struct rdmanfs_fs *fs, const char *path, struct stat *st,
		     const struct rdmanfs_fs_call *call)
{
	return stat_path(fs, path, O_NOFOLLOW, st, call);
}

int rdmanfs_fs_fstat(struct rdmanfs_fs_file *file, struct stat *st,
		     const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_on_file(file, false, call, &request);

	if (rc)
		return rc;
	request->st = st;
	return path_run(request, get_attr);
}

static void set_attr(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);

	if (!status && (request->set.which & RDMANFS_SET_SIZE) &&
	    !S_ISREG(op->inode->attr.mode))
		status = S_ISDIR(op->inode->attr.mode) ? -EISDIR : -EINVAL;
	if (!status && (request->set.which & RDMANFS_SET_MODE) &&
	    S_ISLNK(op->inode->attr.mode))
		status = -EOPNOTSUPP;
	if (status) {
		path_finish(op, status);
		return;
	}
	op->set.attr = request->set.attr;
	op->set.which = request->set.which;
	fs_setattr(op, path_finish);
}

static void start_set(struct fs_op *op, int status)
{
	(void)status;
	path_walk(op, !(path_request_of(op)->flags & O_NOFOLLOW), set_attr);
}

static int set_by_path(struct rdmanfs_fs *fs, const char *path, int flags,
		       const struct rdmanfs_attr *attr, unsigned int which,
		       const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_create(fs, path, NULL, call, &request);

	if (rc)
		return rc;
	request->flags = flags;
	request->set.attr = *attr;
	request->set.which = which;
	return path_run(request, start_set);
}

int rdmanfs_fs_truncate(struct rdmanfs_fs *fs, const char *path, uint64_t size,
			const struct rdmanfs_fs_call *call)
{
	if (size > INT64_MAX)
		return path_fail(-EINVAL);
	return set_by_path(fs, path, 0, &(struct rdmanfs_attr){ .size = size },
			   RDMANFS_SET_SIZE, call);
}

int rdmanfs_fs_ftruncate(struct rdmanfs_fs_file *file, uint64_t size,
			 const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_on_file(file, false, call, &request);

	if (rc)
		return rc;
	if (size > INT64_MAX || !fs_file_allows(file->file, FS_WRITES))
		return path_discard(request, -EINVAL);
	request->set.attr.size = size;
	request->set.which = RDMANFS_SET_SIZE;
	return path_run(request, set_attr);
}

int rdmanfs_fs_chmod(struct rdmanfs_fs *fs, const char *path, mode_t mode,
		     const struct rdmanfs_fs_call *call)
{
	return set_by_path(fs, path, 0,
			   &(struct rdmanfs_attr){ .mode = mode & ALLPERMS },
			   RDMANFS_SET_MODE, call);
}

int rdmanfs_fs_chown(struct rdmanfs_fs *fs, const char *path, uint32_t uid,
		     uint32_t gid, const struct rdmanfs_fs_call *call)
{
	return set_by_path(fs, path, 0,
			   &(struct rdmanfs_attr){ .uid = uid, .gid = gid },
			   (uid == UINT32_MAX ? 0 : RDMANFS_SET_UID) |
				   (gid == UINT32_MAX ? 0 : RDMANFS_SET_GID),
			   call);
}

/* Returns which of the two bits to set, if either, or -EINVAL. */
static int take_time(const struct timespec *given, struct rdmanfs_time *time,
		     int set, int set_now)
{
	if (!given || given->tv_nsec == UTIME_NOW)
		return set_now;
	if (given->tv_nsec == UTIME_OMIT)
		return 0;
	if (given->tv_nsec < 0 || given->tv_nsec >= (long)NS_PER_SEC)
		return -EINVAL;
	*time = (struct rdmanfs_time){ given->tv_sec,
				       (uint32_t)given->tv_nsec };
	return set;
}

/* Returns the bits to set, or -EINVAL. */
static int take_times(const struct timespec *times, struct rdmanfs_attr *attr)
{
	int atime = take_time(times, &attr->atime, RDMANFS_SET_ATIME,
			      RDMANFS_SET_ATIME_NOW);
	int mtime = take_time(times ? times + 1 : NULL, &attr->mtime,
			      RDMANFS_SET_MTIME, RDMANFS_SET_MTIME_NOW);

	return atime < 0 || mtime < 0 ? -EINVAL : atime | mtime;
}

int rdmanfs_fs_utimens(struct rdmanfs_fs *fs, const char *path,
		       const struct timespec *times,
		       const struct rdmanfs_fs_call *call)
{
	struct rdmanfs_attr attr = { 0 };
	int set = take_times(times, &attr);

	if (set < 0)
		return path_fail(set);
	return set_by_path(fs, path, 0, &attr, (unsigned int)set, call);
}

int rdmanfs_fs_setattr(struct rdmanfs_fs *fs, const char *path,
		       const struct stat *st, unsigned int which,
		       const struct rdmanfs_fs_call *call)
{
	static const struct timespec omit = { .tv_nsec = UTIME_OMIT };
	const struct timespec times[] = {
		which & RDMANFS_FS_SET_ATIME ? st->st_atim : omit,
		which & RDMANFS_FS_SET_MTIME ? st->st_mtim : omit,
	};
	struct rdmanfs_attr attr = { .mode = st->st_mode & ALLPERMS,
				     .uid = st->st_uid,
				     .gid = st->st_gid };
	int set = take_times(times, &attr);

	if (set < 0 || which >= 2 * RDMANFS_FS_SET_MTIME)
		return path_fail(-EINVAL);
	set |= (which & RDMANFS_FS_SET_MODE ? RDMANFS_SET_MODE : 0) |
	       (which & RDMANFS_FS_SET_UID ? RDMANFS_SET_UID : 0) |
	       (which & RDMANFS_FS_SET_GID ? RDMANFS_SET_GID : 0);
	return set_by_path(fs, path, O_NOFOLLOW, &attr, (unsigned int)set,
			   call);
}
