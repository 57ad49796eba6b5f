// SPDX-License-Identifier: BSD-3-Clause
/*
 * Whoever drops state without a call queues a cleanup, and the manager does
 * them in order. One stays queued until the server has had its say, whatever
 * that is; a new epoch discards those whose state is gone anyway.
 *
 * CLOSEs and DELEGRETURNs of one user share a compound.
 *
 * An OPEN or a first LOCK whose reply we never saw has left us no stateid. It
 * is undone by making it again, with the same owner, and giving that back.
 */
#include "rpc/nfs/v4/cleanup.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/v4/delegation.h"

/* How far down the list a compound looks for more to carry. */
#define MAX_PASSED (4 * NFS4_CLEANUP_BATCH)

static void begin(struct nfs4_control *control, struct nfs4_client *client,
		  enum nfs4_stat stat, const struct nfs4_cleanup *cleanup)
{
	nfs4_control_init_file(control, client, stat, &cleanup->fh,
			       &cleanup->cred);
}

/* Also how a revocation is acknowledged (RFC 8881 section 18.38.3). */
static int free_stateid(struct nfs4_client *client,
			const struct nfs4_cleanup *cleanup)
{
	struct nfs4_control control;

	nfs4_control_init(&control, client, NFS4_STAT_FREE_STATEID);
	control.cred = &cleanup->cred;
	control.yields = true;
	return nfs4_control_run(&control, NFS4_FREE_STATEID, &cleanup->stateid,
				NULL);
}

static bool can_share(const struct nfs4_cleanup *cleanup)
{
	return cleanup->kind == NFS4_CLEANUP_CLOSE ||
	       cleanup->kind == NFS4_CLEANUP_RETURN_DELEGATION;
}

static bool same_user(const struct rpcrdma_cred *a,
		      const struct rpcrdma_cred *b)
{
	return a->uid == b->uid && a->gid == b->gid;
}

struct batch {
	struct nfs4_control control;
	unsigned int count;
	struct nfs4_cleanup *cleanups[NFS4_CLEANUP_BATCH];
	CLOSE4args closes[NFS4_CLEANUP_BATCH];
	stateid4 closed;
};

static void add(struct batch *batch, struct nfs4_cleanup *cleanup)
{
	struct nfs4_compound *compound = &batch->control.rpc.compound;
	CLOSE4args *args = &batch->closes[batch->count];

	if (batch->count)
		nfs4_add(compound, NFS4_PUTFH, &cleanup->fh, NULL);
	batch->cleanups[batch->count++] = cleanup;
	*args = (CLOSE4args){ .open_stateid = cleanup->stateid };
	if (cleanup->kind == NFS4_CLEANUP_CLOSE) {
		nfs4_add(compound, NFS4_CLOSE, args, &batch->closed);
		return;
	}
	/* A server may have granted again the very one that we keep. */
	if (cleanup->free != nfs4_delegation_free)
		nfs4_delegations_give_up_file(batch->control.client,
					      &cleanup->fh);
	args->open_stateid.seqid = 0;
	nfs4_add(compound, NFS4_DELEGRETURN, &args->open_stateid, NULL);
}

/* Nothing overtakes an unlock, which a CLOSE may have to follow. */
static void gather(struct batch *batch, struct nfs4_cleanup *first)
{
	struct nfs4_client *client = batch->control.client;
	const channel_attrs4 *channel = &client->channel;
	uint32_t most = MIN((channel->maxoperations - 1) / 2,
			    (uint32_t)NFS4_CLEANUP_BATCH);
	unsigned int passed = 0;
	struct nfs4_cleanup *cleanup;

	if (channel->maxresponsesize_cached < NFS4_CACHED_REPLY_MAX)
		most = 1;
	cds_list_for_each_entry(cleanup, &client->cleanups, link) {
		if (batch->count == most || !can_share(cleanup) ||
		    passed++ == MAX_PASSED)
			break;
		if (same_user(&cleanup->cred, &first->cred))
			add(batch, cleanup);
	}
}

/* Linux takes a DELEGRETURN of one that it has revoked, and still keeps it. */
static int free_if_revoked(const struct batch *batch, uint32_t count)
{
	struct nfs4_client *client = batch->control.client;
	int rc = 0;

	for (uint32_t i = 0; i < count && !rc && client->delegations.revoked;
	     i++)
		if (batch->cleanups[i]->kind == NFS4_CLEANUP_RETURN_DELEGATION)
			rc = free_stateid(client, batch->cleanups[i]);
	return rc;
}

/*
 * The first is the caller's to free. Of the others, one that fails stays, and
 * is dealt with when it comes first.
 */
static int give_back(struct nfs4_client *client, struct nfs4_cleanup *first)
{
	struct batch batch = { .count = 0 };
	const struct nfs4_compound *compound = &batch.control.rpc.compound;
	uint32_t done;
	int rc;

	begin(&batch.control, client,
	      first->kind == NFS4_CLEANUP_CLOSE ? NFS4_STAT_CLOSE :
						  NFS4_STAT_DELEGRETURN,
	      first);
	gather(&batch, first);
	batch.control.rpc.essential = 3;
	rc = nfs4_control_send(&batch.control);
	if (rc)
		return rc;
	if (compound->succeeded < batch.control.rpc.essential)
		return free_stateid(client, first);
	done = (compound->succeeded - 1) / 2;
	rc = free_if_revoked(&batch, done);
	for (uint32_t i = 1; i < done && !rc; i++)
		nfs4_cleanup_free(client, batch.cleanups[i]);
	return rc;
}

static int unlock(struct nfs4_client *client,
		  const struct nfs4_cleanup *cleanup)
{
	const LOCKU4args args = {
		.locktype = WRITE_LT,
		.lock_stateid = cleanup->stateid,
		.length = UINT64_MAX,
	};
	struct nfs4_control control;
	stateid4 unlocked;
	int rc;

	begin(&control, client, NFS4_STAT_LOCKU, cleanup);
	rc = nfs4_control_run(&control, NFS4_LOCKU, &args, &unlocked);
	return rc ? rc : free_stateid(client, cleanup);
}

/* Unlocking takes a stateid, which only the same LOCK can tell us. */
static int undo_lock(struct nfs4_client *client, struct nfs4_cleanup *cleanup)
{
	struct nfs4_control control;
	stateid4 stateid;
	int rc;

	begin(&control, client, NFS4_STAT_LOCK, cleanup);
	rc = nfs4_control_run(&control, NFS4_LOCK, &cleanup->lock, &stateid);
	if (rc || control.rpc.compound.status != NFS4_OK)
		return rc;
	cleanup->kind = NFS4_CLEANUP_UNLOCK;
	cleanup->stateid = stateid;
	cleanup->stateid.seqid = 0;
	return unlock(client, cleanup);
}

/* So does closing: an OPEN by the same owner gives the same one. */
static int undo_open(struct nfs4_client *client, struct nfs4_cleanup *cleanup)
{
	struct nfs4_open open = {
		.state.owner = cleanup->open.owner,
		.access = cleanup->open.access,
		.cred = cleanup->cred,
	};
	struct nfs4_control control;
	OPEN4resok grant;
	OPEN4args args;
	int rc;

	nfs4_open_args(client, &open, &args);
	begin(&control, client, NFS4_STAT_OPEN, cleanup);
	if (cleanup->open.names[0]) {
		args.claim.claim = CLAIM_NULL;
		args.claim.open_claim4_u.file = (char *)nfs4_add_lookups(
			&control.rpc.compound, cleanup->open.names,
			cleanup->open.folders);
	}
	nfs4_add(&control.rpc.compound, NFS4_OPEN, &args, &grant);
	rc = nfs4_control_run(&control, NFS4_GETFH, NULL, &open.fh);
	if (!rc && control.rpc.compound.status == NFS4_OK)
		nfs4_open_decline(client, &open, &grant);
	return rc;
}

/* It does not wait out a DELAY, which may be for that very delegation. */
static int reopen(struct nfs4_client *client, struct nfs4_cleanup *cleanup)
{
	struct nfs4_open *open = cleanup->reopened;
	uint64_t owner = open->state.owner;
	struct nfs4_control control;
	OPEN4resok grant;
	OPEN4args args;
	int rc;

	if (open->refs == 1 || nfs4_state_valid(client, &open->state))
		return 0;
	nfs4_open_args(client, open, &args);
	begin(&control, client, NFS4_STAT_OPEN, cleanup);
	rc = nfs4_control_run(&control, NFS4_OPEN, &args, &grant);
	if (rc || control.rpc.compound.status != NFS4_OK)
		return rc == -EINPROGRESS ? 0 : rc;
	if (open->state.owner == owner)
		nfs4_open_granted(client, open, &grant, client->epoch);
	else
		nfs4_open_decline(client, open, &grant);
	return 0;
}

static int perform(struct nfs4_client *client, struct nfs4_cleanup *cleanup)
{
	struct nfs4_control control;

	switch (cleanup->kind) {
	case NFS4_CLEANUP_CLOSE:
	case NFS4_CLEANUP_RETURN_DELEGATION:
		return give_back(client, cleanup);
	case NFS4_CLEANUP_UNLOCK:
		return unlock(client, cleanup);
	case NFS4_CLEANUP_UNDO_LOCK:
		return undo_lock(client, cleanup);
	case NFS4_CLEANUP_UNDO_OPEN:
		return undo_open(client, cleanup);
	case NFS4_CLEANUP_REOPEN:
		return reopen(client, cleanup);
	default:
		nfs4_control_init_alone(&control, client,
					NFS4_STAT_DESTROY_SESSION);
		control.yields = true;
		return nfs4_control_run(&control, NFS4_DESTROY_SESSION,
					cleanup->session, NULL);
	}
}

bool nfs4_cleanup_ready(struct nfs4_client *client)
{
	return !cds_list_empty(&client->cleanups) ||
	       (!cds_list_empty(&client->old_sessions) &&
		!client->old_slots_taken);
}

/* Other files' cleanups go first; those of one file keep their order. */
static void postpone(struct cds_list_head *cleanups,
		     const struct rdmanfs_fh *fh)
{
	struct nfs4_cleanup *cleanup, *next;
	CDS_LIST_HEAD(postponed);

	cds_list_for_each_entry_safe(cleanup, next, cleanups, link) {
		if (nfs_handle_compare(&cleanup->fh, fh))
			continue;
		cds_list_del(&cleanup->link);
		cds_list_add_tail(&cleanup->link, &postponed);
	}
	cds_list_splice(&postponed, cleanups->prev);
}

int nfs4_cleanup_do(struct nfs4_client *client)
{
	struct cds_list_head *list = cds_list_empty(&client->cleanups) ?
					     &client->old_sessions :
					     &client->cleanups;
	struct nfs4_cleanup *cleanup =
		cds_list_first_entry(list, struct nfs4_cleanup, link);
	int rc = perform(client, cleanup);

	if (rc == -EINPROGRESS)
		postpone(list, &cleanup->fh);
	/* Worth another try only if the server has not had its say. */
	if (rc != -ERESTART && rc != -EINPROGRESS && !nfs4_unanswered(rc))
		nfs4_cleanup_free(client, cleanup);
	return rc;
}
