/* SPDX-License-Identifier: BSD-3-Clause */
/* Getting a link, and what follows when there is none. For the manager. */
#ifndef RPC_NFS_LOCK_NLM_REACH_H
#define RPC_NFS_LOCK_NLM_REACH_H

#include "rpc/nfs/lock/nlm/client.h"

/* Returns 0 or -ENOTCONN. Calls that cannot be served are ended. */
int nlm_connect(struct nlm_client *client);
void nlm_disconnect(struct nlm_client *client);

bool nlm_nfs_is_up_at(const struct nlm_client *client, const char *address);
/* Whether NFS is up, but not at the address of our link. */
bool nlm_path_is_dead(const struct nlm_client *client);

/*
 * Asks NFS whether the server is there. A connection that has lasted since our
 * locks were confirmed also shows that it has not restarted.
 */
void nlm_ping_nfs(struct nlm_client *client);

#endif
