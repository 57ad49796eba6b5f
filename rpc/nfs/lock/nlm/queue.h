/* SPDX-License-Identifier: BSD-3-Clause */
/* Operations that wait for the manager. All of this needs the client's lock. */
#ifndef RPC_NFS_LOCK_NLM_QUEUE_H
#define RPC_NFS_LOCK_NLM_QUEUE_H

#include "rpc/nfs/lock/nlm/client.h"

void nlm_call_end(struct nlm_client *client, struct nlm_call *call, int status);
/* A waiter was denied. */
void nlm_call_sleep(struct nlm_client *client, struct nlm_call *call);
/* It has given up rights: it waits for the server, and wakes those it held up.
 */
void nlm_call_await_settling(struct nlm_client *client, struct nlm_call *call);
void nlm_call_cancel(struct nlm_client *client, const struct nfs_op *op);

/* Makes the waiters ready whose poll is due. */
void nlm_calls_poll(struct nlm_client *client);

/* Ends those whose doubts are settled. */
void nlm_calls_settled(struct nlm_client *client);
/* An owner's doubt cannot be. */
void nlm_calls_blame(struct nlm_client *client, const struct nlm_owner *owner,
		     int error);
/* Ends all that have needed the server since that time, or longer. */
void nlm_calls_fail(struct nlm_client *client, uint64_t since, int error);

#endif
