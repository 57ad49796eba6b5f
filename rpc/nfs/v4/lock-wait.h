/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls that wait for a lock. All of this needs the client's lock. */
#ifndef RPC_NFS_V4_LOCK_WAIT_H
#define RPC_NFS_V4_LOCK_WAIT_H

#include "rpc/nfs/v4/client.h"

/* Part of the call, from its first LOCK until it ends. */
struct nfs4_lock_waiter {
	struct cds_list_head link; /* in the client's lock_waiters */
	struct cds_list_head *call; /* its link; NULL before the first LOCK */
	uint64_t owner; /* on the wire, in its latest LOCK */
	bool owner_is_spare; /* no lock-owner has that number now */
	bool notified; /* since that LOCK was built */
	bool asleep; /* the call is on awaiting_lock */
	unsigned int polls;
	uint64_t due;
};

/* A LOCK for this owner is about to be sent. */
void nfs4_lock_waiter_ask(struct nfs4_client *client,
			  struct nfs4_lock_waiter *waiter,
			  struct cds_list_head *call, uint64_t owner);
/* It was denied. False if it should ask again at once. */
bool nfs4_lock_waiter_sleep(struct nfs4_client *client,
			    struct nfs4_lock_waiter *waiter);
void nfs4_lock_waiter_end(struct nfs4_lock_waiter *waiter);

/* The server says that this owner's lock may be free. */
void nfs4_lock_notified(struct nfs4_client *client, uint64_t owner);

/*
 * For the manager, which dispatches afterwards: when the next poll is due, or
 * UINT64_MAX; and putting the calls that are due by then on "waiting".
 */
uint64_t nfs4_lock_waiters_due(struct nfs4_client *client);
void nfs4_lock_waiters_wake(struct nfs4_client *client, uint64_t now);

#endif
