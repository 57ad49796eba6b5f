/* SPDX-License-Identifier: BSD-3-Clause */
/* Getting our opens and locks back from a server that has lost them. */
#ifndef RPC_NFS_V4_RECLAIM_H
#define RPC_NFS_V4_RECLAIM_H

#include "rpc/nfs/v4/control.h"

/*
 * In a new epoch: reclaims what the server allows, loses the rest, and sends
 * RECLAIM_COMPLETE (RFC 8881 section 8.4.2.1). Run it until recovery_due is
 * clear. -EINPROGRESS: only files that the server has delayed are left.
 */
int nfs4_reclaim(struct nfs4_client *client);

#endif
