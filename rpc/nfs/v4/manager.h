/* SPDX-License-Identifier: BSD-3-Clause */
/* The thread that keeps our lease and state alive in the background. */
#ifndef RPC_NFS_V4_MANAGER_H
#define RPC_NFS_V4_MANAGER_H

#include "rpc/nfs/v4/client.h"

/* With the client's lock held. */
int nfs4_manager_start(struct nfs4_client *client);

/*
 * Lets it give back all state and leave the server, for as long as that
 * answers; then shuts the RPC client down and joins the thread.
 */
void nfs4_manager_stop(struct nfs4_client *client);

#endif
