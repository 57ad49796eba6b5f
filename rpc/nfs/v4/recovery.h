/* SPDX-License-Identifier: BSD-3-Clause */
/* Bringing our record of opens and locks into line with the server's. */
#ifndef RPC_NFS_V4_RECOVERY_H
#define RPC_NFS_V4_RECOVERY_H

#include "rpc/nfs/v4/control.h"
#include "rpc/nfs/v4/state.h"

/*
 * A pass over all opens, and within it over an open's lock-owners. A visit may
 * drop the lock. An error ends the pass, but -EINPROGRESS is kept for its end.
 */
int nfs4_visit_opens(struct nfs4_client *client,
		     int (*visit)(struct nfs4_client *client,
				  struct nfs4_open *open));
int nfs4_visit_lock_owners(struct nfs4_client *client, struct nfs4_open *open,
			   int (*visit)(struct nfs4_client *client,
					struct nfs4_lock_owner *lock_owner));

/* Finds out which stateids the server has revoked (RFC 8881 section 8.5). */
int nfs4_find_revoked(struct nfs4_client *client);

#endif
