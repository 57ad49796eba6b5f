/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_FS_PATH_ATTR_H
#define RPC_FS_PATH_ATTR_H

#include "rpc/fs/path/request.h"

/* Of an inode that is held. "st" may be NULL. */
void path_stat(const struct fs_inode *inode, struct stat *st);
/* Of attributes that are in no cache. */
void path_stat_attr(const struct fs_cache *cache,
		    const struct rdmanfs_attr *attr, struct stat *st);

#endif
