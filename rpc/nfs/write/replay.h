/* SPDX-License-Identifier: BSD-3-Clause */
/* Writing what an earlier process accepted; see journal.h. */
#ifndef RPC_NFS_WRITE_REPLAY_H
#define RPC_NFS_WRITE_REPLAY_H

#include "rpc/nfs/core/heirs.h"

/* Queues them all. What cannot be is counted as failed. */
int nfs_writes_replay(struct rdmanfs *fs, const struct nfs_heirs *files);

#endif
