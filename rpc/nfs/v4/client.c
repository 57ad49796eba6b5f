// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/client.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>

#include "rpc/nfs/core/clock.h"

/* Together they wait for a little over a second. */
#define LAST_ATTEMPTS 7
#define SPARE_OWNERS 2048 /* a user and a group for each of 1024 replies */

/* Two instances with one owner would each look like the other rebooted. */
static bool invent_owner(struct nfs4_client *client)
{
	struct utsname host;
	uint64_t random[2];

	if (uname(&host) ||
	    getrandom(random, sizeof(random), 0) != sizeof(random))
		return false;
	snprintf(client->owner, sizeof(client->owner),
		 "rdmanfs/%.64s/%016" PRIx64 "%016" PRIx64, host.nodename,
		 random[0], random[1]);
	return true;
}

struct nfs4_client *nfs4_client_create(struct rdmanfs *fs)
{
	struct nfs4_client *client = calloc(1, sizeof(*client));
	pthread_condattr_t attr;

	if (!client || !invent_owner(client) ||
	    nfs_table_init(&client->delegations.table)) {
		free(client);
		return NULL;
	}
	client->fs = fs;
	freelist_init(&client->spare_owners, sizeof(struct nfs4_named_owner),
		      SPARE_OWNERS);
	pthread_mutex_init(&client->lock, NULL);
	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(&client->changed, &attr);
	pthread_condattr_destroy(&attr);
	CDS_INIT_LIST_HEAD(&client->waiting);
	CDS_INIT_LIST_HEAD(&client->awaiting_recovery);
	CDS_INIT_LIST_HEAD(&client->awaiting_turn);
	CDS_INIT_LIST_HEAD(&client->awaiting_lock);
	CDS_INIT_LIST_HEAD(&client->lock_waiters);
	CDS_INIT_LIST_HEAD(&client->opens);
	CDS_INIT_LIST_HEAD(&client->unchecked_opens);
	CDS_INIT_LIST_HEAD(&client->delegations.kept);
	CDS_INIT_LIST_HEAD(&client->delegations.given_up);
	CDS_INIT_LIST_HEAD(&client->delegations.asks);
	CDS_INIT_LIST_HEAD(&client->late_closes.waiting);
	CDS_INIT_LIST_HEAD(&client->cleanups);
	CDS_INIT_LIST_HEAD(&client->old_sessions);
	return client;
}

void nfs4_client_destroy(struct nfs4_client *client)
{
	ledger_remove(client->fs->ledger, client->record);
	nfs_table_destroy(&client->delegations.table);
	nfs_heirs_clear(&client->old_copies);
	freelist_destroy(&client->spare_owners);
	pthread_cond_destroy(&client->changed);
	pthread_mutex_destroy(&client->lock);
	free(client);
}

struct rpcrdma_connection_info
nfs4_connection_info(const struct nfs4_client *client, int connection)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	rpcrdma_connection_info(client->fs->client, connection, &info);
	return info;
}

unsigned int nfs4_backoff_ms(unsigned int attempts)
{
	return attempts < 7 ? 10U << attempts : 1000;
}

/* Not inline, so that a test can bring its own. */
uint64_t nfs4_now_ms(void)
{
	return nfs_now_ms();
}

void nfs4_wait(struct nfs4_client *client, uint64_t deadline_ms)
{
	struct timespec deadline = {
		.tv_sec = (time_t)(deadline_ms / 1000),
		.tv_nsec = (long)(deadline_ms % 1000) * 1000000,
	};

	pthread_cond_timedwait(&client->changed, &client->lock, &deadline);
}

bool nfs4_pause(struct nfs4_client *client, unsigned int ms)
{
	uint64_t deadline = nfs4_now_ms() + ms;

	while (!client->stopping && nfs4_now_ms() < deadline)
		nfs4_wait(client, deadline);
	return !client->stopping;
}

bool nfs4_back_off(struct nfs4_client *client, unsigned int ms)
{
	uint64_t deadline;

	if (nfs4_pause(client, ms))
		return true;
	if (client->last_attempts >= LAST_ATTEMPTS)
		return false;
	deadline = nfs4_now_ms() + nfs4_backoff_ms(client->last_attempts++);
	while (nfs4_now_ms() < deadline)
		nfs4_wait(client, deadline);
	return true;
}
