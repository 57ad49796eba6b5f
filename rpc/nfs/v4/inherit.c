// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/inherit.h"

#include <stdlib.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/lock/record.h"
#include "rpc/nfs/v4/delegation.h"
#include "rpc/nfs/v4/record.h"

static void take_bytes(bytes4 *to, const struct ledger_bytes *from)
{
	to->len = MIN(from->len, sizeof(to->data));
	memcpy(to->data, from->data, to->len);
}

static void take_client(struct nfs4_client *client,
			struct ledger_nfs4_client *record)
{
	client->record = record;
	memcpy(client->owner, record->owner, sizeof(client->owner) - 1);
	client->incarnation = record->verifier;
	client->epoch = record->epoch;
	client->create_sequence = record->create_sequence;
	client->lease_seconds = MAX(record->lease_seconds, 1);
	client->reclaim_due = record->reclaim_due;
	client->server.clientid = record->clientid;
	client->server.minor_id = record->minor_id;
	take_bytes(&client->server.major_id, &record->major_id);
	take_bytes(&client->server.server_scope, &record->scope);
	client->channel.maxrequestsize = record->max_request;
	client->channel.maxresponsesize = record->max_response;
	client->channel.maxresponsesize_cached = record->max_cached;
	client->channel.maxoperations = record->max_operations;
	client->last_owner = ledger_first_number(client->fs->ledger);
	client->recovery_due = true;
	client->inheriting = true;
	client->has_old_sessions = true;
}

static struct nfs4_state state_of(const struct ledger_stateid *record)
{
	struct nfs4_state state = { .epoch = record->epoch,
				    .owner = record->owner };

	memcpy(state.id.other, record->other, sizeof(record->other));
	return state;
}

static bool is_whole(const struct ledger_nfs4_state *record)
{
	return ledger_handle_is_whole(&record->fh) &&
	       ledger_cred_is_whole(&record->cred);
}

/* Its first reference is for as long as the ledger is being adopted. */
static int take_open(struct nfs4_client *client,
		     struct ledger_nfs4_state *record)
{
	struct nfs4_open *open;

	if (!is_whole(record))
		return -EBADMSG;
	open = calloc(1, sizeof(*open));
	if (!open)
		return -ENOMEM;
	open->refs = 1;
	open->record = record;
	open->state = state_of(&record->id);
	open->access = record->access;
	open->fh = record->fh;
	open->cred = record->cred;
	CDS_INIT_LIST_HEAD(&open->lock_owners);
	cds_list_add_tail(&open->link, &client->opens);
	return nfs_heirs_add(&client->inherited_opens,
			     ledger_ref_of(client->fs->ledger, record), open);
}

int nfs4_inherit_client(struct nfs4_client *client)
{
	struct ledger *ledger = client->fs->ledger;
	struct ledger_nfs4_state *open;
	struct ledger_nfs4_client *record;

	ledger_for_each(record, ledger, LEDGER_NFS4_CLIENT)
		take_client(client, record);
	if (!client->record)
		return -EBADMSG;
	nfs4_delegations_expect_calls(client);
	ledger_for_each(open, ledger, LEDGER_NFS4_OPEN) {
		int rc = take_open(client, open);

		if (rc)
			return rc;
	}
	return 0;
}

/* A file that was being closed may have had its open given back. */
int nfs4_inherit_open(struct nfs4_client *client, struct rdmanfs_file *file,
		      ledger_ref record)
{
	struct nfs4_open *open = nfs_heir_of(&client->inherited_opens, record);

	if (open && open->state.owner && !open->has_file &&
	    !nfs_handle_compare(&open->fh, file->fh)) {
		open->refs++;
		open->has_file = true;
		((struct nfs4_file *)file->state)->open = open;
		return 0;
	}
	if (nfs4_open_create(client, file))
		return -ENOMEM;
	nfs4_open_of(file)->fh = *file->fh;
	nfs4_record_open(nfs4_open_of(file));
	return 0;
}

/* Locks */

static int take_ranges(const struct lock_adoption *adoption,
		       struct nfs4_lock_owner *lock_owner)
{
	const struct rdmanfs_file *file = lock_owner->unfinished.file;
	int rc = lock_adopt_ranges(adoption, lock_owner->record->ranges,
				   &lock_owner->open->fh, lock_owner->caller_id,
				   &lock_owner->ranges);

	if (!rc && file) {
		nfs_file_get(nfs_heir_of(adoption->files, file->record));
		rc = lock_adopt_owner(adoption, file, lock_owner->caller_id);
	}
	if (!cds_list_empty(&lock_owner->ranges))
		file = lock_ranges_from(&lock_owner->ranges, 0)->file;
	if (file) {
		cds_hlist_add_head(&lock_owner->inode_link,
				   &nfs4_inode_of(file)->lock_owners);
		lock_owner->listed = true;
	}
	return rc;
}

static int take_lock_owner(struct nfs4_client *client,
			   const struct lock_adoption *adoption,
			   struct nfs4_open *open,
			   struct ledger_nfs4_lock_owner *record)
{
	struct nfs4_lock_owner *lock_owner = calloc(1, sizeof(*lock_owner));
	struct lock_range *unfinished;
	int rc;

	if (!lock_owner)
		return -ENOMEM;
	lock_owner->record = record;
	lock_owner->caller_id = record->caller_id;
	lock_owner->state = state_of(&record->id);
	lock_owner->change = record->change;
	lock_owner->recovered_epoch = record->recovered_epoch;
	lock_owner->lost = record->lost;
	lock_owner->open = open;
	open->refs++;
	CDS_INIT_LIST_HEAD(&lock_owner->ranges);
	cds_list_add_tail(&lock_owner->open_link, &open->lock_owners);

	unfinished = &lock_owner->unfinished;
	*unfinished = lock_adopt_range(adoption, &open->fh, &record->request);
	rc = take_ranges(adoption, lock_owner);
	/* It may have been giving them up. */
	if (lock_owner->lost || (!lock_owner->state.epoch && !unfinished->file))
		nfs4_lock_owner_lose(client, lock_owner);
	nfs4_lock_owner_retire(client, lock_owner);
	return rc;
}

static int take_lock_owners(struct nfs4_client *client,
			    const struct lock_adoption *adoption)
{
	struct ledger_nfs4_lock_owner *record;

	lock_drop_unused_ranges(client->fs->ledger, LEDGER_NFS4_LOCK_OWNER);
	ledger_for_each(record, client->fs->ledger, LEDGER_NFS4_LOCK_OWNER) {
		struct nfs4_open *open =
			nfs_heir_of(&client->inherited_opens, record->open);
		int rc =
			open ? take_lock_owner(client, adoption, open, record) :
			       -EBADMSG;

		if (rc)
			return rc;
	}
	return 0;
}

/* What nobody wants */

static void fill_cleanup(struct nfs4_cleanup *cleanup,
			 struct ledger_nfs4_state *record)
{
	cleanup->record = record;
	cleanup->fh = record->fh;
	cleanup->cred = record->cred;
	if (cleanup->kind != NFS4_CLEANUP_UNDO_OPEN) {
		cleanup->stateid = state_of(&record->id).id;
		return;
	}
	cleanup->open.owner = record->id.owner;
	cleanup->open.access = record->access;
	memcpy(cleanup->open.names, record->name,
	       strnlen(record->name, RDMANFS_MAX_NAME));
}

static int give_back_all(struct nfs4_client *client, uint8_t record_kind,
			 enum nfs4_cleanup_kind kind)
{
	struct ledger *ledger = client->fs->ledger;
	struct ledger_nfs4_state *record;

	ledger_for_each(record, ledger, record_kind) {
		struct nfs4_cleanup *cleanup;

		if (record->id.epoch != client->epoch || !is_whole(record)) {
			ledger_remove(ledger, record);
			continue;
		}
		cleanup = nfs4_cleanup_add(client, kind, NULL);
		if (!cleanup)
			return -ENOMEM;
		fill_cleanup(cleanup, record);
	}
	return 0;
}

static void reopened(struct nfs4_client *client, struct nfs4_cleanup *cleanup)
{
	nfs4_open_put(client, cleanup->reopened);
	free(cleanup);
}

/* Only an open keeps a file that another client removes (RFC 8881 10.4.4). */
static void reopen_if_delegated(struct nfs4_client *client,
				struct nfs4_open *open)
{
	struct nfs4_cleanup *cleanup =
		open->has_file && !open->state.epoch ?
			nfs4_cleanup_add(client, NFS4_CLEANUP_REOPEN, open) :
			NULL;

	if (!cleanup)
		return;
	open->refs++;
	cleanup->reopened = open;
	cleanup->free = reopened;
}

int nfs4_inherit_rest(struct nfs4_client *client, const struct nfs_heirs *files,
		      nfs_locked_fn locked, void *context)
{
	const struct lock_adoption adoption = { client->fs->ledger, files,
						locked, context };
	struct nfs_heirs *opens = &client->inherited_opens;
	int rc = give_back_all(client, LEDGER_NFS4_UNWANTED_LOCKS,
			       NFS4_CLEANUP_UNLOCK);

	rc = rc ?: take_lock_owners(client, &adoption);
	if (rc)
		return rc;
	for (size_t i = 0; i < opens->count; i++) {
		reopen_if_delegated(client, opens->each[i].object);
		nfs4_open_put(client, opens->each[i].object);
	}
	nfs_heirs_clear(opens);
	return give_back_all(client, LEDGER_NFS4_OPENING, NFS4_CLEANUP_UNDO_OPEN) ?:
		       give_back_all(client, LEDGER_NFS4_DELEGATION,
				     NFS4_CLEANUP_RETURN_DELEGATION);
}
