/* SPDX-License-Identifier: BSD-3-Clause */
/* Making and ending the client ID and the session. By control calls. */
#ifndef RPC_NFS_V4_SESSION_H
#define RPC_NFS_V4_SESSION_H

#include "rpc/nfs/v4/control.h"

/* Room for all that surrounds the data in a READ's or a WRITE's messages. */
#define NFS4_IO_OVERHEAD 1024
/* And for the steps that walk a path, open a file and close it. */
#define NFS4_PATH_OVERHEAD 1024

void nfs4_exchange_id_args(struct nfs4_client *client, EXCHANGE_ID4args *args);
/* Whether its reply names the server we know, and whether that knows us. */
bool nfs4_same_server(const struct nfs4_client *client,
		      const EXCHANGE_ID4resok *server);
bool nfs4_server_knows_us(const struct nfs4_client *client,
			  const EXCHANGE_ID4resok *server);

/*
 * Replaces the session. If the server has forgotten us, that begins an epoch.
 * -ERANGE: it grants too little to work with.
 */
int nfs4_session_create(struct nfs4_client *client, int connection);

/* Reads the lease time, and the root's handle. */
int nfs4_read_root(struct nfs4_client *client, struct rdmanfs_fh *root);

/* Destroys the session and the client ID, as far as the server lets us. */
void nfs4_session_leave(struct nfs4_client *client);

#endif
