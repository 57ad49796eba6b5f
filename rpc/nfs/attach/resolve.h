/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_NFS_RESOLVE_H
#define RPC_NFS_RESOLVE_H

#include "rpc/nfs/core/ops.h"

/*
 * Blocks to walk the first "length" bytes of a path from a directory, following
 * symbolic links. Fills the handle and the attributes, or uses nfs_fail().
 */
int nfs_walk(struct rdmanfs *fs, const struct rdmanfs_fh *from,
	     const char *path, size_t length, struct rdmanfs_result *found);

/*
 * After attaching above "path": moves the root to the highest directory on that
 * path which the server lets us reach, and which fs->top_path then names.
 */
int nfs_raise_root(struct rdmanfs *fs, const char *path);

#endif
