/* SPDX-License-Identifier: BSD-3-Clause */
/* A directory that the caller has open. */
#ifndef RPC_FS_PATH_DIR_H
#define RPC_FS_PATH_DIR_H

#include "rpc/fs/path/request.h"

struct rdmanfs_fs_dir {
	struct rdmanfs_fs *fs;
	struct cds_list_head link; /* under fs->lock */
	struct fs_inode *inode;
	atomic_uint users; /* 1 until it is closed, and 1 for each request */

	atomic_bool listing; /* the rest is for the request that set this */
	struct fs_dir *stream;
	uint64_t cookie;
	bool at_end;
	int error;
};

/* Both take NULL; the second needs that no lock is held. */
struct rdmanfs_fs_dir *path_dir_get(struct rdmanfs_fs_dir *dir);
void path_dir_put(struct rdmanfs_fs_dir *dir);
/* Once no request is left. */
void path_dirs_close_all(struct rdmanfs_fs *fs);

#endif
