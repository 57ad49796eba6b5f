// SPDX-License-Identifier: BSD-3-Clause
/*
 * A visit calls the server, and so drops the lock. A pass therefore keeps no
 * place in a list: it moves each open from "unchecked_opens" back to "opens",
 * and stamps each lock-owner with its number. What it visits is kept alive.
 */
#include "rpc/nfs/v4/recovery.h"

static struct nfs4_lock_owner *next_lock_owner(const struct nfs4_client *client,
					       struct nfs4_open *open)
{
	struct nfs4_lock_owner *lock_owner;

	cds_list_for_each_entry(lock_owner, &open->lock_owners, open_link)
		if (lock_owner->pass != client->pass)
			return lock_owner;
	return NULL;
}

static bool ends_pass(int rc)
{
	return rc && rc != -EINPROGRESS;
}

static int worst(int so_far, int rc)
{
	return rc ? rc : so_far;
}

int nfs4_visit_lock_owners(struct nfs4_client *client, struct nfs4_open *open,
			   int (*visit)(struct nfs4_client *client,
					struct nfs4_lock_owner *lock_owner))
{
	struct nfs4_lock_owner *lock_owner;
	int rc = 0;

	while (!ends_pass(rc) && (lock_owner = next_lock_owner(client, open))) {
		lock_owner->pass = client->pass;
		lock_owner->in_recovery = true;
		rc = worst(rc, visit(client, lock_owner));
		lock_owner->in_recovery = false;
		nfs4_lock_owner_retire(client, lock_owner);
	}
	return rc;
}

/* Files are opened and closed meanwhile, so moving them marks the way. */
int nfs4_visit_opens(struct nfs4_client *client,
		     int (*visit)(struct nfs4_client *client,
				  struct nfs4_open *open))
{
	int rc = 0;

	client->pass++;
	cds_list_splice(&client->opens, &client->unchecked_opens);
	CDS_INIT_LIST_HEAD(&client->opens);
	while (!ends_pass(rc) && !cds_list_empty(&client->unchecked_opens)) {
		struct nfs4_open *open = cds_list_first_entry(
			&client->unchecked_opens, struct nfs4_open, link);

		cds_list_del(&open->link);
		cds_list_add_tail(&open->link, &client->opens);
		open->refs++;
		rc = worst(rc, visit(client, open));
		nfs4_open_put(client, open);
	}
	return rc;
}

/* Returns 1 if the server has revoked the state, and we still count on it. */
static int is_revoked(struct nfs4_client *client,
		      const struct nfs4_state *state)
{
	struct nfs4_state tested = *state;
	const TEST_STATEID4args args = { { 1, &tested.id } };
	struct nfs4_control control;
	TEST_STATEID4resok result;
	int rc;

	if (!nfs4_state_valid(client, state))
		return 0;
	nfs4_control_init(&control, client, NFS4_STAT_TEST_STATEID);
	control.yields = true;
	rc = nfs4_control_run(&control, NFS4_TEST_STATEID, &args, &result);
	if (rc)
		return rc;
	/* What a restart took is to be reclaimed. */
	if (client->restart_reported)
		return -ERESTART;
	return control.rpc.compound.status == NFS4_OK &&
	       nfs4_stateid_refused(result.TEST_STATEID4resok_u.status) &&
	       nfs4_state_valid(client, state) && state->owner == tested.owner;
}

static int test_lock_owner(struct nfs4_client *client,
			   struct nfs4_lock_owner *lock_owner)
{
	int rc = is_revoked(client, &lock_owner->state);

	if (rc > 0 && !lock_owner->freeing)
		nfs4_lock_owner_lose(client, lock_owner);
	return rc < 0 ? rc : 0;
}

static int test_open(struct nfs4_client *client, struct nfs4_open *open)
{
	int rc = is_revoked(client, &open->state);

	if (rc > 0)
		nfs4_open_lose(client, open);
	return rc < 0 ? rc :
			nfs4_visit_lock_owners(client, open, test_lock_owner);
}

int nfs4_find_revoked(struct nfs4_client *client)
{
	return nfs4_visit_opens(client, test_open);
}
