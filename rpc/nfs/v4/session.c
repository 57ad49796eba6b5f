// SPDX-License-Identifier: BSD-3-Clause
/*
 * EXCHANGE_ID gives a client ID, and CREATE_SESSION a session under it (RFC
 * 8881 sections 18.35 and 18.36). A server that still knows us has kept our
 * opens and locks; otherwise a new epoch begins, and they must be reclaimed.
 *
 * Slot 0 is the manager's and the rest are the users'. If the server grants
 * only one, the manager gets a second session. A session that has been replaced
 * is destroyed by a cleanup, once no call is left on it.
 */
#include "rpc/nfs/v4/session.h"

#include <errno.h>
#include <string.h>

#include "rpc/nfs/v4/back-channel.h"
#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/v4/delegation.h"
#include "rpc/nfs/v4/record.h"

#define MAX_LEASE_SECONDS 3600
#define MAX_MESSAGE (NFS_MAX_IO + NFS4_IO_OVERHEAD + NFS4_PATH_OVERHEAD)

void nfs4_exchange_id_args(struct nfs4_client *client, EXCHANGE_ID4args *args)
{
	*args = (EXCHANGE_ID4args){
		.ownerid = client->owner,
		.flags = EXCHGID4_FLAG_USE_NON_PNFS,
	};
	memcpy(args->verifier, &client->incarnation, sizeof(args->verifier));
}

static bool same_bytes(const bytes4 *a, const bytes4 *b)
{
	return a->len == b->len && !memcmp(a->data, b->data, a->len);
}

/* RFC 8881 section 2.10.5 */
bool nfs4_same_server(const struct nfs4_client *client,
		      const EXCHANGE_ID4resok *server)
{
	return server->minor_id == client->server.minor_id &&
	       same_bytes(&server->major_id, &client->server.major_id) &&
	       same_bytes(&server->server_scope, &client->server.server_scope);
}

bool nfs4_server_knows_us(const struct nfs4_client *client,
			  const EXCHANGE_ID4resok *server)
{
	return client->epoch && server->flags & EXCHGID4_FLAG_CONFIRMED_R &&
	       server->clientid == client->server.clientid;
}

static int identify(struct nfs4_client *client, int connection)
{
	struct nfs4_control control;
	EXCHANGE_ID4resok server;
	EXCHANGE_ID4args args;
	int rc;

	nfs4_exchange_id_args(client, &args);
	nfs4_control_init_alone(&control, client, NFS4_STAT_EXCHANGE_ID);
	control.connection = connection;
	rc = nfs4_control_run(&control, NFS4_EXCHANGE_ID, &args, &server);
	rc = nfs4_control_errno(&control, rc);
	if (rc)
		return rc;
	if (!nfs4_server_knows_us(client, &server)) {
		nfs4_epoch_begin(client);
		client->create_sequence = server.sequenceid;
		nfs4_cleanups_discard(client);
	}
	client->server = server;
	nfs4_record_client(client);
	return 0;
}

static bool usable(const channel_attrs4 *channel)
{
	return channel->maxrequests &&
	       channel->maxoperations >= NFS4_MIN_STEPS &&
	       channel->maxrequestsize >= 2 * NFS4_IO_OVERHEAD &&
	       channel->maxresponsesize >= 2 * NFS4_IO_OVERHEAD;
}

static void destroy_later(struct nfs4_client *client, const sessionid4 session)
{
	struct nfs4_cleanup *cleanup =
		nfs4_cleanup_add(client, NFS4_CLEANUP_DESTROY_SESSION, NULL);

	if (cleanup)
		memcpy(cleanup->session, session, sizeof(cleanup->session));
}

static int create(struct nfs4_client *client, int connection, uint32_t slots,
		  uint32_t flags, CREATE_SESSION4resok *session)
{
	uint32_t flavor = AUTH_NONE;
	const CREATE_SESSION4args args = {
		.clientid = client->server.clientid,
		.sequence = client->create_sequence,
		.flags = flags,
		.fore_chan_attrs = {
			.maxrequestsize = MAX_MESSAGE,
			.maxresponsesize = MAX_MESSAGE,
			.maxresponsesize_cached = NFS4_CACHED_REPLY_MAX,
			.maxoperations = NFS4_MAX_STEPS,
			.maxrequests = slots,
		},
		.back_chan_attrs = {
			.maxrequestsize = RPCRDMA_MAX_REVERSE_CALL,
			.maxresponsesize = RPCRDMA_MAX_REVERSE_REPLY,
			.maxoperations = NFS4_CALLBACK_MAX_OPS,
			.maxrequests = 1,
		},
		.cb_program = NFS4_CALLBACK_PROGRAM,
		.sec_flavors = { 1, &flavor },
	};
	struct nfs4_control control;
	int rc;

	nfs4_control_init_alone(&control, client, NFS4_STAT_CREATE_SESSION);
	control.connection = connection;
	rc = nfs4_control_run(&control, NFS4_CREATE_SESSION, &args, session);
	if (rc)
		return rc;
	/* This client ID is of no more use: come back as if rebooted. */
	if (control.rpc.compound.status == NFS4ERR_SEQ_MISORDERED ||
	    control.rpc.compound.status == NFS4ERR_EXPIRED)
		client->incarnation++;
	nfs4_record_client(client);
	if (control.rpc.compound.status != NFS4_OK)
		return nfs4_errno(control.rpc.compound.status);
	client->create_sequence++;
	nfs4_record_session(client, !flags, session->sessionid);
	if (usable(&session->fore_chan_attrs))
		return 0;
	destroy_later(client, session->sessionid);
	return -ERANGE;
}

/* Calls in flight keep the old session, whose cache may yet serve them. */
static void retire(struct nfs4_client *client)
{
	if (client->session_epoch == client->epoch) {
		destroy_later(client, client->slots.session);
		if (nfs4_manager_has_own_session(client))
			destroy_later(client, client->manager_slot.session);
	}
	client->session_epoch = client->epoch;
	client->generation++;
	client->old_slots_taken += client->slots_taken;
	client->slots_taken = 0;
}

int nfs4_session_create(struct nfs4_client *client, int connection)
{
	CREATE_SESSION4resok session, second;
	uint64_t mark = nfs4_back_channel_mark(client, connection);
	uint32_t count;
	int rc = identify(client, connection);

	if (!rc)
		rc = create(client, connection, NFS4_MAX_SLOTS,
			    CREATE_SESSION4_FLAG_CONN_BACK_CHAN, &session);
	if (rc)
		return rc;
	count = session.fore_chan_attrs.maxrequests;
	if (count > NFS4_MAX_SLOTS)
		count = NFS4_MAX_SLOTS;

	/* A server short of memory grants one slot, and we need two. */
	second = session;
	if (count == 1)
		rc = create(client, connection, 1, 0, &second);
	if (rc) {
		destroy_later(client, session.sessionid);
		return rc;
	}
	retire(client);
	client->channel = session.fore_chan_attrs;
	nfs4_record_client(client);
	nfs4_slots_init(&client->manager_slot, second.sessionid, 0, 1, count);
	nfs4_slots_init(&client->slots, session.sessionid, count > 1, count,
			count);
	if (!(session.flags & CREATE_SESSION4_FLAG_CONN_BACK_CHAN))
		connection = NFS4_ANY_CONNECTION;
	nfs4_back_channel_renew(client, connection, mark);
	return 0;
}

int nfs4_read_root(struct nfs4_client *client, struct rdmanfs_fh *root)
{
	uint64_t sent = nfs_lease_clock_ms();
	struct nfs4_control control;
	uint32_t lease = 0;
	int rc;

	nfs4_control_init(&control, client, NFS4_STAT_LOOKUP_ROOT);
	control.yields = client->attached;
	nfs4_add(&control.rpc.compound, NFS4_PUTROOTFH, NULL, NULL);
	nfs4_add(&control.rpc.compound, NFS4_GETFH, NULL, root);
	rc = nfs4_control_run(&control, NFS4_GET_LEASE, NULL, &lease);
	rc = nfs4_control_errno(&control, rc);
	if (rc)
		return rc;
	if (lease > MAX_LEASE_SECONDS)
		lease = MAX_LEASE_SECONDS;
	client->lease_seconds = lease ? lease : 1;
	nfs4_record_client(client);
	nfs4_delegations_renewed(client, sent);
	return 0;
}

/* From within, since only a SEQUENCE binds a connection to the session. */
static int destroy(struct nfs4_client *client, struct nfs4_slots *slots)
{
	struct nfs4_control control;
	int rc;

	nfs4_control_init_in(&control, client, NFS4_STAT_DESTROY_SESSION,
			     slots);
	control.rpc.sequence.args.cachethis = FALSE;
	rc = nfs4_control_run(&control, NFS4_DESTROY_SESSION, slots->session,
			      NULL);
	if (rc != -ERESTART)
		return rc;
	/* The server may have the session, and only disagree about the slot. */
	nfs4_control_init_alone(&control, client, NFS4_STAT_DESTROY_SESSION);
	return nfs4_control_run(&control, NFS4_DESTROY_SESSION, slots->session,
				NULL);
}

void nfs4_session_leave(struct nfs4_client *client)
{
	struct nfs4_control control;

	if (client->session_epoch && client->session_epoch == client->epoch) {
		if (nfs4_manager_has_own_session(client))
			destroy(client, &client->slots);
		if (destroy(client, &client->manager_slot) == -ETIMEDOUT)
			return;
	}
	if (!client->epoch)
		return;
	nfs4_control_init_alone(&control, client, NFS4_STAT_DESTROY_CLIENTID);
	nfs4_control_run(&control, NFS4_DESTROY_CLIENTID,
			 &client->server.clientid, NULL);
}
