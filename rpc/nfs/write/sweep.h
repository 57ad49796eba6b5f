/* SPDX-License-Identifier: BSD-3-Clause */
/* Sends, and in the end commits, data that nobody syncs. */
#ifndef RPC_NFS_WRITE_SWEEP_H
#define RPC_NFS_WRITE_SWEEP_H

#include "rpc/nfs/core/ops.h"

/* Sweeps go on from now until no early write is left. */
void nfs_sweep_soon(struct rdmanfs *fs);
/* One sweep; only where a callback may run. */
void nfs_sweep(struct rdmanfs *fs);
/* Commits every file's data, because the budget is spent. */
void nfs_sweep_urgently(struct rdmanfs *fs);

#endif
