/* SPDX-License-Identifier: BSD-3-Clause */
/* FUSE's file handles: a record for each open file and directory. */
#ifndef TOOLS_MOUNT_HANDLES_H
#define TOOLS_MOUNT_HANDLES_H

#include "rpc/fs/dir.h"
#include "tools/mount/request.h"

/* Before the answer that gives one. They return it, or 0 without room. */
uint64_t handle_for_file(const struct request *rq, struct fs_file *file);
uint64_t handle_for_dir(const struct request *rq, struct fs_dir *dir);

/* NULL once released, which a RELEASE that is sent again can find. */
struct fs_file *file_of_handle(const struct mount *mount, uint64_t handle);
struct fs_dir *dir_of_handle(const struct mount *mount, uint64_t handle);

/* The rest need the inode's lock. */

/* After a change to what struct handle_record has. */
void handle_note(const struct fs_file *file);
void handle_note_direct_write(const struct fs_file *file);
/* In the place of fs_file_release(). It holds the inode. */
void handle_release(struct fs_file *file);
void handle_file_closed(struct fs_file *file);
void handle_dir_closed(struct fs_dir *dir);

static inline struct handle_record *record_of_dir(const struct fs_dir *dir)
{
	return dir->upper;
}

#endif
