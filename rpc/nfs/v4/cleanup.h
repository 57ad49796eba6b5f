/* SPDX-License-Identifier: BSD-3-Clause */
/* Giving back state that no caller is waiting to give back. */
#ifndef RPC_NFS_V4_CLEANUP_H
#define RPC_NFS_V4_CLEANUP_H

#include "rpc/nfs/v4/control.h"

bool nfs4_cleanup_ready(struct nfs4_client *client);

/* Does the oldest cleanup that is ready. After an error it may remain. */
int nfs4_cleanup_do(struct nfs4_client *client);

#endif
