/* SPDX-License-Identifier: BSD-3-Clause */
/* What the layer above may ask about locks. */
#ifndef RPC_NFS_CALLS_LOCK_H
#define RPC_NFS_CALLS_LOCK_H

#include <rdmanfs.h>

/* Returns the status. For -ENOLCK, rdmanfs_last_error() then has the cause. */
int nfs_lock_explain(struct rdmanfs *fs, int status);

#endif
