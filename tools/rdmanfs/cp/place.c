// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/place.h"

#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static mode_t mask;

void place_read_umask(void)
{
	mask = umask(0);
	umask(mask);
}

mode_t place_less_umask(mode_t mode)
{
	return mode & ~mask;
}

static const char *remote_path(const char *name)
{
	return *name ? name : "/";
}

/* For the system calls that take neither a directory nor an O_PATH descriptor.
 */
static const char *full_path(const struct place *place, const char *name,
			     char path[PATH_MAX])
{
	if (place->fd == AT_FDCWD)
		return name;
	snprintf(path, PATH_MAX, "/proc/self/fd/%d/%s", place->fd, name);
	return path;
}

int place_open(const struct place *place, const char *name, bool follow,
	       struct place *opened)
{
	int flags = follow ? 0 : O_NOFOLLOW;

	*opened = place_root(place->fs);
	if (place->fs)
		return rdmanfs_fs_opendir(place->fs, name, flags, &opened->dir,
					  PLACE_CALL(place));
	opened->fd = openat(place->fd, name,
			    flags | O_PATH | O_DIRECTORY | O_CLOEXEC);
	return opened->fd < 0 ? -errno : 0;
}

void place_close(struct place *place)
{
	rdmanfs_fs_closedir(place->dir);
	if (place->fd >= 0)
		close(place->fd);
}

bool place_is_in_proc(const struct place *place)
{
	struct statfs info;

	return !place->fs && !fstatfs(place->fd, &info) &&
	       info.f_type == PROC_SUPER_MAGIC;
}

int place_stat(const struct place *place, const char *name, bool follow,
	       struct stat *st)
{
	if (place->fs)
		return (follow ? rdmanfs_fs_stat : rdmanfs_fs_lstat)(
			place->fs, remote_path(name), st, PLACE_CALL(place));
	return or_errno(fstatat(place->fd, name, st,
				(place->fd != AT_FDCWD ? AT_EMPTY_PATH : 0) |
					(follow ? 0 : AT_SYMLINK_NOFOLLOW)));
}

int place_setattr(const struct place *place, const char *name,
		  const struct stat *st, unsigned int which)
{
	static const struct timespec omit = { .tv_nsec = UTIME_OMIT };
	const struct timespec times[] = {
		which & RDMANFS_FS_SET_ATIME ? st->st_atim : omit,
		which & RDMANFS_FS_SET_MTIME ? st->st_mtim : omit,
	};
	int flags = *name ? AT_SYMLINK_NOFOLLOW : 0;
	char path[PATH_MAX];

	if (place->fs)
		return rdmanfs_fs_setattr(place->fs, remote_path(name), st,
					  which, PLACE_CALL(place));
	if (!*name)
		name = full_path(place, name, path);
	if ((which & (RDMANFS_FS_SET_UID | RDMANFS_FS_SET_GID)) &&
	    fchownat(place->fd, name,
		     which & RDMANFS_FS_SET_UID ? st->st_uid : (uid_t)-1,
		     which & RDMANFS_FS_SET_GID ? st->st_gid : (gid_t)-1,
		     flags))
		return -errno;
	if ((which & (RDMANFS_FS_SET_ATIME | RDMANFS_FS_SET_MTIME)) &&
	    utimensat(place->fd, name, times, flags))
		return -errno;
	if (which & RDMANFS_FS_SET_MODE)
		return or_errno(fchmodat(place->fd, name,
					 st->st_mode & ALLPERMS, flags));
	return 0;
}

int place_readlink(const struct place *place, const char *name,
		   char text[PATH_MAX])
{
	int length;

	if (place->fs)
		return rdmanfs_fs_readlink(place->fs, name, text, PATH_MAX,
					   PLACE_CALL(place));
	length = or_errno(readlinkat(place->fd, name, text, PATH_MAX - 1));
	if (length >= 0)
		text[length] = '\0';
	return length;
}

/* An operand that is a link has been followed, so its attributes are too. */
int place_getxattr(const struct place *place, const char *name, const char *key,
		   void *value, size_t size)
{
	char path[PATH_MAX];

	if (place->fs)
		return rdmanfs_fs_getxattr(place->fs, remote_path(name), key,
					   value, size, PLACE_CALL(place));
	return or_errno((place->fd == AT_FDCWD ? getxattr : lgetxattr)(
		full_path(place, name, path), key, value, size));
}

int place_listxattr(const struct place *place, const char *name, char *list,
		    size_t size)
{
	char path[PATH_MAX];

	if (place->fs)
		return rdmanfs_fs_listxattr(place->fs, remote_path(name), list,
					    size, PLACE_CALL(place));
	return or_errno((place->fd == AT_FDCWD ? listxattr : llistxattr)(
		full_path(place, name, path), list, size));
}

int place_setxattr(const struct place *place, const char *name, const char *key,
		   const void *value, size_t size)
{
	char path[PATH_MAX];

	if (place->fs)
		return rdmanfs_fs_setxattr(place->fs, remote_path(name), key,
					   value, size, 0, PLACE_CALL(place));
	return or_errno(
		lsetxattr(full_path(place, name, path), key, value, size, 0));
}

int place_removexattr(const struct place *place, const char *name,
		      const char *key)
{
	char path[PATH_MAX];

	if (place->fs)
		return rdmanfs_fs_removexattr(place->fs, remote_path(name), key,
					      PLACE_CALL(place));
	return or_errno(lremovexattr(full_path(place, name, path), key));
}

int place_mkdir(const struct place *place, const char *name, mode_t mode)
{
	if (place->fs)
		return rdmanfs_fs_mkdir(place->fs, name, place_less_umask(mode),
					PLACE_CALL(place));
	return or_errno(mkdirat(place->fd, name, mode));
}

int place_mknod(const struct place *place, const char *name, mode_t mode,
		dev_t device)
{
	if (place->fs)
		return rdmanfs_fs_mknod(place->fs, name, place_less_umask(mode),
					device, PLACE_CALL(place));
	return or_errno(mknodat(place->fd, name, mode, device));
}

int place_symlink(const struct place *place, const char *text, const char *name)
{
	if (place->fs)
		return rdmanfs_fs_symlink(place->fs, text, name,
					  PLACE_CALL(place));
	return or_errno(symlinkat(text, place->fd, name));
}

int place_link(const struct place *place, const char *path,
	       const char *new_path)
{
	if (place->fs)
		return rdmanfs_fs_link(place->fs, path, new_path,
				       PLACE_CALL(place));
	return or_errno(linkat(place->fd, path, place->fd, new_path, 0));
}

int place_rename(const struct place *place, const char *name,
		 const char *new_name)
{
	if (place->fs)
		return rdmanfs_fs_replace(place->fs, name, new_name,
					  PLACE_CALL(place));
	return or_errno(renameat(place->fd, name, place->fd, new_name));
}

int place_rmdir(const struct place *place, const char *name)
{
	if (place->fs)
		return rdmanfs_fs_rmdir(place->fs, name, PLACE_CALL(place));
	return or_errno(unlinkat(place->fd, name, AT_REMOVEDIR));
}

int place_unlink(const struct place *place, const char *name)
{
	if (place->fs)
		return rdmanfs_fs_unlink(place->fs, name, PLACE_CALL(place));
	return or_errno(unlinkat(place->fd, name, 0));
}
