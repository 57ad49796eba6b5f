// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/record.h"

#include "rpc/nfs/lock/record.h"

_Static_assert(NFS4_OPAQUE_LIMIT == sizeof((struct ledger_bytes){ 0 }.data),
	       "a server's name must fit");

/* The client ID */

int nfs4_record_add_client(struct nfs4_client *client)
{
	struct ledger *ledger = client->fs->ledger;

	if (!ledger)
		return 0;
	client->record = ledger_add(ledger, sizeof(*client->record));
	if (!client->record)
		return -ENOMEM;
	memcpy(client->record->owner, client->owner, sizeof(client->owner));
	ledger_publish(client->record, LEDGER_NFS4_CLIENT);
	return 0;
}

static void put_bytes(struct ledger_bytes *to, const bytes4 *from)
{
	to->len = from->len;
	memcpy(to->data, from->data, from->len);
}

/* The client ID goes last: with an old one, an heir begins another epoch. */
void nfs4_record_client(const struct nfs4_client *client)
{
	struct ledger_nfs4_client *record = client->record;

	if (!record)
		return;
	record->reclaim_due = client->reclaim_due;
	ledger_fence();
	record->epoch = client->epoch;
	record->create_sequence = client->create_sequence;
	record->lease_seconds = client->lease_seconds;
	record->verifier = client->incarnation;
	record->minor_id = client->server.minor_id;
	put_bytes(&record->major_id, &client->server.major_id);
	put_bytes(&record->scope, &client->server.server_scope);
	record->max_request = client->channel.maxrequestsize;
	record->max_response = client->channel.maxresponsesize;
	record->max_cached = client->channel.maxresponsesize_cached;
	record->max_operations = client->channel.maxoperations;
	ledger_fence();
	record->clientid = client->server.clientid;
}

/* Until the sequence is recorded, an heir gets the same session again. */
void nfs4_record_session(const struct nfs4_client *client, bool second,
			 const sessionid4 session)
{
	nfs4_record_client(client);
	ledger_fence();
	if (!client->record)
		return;
	memset(client->record->unanswered, 0,
	       sizeof(client->record->unanswered));
	memcpy(client->record->sessions[second], session, sizeof(sessionid4));
}

/* Opens, and what is to be given back */

static void put_state(struct ledger_stateid *to, const struct nfs4_state *from)
{
	bool same = to->owner == from->owner &&
		    !memcmp(to->other, from->id.other, sizeof(to->other));

	if (!same) {
		to->epoch = 0;
		ledger_fence();
		to->owner = from->owner;
		memcpy(to->other, from->id.other, sizeof(to->other));
		ledger_fence();
	}
	to->epoch = from->epoch;
}

static void put_handle(struct rdmanfs_fh *to, const struct rdmanfs_fh *from)
{
	memcpy(to->data, from->data, from->len);
	to->len = from->len;
}

void nfs4_record_open(const struct nfs4_open *open)
{
	if (!open->record)
		return;
	put_handle(&open->record->fh, &open->fh);
	open->record->access = open->access;
	put_state(&open->record->id, &open->state);
}

int nfs4_record_add_open(const struct nfs4_client *client,
			 struct nfs4_open *open)
{
	if (!client->record)
		return 0;
	open->record = ledger_add(client->fs->ledger, sizeof(*open->record));
	if (!open->record)
		return -ENOMEM;
	open->record->cred = open->cred;
	nfs4_record_open(open);
	ledger_publish(open->record, LEDGER_NFS4_OPEN);
	return 0;
}

void *nfs4_record_add_opening(const struct nfs4_client *client,
			      const struct nfs4_open *open,
			      const struct rdmanfs_fh *fh, const char *name)
{
	size_t length = name ? strlen(name) : 0;
	struct ledger_nfs4_state *record =
		client->record ? ledger_add(client->fs->ledger,
					    sizeof(*record) + length + 1) :
				 NULL;

	if (!record)
		return NULL;
	record->access = open->access;
	record->id.owner = open->state.owner;
	record->id.epoch = client->epoch;
	record->cred = open->cred;
	put_handle(&record->fh, fh);
	if (name)
		memcpy(record->name, name, length + 1);
	ledger_publish(record, LEDGER_NFS4_OPENING);
	return record;
}

static uint8_t kind_of(const struct nfs4_cleanup *cleanup)
{
	if (cleanup->kind == NFS4_CLEANUP_CLOSE)
		return LEDGER_NFS4_OPEN;
	return cleanup->kind == NFS4_CLEANUP_UNLOCK ?
		       LEDGER_NFS4_UNWANTED_LOCKS :
		       LEDGER_NFS4_DELEGATION;
}

void nfs4_record_cleanup(const struct nfs4_client *client,
			 struct nfs4_cleanup *cleanup)
{
	struct ledger_nfs4_state *record =
		client->record ?
			ledger_add(client->fs->ledger, sizeof(*record)) :
			NULL;

	if (!record)
		return;
	record->id.epoch = client->epoch;
	memcpy(record->id.other, cleanup->stateid.other,
	       sizeof(record->id.other));
	record->cred = cleanup->cred;
	put_handle(&record->fh, &cleanup->fh);
	ledger_publish(record, kind_of(cleanup));
	cleanup->record = record;
}

void nfs4_record_cleanup_end(const struct nfs4_client *client,
			     struct nfs4_cleanup *cleanup)
{
	ledger_remove(client->fs->ledger, cleanup->record);
	cleanup->record = NULL;
}

/* Locks */

void nfs4_record_lock_owner(const struct nfs4_lock_owner *lock_owner)
{
	struct ledger_nfs4_lock_owner *record = lock_owner->record;

	if (!record)
		return;
	record->lost |= lock_owner->lost;
	ledger_fence();
	put_state(&record->id, &lock_owner->state);
	ledger_fence();
	record->recovered_epoch = lock_owner->recovered_epoch;
	record->change = lock_owner->change;
}

int nfs4_record_add_lock_owner(const struct nfs4_client *client,
			       struct nfs4_lock_owner *lock_owner)
{
	struct ledger *ledger = client->fs->ledger;

	if (!ledger)
		return 0;
	lock_owner->record = ledger_add(ledger, sizeof(*lock_owner->record));
	if (!lock_owner->record)
		return -ENOMEM;
	lock_owner->record->open =
		ledger_ref_of(ledger, lock_owner->open->record);
	lock_owner->record->caller_id = lock_owner->caller_id;
	nfs4_record_lock_owner(lock_owner);
	ledger_publish(lock_owner->record, LEDGER_NFS4_LOCK_OWNER);
	return 0;
}

void nfs4_record_ranges(const struct nfs4_client *client,
			struct nfs4_lock_owner *lock_owner)
{
	struct ledger_nfs4_lock_owner *record = lock_owner->record;

	if (record && lock_record_ranges(client->fs->ledger, record,
					 &record->ranges, &lock_owner->ranges))
		record->lost = true;
}

void nfs4_record_request(const struct nfs4_lock_owner *lock_owner,
			 const struct lock_range *request)
{
	if (!lock_owner->record)
		return;
	nfs4_record_lock_owner(lock_owner);
	ledger_fence();
	if (request)
		lock_record_range(&lock_owner->record->request, request);
	else
		lock_owner->record->request.type = LEDGER_LOCK_NONE;
}

void nfs4_record_lock_owner_end(const struct nfs4_client *client,
				const struct nfs4_lock_owner *lock_owner)
{
	if (!lock_owner->record)
		return;
	lock_record_no_ranges(client->fs->ledger, &lock_owner->record->ranges);
	ledger_remove(client->fs->ledger, lock_owner->record);
}
