/* SPDX-License-Identifier: BSD-3-Clause */
/* Takes users' calls from their start to their end. */
#ifndef RPC_NFS_V4_DISPATCH_H
#define RPC_NFS_V4_DISPATCH_H

#include "rpc/nfs/v4/call.h"

/* These take the client's lock. */
int nfs4_call_start(struct nfs_op *op, nfs4_build_fn build);
void nfs4_call_cancel(struct nfs_op *op);

/* Sends the calls that can now have a slot. Drops the lock meanwhile. */
void nfs4_dispatch(struct nfs4_client *client);
/* Has the next dispatch look again at calls whose files were in recovery. */
void nfs4_requeue_recovering(struct nfs4_client *client);
/* Ends the calls that wait for a slot or for recovery. */
void nfs4_fail_waiting(struct nfs4_client *client, int status);

#endif
