/* SPDX-License-Identifier: BSD-3-Clause */
/* When to COMMIT, and what its answer means for the uncommitted ranges. */
#ifndef RPC_NFS_WRITE_COMMIT_H
#define RPC_NFS_WRITE_COMMIT_H

#include "rpc/nfs/write/state.h"

/* Whether the caller is to start wb->commit, which then holds its file. */
bool nfs_commit_begin_locked(struct nfs_writeback *wb);
void nfs_commit_end_locked(struct nfs_writeback *wb, int status);
/* A write for the oldest lost range, if that can be written now. */
struct nfs_write *nfs_rewrite_next_locked(struct nfs_writeback *wb);

#endif
