// SPDX-License-Identifier: BSD-3-Clause
/*
 * With one server address every connection is admitted. With several, each is
 * checked (path-check.c) once for each time that it is made, and once for each
 * client ID. Nothing polls: what is due is worked out afresh whenever a
 * connection comes or goes, a check ends, or the session becomes ready.
 *
 * Attaching waits for the first checks, and fails if an address is another
 * server's. Later on such an address is only left unused.
 */
#include "rpc/nfs/v4/trunking.h"

#include <errno.h>
#include <urcu/compiler.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/v4/back-channel.h"
#include "rpc/nfs/v4/control.h"
#include "rpc/nfs/v4/path-check.h"

/* An address has this long, or this many attempts, to join from the start. */
#define FIRST_ATTEMPTS_MS 3000
#define FIRST_ATTEMPTS 2
/* Longer than the pause between two attempts to connect */
#define HOME_WAIT_MS 2500
#define LOOK_MS 5

static int count(const struct nfs4_client *client)
{
	return (int)rpcrdma_connection_count(client->fs->client);
}

static void admit(const struct nfs4_client *client, int connection, bool yes)
{
	rpcrdma_connection_admit(client->fs->client, connection, yes);
}

static int usable_other_than(const struct nfs4_client *client, int except)
{
	for (int i = 0; i < count(client); i++) {
		struct rpcrdma_connection_info info =
			nfs4_connection_info(client, i);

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

	for (;;) {
		struct rpcrdma_connection_info info =
			nfs4_connection_info(client, client->home);

		if (info.up && info.admitted)
			return client->home;
		if (client->stopping || nfs4_now_ms() >= deadline)
			break;
		/* No event tells of a first attempt's success. */
		nfs4_wait(client,
			  info.reconnects ? deadline : nfs4_now_ms() + LOOK_MS);
	}
	other = usable_other_than(client, client->home);
	if (other != NFS4_ANY_CONNECTION)
		client->home = other;
	return other;
}

static bool alone(const struct nfs4_client *client, int connection)
{
	return usable_other_than(client, connection) == NFS4_ANY_CONNECTION;
}

static void take_verdict(struct nfs4_client *client, int connection,
			 enum nfs4_verdict verdict)
{
	bool only_way = client->attached && alone(client, connection);

	client->paths[connection].checking = false;
	client->paths[connection].verdict = verdict;
	/* Without our session it has restarted, and we must reach it somehow.
	 */
	if (verdict == NFS4_PATH_GOOD ||
	    (verdict == NFS4_PATH_NO_SESSION && only_way))
		admit(client, connection, true);
	else if (verdict == NFS4_PATH_OTHER_SERVER && !only_way)
		admit(client, connection, false);
	pthread_cond_broadcast(&client->changed);
	nfs4_trunking_review(client);
}

static struct nfs4_path unchecked(const struct nfs4_client *client,
				  const struct rpcrdma_connection_info *info)
{
	return (struct nfs4_path){ .reconnects = info->reconnects,
				   .epoch = client->epoch };
}

static void check(struct nfs4_client *client, int connection,
		  const struct rpcrdma_connection_info *info)
{
	struct nfs4_path *path = &client->paths[connection];

	*path = unchecked(client, info);
	path->checking = nfs4_path_check(client, connection, take_verdict);
}

static bool check_is_due(const struct nfs4_client *client, int connection,
			 const struct rpcrdma_connection_info *info)
{
	const struct nfs4_path *path = &client->paths[connection];
	bool needed;

	/* No event tells of a first attempt's success, so that is tried for. */
	if (path->checking || (!info->up && info->connect_attempts > 1))
		return false;
	needed = !info->admitted && alone(client, connection);
	/* An EXCHANGE_ID would replace the one that the manager confirms. */
	if (!client->ready && !needed)
		return false;
	return path->verdict == NFS4_PATH_SILENT ||
	       path->epoch != client->epoch ||
	       path->reconnects != info->reconnects ||
	       (needed && path->verdict != NFS4_PATH_OTHER_SERVER);
}

void nfs4_trunking_review(struct nfs4_client *client)
{
	if (!client->many_addresses || !client->attached || client->stopping)
		return;
	for (int i = 0; i < count(client) && !client->shut_down; i++) {
		struct rpcrdma_connection_info info =
			nfs4_connection_info(client, i);

		if (check_is_due(client, i, &info))
			check(client, i, &info);
	}
}

static void connection_changed(struct rpcrdma_listener *listener,
			       const struct rpcrdma_event *event)
{
	struct nfs4_client *client =
		caa_container_of(listener, struct nfs4_client, listener);

	pthread_mutex_lock(&client->lock);
	/* If the server restarted, its grace period is running. */
	if (event->up) {
		client->renew_now = true;
		pthread_cond_broadcast(&client->changed);
	}
	nfs4_back_channel_review(client);
	nfs4_trunking_review(client);
	pthread_mutex_unlock(&client->lock);
}

/* Failed attempts are not events, so this has to look. */
static void await_first_attempts(struct nfs4_client *client)
{
	uint64_t deadline = nfs4_now_ms() + FIRST_ATTEMPTS_MS;

	for (int i = 0; i < count(client) && nfs4_now_ms() < deadline;) {
		struct rpcrdma_connection_info info =
			nfs4_connection_info(client, i);

		if (info.up || info.connect_attempts > FIRST_ATTEMPTS)
			i++;
		else
			nfs4_pause(client, LOOK_MS);
	}
}

void nfs4_trunking_begin(struct nfs4_client *client)
{
	if (client->many_addresses && !client->inheriting)
		await_first_attempts(client);
	client->listener.notify = connection_changed;
	rpcrdma_listener_add(client->fs->client, &client->listener);
	for (int i = count(client) - 1; i >= 0; i--) {
		admit(client, i, !client->many_addresses);
		if (nfs4_connection_info(client, i).up)
			client->home = i;
	}
	admit(client, client->home, true);
}

void nfs4_trunking_end(struct nfs4_client *client)
{
	rpcrdma_listener_remove(client->fs->client, &client->listener);
}

static void run_first_checks(struct nfs4_client *client)
{
	for (int i = 0; i < count(client); i++) {
		struct rpcrdma_connection_info info =
			nfs4_connection_info(client, i);

		if (info.admitted) {
			client->paths[i] = unchecked(client, &info);
			client->paths[i].verdict = NFS4_PATH_GOOD;
		} else if (info.up) {
			check(client, i, &info);
		}
	}
	for (int i = 0; i < count(client); i++)
		while (client->paths[i].checking)
			pthread_cond_wait(&client->changed, &client->lock);
}

int nfs4_trunking_admit(struct nfs4_client *client)
{
	if (!client->many_addresses)
		return 0;
	run_first_checks(client);
	for (int i = 0; i < count(client); i++) {
		enum nfs4_verdict verdict = client->paths[i].verdict;
		struct rpcrdma_connection_info info =
			nfs4_connection_info(client, i);

		if (verdict != NFS4_PATH_GOOD && verdict != NFS4_PATH_SILENT)
			return nfs_fail(
				-EXDEV,
				"remoteports: %s is not the same NFS server as the addresses before it",
				info.remote_address);
	}
	return 0;
}
