/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Taking over the client ID and its state from a ledger; see attach/resume.h.
 * To the server it is the same client with a new session, and to the manager a
 * session that was lost. These come before any other thread.
 */
#ifndef RPC_NFS_V4_INHERIT_H
#define RPC_NFS_V4_INHERIT_H

#include "rpc/nfs/v4/state.h"

/* The client ID and the opens. */
int nfs4_inherit_client(struct nfs4_client *client);
int nfs4_inherit_open(struct nfs4_client *client, struct rdmanfs_file *file,
		      ledger_ref record);
/* The locks; and cleanups for all that is left. */
int nfs4_inherit_rest(struct nfs4_client *client, const struct nfs_heirs *files,
		      nfs_locked_fn locked, void *context);

#endif
