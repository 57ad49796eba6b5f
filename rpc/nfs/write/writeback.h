/* SPDX-License-Identifier: BSD-3-Clause */
/* The loop that moves an inode's writes on; state.h has the whole picture. */
#ifndef RPC_NFS_WRITE_WRITEBACK_H
#define RPC_NFS_WRITE_WRITEBACK_H

#include "rpc/nfs/write/state.h"

/* Starts what can start, and unlocks. */
void nfs_writeback_push_and_unlock(struct nfs_writeback *wb);
/* The same from a callback: it also ends what has ended. */
void nfs_writeback_run_and_unlock(struct nfs_writeback *wb);

#endif
