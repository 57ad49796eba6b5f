// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/nlm/reach.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/core/error.h"
#include "rpc/nfs/lock/nlm/owner.h"
#include "rpc/nfs/lock/nlm/queue.h"
#include "rpc/nfs/lock/nlm/recovery.h"

#define NLM_LEDGER_FORMAT 2
/* How long NFS may answer without a lock service that we have reason to expect
 */
#define PATIENCE_NS (15 * NS_PER_SEC)

struct ping {
	struct nlm_client *client;
	uint64_t asked_at;
	uint64_t connected_at;
};

static int note_connection(void *context, uint64_t connected_ns)
{
	((struct ping *)context)->connected_at = connected_ns;
	return 0;
}

static void pinged(void *context, int status)
{
	struct ping *ping = context;
	struct nlm_client *client = ping->client;

	if (status)
		client->nfs_answers_since = 0;
	else if (!client->nfs_answers_since)
		client->nfs_answers_since = nfs_now_ns();
	if (!status && ping->connected_at <= client->confirmed_at) {
		client->confirmed_at = ping->asked_at;
		rpcrdma_release_held(client->fs->client);
	}
	client->nr_pings--;
	free(ping);
}

static int send_ping(struct nlm_client *client, unsigned int connection)
{
	struct ping *ping = malloc(sizeof(*ping));
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.flags = RPCRDMA_CALL_PINNED | RPCRDMA_CALL_BACKGROUND,
		.connection = connection,
		.done = pinged,
		.context = ping,
		.may_send = note_connection,
	};
	int rc;

	if (!ping)
		return -ENOMEM;
	*ping = (struct ping){ .client = client, .asked_at = nfs_now_ns() };
	client->nr_pings++;
	rc = rpcrdma_submit(client->fs->client, &request);
	if (rc) {
		client->nr_pings--;
		free(ping);
	}
	return rc;
}

void nlm_ping_nfs(struct nlm_client *client)
{
	unsigned int count = rpcrdma_connection_count(client->fs->client);
	bool sent = false;

	/* A connection that is stuck has at most this many. */
	if (client->nr_pings >= count)
		return;
	for (unsigned int i = 0; i < count; i++) {
		int rc = send_ping(client, i);

		if (rc == -ESHUTDOWN)
			nlm_calls_fail(client, UINT64_MAX, rc);
		sent |= !rc;
	}
	if (!sent)
		client->nfs_answers_since = 0;
}

static void refuse_calls(struct nlm_client *client)
{
	(void)snprintf(client->refusal, sizeof(client->refusal),
		       "%.400s; a mount with nolock keeps locks on its host",
		       rdmanfs_last_error());
	nlm_calls_fail(client, UINT64_MAX, -ENOLCK);
}

/* Only a failure after NFS has answered is more than an outage. */
static bool lacks_service(const struct nlm_client *client, int error,
			  uint64_t tried_at)
{
	bool refused = error == -ECONNREFUSED || error == -EPROTONOSUPPORT;
	uint64_t since = client->nfs_answers_since;

	if (!since || (client->has_service && !refused))
		return false;
	return tried_at >
	       since + (refused && !client->has_service ? 0 : PATIENCE_NS);
}

static void do_without(struct nlm_client *client)
{
	nfs_fail(-ENOLCK, "the server has no lock service (NLM): %s",
		 rdmanfs_last_error());
	refuse_calls(client);
	while (!cds_list_empty(&client->holders))
		nlm_owner_lose(client, cds_list_first_entry(&client->holders,
							    struct nlm_owner,
							    holder_link));
	rpcrdma_release_held(client->fs->client);
	client->has_service = false;
	client->unreachable = false;
}

static void tell(const struct nlm_client *client, const char *text)
{
	if (client->notice)
		client->notice(client->notice_context, text);
}

static void tell_of_wait(struct nlm_client *client)
{
	char text[512];

	if (client->has_told_of_wait)
		return;
	client->has_told_of_wait = client->notice;
	(void)snprintf(text, sizeof(text),
		       "locks wait for the lock service of %s (%.300s)",
		       client->identity.server, rdmanfs_last_error());
	tell(client, text);
}

bool nlm_nfs_is_up_at(const struct nlm_client *client, const char *address)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	struct rpcrdma_client *nfs = client->fs->client;

	for (unsigned int i = 0; !rpcrdma_connection_info(nfs, i, &info); i++)
		if (info.up && !strcmp(info.remote_address, address))
			return true;
	return false;
}

bool nlm_path_is_dead(const struct nlm_client *client)
{
	struct rpcrdma_connection_info info;

	return !nlm_nfs_is_up_at(client, client->identity.server) &&
	       nfs3_find_live_connection(client->fs->client, &info);
}

/* A stray's record would outlast the roster that gives its svid a meaning. */
static bool only_doubts_pin_a_dead_path(const struct nlm_client *client)
{
	return client->nr_owners && !client->nr_with_ranges &&
	       client->roster.file >= 0 && !client->has_strays &&
	       nlm_path_is_dead(client);
}

/* The roster becomes an orphan, which is swept when its path is back. */
static void leave_doubts_behind(struct nlm_client *client)
{
	struct nlm_owner *owner, *next;

	cds_list_for_each_entry_safe(owner, next, &client->doubted,
				     doubt_link) {
		cds_list_del_init(&owner->doubt_link);
		owner->is_stray = false;
		nlm_owner_retire(client, owner);
	}
	if (client->record)
		ledger_remove(client->fs->ledger, client->record);
	client->record = NULL;
	nlm_roster_set_identity(&client->roster, &client->identity, NULL);
	nlm_roster_close(&client->roster, false);
	client->identity.token = 0;
	client->sweep_at = nfs_now_ms();
	nlm_calls_settled(client);
}

static int record_identity(struct nlm_client *client)
{
	const struct nlm_identity *identity = &client->identity;
	struct ledger_nlm_client *record = client->record;
	struct ledger *ledger = client->fs->ledger;

	if (!ledger)
		return 0;
	if (!record)
		record = ledger_add(ledger, sizeof(*record));
	if (!record)
		return nfs_fail(-ENOMEM, "out of memory");
	record->block = client->roster.block;
	record->token = identity->token;
	memcpy(record->server, identity->server, sizeof(record->server));
	memcpy(record->source, identity->source, sizeof(record->source));
	ledger_raise_format(ledger, NLM_LEDGER_FORMAT);
	ledger_publish(record, LEDGER_NLM_CLIENT);
	client->record = record;
	return 0;
}

static int enrol(struct nlm_client *client)
{
	uint64_t token;
	int rc;

	if (!client->identity.token) {
		if (getrandom(&token, sizeof(token), 0) < 0)
			return nfs_fail(-errno, "getrandom: %m");
		rc = nlm_roster_create(&client->roster);
		if (rc)
			return rc;
		client->identity.token = token >> 2 | 1;
		client->roster.start = nlm_roster_start(client->identity.token);
	}
	nlm_roster_set_identity(&client->roster, &client->identity,
				client->fs->ledger);
	return record_identity(client);
}

/* The server knows our locks by both addresses, so those stay while any do. */
static int open_link(struct nlm_client *client, bool has_owners)
{
	struct nlm_identity *identity = &client->identity;
	struct rpcrdma_connection_info info;
	int rc;

	if (!has_owners) {
		if (!nfs3_find_live_connection(client->fs->client, &info))
			return nfs_fail(-ENOTCONN, "NFS is not connected");
		memcpy(identity->server, info.remote_address,
		       sizeof(identity->server));
		identity->source[0] = '\0';
	}
	rc = nlm_link_open(&client->link);
	if (!rc)
		nlm_link_read_state(&client->link);
	return rc;
}

int nlm_connect(struct nlm_client *client)
{
	bool has_owners = client->nr_owners;
	bool enrols = !client->identity.token;
	uint64_t tried_at = nfs_now_ns();
	int rc, enrolled = 0;

	pthread_mutex_unlock(&client->lock);
	rc = open_link(client, has_owners);
	if (!rc && !has_owners)
		enrolled = enrol(client);
	pthread_mutex_lock(&client->lock);
	if (enrolled) {
		refuse_calls(client);
		nlm_disconnect(client);
		return -ENOTCONN;
	}
	if (!rc) {
		if (enrols && client->roster.file < 0)
			tell(client,
			     "locks cannot be listed, so a crash would leave them on the server; RDMANFS_STATE_DIR can name another folder");
		client->has_told_of_wait = false;
		client->has_service = true;
		client->unreachable = false;
		nlm_begin_round(client);
		return 0;
	}
	if (!client->unreachable)
		client->nfs_answers_since = 0;
	client->unreachable = true;
	if (only_doubts_pin_a_dead_path(client))
		leave_doubts_behind(client);
	else if (lacks_service(client, rc, tried_at))
		do_without(client);
	else if (has_owners)
		tell_of_wait(client);
	return -ENOTCONN;
}

void nlm_disconnect(struct nlm_client *client)
{
	pthread_mutex_unlock(&client->lock);
	nlm_link_close(&client->link);
	pthread_mutex_lock(&client->lock);
}
