/* SPDX-License-Identifier: BSD-3-Clause */
/* What ACCESS said that each credential may do; under the inode's lock. */
#ifndef RPC_FS_ACCESS_CACHE_H
#define RPC_FS_ACCESS_CACHE_H

#include "rpc/fs/inode.h"

/* Returns RDMANFS_ACCESS_* bits, or -ENOENT. */
int fs_access_find(struct fs_inode *inode, const struct rpcrdma_cred *cred);
/* Whether this user and group had the rights, with whatever other groups. */
bool fs_access_seen(const struct fs_inode *inode, uint32_t uid, uint32_t gid,
		    uint32_t rights);
void fs_access_add(struct fs_inode *inode, const struct rpcrdma_cred *cred,
		   uint32_t rights);
void fs_access_clear(struct fs_inode *inode);

/* This one needs no lock. */
bool fs_same_cred(const struct rpcrdma_cred *a, const struct rpcrdma_cred *b);

#endif
