/* SPDX-License-Identifier: BSD-3-Clause */
/* The thread that talks to the lock service. */
#ifndef RPC_NFS_LOCK_NLM_MANAGER_H
#define RPC_NFS_LOCK_NLM_MANAGER_H

#include "rpc/nfs/lock/nlm/client.h"

/* There is work; with the client's lock. It fails only to start the thread. */
int nlm_manager_wake(struct nlm_client *client);
/* Gives it a moment to settle what is in doubt, and waits for its end. */
void nlm_manager_stop(struct nlm_client *client);

#endif
