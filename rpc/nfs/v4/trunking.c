// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/trunking.h"

#include <errno.h>
#include <string.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/v4/session.h"

/* An address has this long, or this many attempts, to join from the start. */
#define FIRST_ATTEMPTS_MS 3000
#define FIRST_ATTEMPTS 2
#define CHECK_TIMEOUT_MS 3000
/* Longer than the pause between two attempts to connect */
#define HOME_WAIT_MS 2500
#define WATCH_INTERVAL_MS 500

enum verdict {
	PATH_GOOD,
	PATH_OTHER_SERVER,
	PATH_NO_SESSION, /* the server's name, but not our session */
	PATH_SILENT,
};

static int count(const struct nfs4_client *client)
{
	return (int)rpcrdma_connection_count(client->fs->client);
}

static struct rpcrdma_connection_info info_of(const struct nfs4_client *client,
					      int connection)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	rpcrdma_connection_info(client->fs->client, connection, &info);
	return info;
}

static void admit(const struct nfs4_client *client, int connection, bool yes)
{
	rpcrdma_connection_admit(client->fs->client, connection, yes);
}

static int usable_other_than(const struct nfs4_client *client, int except)
{
	for (int i = 0; i < count(client); i++) {
		struct rpcrdma_connection_info info = info_of(client, i);

		if (i != except && info.up && info.admitted)
			return i;
	}
	return NFS4_ANY_CONNECTION;
}

/* Some servers let us reclaim only from the address at which they knew us. */
int nfs4_trunking_choose(struct nfs4_client *client)
{
	uint64_t deadline = nfs4_now_ms() + HOME_WAIT_MS;
	int other;

	do {
		struct rpcrdma_connection_info info =
			info_of(client, client->home);

		if (info.up && info.admitted)
			return client->home;
	} while (nfs4_now_ms() < deadline && nfs4_pause(client, 20));

	other = usable_other_than(client, client->home);
	if (other != NFS4_ANY_CONNECTION)
		client->home = other;
	return other;
}

static void await_first_attempts(struct nfs4_client *client)
{
	uint64_t deadline = nfs4_now_ms() + FIRST_ATTEMPTS_MS;

	for (int i = 0; i < count(client) && nfs4_now_ms() < deadline;) {
		struct rpcrdma_connection_info info = info_of(client, i);

		if (info.up || info.connect_attempts > FIRST_ATTEMPTS)
			i++;
		else
			nfs4_pause(client, 5);
	}
}

void nfs4_trunking_begin(struct nfs4_client *client)
{
	if (client->many_addresses)
		await_first_attempts(client);
	for (int i = count(client) - 1; i >= 0; i--) {
		admit(client, i, !client->many_addresses);
		if (info_of(client, i).up)
			client->home = i;
	}
	admit(client, client->home, true);
}

/*
 * Ganesha gives each of its addresses client IDs of their own, yet serves a
 * session on all of them. Naming a slot that cannot exist tells whether the
 * session is there, and disturbs nothing.
 */
static enum verdict look_for_session(struct nfs4_client *client, int connection)
{
	SEQUENCE4args args = { .slotid = INT32_MAX,
			       .highest_slotid = INT32_MAX };
	struct nfs4_control control;
	SEQUENCE4resok result;

	memcpy(args.sessionid, client->slots.session, sizeof(args.sessionid));
	nfs4_control_init_alone(&control, client, NFS4_STAT_SEQUENCE);
	control.connection = connection;
	control.timeout_ms = CHECK_TIMEOUT_MS;
	if (nfs4_control_run(&control, NFS4_SEQUENCE, &args, &result))
		return PATH_SILENT;
	return control.rpc.compound.status == NFS4ERR_BADSLOT ? PATH_GOOD :
								PATH_NO_SESSION;
}

static enum verdict examine(struct nfs4_client *client, int connection)
{
	EXCHANGE_ID4resok server;
	int rc =
		nfs4_exchange_id(client, connection, CHECK_TIMEOUT_MS, &server);

	if (rc == -EPROTONOSUPPORT)
		return PATH_OTHER_SERVER;
	if (rc)
		return PATH_SILENT;
	if (!nfs4_same_server(client, &server))
		return PATH_OTHER_SERVER;
	if (nfs4_server_knows_us(client, &server))
		return PATH_GOOD;
	return look_for_session(client, connection);
}

int nfs4_trunking_admit(struct nfs4_client *client)
{
	for (int i = 0; client->many_addresses && i < count(client); i++) {
		struct rpcrdma_connection_info info = info_of(client, i);
		enum verdict verdict = PATH_SILENT;

		if (info.admitted)
			verdict = PATH_GOOD;
		else if (info.up)
			verdict = examine(client, i);
		if (verdict == PATH_SILENT)
			continue;
		if (verdict != PATH_GOOD)
			return nfs_fail(
				-EXDEV,
				"remoteports: %s is not the same NFS server as the addresses before it",
				info.remote_address);
		admit(client, i, true);
		client->paths[i] = (struct nfs4_path){ info.reconnects,
						       client->epoch, false };
	}
	return 0;
}

/* Once for each time that it is made, and for each client ID. */
static void check(struct nfs4_client *client, int connection)
{
	struct rpcrdma_connection_info info = info_of(client, connection);
	struct nfs4_path *path = &client->paths[connection];
	struct nfs4_path now = { info.reconnects, client->epoch, false };
	bool alone;

	if (!info.up)
		return;
	alone = usable_other_than(client, connection) == NFS4_ANY_CONNECTION;
	if (path->epoch == now.epoch && path->reconnects == now.reconnects &&
	    (info.admitted || !alone || path->foreign))
		return;
	/* An EXCHANGE_ID would replace the one that the manager confirms. */
	if (!client->ready && (info.admitted || !alone))
		return;

	switch (examine(client, connection)) {
	case PATH_GOOD:
		admit(client, connection, true);
		break;
	case PATH_NO_SESSION:
		/* It has restarted, and this may be the only way to it. */
		if (alone)
			admit(client, connection, true);
		break;
	case PATH_OTHER_SERVER:
		now.foreign = true;
		if (!alone)
			admit(client, connection, false);
		break;
	case PATH_SILENT:
		return;
	}
	*path = now;
}

static uint64_t total_reconnects(const struct nfs4_client *client)
{
	uint64_t total = 0;

	for (int i = 0; i < count(client); i++)
		total += info_of(client, i).reconnects;
	return total;
}

void *nfs4_watch_paths(void *object)
{
	struct nfs4_client *client = object;
	uint64_t seen = 0;

	pthread_mutex_lock(&client->lock);
	while (nfs4_pause(client, WATCH_INTERVAL_MS) && !client->shut_down) {
		uint64_t reconnects = total_reconnects(client);

		/* If the server restarted, its grace period is running. */
		if (reconnects != seen) {
			seen = reconnects;
			client->renew_now = true;
			pthread_cond_broadcast(&client->changed);
		}
		for (int i = 0; client->many_addresses && i < count(client);
		     i++)
			check(client, i);
	}
	pthread_mutex_unlock(&client->lock);
	return NULL;
}
