// SPDX-License-Identifier: BSD-3-Clause
/*
 * CREATE_SESSION binds the connection that it goes by. The channel is down once
 * that connection is lost, or the server says so, and the manager then binds
 * one that is up (RFC 8881 section 18.34). If the server goes on reporting a
 * fault, the session is replaced: Linux may still prefer a dead connection.
 *
 * Nothing depends on the channel, so a server that refuses it, or that never
 * finds it good, is asked ever more rarely.
 */
#include "rpc/nfs/v4/back-channel.h"

#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/v4/control.h"
#include "rpc/nfs/v4/lock-wait.h"

#define FIRST_PAUSE_MS 10U
#define MOST_DOUBLINGS 13U /* over a minute */
/* One lost call makes Linux report a fault, which binding again cures. */
#define FAULTS_FOR_NEW_SESSION 2

void nfs4_back_channel_begin(struct nfs4_client *client)
{
	/* The RFC says version 4, and its erratum 2291 says 1. */
	const struct rpcrdma_service service = {
		.size = sizeof(service),
		.serve = nfs4_callback_serve,
		.context = client,
		.program = NFS4_CALLBACK_PROGRAM,
		.lowest_version = 1,
		.highest_version = 4,
	};

	rpcrdma_serve(client->fs->client, &service);
}

void nfs4_back_channel_end(struct nfs4_client *client)
{
	rpcrdma_serve(client->fs->client, NULL);
}

uint64_t nfs4_back_channel_mark(const struct nfs4_client *client,
				int connection)
{
	return nfs4_connection_info(client, connection).reconnects;
}

static void go_down(struct nfs4_client *client)
{
	struct nfs4_back_channel *back = &client->back;

	if (!back->up)
		return;
	back->up = false;
	back->held = false;
	if (back->hooks && back->hooks->lost)
		back->hooks->lost(client);
	pthread_cond_broadcast(&client->changed);
}

static void check_connection(struct nfs4_client *client)
{
	struct rpcrdma_connection_info info =
		nfs4_connection_info(client, client->back.connection);

	if (!info.up || info.reconnects != client->back.reconnects)
		go_down(client);
}

static void come_up(struct nfs4_client *client, int connection, uint64_t mark)
{
	client->back.up = true;
	client->back.connection = connection;
	client->back.reconnects = mark;
	check_connection(client);
	/* Their notices may have been lost. */
	nfs4_lock_waiters_wake(client, UINT64_MAX);
}

void nfs4_back_channel_renew(struct nfs4_client *client, int connection,
			     uint64_t mark)
{
	struct nfs4_back_channel *back = &client->back;

	go_down(client);
	back->refused = false;
	back->bind_due = 0;
	back->called = false;
	back->sequence = 0;
	if (connection >= 0)
		come_up(client, connection, mark);
}

void nfs4_back_channel_review(struct nfs4_client *client)
{
	client->back.refused = false;
	client->back.bind_due = 0;
	check_connection(client);
	pthread_cond_broadcast(&client->changed);
}

static void set_back(struct nfs4_back_channel *back)
{
	unsigned int doublings = MIN(back->setbacks, MOST_DOUBLINGS);

	back->bind_due =
		nfs4_now_ms() + (FIRST_PAUSE_MS << doublings) - FIRST_PAUSE_MS;
	back->setbacks = doublings + 1;
}

void nfs4_back_channel_note(struct nfs4_client *client, uint32_t flags)
{
	struct nfs4_back_channel *back = &client->back;

	if (!nfs4_back_channel_doubted(client, flags)) {
		if (back->up)
			back->setbacks = 0;
		return;
	}
	go_down(client);
	set_back(back);
	back->faults += !!(flags & SEQ4_STATUS_BACKCHANNEL_FAULT);
}

/* Where sessions are made, if it can be; negative if none is usable. */
static int choose(const struct nfs4_client *client)
{
	int count = (int)rpcrdma_connection_count(client->fs->client);

	for (int i = 0; i < count; i++) {
		int connection = (client->home + i) % count;
		struct rpcrdma_connection_info info =
			nfs4_connection_info(client, connection);

		if (info.up && info.admitted)
			return connection;
	}
	return NFS4_ANY_CONNECTION;
}

uint64_t nfs4_back_channel_due(const struct nfs4_client *client)
{
	const struct nfs4_back_channel *back = &client->back;

	if (back->up || back->refused || choose(client) < 0)
		return UINT64_MAX;
	return back->bind_due;
}

static bool session_is_lost(uint32_t status)
{
	return status == NFS4ERR_BADSESSION || status == NFS4ERR_DEADSESSION;
}

int nfs4_back_channel_bind(struct nfs4_client *client)
{
	/* Linux adds the back channel to a connection in use only for this. */
	BIND_CONN_TO_SESSION4 args = { .dir = CDFC4_FORE_OR_BOTH }, bound;
	struct nfs4_back_channel *back = &client->back;
	struct nfs4_control control;
	uint64_t mark;
	int rc;

	/* Once only, until a call has shown that it helped. */
	if (back->faults == FAULTS_FOR_NEW_SESSION) {
		back->faults++;
		client->ready = false;
		return 0;
	}
	nfs4_control_init_alone(&control, client,
				NFS4_STAT_BIND_CONN_TO_SESSION);
	control.connection = choose(client);
	control.yields = true;
	if (control.connection < 0)
		return 0;
	mark = nfs4_back_channel_mark(client, control.connection);
	memcpy(args.sessionid, client->slots.session, sizeof(args.sessionid));
	rc = nfs4_control_run(&control, NFS4_BIND_CONN_TO_SESSION, &args,
			      &bound);
	if (rc || session_is_lost(control.rpc.compound.status)) {
		client->renew_now |= !rc;
		set_back(back);
	} else if (control.rpc.compound.status || !(bound.dir & CDFS4_BACK)) {
		back->refused = true;
	} else {
		come_up(client, control.connection, mark);
	}
	/* Other errors are no reason to fail the calls of a soft mount. */
	return nfs4_unanswered(rc) ? rc : 0;
}
