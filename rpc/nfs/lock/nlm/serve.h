/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The manager's everyday calls, on a link that is open. Each function returns
 * 0, or a status for which nlm_is_put_off().
 */
#ifndef RPC_NFS_LOCK_NLM_SERVE_H
#define RPC_NFS_LOCK_NLM_SERVE_H

#include "rpc/nfs/lock/nlm/client.h"

/* As nlm_link_call(), without the client's lock meanwhile. */
int nlm_ask(struct nlm_client *client, struct nlm_message *message);

/* Brings the server one step nearer to the first owner in doubt. */
int nlm_settle_next(struct nlm_client *client);
/* Serves the first call that is ready, once nothing is in doubt. */
int nlm_serve_next(struct nlm_client *client);

#endif
