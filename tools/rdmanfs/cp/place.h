/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A directory, here or on a server, and the names in it. Functions return 0 or
 * a count, else a negative errno. The umask applies to what they make, and they
 * follow no link at the end of a name unless they are told to.
 */
#ifndef TOOLS_RDMANFS_CP_PLACE_H
#define TOOLS_RDMANFS_CP_PLACE_H

#include <errno.h>
#include <limits.h>
#include <rdmanfs_fs.h>
#include <stdbool.h>

/* As a name: the directory itself, whatever rights we have in it. */
#define PLACE_ITSELF ""

struct place {
	struct rdmanfs_fs *fs; /* NULL if it is local */
	struct rdmanfs_fs_dir *dir;
	int fd;
};

/* The "call" of <rdmanfs_fs.h> that blocks, and starts in the place. */
#define PLACE_CALL(place)                                                      \
	(&(struct rdmanfs_fs_call){ .size = sizeof(struct rdmanfs_fs_call),    \
				    .dir = (place)->dir })

/* The root of a server's export, or without one the working directory. */
static inline struct place place_root(struct rdmanfs_fs *fs)
{
	return (struct place){ .fs = fs, .fd = AT_FDCWD };
}

static inline int or_errno(ssize_t result)
{
	return result < 0 ? -errno : (int)result;
}

/* Call it before there are threads. */
void place_read_umask(void);
mode_t place_less_umask(mode_t mode);

/* Closing is safe after a failed open, and for a root. */
int place_open(const struct place *place, const char *name, bool follow,
	       struct place *opened);
void place_close(struct place *place);
bool place_is_in_proc(const struct place *place);

int place_stat(const struct place *place, const char *name, bool follow,
	       struct stat *st);
/* "which" is RDMANFS_FS_SET_*. */
int place_setattr(const struct place *place, const char *name,
		  const struct stat *st, unsigned int which);
int place_readlink(const struct place *place, const char *name,
		   char text[PATH_MAX]);

/* Not for symbolic links. */
int place_getxattr(const struct place *place, const char *name, const char *key,
		   void *value, size_t size);
int place_listxattr(const struct place *place, const char *name, char *list,
		    size_t size);
int place_setxattr(const struct place *place, const char *name, const char *key,
		   const void *value, size_t size);
int place_removexattr(const struct place *place, const char *name,
		      const char *key);

int place_mkdir(const struct place *place, const char *name, mode_t mode);
int place_mknod(const struct place *place, const char *name, mode_t mode,
		dev_t device);
int place_symlink(const struct place *place, const char *text,
		  const char *name);
int place_link(const struct place *place, const char *path,
	       const char *new_path);
int place_rename(const struct place *place, const char *name,
		 const char *new_name);
int place_rmdir(const struct place *place, const char *name);
int place_unlink(const struct place *place, const char *name);

#endif
