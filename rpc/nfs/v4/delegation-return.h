/* SPDX-License-Identifier: BSD-3-Clause */
/* The manager's part in returning delegations that have been given up. */
#ifndef RPC_NFS_V4_DELEGATION_RETURN_H
#define RPC_NFS_V4_DELEGATION_RETURN_H

#include "rpc/nfs/v4/delegation.h"

/* One that can be worked on now; or NULL, with *wake lowered to when. */
struct nfs4_delegation *nfs4_return_next(struct nfs4_client *client,
					 uint64_t *wake);
/* Takes one step, for which it drops the lock. */
int nfs4_return_step(struct nfs4_client *client,
		     struct nfs4_delegation *delegation);

/* In a new epoch: has the opens that rested on delegations reclaimed. */
void nfs4_returns_after_restart(struct nfs4_client *client);
/* At the end: makes cleanups of them all, or forgets them. It drops the lock.
 */
void nfs4_returns_finish(struct nfs4_client *client, bool must_return);

#endif
