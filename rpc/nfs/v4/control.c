// SPDX-License-Identifier: BSD-3-Clause
/*
 * Two loops, one inside the other. await_answer() repeats a compound unchanged,
 * on its slot, while the server says that it is still running. The outer one
 * sends it afresh after a DELAY, a GRACE or a reply that was not cached. A slot
 * whose call was given up is settled before it is used again.
 */
#include "rpc/nfs/v4/control.h"

#include <errno.h>

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/v4/delegation.h"

void nfs4_control_init_in(struct nfs4_control *control,
			  struct nfs4_client *client, enum nfs4_stat stat,
			  struct nfs4_slots *slots)
{
	*control = (struct nfs4_control){
		.client = client,
		.cred = &client->fs->cred,
		.connection = NFS4_ANY_CONNECTION,
		/* Detaching has its own way to cut the manager short. */
		.timeout_ms = client->attached ? 0 : client->fs->timeout_ms,
	};
	nfs4_rpc_begin(client, &control->rpc, stat, slots);
	control->rpc.sequence.args.cachethis = TRUE;
}

void nfs4_control_init(struct nfs4_control *control, struct nfs4_client *client,
		       enum nfs4_stat stat)
{
	nfs4_control_init_in(control, client, stat, &client->manager_slot);
}

void nfs4_control_init_alone(struct nfs4_control *control,
			     struct nfs4_client *client, enum nfs4_stat stat)
{
	nfs4_control_init_in(control, client, stat, NULL);
}

void nfs4_control_init_file(struct nfs4_control *control,
			    struct nfs4_client *client, enum nfs4_stat stat,
			    const struct rdmanfs_fh *fh,
			    const struct rpcrdma_cred *cred)
{
	nfs4_control_init(control, client, stat);
	control->cred = cred;
	control->yields = true;
	nfs4_add(&control->rpc.compound, NFS4_PUTFH, fh, NULL);
}

static enum nfs4_outcome call(struct nfs4_control *control, int *rc)
{
	bool pinned = control->connection != NFS4_ANY_CONNECTION;
	struct nfs4_client *client = control->client;
	struct rpcrdma_request request = {
		.flags = RPCRDMA_CALL_BACKGROUND |
			 (pinned ? RPCRDMA_CALL_PINNED : 0),
		.cred = control->cred,
		.timeout_ms = control->timeout_ms,
		.connection = pinned ? control->connection : 0,
	};
	enum nfs4_outcome outcome;

	nfs4_rpc_fill(&control->rpc, &request);
	pthread_mutex_unlock(&client->lock);
	*rc = rpcrdma_call(client->fs->client, &request);
	pthread_mutex_lock(&client->lock);
	client->control_replies++;
	outcome = nfs4_rpc_examine(client, &control->rpc, rc);
	if (outcome == NFS4_SESSION_LOST)
		*rc = -ERESTART;
	return outcome;
}

static int delay(struct nfs4_control *control)
{
	int ms = nfs4_rpc_delay_ms(&control->rpc, control->timeout_ms);

	if (ms < 0)
		return ms;
	return nfs4_back_off(control->client, ms) ? 0 : -ECANCELED;
}

/* Calls until the server has an answer, or we give up. */
static enum nfs4_outcome await_answer(struct nfs4_control *control, bool wait,
				      int *rc)
{
	enum nfs4_outcome outcome;

	while ((outcome = call(control, rc)) == NFS4_IN_PROGRESS) {
		*rc = wait ? delay(control) : -EINPROGRESS;
		if (*rc) {
			nfs4_rpc_give_up(control->client, &control->rpc,
					 NFS4_UNKNOWN);
			return NFS4_UNKNOWN;
		}
	}
	return outcome;
}

/*
 * A lone SEQUENCE with the number of the call that was given up either uses
 * that number or finds it used. Both leave the next one free, and the call
 * unable to run later.
 */
int nfs4_settle_slot(struct nfs4_client *client, struct nfs4_slots *slots)
{
	struct nfs4_control control;
	int rc;

	nfs4_control_init_in(&control, client, NFS4_STAT_SEQUENCE, slots);
	control.rpc.compound.reply_max = NFS4_CACHED_REPLY_MAX;
	if (!nfs4_rpc_take_abandoned_slot(client, &control.rpc))
		return 0;
	/* To wait for a user's call would leave the lease without renewal. */
	await_answer(&control, slots == &client->manager_slot, &rc);
	/* Unless the server is silent or busy, only a new session will help. */
	if (rc && !nfs4_unanswered(rc) && rc != -EINPROGRESS)
		client->ready = false;
	return rc;
}

/* Unlike a user's, our reply cannot be older than our RECLAIM_COMPLETE. */
static void look_for_restart(const struct nfs4_control *control)
{
	struct nfs4_client *client = control->client;

	if (!(control->rpc.sequence.result.status_flags &
	      SEQ4_STATUS_RESTART_RECLAIM_NEEDED))
		client->restart_flag_stuck = false;
	else if (!client->reclaim_due && !client->restart_flag_stuck)
		client->restart_reported = true;
}

static int take_slot(struct nfs4_control *control)
{
	int rc = nfs4_settle_slot(control->client, control->rpc.slots);

	if (rc)
		return rc;
	return nfs4_rpc_take_slot(control->client, &control->rpc) ? 0 : -EBUSY;
}

int nfs4_control_send(struct nfs4_control *control)
{
	bool in_session = control->rpc.slots;

	for (;;) {
		int rc = in_session ? take_slot(control) : 0;
		enum nfs4_outcome outcome;

		if (rc)
			return rc;
		outcome = await_answer(control, true, &rc);
		if (in_session && !rc && outcome != NFS4_UNCACHED) {
			look_for_restart(control);
			if (!nfs4_rpc_reports_revoked_delegation(&control->rpc))
				control->client->delegations.revoked = false;
		}
		/* Whatever a control call does may be done twice. */
		if (outcome != NFS4_DELAYED && outcome != NFS4_UNCACHED)
			return rc;
		rc = control->yields ? -EINPROGRESS : delay(control);
		if (rc)
			return rc;
	}
}

int nfs4_control_run(struct nfs4_control *control, enum nfs4_step_kind kind,
		     const void *args, void *result)
{
	nfs4_add(&control->rpc.compound, kind, args, result);
	return nfs4_control_send(control);
}

int nfs4_control_errno(const struct nfs4_control *control, int rc)
{
	return rc ? rc : nfs4_errno(control->rpc.compound.status);
}

int nfs4_renew_lease(struct nfs4_client *client, uint32_t *flags)
{
	uint64_t sent = nfs_lease_clock_ms();
	struct nfs4_control control;
	int rc;

	nfs4_control_init(&control, client, NFS4_STAT_SEQUENCE);
	rc = nfs4_control_send(&control);
	*flags = control.rpc.sequence.result.status_flags;
	if (!rc)
		nfs4_delegations_renewed(client, sent);
	return rc;
}
