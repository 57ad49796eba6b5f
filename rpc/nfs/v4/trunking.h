/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which connections may carry the session: those that lead to the server that
 * made it (RFC 8881 section 2.10.5). Called with the client's lock held.
 */
#ifndef RPC_NFS_V4_TRUNKING_H
#define RPC_NFS_V4_TRUNKING_H

#include "rpc/nfs/v4/client.h"

/*
 * Admits what needs no check: of several addresses, the first that answers.
 * From then on it listens for connections that come and go.
 */
void nfs4_trunking_begin(struct nfs4_client *client);
/* Stops listening. Without the lock. */
void nfs4_trunking_end(struct nfs4_client *client);

/* Admits the others that are up, or names one that is another server's. */
int nfs4_trunking_admit(struct nfs4_client *client);

/* A connection on which to make a session, or NFS4_ANY_CONNECTION. May wait. */
int nfs4_trunking_choose(struct nfs4_client *client);

/* Starts the checks that are due; for when the session has become ready. */
void nfs4_trunking_review(struct nfs4_client *client);

#endif
