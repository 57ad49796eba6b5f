/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What each credential has fetched of an inode's extended attributes, by the
 * keys of rpc/nfs/calls/xattr.h. So nobody gets what the server would refuse
 * them, and no right need be asked about. All here needs the inode's lock.
 */
#ifndef RPC_FS_XATTR_CACHE_H
#define RPC_FS_XATTR_CACHE_H

#include "rpc/fs/inode.h"

struct fs_xattr_entry {
	struct fs_xattr_entry *next;
	struct rpcrdma_cred cred;
	int status; /* the length of what was fetched, or why there is none */
	uint32_t fetched[]; /* and then the key */
};

/* It lasts until the cache next changes; NULL if there is none. */
const struct fs_xattr_entry *fs_xattrs_find(struct fs_inode *inode,
					    const struct rpcrdma_cred *cred,
					    const char *key);
void fs_xattrs_add(struct fs_inode *inode, const struct rpcrdma_cred *cred,
		   const char *key, const void *fetched, int status);
void fs_xattrs_clear(struct fs_inode *inode);
/* The same, and what is being fetched must not be added. */
void fs_xattrs_outdate(struct fs_inode *inode);

#endif
