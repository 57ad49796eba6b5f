/* SPDX-License-Identifier: BSD-3-Clause */
/* The lives of open files, and of the inodes that they share. */
#ifndef RPC_NFS_INODE_H
#define RPC_NFS_INODE_H

#include "rpc/nfs/core/ops.h"

int nfs_handle_compare(const struct rdmanfs_fh *a, const struct rdmanfs_fh *b);

/* The inode of a file that is open, with a reference; or NULL. */
struct nfs_inode *nfs_inode_find(struct rdmanfs *fs,
				 const struct rdmanfs_fh *fh);
void nfs_inode_put(struct nfs_inode *inode);

/*
 * Visits each inode, with no lock held. It may miss those that are opened
 * meanwhile. Returns the first error, having visited all.
 */
int nfs_inode_for_each(struct rdmanfs *fs,
		       int (*visit)(struct nfs_inode *inode));

struct rdmanfs_file *nfs_file_create(struct rdmanfs *fs, int access,
				     const struct rpcrdma_cred *cred);
/* Lists a file that has been opened, for detach to find. */
void nfs_file_publish(struct rdmanfs_file *file);
void nfs_file_unpublish(struct rdmanfs_file *file);
/* Any file that is listed, or NULL. */
struct rdmanfs_file *nfs_file_any(struct rdmanfs *fs);
void nfs_file_destroy(struct rdmanfs_file *file);

static inline struct rdmanfs_file *nfs_file_get(struct rdmanfs_file *file)
{
	atomic_fetch_add_explicit(&file->users, 1, memory_order_relaxed);
	return file;
}

static inline void nfs_file_put(struct rdmanfs_file *file)
{
	if (--file->users == 0)
		nfs_op_complete_later(file->closer, 0);
}

#endif
