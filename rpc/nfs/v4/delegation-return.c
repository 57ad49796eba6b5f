// SPDX-License-Identifier: BSD-3-Clause
/*
 * Before DELEGRETURN, the server must learn of the opens that rest on the
 * delegation (RFC 8881 section 10.4.4). Locks need nothing: they are always the
 * server's. After a recall it is also sent our unwritten data, but we wait only
 * so long for that, since the opens are enough to write it afterwards.
 *
 * Nothing here waits for the application, or for one file: what cannot go on is
 * given a time to try again.
 */
#include "rpc/nfs/v4/delegation-return.h"

#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/v4/control.h"
#include "rpc/nfs/write/sync.h"

#define WRITE_POLL_MS 2

struct nfs4_delegation *nfs4_return_next(struct nfs4_client *client,
					 uint64_t *wake)
{
	struct nfs4_delegation *delegation;
	uint64_t now = nfs4_now_ms();

	cds_list_for_each_entry(delegation, &client->delegations.given_up,
				link) {
		if (delegation->retry_at <= now)
			return delegation;
		*wake = MIN(*wake, delegation->retry_at);
	}
	return NULL;
}

static int claim(struct nfs4_client *client, struct nfs4_delegation *delegation,
		 struct nfs4_open *open)
{
	uint64_t owner = open->state.owner;
	struct nfs4_control control;
	OPEN4resok grant;
	OPEN4args args;
	int rc;

	nfs4_open_args(client, open, &args);
	args.claim.claim = CLAIM_DELEG_CUR_FH;
	args.claim.open_claim4_u.delegation = delegation->cleanup.stateid;
	nfs4_control_init_file(&control, client, NFS4_STAT_OPEN, &open->fh,
			       &open->cred);
	rc = nfs4_control_run(&control, NFS4_OPEN, &args, &grant);
	/* What a restart took is to be reclaimed. */
	if (!rc && client->restart_reported)
		return -ERESTART;
	if (rc || control.rpc.compound.status != NFS4_OK)
		return rc;
	if (open->state.owner == owner)
		nfs4_open_granted(client, open, &grant, client->epoch);
	else
		nfs4_open_decline(client, open, &grant);
	return 0;
}

/* An open that is refused is tried again, the usual way, when it is used. */
static int claim_first(struct nfs4_client *client,
		       struct nfs4_delegation *delegation)
{
	struct nfs4_open *open = cds_list_first_entry(
		&delegation->opens, struct nfs4_open, delegation_link);
	int rc = 0;

	open->refs++;
	if (!nfs4_state_valid(client, &open->state))
		rc = claim(client, delegation, open);
	if (rc == -EINPROGRESS)
		delegation->retry_at =
			nfs4_now_ms() + nfs4_backoff_ms(delegation->delays++);
	else if (rc != -ERESTART && !nfs4_unanswered(rc))
		nfs4_open_leave_delegation(open);
	nfs4_open_put(client, open);
	return rc == -EINPROGRESS ? 0 : rc;
}

static void write_back(struct nfs4_client *client,
		       struct nfs4_delegation *delegation)
{
	bool written;

	pthread_mutex_unlock(&client->lock);
	written = nfs_writeback_hasten(delegation->inode,
				       &delegation->last_write);
	pthread_mutex_lock(&client->lock);
	if (written)
		delegation->write_back_until = 0;
	else
		delegation->retry_at = nfs4_now_ms() + WRITE_POLL_MS;
}

static void let_go(struct nfs4_client *client,
		   struct nfs4_delegation *delegation, bool must_return)
{
	const struct nfs_inode_class *class = client->fs->inode_class;
	struct nfs_inode *inode = delegation->inode;

	cds_list_del(&delegation->link);
	delegation->inode = NULL;
	if (!must_return || delegation->epoch != client->epoch)
		nfs4_delegation_free(client, &delegation->cleanup);
	else if (delegation->urgent)
		cds_list_add(&delegation->cleanup.link, &client->cleanups);
	else
		cds_list_add_tail(&delegation->cleanup.link, &client->cleanups);
	pthread_mutex_unlock(&client->lock);
	if (class && class->undelegated)
		class->undelegated(inode);
	nfs_inode_unpin(inode);
	pthread_mutex_lock(&client->lock);
}

int nfs4_return_step(struct nfs4_client *client,
		     struct nfs4_delegation *delegation)
{
	if (!cds_list_empty(&delegation->opens))
		return claim_first(client, delegation);
	if (nfs4_now_ms() < delegation->write_back_until)
		write_back(client, delegation);
	else
		let_go(client, delegation, true);
	return 0;
}

/* The delegation itself is not reclaimed (section 10.2.1). */
void nfs4_returns_after_restart(struct nfs4_client *client)
{
	struct nfs4_delegation *delegation;
	struct nfs4_open *open;

	cds_list_for_each_entry(delegation, &client->delegations.given_up,
				link) {
		if (delegation->epoch == client->epoch)
			continue;
		cds_list_for_each_entry(open, &delegation->opens,
					delegation_link)
			open->state.epoch = delegation->epoch;
		nfs4_delegation_drop_opens(delegation);
		delegation->write_back_until = 0;
	}
}

void nfs4_returns_finish(struct nfs4_client *client, bool must_return)
{
	struct cds_list_head *given_up = &client->delegations.given_up;

	nfs4_delegations_give_up_all(client);
	while (!cds_list_empty(given_up)) {
		struct nfs4_delegation *delegation = cds_list_first_entry(
			given_up, struct nfs4_delegation, link);

		nfs4_delegation_drop_opens(delegation);
		let_go(client, delegation, must_return);
	}
}
