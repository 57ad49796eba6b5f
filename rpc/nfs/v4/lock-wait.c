// SPDX-License-Identifier: BSD-3-Clause
/*
 * A LOCK never waits at the server. The call sleeps here between attempts,
 * until CB_NOTIFY_LOCK or, since no server need send that, the next poll. A
 * notice can overtake the denial, so a waiter is listed from its first LOCK on.
 */
#include "rpc/nfs/v4/lock-wait.h"

#include <sys/param.h>

void nfs4_lock_waiter_ask(struct nfs4_client *client,
			  struct nfs4_lock_waiter *waiter,
			  struct cds_list_head *call, uint64_t owner)
{
	if (!waiter->call)
		cds_list_add_tail(&waiter->link, &client->lock_waiters);
	waiter->call = call;
	waiter->owner = owner;
	waiter->owner_is_spare = false;
	waiter->notified = false;
}

bool nfs4_lock_waiter_sleep(struct nfs4_client *client,
			    struct nfs4_lock_waiter *waiter)
{
	if (waiter->notified)
		return false;
	waiter->asleep = true;
	waiter->due = nfs4_now_ms() + nfs4_backoff_ms(waiter->polls++);
	cds_list_add_tail(waiter->call, &client->awaiting_lock);
	pthread_cond_broadcast(&client->changed);
	return true;
}

void nfs4_lock_waiter_end(struct nfs4_lock_waiter *waiter)
{
	if (waiter->call)
		cds_list_del(&waiter->link);
	waiter->call = NULL;
}

void nfs4_lock_notified(struct nfs4_client *client, uint64_t owner)
{
	struct nfs4_lock_waiter *waiter;

	cds_list_for_each_entry(waiter, &client->lock_waiters, link) {
		if (waiter->owner != owner)
			continue;
		waiter->notified = true;
		waiter->due = 0;
		client->fs->lock_notices++;
		pthread_cond_broadcast(&client->changed);
	}
}

uint64_t nfs4_lock_waiters_due(struct nfs4_client *client)
{
	const struct nfs4_lock_waiter *waiter;
	uint64_t due = UINT64_MAX;

	cds_list_for_each_entry(waiter, &client->lock_waiters, link)
		if (waiter->asleep)
			due = MIN(due, waiter->due);
	return due;
}

void nfs4_lock_waiters_wake(struct nfs4_client *client, uint64_t now)
{
	struct nfs4_lock_waiter *waiter;

	cds_list_for_each_entry(waiter, &client->lock_waiters, link) {
		if (!waiter->asleep || waiter->due > now)
			continue;
		waiter->asleep = false;
		cds_list_del(waiter->call);
		cds_list_add_tail(waiter->call, &client->waiting);
	}
}
