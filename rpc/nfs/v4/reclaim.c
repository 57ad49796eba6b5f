// SPDX-License-Identifier: BSD-3-Clause
/*
 * An open is recovered once it and its locks are each back or lost. Until then
 * calls on its file wait, and RECLAIM_COMPLETE does too.
 *
 * A server may delay a reclaim until its grace period is over. Linux's does if
 * it gave a delegation to an earlier reclaim by a client that has locks, since
 * that client cannot return it in the grace period. Such an open has "missed
 * grace": after RECLAIM_COMPLETE its locks are taken afresh, and count only if
 * the file is as we last saw it under them (RFC 8881 section 8.4.3).
 */
#include "rpc/nfs/v4/reclaim.h"

#include "rpc/nfs/v4/record.h"
#include "rpc/nfs/v4/recovery.h"

/* -EINPROGRESS: ask again later. */
static int ask(struct nfs4_control *control, struct nfs4_open *open,
	       enum nfs4_step_kind kind, const void *args, void *result)
{
	const struct nfs4_client *client = control->client;
	int rc = nfs4_control_run(control, kind, args, result);

	if (rc == -EINPROGRESS)
		open->delayed_epoch = client->epoch;
	if (rc)
		return rc;
	if (control->rpc.compound.status == NFS4ERR_NO_GRACE &&
	    client->reclaim_due && open->delayed_epoch == client->epoch) {
		open->missed_grace = true;
		return -EINPROGRESS;
	}
	return 0;
}

static void begin(struct nfs4_control *control, struct nfs4_client *client,
		  enum nfs4_stat stat, const struct nfs4_open *open)
{
	nfs4_control_init_file(control, client, stat, &open->fh, &open->cred);
}

static int regain_open(struct nfs4_client *client, struct nfs4_open *open)
{
	uint64_t owner = open->state.owner;
	struct nfs4_control control;
	OPEN4resok grant;
	OPEN4args args;
	int rc;

	if (!open->state.epoch || nfs4_state_valid(client, &open->state))
		return 0;
	nfs4_open_args(client, open, &args);
	if (client->reclaim_due) {
		args.claim.claim = CLAIM_PREVIOUS;
		args.claim.open_claim4_u.delegate_type = OPEN_DELEGATE_NONE;
	}
	begin(&control, client, NFS4_STAT_OPEN, open);
	rc = ask(&control, open, NFS4_OPEN, &args, &grant);
	if (rc)
		return rc;
	if (control.rpc.compound.status != NFS4_OK)
		nfs4_open_lose(client, open);
	else if (open->state.owner == owner)
		nfs4_open_granted(client, open, &grant, client->epoch);
	else
		nfs4_open_decline(client, open, &grant);
	return 0;
}

static int regain_range(struct nfs4_client *client,
			struct nfs4_lock_owner *lock_owner,
			const struct lock_range *range)
{
	struct nfs4_control control;
	stateid4 stateid;
	LOCK4args args;
	int rc;

	nfs4_lock_args(client, lock_owner, range, &args);
	args.reclaim = client->reclaim_due;
	begin(&control, client, NFS4_STAT_LOCK, lock_owner->open);
	rc = ask(&control, lock_owner->open, NFS4_LOCK, &args, &stateid);
	if (rc)
		return rc;
	if (control.rpc.compound.status == NFS4_OK)
		nfs4_state_set(&lock_owner->state, &stateid, client->epoch);
	if (control.rpc.compound.status != NFS4_OK || lock_owner->lost)
		nfs4_lock_owner_lose(client, lock_owner);
	return 0;
}

static int lose_if_changed(struct nfs4_client *client,
			   struct nfs4_lock_owner *lock_owner)
{
	struct nfs4_control control;
	uint64_t change = 0;
	int rc;

	begin(&control, client, NFS4_STAT_GETATTR, lock_owner->open);
	rc = ask(&control, lock_owner->open, NFS4_GET_CHANGE, NULL, &change);
	if (!rc && (!change || change != lock_owner->change))
		nfs4_lock_owner_lose(client, lock_owner);
	return rc;
}

static int regain_lock_owner(struct nfs4_client *client,
			     struct nfs4_lock_owner *lock_owner)
{
	const struct lock_range *range;
	uint64_t offset = 0;
	int rc = 0;

	if (lock_owner->recovered_epoch == client->epoch)
		return 0;
	while (!rc && !lock_owner->lost &&
	       (range = lock_ranges_from(&lock_owner->ranges, offset))) {
		offset = range->last + 1;
		rc = regain_range(client, lock_owner, range);
		if (!offset)
			break;
	}
	if (!rc && !lock_owner->lost && !client->reclaim_due)
		rc = lose_if_changed(client, lock_owner);
	if (!rc)
		lock_owner->recovered_epoch = client->epoch;
	nfs4_record_lock_owner(lock_owner);
	return rc;
}

/*
 * The call itself failed. If a lone SEQUENCE does not, that is down to this
 * file or its user, for whom the others must not wait for ever.
 */
static int note_fault(struct nfs4_client *client, struct nfs4_open *open)
{
	uint32_t flags;
	int rc = nfs4_renew_lease(client, &flags);

	if (rc)
		return rc;
	if (++open->faults < NFS4_MAX_FAILURES)
		return -EINPROGRESS;
	nfs4_open_lose(client, open);
	return 0;
}

static int recover(struct nfs4_client *client, struct nfs4_open *open)
{
	int rc;

	if (open->recovered_epoch == client->epoch)
		return 0;
	rc = regain_open(client, open) ?:
		     nfs4_visit_lock_owners(client, open, regain_lock_owner);
	if (rc && rc != -EINPROGRESS && rc != -ERESTART && !nfs4_unanswered(rc))
		rc = note_fault(client, open);
	if (rc)
		return rc;
	open->recovered_epoch = client->epoch;
	open->missed_grace = false;
	open->faults = 0;
	return 0;
}

/* What missed one grace period has no claim in the next either. */
static int reclaim(struct nfs4_client *client, struct nfs4_open *open)
{
	int rc = open->missed_grace ? 0 : recover(client, open);

	return rc == -EINPROGRESS && open->missed_grace ? 0 : rc;
}

static int complete(struct nfs4_client *client)
{
	struct nfs4_control control;
	int rc;

	nfs4_control_init(&control, client, NFS4_STAT_RECLAIM_COMPLETE);
	rc = nfs4_control_run(&control, NFS4_RECLAIM_COMPLETE, NULL, NULL);
	if (rc)
		return rc;
	/* If it still asks for reclaims after this, they would never end. */
	if (control.rpc.compound.status == NFS4ERR_COMPLETE_ALREADY)
		client->restart_flag_stuck = true;
	else if (control.rpc.compound.status != NFS4_OK)
		return nfs4_errno(control.rpc.compound.status);
	client->reclaim_due = false;
	nfs4_record_client(client);
	return 0;
}

int nfs4_reclaim(struct nfs4_client *client)
{
	int rc = 0;

	if (client->reclaim_due)
		rc = nfs4_visit_opens(client, reclaim) ?: complete(client);
	if (!rc)
		rc = nfs4_visit_opens(client, recover);
	client->recovery_due = rc != 0;
	return rc;
}
