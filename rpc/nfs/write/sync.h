/* SPDX-License-Identifier: BSD-3-Clause */
/* What other calls need of an inode's writes. */
#ifndef RPC_NFS_WRITE_SYNC_H
#define RPC_NFS_WRITE_SYNC_H

#include "rpc/nfs/core/request.h"
#include "rpc/nfs/write/state.h"

/* Goes on, with 0 or -ECANCELED, when earlier writes have been answered. */
void nfs_writeback_flush(struct nfs_writeback *wb, struct nfs_request *request,
			 nfs_done_fn next);
/* The same, when they are stable or have failed. */
void nfs_writeback_sync(struct nfs_writeback *wb, struct nfs_request *request,
			nfs_done_fn next);

/*
 * Sends the writes made so far, and returns whether they have been answered. To
 * ask again, pass the same *mark, which is 0 at first. The inode is pinned.
 */
bool nfs_writeback_hasten(struct nfs_inode *inode, uint64_t *mark);

/* Whether it has had any write or change of size. */
bool nfs_writeback_used(struct nfs_writeback *wb);

/* Errors from before a file was opened are not its own. */
void nfs_writeback_skip_old_errors(struct rdmanfs_file *file);
/* Returns, once, an error that the file has not had from a sync. */
int nfs_writeback_take_error(struct rdmanfs_file *file);
/* Blocks. Returns an error that no sync has reported. */
int nfs_writeback_drain(struct nfs_inode *inode);

/* Widens a change of attributes over the buffered writes before it. */
void nfs_writeback_take_span(struct nfs_writeback *wb,
			     struct rdmanfs_change *change);
/* Counts writes that the server has not had, or has lost, in a size. */
void nfs_writeback_fix_size(struct nfs_writeback *wb,
			    struct rdmanfs_attr *attr);
/* The same, if the handle's inode is open. */
void nfs_writeback_fix_size_of(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
			       struct rdmanfs_attr *attr);

#endif
