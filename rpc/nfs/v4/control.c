// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/control.h"

#include <errno.h>

void nfs4_control_init_alone(struct nfs4_control *control,
			     struct nfs4_client *client, enum nfs4_stat stat)
{
	*control = (struct nfs4_control){
		.client = client,
		.stat = stat,
		.cred = &client->fs->cred,
		.connection = NFS4_ANY_CONNECTION,
		/* Detaching has its own way to cut the manager short. */
		.timeout_ms = client->attached ? 0 : client->fs->timeout_ms,
	};
	nfs4_compound_init(&control->compound, client->fs->minor_version);
}

void nfs4_control_init(struct nfs4_control *control, struct nfs4_client *client,
		       enum nfs4_stat stat)
{
	nfs4_control_init_alone(control, client, stat);
	control->slots = &client->manager_slot;
	control->sequence.args.cachethis = TRUE;
	nfs4_add(&control->compound, NFS4_SEQUENCE, &control->sequence.args,
		 &control->sequence.result);
}

void nfs4_control_init_file(struct nfs4_control *control,
			    struct nfs4_client *client, enum nfs4_stat stat,
			    const struct rdmanfs_fh *fh,
			    const struct rpcrdma_cred *cred)
{
	nfs4_control_init(control, client, stat);
	control->cred = cred;
	control->yields = true;
	nfs4_add(&control->compound, NFS4_PUTFH, fh, NULL);
}

static int call(struct nfs4_control *control)
{
	bool pinned = control->connection != NFS4_ANY_CONNECTION;
	struct nfs4_client *client = control->client;
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = NFSPROC4_COMPOUND,
		.flags = RPCRDMA_CALL_BACKGROUND |
			 (pinned ? RPCRDMA_CALL_PINNED : 0),
		.cred = control->cred,
		.encode = nfs4_compound_encode,
		.args = &control->compound,
		.decode = nfs4_compound_decode,
		.result = &control->compound,
		.reply_max = control->compound.reply_max,
		.timeout_ms = control->timeout_ms,
		.connection = pinned ? control->connection : 0,
		.stat_index = control->stat,
	};
	int rc;

	pthread_mutex_unlock(&client->lock);
	rc = rpcrdma_call(client->fs->client, &request);
	pthread_mutex_lock(&client->lock);
	client->control_replies++;
	if (rc == -ESHUTDOWN)
		client->shut_down = true;
	return rc;
}

static int wait_to_repeat(struct nfs4_control *control)
{
	unsigned int ms = nfs4_backoff_ms(control->delays++);

	if (control->impatient)
		return -EINPROGRESS;
	control->delayed_ms += ms;
	if (control->timeout_ms && control->delayed_ms > control->timeout_ms)
		return -ETIMEDOUT;
	return nfs4_back_off(control->client, ms) ? 0 : -ECANCELED;
}

/* Sends on the slot that has been taken, and gives that back. */
static enum nfs4_outcome use_slot(struct nfs4_control *control, int *rc)
{
	enum nfs4_outcome outcome;

	do {
		*rc = call(control);
		outcome = nfs4_outcome_of(&control->compound,
					  &control->sequence, rc);
		if (outcome == NFS4_IN_PROGRESS)
			*rc = wait_to_repeat(control);
	} while (outcome == NFS4_IN_PROGRESS && !*rc);

	nfs4_slot_return(control->slots, &control->sequence, outcome);
	nfs4_note_outcome(control->client, &control->sequence, outcome);
	if (outcome == NFS4_SESSION_LOST)
		*rc = -ERESTART;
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

	nfs4_control_init(&control, client, NFS4_STAT_SEQUENCE);
	control.slots = slots;
	control.impatient = slots != &client->manager_slot;
	control.compound.reply_max = NFS4_CACHED_REPLY_MAX;
	if (!nfs4_slot_take_abandoned(slots, &control.sequence.args))
		return 0;
	use_slot(&control, &rc);
	/* Unless the server is silent or busy, only a new session will help. */
	if (rc && !nfs4_unanswered(rc) && rc != -EINPROGRESS)
		client->ready = false;
	return rc;
}

/* Unlike a user's, our reply cannot be older than our RECLAIM_COMPLETE. */
static void look_for_restart(const struct nfs4_control *control)
{
	struct nfs4_client *client = control->client;

	if (!(control->sequence.result.status_flags &
	      SEQ4_STATUS_RESTART_RECLAIM_NEEDED))
		client->restart_flag_stuck = false;
	else if (!client->reclaim_due && !client->restart_flag_stuck)
		client->restart_reported = true;
}

static int run_in_session(struct nfs4_control *control)
{
	int rc = nfs4_settle_slot(control->client, control->slots);
	enum nfs4_outcome outcome;

	if (rc)
		return rc;
	if (!nfs4_slot_take(control->slots, &control->sequence.args))
		return -EBUSY;
	outcome = use_slot(control, &rc);
	if (outcome == NFS4_ANSWERED)
		look_for_restart(control);
	/* Whatever a control call does may be done twice. */
	if (outcome == NFS4_UNCACHED)
		control->compound.status = NFS4ERR_DELAY;
	return rc;
}

static int run(struct nfs4_control *control)
{
	for (;;) {
		int rc = control->slots ? run_in_session(control) :
					  call(control);

		if (rc || (control->compound.status != NFS4ERR_DELAY &&
			   control->compound.status != NFS4ERR_GRACE))
			return rc;
		rc = control->yields ? -EINPROGRESS : wait_to_repeat(control);
		if (rc)
			return rc;
	}
}

int nfs4_control_run(struct nfs4_control *control, enum nfs4_step_kind kind,
		     const void *args, void *result)
{
	nfs4_add(&control->compound, kind, args, result);
	return run(control);
}

int nfs4_control_errno(const struct nfs4_control *control, int rc)
{
	return rc ? rc : nfs4_errno(control->compound.status);
}

int nfs4_renew_lease(struct nfs4_client *client)
{
	struct nfs4_control control;

	nfs4_control_init(&control, client, NFS4_STAT_SEQUENCE);
	return run(&control);
}
