/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * System calls on rpc/fs, made as the kernel makes them of the mount: one
 * operation for each name, and then one for the call. Those named "start" do
 * not wait. None asserts anything, so any thread may use them.
 */
#ifndef TESTS_SIM_FS_USER_H
#define TESTS_SIM_FS_USER_H

#include "tests/sim/fs/request.h"

/* A path is a name in the root, or in one of its directories; or "". */

/* Gives a reference. */
int user_find(const struct user *user, const char *path,
	      struct fs_inode **inode);
int user_lookup(const struct user *user, const char *path);
int user_stat(const struct user *user, const char *path, struct stat *st);
int user_access(const struct user *user, const char *path, int mode);
int user_make(const struct user *user, const char *path, uint32_t mode);
int user_link(const struct user *user, const char *path, const char *new_path);
int user_unlink(const struct user *user, const char *path);
int user_rmdir(const struct user *user, const char *path);
int user_rename(const struct user *user, const char *path, const char *to_path);
/* With O_CREAT, the mode is 0666. */
int user_open(const struct user *user, const char *path, int flags,
	      struct fs_file **file);

/* For a name in the root, with no look-up. */
struct request *start_on_name(const struct user *user, const char *name,
			      request_fn start);
struct request *start_make(const struct user *user, struct fs_inode *dir,
			   const char *name, uint32_t mode);
struct request *start_rename(const struct user *user, const char *name,
			     const char *to_name);
struct request *start_getattr(const struct user *user, struct fs_inode *inode);
/* "which" is RDMANFS_SET_MODE or RDMANFS_SET_SIZE. */
struct request *start_setattr(const struct user *user, struct fs_inode *inode,
			      unsigned int which, uint32_t value);
/* With a name, it creates that in the inode. */
struct request *start_open(const struct user *user, struct fs_inode *inode,
			   const char *name, int flags);
/* Ends a request, and gives what it found. */
int end_stat(struct request *request, struct stat *st);
int end_open(struct request *request, struct fs_file **file);

/* Open files */

/* Reads the whole of it into TREE_FILE_BYTES + 1 bytes, as a string. */
int file_read(struct fs_file *file, char *text);
struct request *start_write(struct fs_file *file, uint64_t offset,
			    const char *text, enum rdmanfs_write_kind kind);
/* Buffered. Returns 0, or the error of this write or of an earlier one. */
int file_write(struct fs_file *file, uint64_t offset, const char *text);
int file_stat(struct fs_file *file, struct stat *st);
int file_fsync(struct fs_file *file);
int file_flush(struct fs_file *file);
/* Flushes and releases; as in the kernel, nobody waits for the release. */
int file_close(struct fs_file *file);

/* Open directories */

struct reader {
	struct fs_dir *dir;
	uint64_t cookie; /* 0 rewinds */
	char name[RDMANFS_MAX_NAME + 1];
};

int reader_open(const struct user *user, const char *path,
		struct reader *reader);
/* Its status is 1 for a name, and 0 at the end. */
struct request *start_next(struct reader *reader);
int reader_next(struct reader *reader);
/* Returns how many names a directory has. */
int user_list(const struct user *user, const char *path);

#endif
