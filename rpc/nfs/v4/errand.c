// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/errand.h"

#include <errno.h>

void nfs4_errand_init_alone(struct nfs4_errand *errand,
			    struct nfs4_client *client, enum nfs4_stat stat)
{
	*errand = (struct nfs4_errand){
		.client = client,
		.stat = stat,
		.cred = &client->fs->cred,
		.connection = NFS4_ANY_CONNECTION,
		/* Detaching has its own way to cut the manager short. */
		.timeout_ms = client->attached ? 0 : client->fs->timeout_ms,
	};
	nfs4_compound_init(&errand->compound, client->fs->minor_version);
}

void nfs4_errand_init(struct nfs4_errand *errand, struct nfs4_client *client,
		      enum nfs4_stat stat)
{
	nfs4_errand_init_alone(errand, client, stat);
	errand->slots = &client->manager_slot;
	errand->sequence.args.cachethis = TRUE;
	nfs4_add(&errand->compound, NFS4_SEQUENCE, &errand->sequence.args,
		 &errand->sequence.result);
}

void nfs4_errand_init_file(struct nfs4_errand *errand,
			   struct nfs4_client *client, enum nfs4_stat stat,
			   const struct rdmanfs_fh *fh,
			   const struct rpcrdma_cred *cred)
{
	nfs4_errand_init(errand, client, stat);
	errand->cred = cred;
	errand->yields = true;
	nfs4_add(&errand->compound, NFS4_PUTFH, fh, NULL);
}

static int call(struct nfs4_errand *errand)
{
	bool pinned = errand->connection != NFS4_ANY_CONNECTION;
	struct nfs4_client *client = errand->client;
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = NFSPROC4_COMPOUND,
		.flags = RPCRDMA_CALL_BACKGROUND |
			 (pinned ? RPCRDMA_CALL_PINNED : 0),
		.cred = errand->cred,
		.encode = nfs4_compound_encode,
		.args = &errand->compound,
		.decode = nfs4_compound_decode,
		.result = &errand->compound,
		.reply_max = errand->compound.reply_max,
		.timeout_ms = errand->timeout_ms,
		.connection = pinned ? errand->connection : 0,
		.stat_index = errand->stat,
	};
	int rc;

	pthread_mutex_unlock(&client->lock);
	rc = rpcrdma_call(client->fs->client, &request);
	pthread_mutex_lock(&client->lock);
	client->errands_run++;
	if (rc == -ESHUTDOWN)
		client->shut_down = true;
	return rc;
}

static int wait_to_repeat(struct nfs4_errand *errand)
{
	unsigned int ms = nfs4_backoff_ms(errand->delays++);

	if (errand->impatient)
		return -EINPROGRESS;
	errand->delayed_ms += ms;
	if (errand->timeout_ms && errand->delayed_ms > errand->timeout_ms)
		return -ETIMEDOUT;
	return nfs4_back_off(errand->client, ms) ? 0 : -ECANCELED;
}

/* Sends on the slot that has been taken, and gives that back. */
static enum nfs4_outcome use_slot(struct nfs4_errand *errand, int *rc)
{
	enum nfs4_outcome outcome;

	do {
		*rc = call(errand);
		outcome = nfs4_outcome_of(&errand->compound, &errand->sequence,
					  rc);
		if (outcome == NFS4_IN_PROGRESS)
			*rc = wait_to_repeat(errand);
	} while (outcome == NFS4_IN_PROGRESS && !*rc);

	nfs4_slot_return(errand->slots, &errand->sequence, outcome);
	nfs4_note_outcome(errand->client, &errand->sequence, outcome);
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
	struct nfs4_errand errand;
	int rc;

	nfs4_errand_init(&errand, client, NFS4_STAT_SEQUENCE);
	errand.slots = slots;
	errand.impatient = slots != &client->manager_slot;
	errand.compound.reply_max = NFS4_CACHED_REPLY_MAX;
	if (!nfs4_slot_take_doubtful(slots, &errand.sequence.args))
		return 0;
	use_slot(&errand, &rc);
	/* Unless the server is silent or busy, only a new session will help. */
	if (rc && !nfs4_unanswered(rc) && rc != -EINPROGRESS)
		client->ready = false;
	return rc;
}

/* Unlike a user's, our reply cannot be older than our RECLAIM_COMPLETE. */
static void look_for_restart(const struct nfs4_errand *errand)
{
	struct nfs4_client *client = errand->client;

	if (!(errand->sequence.result.status_flags &
	      SEQ4_STATUS_RESTART_RECLAIM_NEEDED))
		client->restart_flag_stuck = false;
	else if (!client->reclaim_due && !client->restart_flag_stuck)
		client->restart_reported = true;
}

static int run_in_session(struct nfs4_errand *errand)
{
	int rc = nfs4_settle_slot(errand->client, errand->slots);
	enum nfs4_outcome outcome;

	if (rc)
		return rc;
	if (!nfs4_slot_take(errand->slots, &errand->sequence.args))
		return -EBUSY;
	outcome = use_slot(errand, &rc);
	if (outcome == NFS4_ANSWERED)
		look_for_restart(errand);
	/* Whatever an errand does may be done twice. */
	if (outcome == NFS4_UNCACHED)
		errand->compound.status = NFS4ERR_DELAY;
	return rc;
}

static int run(struct nfs4_errand *errand)
{
	for (;;) {
		int rc = errand->slots ? run_in_session(errand) : call(errand);

		if (rc || (errand->compound.status != NFS4ERR_DELAY &&
			   errand->compound.status != NFS4ERR_GRACE))
			return rc;
		rc = errand->yields ? -EINPROGRESS : wait_to_repeat(errand);
		if (rc)
			return rc;
	}
}

int nfs4_errand_run(struct nfs4_errand *errand, enum nfs4_step_kind kind,
		    const void *args, void *result)
{
	nfs4_add(&errand->compound, kind, args, result);
	return run(errand);
}

int nfs4_errand_errno(const struct nfs4_errand *errand, int rc)
{
	return rc ? rc : nfs4_errno(errand->compound.status);
}

int nfs4_renew_lease(struct nfs4_client *client)
{
	struct nfs4_errand errand;

	nfs4_errand_init(&errand, client, NFS4_STAT_SEQUENCE);
	return run(&errand);
}
