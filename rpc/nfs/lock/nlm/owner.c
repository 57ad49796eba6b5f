// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/nlm/owner.h"

#include <stdlib.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"

#define SVID_WORDS (NLM_BLOCK_SVIDS / 64)

struct nlm_owner *nlm_owner_find(const struct nlm_inode *inode,
				 uint64_t caller_id)
{
	struct nlm_owner *owner;

	cds_hlist_for_each_entry_2(owner, &inode->owners, inode_link)
		if (owner->caller_id == caller_id)
			return owner;
	return NULL;
}

const struct lock_range *nlm_owners_conflict(const struct nlm_inode *inode,
					     uint64_t caller_id,
					     const struct lock_range *request)
{
	struct nlm_owner *owner;

	cds_hlist_for_each_entry_2(owner, &inode->owners, inode_link) {
		const struct lock_range *range =
			lock_ranges_conflict(&owner->ranges, request);

		if (range && owner->caller_id != caller_id && !owner->lost)
			return range;
	}
	return NULL;
}

/* The lowest, which keeps the roster short; NLM_STRANGER if there is none. */
static uint32_t free_index(struct nlm_client *client)
{
	for (size_t i = client->first_free_word; i < SVID_WORDS; i++) {
		uint64_t used = client->svids ? client->svids[i] : 0;

		if (!i)
			used |= UINT64_C(1) << NLM_STRANGER;
		client->first_free_word = i;
		if (~used)
			return i * 64 + __builtin_ctzll(~used);
	}
	return NLM_STRANGER;
}

static struct nlm_owner *allocate(struct nlm_client *client, uint32_t index)
{
	struct nlm_owner *owner;

	if (!client->svids)
		client->svids = calloc(SVID_WORDS, sizeof(*client->svids));
	owner = client->svids ? calloc(1, sizeof(*owner)) : NULL;
	if (!owner)
		return NULL;
	client->svids[index / 64] |= UINT64_C(1) << index % 64;
	client->nr_owners++;
	owner->svid = nlm_roster_svid(&client->roster, index);
	CDS_INIT_LIST_HEAD(&owner->ranges);
	CDS_INIT_LIST_HEAD(&owner->holder_link);
	CDS_INIT_LIST_HEAD(&owner->doubt_link);
	return owner;
}

void nlm_owner_retire(struct nlm_client *client, struct nlm_owner *owner)
{
	uint32_t index = nlm_roster_index(&client->roster, owner->svid);

	if (owner->inode || !cds_list_empty(&owner->doubt_link) ||
	    owner == client->in_use)
		return;
	client->nr_owners--;
	/* Its svid, entry and record stay, for whoever comes after us. */
	if (owner->is_stray) {
		client->has_strays = true;
		free(owner);
		return;
	}
	if (owner->record) {
		lock_record_no_ranges(client->fs->ledger,
				      &owner->record->ranges);
		ledger_remove(client->fs->ledger, owner->record);
	}
	client->svids[index / 64] &= ~(UINT64_C(1) << index % 64);
	client->first_free_word = MIN(client->first_free_word, index / 64);
	free(owner);
}

void nlm_owners_destroy(struct nlm_client *client)
{
	struct nlm_owner *owner, *next;

	cds_list_for_each_entry_safe(owner, next, &client->doubted, doubt_link)
		free(owner);
	free(client->svids);
}

static bool add_record(struct ledger *ledger, struct nlm_owner *owner)
{
	struct ledger_nlm_owner *record = ledger_add(ledger, sizeof(*record));

	if (!record)
		return false;
	record->svid = owner->svid;
	record->caller_id = owner->caller_id;
	record->cred = owner->cred;
	record->fh = owner->fh;
	ledger_publish(record, LEDGER_NLM_OWNER);
	owner->record = record;
	return true;
}

struct nlm_owner *nlm_owner_create(struct nlm_client *client,
				   const struct rdmanfs_file *file,
				   uint64_t caller_id)
{
	uint32_t index = free_index(client);
	struct nlm_owner *owner =
		index == NLM_STRANGER ? NULL : allocate(client, index);

	if (!owner)
		return NULL;
	owner->caller_id = caller_id;
	owner->cred = file->cred;
	owner->fh = *file->fh;
	if (!client->fs->ledger || add_record(client->fs->ledger, owner))
		return owner;
	nlm_owner_retire(client, owner);
	return NULL;
}

static void join_inode(struct nlm_client *client, struct nlm_owner *owner)
{
	owner->inode = nlm_inode_of(lock_ranges_from(&owner->ranges, 0)->file);
	cds_hlist_add_head(&owner->inode_link, &owner->inode->owners);
	cds_list_add_tail(&owner->holder_link, &client->holders);
	owner->inode->nr_owners++;
	client->nr_with_ranges++;
}

static void leave_inode(struct nlm_client *client, struct nlm_owner *owner)
{
	cds_hlist_del(&owner->inode_link);
	cds_list_del_init(&owner->holder_link);
	owner->inode->nr_lost -= owner->lost;
	owner->inode->nr_owners--;
	client->nr_with_ranges--;
	owner->inode = NULL;
	owner->lost = false;
}

void nlm_owner_changed(struct nlm_client *client, struct nlm_owner *owner)
{
	struct ledger_nlm_owner *record = owner->record;
	bool has_ranges = !cds_list_empty(&owner->ranges);

	if (has_ranges && !owner->inode)
		join_inode(client, owner);
	else if (!has_ranges && owner->inode)
		leave_inode(client, owner);
	if (!record)
		return;
	if (!has_ranges) {
		lock_record_no_ranges(client->fs->ledger, &record->ranges);
		ledger_fence();
		record->lost = false;
	} else if (lock_record_ranges(client->fs->ledger, record,
				      &record->ranges, &owner->ranges)) {
		record->lost = true;
	}
}

void nlm_owner_confirm(const struct nlm_client *client, struct nlm_owner *owner)
{
	const struct nlm_incarnation *now = &client->link.incarnation;

	owner->round = client->round;
	owner->granted_by.port = now->port;
	if (now->state || client->in_grace)
		owner->granted_by.state = now->state;
	if (owner->record) {
		owner->record->server_port = owner->granted_by.port;
		owner->record->server_state = owner->granted_by.state;
	}
}

void nlm_owner_doubt(struct nlm_client *client, struct nlm_owner *owner,
		     uint64_t first, uint64_t last)
{
	owner->latest_ticket = ++client->tickets;
	if (cds_list_empty(&owner->doubt_link)) {
		cds_list_add_tail(&owner->doubt_link, &client->doubted);
		owner->first_ticket = owner->latest_ticket;
	} else {
		first = MIN(first, owner->doubt.first);
		last = MAX(last, owner->doubt.last);
	}
	owner->doubt.first = first;
	owner->doubt.last = last;
}

static void mark_lost(struct nlm_owner *owner)
{
	owner->lost = true;
	owner->inode->nr_lost++;
	cds_list_del_init(&owner->holder_link);
	if (owner->record)
		owner->record->lost = true;
}

void nlm_owner_lose(struct nlm_client *client, struct nlm_owner *owner)
{
	if (owner->inode && !owner->lost) {
		mark_lost(owner);
		client->fs->lost_locks++;
	}
	nlm_owner_doubt(client, owner, 0, UINT64_MAX);
}

int nlm_owner_inherit(struct nlm_client *client,
		      const struct lock_adoption *adoption,
		      struct ledger_nlm_owner *record)
{
	struct nlm_owner *owner;
	int rc;

	if (!ledger_handle_is_whole(&record->fh) ||
	    !ledger_cred_is_whole(&record->cred))
		return -EBADMSG;
	owner = allocate(client,
			 nlm_roster_index(&client->roster, record->svid));
	if (!owner)
		return -ENOMEM;
	owner->record = record;
	owner->caller_id = record->caller_id;
	owner->cred = record->cred;
	owner->fh = record->fh;
	owner->granted_by = (struct nlm_incarnation){ record->server_port,
						      record->server_state };
	nlm_owner_doubt(client, owner, 0, UINT64_MAX);
	rc = lock_adopt_ranges(adoption, record->ranges, &owner->fh,
			       owner->caller_id, &owner->ranges);
	if (rc)
		return rc;
	/* The places of files that are gone may be used again. */
	nlm_owner_changed(client, owner);
	if (owner->inode && record->lost)
		mark_lost(owner);
	return 0;
}

struct nlm_message nlm_owner_message(const struct nlm_owner *owner,
				     const struct lock_range *range)
{
	return (struct nlm_message){
		.procedure = range->type == F_UNLCK ? NLM_UNLOCK : NLM_LOCK,
		.cred = range->file ? range->file->cred : owner->cred,
		.fh = owner->fh,
		.svid = owner->svid,
		.first = range->first,
		.last = range->last,
		.exclusive = range->type == F_WRLCK,
	};
}
