/* SPDX-License-Identifier: BSD-3-Clause */
/* Finds out whether a connection leads to our server, and to our session. */
#ifndef RPC_NFS_V4_PATH_CHECK_H
#define RPC_NFS_V4_PATH_CHECK_H

#include "rpc/nfs/v4/client.h"

typedef void (*nfs4_verdict_fn)(struct nfs4_client *client, int connection,
				enum nfs4_verdict verdict);

/*
 * Returns at once: false without memory. Otherwise "done" runs once, later,
 * perhaps on a thread of librpcrdma's. Both have the client's lock held.
 */
bool nfs4_path_check(struct nfs4_client *client, int connection,
		     nfs4_verdict_fn done);

#endif
