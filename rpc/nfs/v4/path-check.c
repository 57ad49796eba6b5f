// SPDX-License-Identifier: BSD-3-Clause
/*
 * A check is one or two calls that are pinned to the connection:
 *
 *   EXCHANGE_ID   names the server, and says whether it knows our client ID
 *   SEQUENCE      if it is our server but does not: is the session there?
 *
 * It moves on in their callbacks and in an internal task, and needs neither the
 * application nor the manager. The manager could not do it: its own call may be
 * waiting for the very connection that the check will admit.
 */
#include "rpc/nfs/v4/path-check.h"

#include <stdlib.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/nfs/v4/session.h"

/* For each reply, and for all of the server's DELAYs together */
#define TIMEOUT_MS 3000
/* Silence is reported this much later, so that another check may follow it. */
#define REST_MS 500

struct check {
	struct nfs4_client *client;
	int connection;
	nfs4_verdict_fn done;
	struct rpcrdma_task task;
	struct nfs4_rpc rpc;
	EXCHANGE_ID4args identity;
	EXCHANGE_ID4resok server;
};

static void replied(void *context, int status);

static void conclude(struct check *check, enum nfs4_verdict verdict)
{
	check->done(check->client, check->connection, verdict);
	free(check);
}

static void report_silence(struct rpcrdma_task *task)
{
	struct check *check = caa_container_of(task, struct check, task);
	struct nfs4_client *client = check->client;

	pthread_mutex_lock(&client->lock);
	conclude(check, NFS4_PATH_SILENT);
	pthread_mutex_unlock(&client->lock);
}

static void defer(struct check *check, void (*run)(struct rpcrdma_task *task),
		  unsigned int ms)
{
	check->task.run = run;
	rpcrdma_defer_internal(check->client->fs->client, &check->task, ms);
}

static void give_up(struct check *check)
{
	defer(check, report_silence, check->client->attached ? REST_MS : 0);
}

static void submit(struct check *check)
{
	struct nfs4_client *client = check->client;
	struct rpcrdma_request request = {
		.flags = RPCRDMA_CALL_BACKGROUND | RPCRDMA_CALL_PINNED,
		.cred = &client->fs->cred,
		.timeout_ms = TIMEOUT_MS,
		.connection = check->connection,
		.done = replied,
		.context = check,
	};
	int rc;

	nfs4_rpc_fill(&check->rpc, &request);
	rc = rpcrdma_submit(client->fs->client, &request);
	if (rc == -ESHUTDOWN)
		client->shut_down = true;
	if (rc)
		give_up(check);
}

static void submit_again(struct rpcrdma_task *task)
{
	struct check *check = caa_container_of(task, struct check, task);
	struct nfs4_client *client = check->client;

	pthread_mutex_lock(&client->lock);
	submit(check);
	pthread_mutex_unlock(&client->lock);
}

/*
 * Ganesha gives each of its addresses client IDs of their own, yet serves a
 * session on all of them. Naming a slot that cannot exist tells whether the
 * session is there, and disturbs nothing.
 */
static void look_for_session(struct check *check)
{
	struct nfs4_sequence *sequence = &check->rpc.sequence;

	nfs4_rpc_begin(check->client, &check->rpc, NFS4_STAT_SEQUENCE, NULL);
	sequence->args = (SEQUENCE4args){ .slotid = INT32_MAX,
					  .highest_slotid = INT32_MAX };
	memcpy(sequence->args.sessionid, check->client->slots.session,
	       sizeof(sessionid4));
	nfs4_add(&check->rpc.compound, NFS4_SEQUENCE, &sequence->args,
		 &sequence->result);
	submit(check);
}

static void judge_server(struct check *check)
{
	int rc = nfs4_errno(check->rpc.compound.status);

	if (rc && rc != -EPROTONOSUPPORT)
		give_up(check);
	else if (rc || !nfs4_same_server(check->client, &check->server))
		conclude(check, NFS4_PATH_OTHER_SERVER);
	else if (nfs4_server_knows_us(check->client, &check->server))
		conclude(check, NFS4_PATH_GOOD);
	else
		look_for_session(check);
}

static void examine(struct check *check, int status)
{
	struct nfs4_rpc *rpc = &check->rpc;

	if (nfs4_rpc_examine(check->client, rpc, &status) == NFS4_DELAYED) {
		int ms = nfs4_rpc_delay_ms(rpc, TIMEOUT_MS);

		if (ms < 0)
			give_up(check);
		else
			defer(check, submit_again, ms);
	} else if (status == -EPROTONOSUPPORT) {
		conclude(check, NFS4_PATH_OTHER_SERVER);
	} else if (status) {
		give_up(check);
	} else if (rpc->stat == NFS4_STAT_EXCHANGE_ID) {
		judge_server(check);
	} else if (rpc->compound.status == NFS4ERR_BADSLOT) {
		conclude(check, NFS4_PATH_GOOD);
	} else {
		conclude(check, NFS4_PATH_NO_SESSION);
	}
}

static void replied(void *context, int status)
{
	struct check *check = context;
	struct nfs4_client *client = check->client;

	pthread_mutex_lock(&client->lock);
	examine(check, status);
	pthread_mutex_unlock(&client->lock);
}

bool nfs4_path_check(struct nfs4_client *client, int connection,
		     nfs4_verdict_fn done)
{
	struct check *check = calloc(1, sizeof(*check));

	if (!check)
		return false;
	check->client = client;
	check->connection = connection;
	check->done = done;
	nfs4_exchange_id_args(client, &check->identity);
	nfs4_rpc_begin(client, &check->rpc, NFS4_STAT_EXCHANGE_ID, NULL);
	nfs4_add(&check->rpc.compound, NFS4_EXCHANGE_ID, &check->identity,
		 &check->server);
	submit(check);
	return true;
}
