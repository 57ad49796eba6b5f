// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/chore.h"

#include <errno.h>
#include <stdlib.h>

#include "rpc/nfs/inode.h"
#include "rpc/nfs/v4/state.h"

static void begin(struct nfs4_errand *errand, struct nfs4_client *client,
		  enum nfs4_stat stat, const struct nfs4_chore *chore)
{
	nfs4_errand_init_file(errand, client, stat, &chore->fh, &chore->cred);
}

/* Also how a revocation is acknowledged (RFC 8881 section 18.38.3). */
static int free_stateid(struct nfs4_client *client,
			const struct nfs4_chore *chore)
{
	struct nfs4_errand errand;

	nfs4_errand_init(&errand, client, NFS4_STAT_FREE_STATEID);
	errand.cred = &chore->cred;
	errand.yields = true;
	return nfs4_errand_run(&errand, NFS4_FREE_STATEID, &chore->stateid,
			       NULL);
}

static int close_file(struct nfs4_client *client,
		      const struct nfs4_chore *chore)
{
	const CLOSE4args args = { .open_stateid = chore->stateid };
	struct nfs4_errand errand;
	stateid4 closed;
	int rc;

	begin(&errand, client, NFS4_STAT_CLOSE, chore);
	rc = nfs4_errand_run(&errand, NFS4_CLOSE, &args, &closed);
	if (rc || errand.compound.status == NFS4_OK)
		return rc;
	return free_stateid(client, chore);
}

static int unlock(struct nfs4_client *client, const struct nfs4_chore *chore)
{
	const LOCKU4args args = {
		.locktype = WRITE_LT,
		.lock_stateid = chore->stateid,
		.length = UINT64_MAX,
	};
	struct nfs4_errand errand;
	stateid4 unlocked;
	int rc;

	begin(&errand, client, NFS4_STAT_LOCKU, chore);
	rc = nfs4_errand_run(&errand, NFS4_LOCKU, &args, &unlocked);
	return rc ? rc : free_stateid(client, chore);
}

/* Unlocking takes a stateid, which only the same LOCK can tell us. */
static int undo_lock(struct nfs4_client *client, struct nfs4_chore *chore)
{
	struct nfs4_errand errand;
	stateid4 stateid;
	int rc;

	begin(&errand, client, NFS4_STAT_LOCK, chore);
	rc = nfs4_errand_run(&errand, NFS4_LOCK, &chore->lock, &stateid);
	if (rc || errand.compound.status != NFS4_OK)
		return rc;
	chore->kind = NFS4_CHORE_UNLOCK;
	chore->stateid = stateid;
	chore->stateid.seqid = 0;
	return unlock(client, chore);
}

/* So does closing: an OPEN by the same owner gives the same one. */
static int undo_open(struct nfs4_client *client, struct nfs4_chore *chore)
{
	struct nfs4_open open = {
		.state.owner = chore->open.owner,
		.access = chore->open.access,
		.cred = chore->cred,
	};
	struct nfs4_errand errand;
	OPEN4resok grant;
	OPEN4args args;
	int rc;

	nfs4_open_args(client, &open, &args);
	if (chore->open.name[0]) {
		args.claim.claim = CLAIM_NULL;
		args.claim.open_claim4_u.file = chore->open.name;
	}
	begin(&errand, client, NFS4_STAT_OPEN, chore);
	nfs4_add(&errand.compound, NFS4_OPEN, &args, &grant);
	rc = nfs4_errand_run(&errand, NFS4_GETFH, NULL, &open.fh);
	if (!rc && errand.compound.status == NFS4_OK)
		nfs4_open_decline(client, &open, &grant);
	return rc;
}

static int perform(struct nfs4_client *client, struct nfs4_chore *chore)
{
	struct nfs4_errand errand;

	switch (chore->kind) {
	case NFS4_CHORE_CLOSE:
		return close_file(client, chore);
	case NFS4_CHORE_UNLOCK:
		return unlock(client, chore);
	case NFS4_CHORE_UNDO_LOCK:
		return undo_lock(client, chore);
	case NFS4_CHORE_UNDO_OPEN:
		return undo_open(client, chore);
	case NFS4_CHORE_RETURN_DELEGATION:
		begin(&errand, client, NFS4_STAT_DELEGRETURN, chore);
		return nfs4_errand_run(&errand, NFS4_DELEGRETURN,
				       &chore->stateid, NULL);
	default:
		nfs4_errand_init_alone(&errand, client,
				       NFS4_STAT_DESTROY_SESSION);
		errand.impatient = true;
		return nfs4_errand_run(&errand, NFS4_DESTROY_SESSION,
				       chore->session, NULL);
	}
}

bool nfs4_chore_ready(struct nfs4_client *client)
{
	return !cds_list_empty(&client->chores) ||
	       (!cds_list_empty(&client->old_sessions) && !client->stragglers);
}

/* Other files' chores go first; those of one file keep their order. */
static void postpone(struct cds_list_head *chores, const struct rdmanfs_fh *fh)
{
	struct nfs4_chore *chore, *next;
	CDS_LIST_HEAD(postponed);

	cds_list_for_each_entry_safe(chore, next, chores, link) {
		if (nfs_handle_compare(&chore->fh, fh))
			continue;
		cds_list_del(&chore->link);
		cds_list_add_tail(&chore->link, &postponed);
	}
	cds_list_splice(&postponed, chores->prev);
}

int nfs4_chore_do(struct nfs4_client *client)
{
	struct cds_list_head *list = cds_list_empty(&client->chores) ?
					     &client->old_sessions :
					     &client->chores;
	struct nfs4_chore *chore =
		cds_list_first_entry(list, struct nfs4_chore, link);
	int rc = perform(client, chore);

	if (rc == -EINPROGRESS)
		postpone(list, &chore->fh);
	/* Worth another try only if the server has not had its say. */
	if (rc != -ERESTART && rc != -EINPROGRESS && !nfs4_unanswered(rc)) {
		cds_list_del(&chore->link);
		free(chore);
	}
	return rc;
}
