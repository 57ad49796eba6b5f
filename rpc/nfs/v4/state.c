// SPDX-License-Identifier: BSD-3-Clause
/*
 *   file -> open <- lock-owner -> ranges
 *                       ^
 *                     inode
 *
 * A stateid counts only in the epoch that granted it, so a restart voids them
 * all at once. Nothing here calls the server: state that is dropped becomes a
 * cleanup. State that is lost also gets a new owner, so that neither the
 * cleanup nor a late reply can touch what is granted next.
 */
#include "rpc/nfs/v4/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/v4/record.h"

#define LATE_CLOSE_MS 50
#define MAX_LATE_CLOSES 256

static struct nfs4_cleanup *cleanup_create(enum nfs4_cleanup_kind kind,
					   const struct nfs4_open *open)
{
	struct nfs4_cleanup *cleanup = calloc(1, sizeof(*cleanup));

	if (!cleanup)
		return NULL;
	cleanup->kind = kind;
	if (open) {
		cleanup->fh = open->fh;
		cleanup->cred = open->cred;
	}
	return cleanup;
}

struct nfs4_cleanup *nfs4_cleanup_add(struct nfs4_client *client,
				      enum nfs4_cleanup_kind kind,
				      const struct nfs4_open *open)
{
	struct nfs4_cleanup *cleanup = cleanup_create(kind, open);

	if (!cleanup)
		return NULL;
	cds_list_add_tail(&cleanup->link, kind == NFS4_CLEANUP_DESTROY_SESSION ?
						  &client->old_sessions :
						  &client->cleanups);
	pthread_cond_broadcast(&client->changed);
	return cleanup;
}

void nfs4_cleanup_free(struct nfs4_client *client, struct nfs4_cleanup *cleanup)
{
	cds_list_del(&cleanup->link);
	nfs4_record_cleanup_end(client, cleanup);
	if (cleanup->free)
		cleanup->free(client, cleanup);
	else
		free(cleanup);
}

static void closed_late(struct nfs4_client *client,
			struct nfs4_cleanup *cleanup)
{
	client->late_closes.count--;
	free(cleanup);
}

bool nfs4_open_close_late(struct nfs4_client *client, struct nfs4_open *open)
{
	open->closes_late = !nfs4_state_valid(client, &open->state) ||
			    client->late_closes.count < MAX_LATE_CLOSES;
	return open->closes_late;
}

void nfs4_late_closes_release(struct nfs4_client *client)
{
	struct nfs4_late_closes *late = &client->late_closes;

	cds_list_splice(&late->waiting, client->cleanups.prev);
	CDS_INIT_LIST_HEAD(&late->waiting);
	late->waiting_count = 0;
	pthread_cond_broadcast(&client->changed);
}

static void add_late_close(struct nfs4_client *client,
			   const struct nfs4_open *open)
{
	struct nfs4_cleanup *cleanup = cleanup_create(NFS4_CLEANUP_CLOSE, open);
	struct nfs4_late_closes *late = &client->late_closes;

	if (!cleanup)
		return;
	cleanup->stateid = open->state.id;
	cleanup->free = closed_late;
	nfs4_record_cleanup(client, cleanup);
	cds_list_add_tail(&cleanup->link, &late->waiting);
	late->count++;
	if (++late->waiting_count == NFS4_CLEANUP_BATCH) {
		nfs4_late_closes_release(client);
	} else if (late->waiting_count == 1) {
		late->due = nfs4_now_ms() + LATE_CLOSE_MS;
		pthread_cond_broadcast(&client->changed);
	}
}

static bool has_late_close(struct cds_list_head *cleanups,
			   const struct rdmanfs_fh *fh)
{
	struct nfs4_cleanup *cleanup;

	cds_list_for_each_entry(cleanup, cleanups, link)
		if (cleanup->free == closed_late &&
		    !nfs_handle_compare(&cleanup->fh, fh))
			return true;
	return false;
}

bool nfs4_late_closes_hurry(struct nfs4_client *client,
			    const struct rdmanfs_fh *fh)
{
	if (has_late_close(&client->late_closes.waiting, fh))
		nfs4_late_closes_release(client);
	return client->late_closes.count &&
	       has_late_close(&client->cleanups, fh);
}

static void discard(struct nfs4_client *client, struct cds_list_head *cleanups)
{
	struct nfs4_cleanup *cleanup, *next;

	cds_list_for_each_entry_safe(cleanup, next, cleanups, link)
		nfs4_cleanup_free(client, cleanup);
}

void nfs4_cleanups_discard(struct nfs4_client *client)
{
	nfs4_late_closes_release(client);
	discard(client, &client->cleanups);
	discard(client, &client->old_sessions);
}

void nfs4_epoch_begin(struct nfs4_client *client)
{
	client->epoch++;
	client->reclaim_due = true;
	client->recovery_due = true;
	client->restart_reported = false;
	nfs4_record_client(client);
	nfs4_late_closes_release(client);
	discard(client, &client->cleanups);
}

bool nfs4_file_in_recovery(const struct nfs4_client *client,
			   const struct rdmanfs_file *file)
{
	const struct nfs4_open *open = nfs4_open_of(file);
	const struct nfs4_lock_owner *lock_owner;

	if (!client->recovery_due || !open || !file->inode)
		return false;
	cds_hlist_for_each_entry_2(
		lock_owner, &nfs4_inode_of(file)->lock_owners, inode_link)
		if (lock_owner->open->recovered_epoch != client->epoch)
			return true;
	return open->recovered_epoch != client->epoch;
}

static void give_back(struct nfs4_client *client, enum nfs4_cleanup_kind kind,
		      const struct nfs4_open *open, const stateid4 *id)
{
	struct nfs4_cleanup *cleanup = nfs4_cleanup_add(client, kind, open);

	if (!cleanup)
		return;
	cleanup->stateid = *id;
	nfs4_record_cleanup(client, cleanup);
}

static void release(struct nfs4_client *client, enum nfs4_cleanup_kind kind,
		    const struct nfs4_open *open, struct nfs4_state *state)
{
	if (nfs4_state_valid(client, state))
		give_back(client, kind, open, &state->id);
	state->epoch = 0;
}

void nfs4_state_set(struct nfs4_state *state, const stateid4 *id,
		    uint32_t epoch)
{
	/* A reply from before a recovery can be seen after it. */
	if (epoch < state->epoch)
		return;
	state->id = *id;
	state->id.seqid = 0;
	state->epoch = epoch;
}

bool nfs4_stateid_refused(uint32_t status)
{
	return status == NFS4ERR_BAD_STATEID || status == NFS4ERR_EXPIRED ||
	       status == NFS4ERR_ADMIN_REVOKED ||
	       status == NFS4ERR_DELEG_REVOKED ||
	       status == NFS4ERR_STALE_STATEID;
}

uint32_t nfs4_share_access(const struct rdmanfs_file *file)
{
	return (file->access == O_WRONLY ? 0 : OPEN4_SHARE_ACCESS_READ) |
	       (file->access == O_RDONLY ? 0 : OPEN4_SHARE_ACCESS_WRITE);
}

int nfs4_open_create(struct nfs4_client *client, struct rdmanfs_file *file)
{
	struct nfs4_open *open = calloc(1, sizeof(*open));

	if (!open)
		return -ENOMEM;
	open->refs = 1;
	open->state.owner = ++client->last_owner;
	open->access = nfs4_share_access(file);
	open->cred = file->cred;
	open->recovered_epoch = client->epoch;
	if (nfs4_record_add_open(client, open)) {
		free(open);
		return -ENOMEM;
	}
	CDS_INIT_LIST_HEAD(&open->lock_owners);
	cds_list_add_tail(&open->link, &client->opens);
	((struct nfs4_file *)file->state)->open = open;
	return 0;
}

void nfs4_open_leave_delegation(struct nfs4_open *open)
{
	if (open->delegation)
		cds_list_del(&open->delegation_link);
	open->delegation = NULL;
}

void nfs4_open_put(struct nfs4_client *client, struct nfs4_open *open)
{
	if (--open->refs)
		return;
	nfs4_open_leave_delegation(open);
	if (open->closes_late && nfs4_state_valid(client, &open->state))
		add_late_close(client, open);
	else
		release(client, NFS4_CLEANUP_CLOSE, open, &open->state);
	ledger_remove(client->fs->ledger, open->record);
	cds_list_del(&open->link);
	free(open);
}

void nfs4_open_args(const struct nfs4_client *client,
		    const struct nfs4_open *open, OPEN4args *args)
{
	*args = (OPEN4args){
		.share_access = open->access | OPEN4_SHARE_ACCESS_WANT_NO_DELEG,
		.owner = { client->server.clientid, open->state.owner },
		.claim.claim = CLAIM_FH,
	};
}

/* The session makes GUARDED4 happen once, with no verifier to clear after. */
void nfs4_open_to_create(OPEN4args *args, const char *name, uint32_t mode,
			 bool exclusive, bool truncate)
{
	static const struct rdmanfs_attr empty;
	createhow4 *how = &args->openhow.openflag4_u.how;

	args->openhow.create = TRUE;
	*how = (createhow4){
		.mode = exclusive ? GUARDED4 : UNCHECKED4,
		.createattrs.which = RDMANFS_SET_MODE,
		.createattrs.mode = mode,
	};
	if (truncate) {
		how->createattrs.attr = &empty;
		how->createattrs.which |= RDMANFS_SET_SIZE;
	}
	args->claim.claim = CLAIM_NULL;
	args->claim.open_claim4_u.file = (char *)name;
}

static void return_delegation(struct nfs4_client *client,
			      const struct nfs4_open *open,
			      const open_delegation4 *delegation)
{
	if (delegation->type == OPEN_DELEGATE_READ)
		give_back(client, NFS4_CLEANUP_RETURN_DELEGATION, open,
			  &delegation->open_delegation4_u.read.stateid);
	if (delegation->type == OPEN_DELEGATE_WRITE)
		give_back(client, NFS4_CLEANUP_RETURN_DELEGATION, open,
			  &delegation->open_delegation4_u.write.stateid);
}

void nfs4_open_granted(struct nfs4_client *client, struct nfs4_open *open,
		       const OPEN4resok *grant, uint32_t epoch)
{
	nfs4_state_set(&open->state, &grant->stateid, epoch);
	nfs4_record_open(open);
	if (epoch == client->epoch)
		return_delegation(client, open, &grant->delegation);
}

void nfs4_open_decline(struct nfs4_client *client, const struct nfs4_open *open,
		       const OPEN4resok *grant)
{
	stateid4 id = grant->stateid;

	id.seqid = 0;
	return_delegation(client, open, &grant->delegation);
	give_back(client, NFS4_CLEANUP_CLOSE, open, &id);
}

void nfs4_open_lose(struct nfs4_client *client, struct nfs4_open *open)
{
	struct nfs4_lock_owner *lock_owner;

	cds_list_for_each_entry(lock_owner, &open->lock_owners, open_link)
		nfs4_lock_owner_lose(client, lock_owner);
	release(client, NFS4_CLEANUP_CLOSE, open, &open->state);
	/* So that the cleanup cannot close what is opened next. */
	open->state.owner = ++client->last_owner;
	nfs4_record_open(open);
}

struct nfs4_lock_owner *nfs4_lock_owner_find(const struct nfs4_inode *inode,
					     uint64_t owner)
{
	struct nfs4_lock_owner *lock_owner;

	cds_hlist_for_each_entry_2(lock_owner, &inode->lock_owners, inode_link)
		if (lock_owner->caller_id == owner)
			return lock_owner;
	return NULL;
}

struct nfs4_lock_owner *nfs4_lock_owner_create(struct nfs4_client *client,
					       const struct rdmanfs_file *file,
					       uint64_t owner)
{
	struct nfs4_lock_owner *lock_owner = calloc(1, sizeof(*lock_owner));

	if (!lock_owner)
		return NULL;
	lock_owner->caller_id = owner;
	lock_owner->state.owner = ++client->last_owner;
	lock_owner->open = nfs4_open_of(file);
	lock_owner->recovered_epoch = client->epoch;
	if (nfs4_record_add_lock_owner(client, lock_owner)) {
		free(lock_owner);
		return NULL;
	}
	lock_owner->open->refs++;
	lock_owner->listed = true;
	CDS_INIT_LIST_HEAD(&lock_owner->ranges);
	cds_list_add_tail(&lock_owner->open_link,
			  &lock_owner->open->lock_owners);
	cds_hlist_add_head(&lock_owner->inode_link,
			   &nfs4_inode_of(file)->lock_owners);
	return lock_owner;
}

void nfs4_lock_owner_retire(struct nfs4_client *client,
			    struct nfs4_lock_owner *lock_owner)
{
	if (lock_owner->in_call || lock_owner->unfinished.file ||
	    !cds_list_empty(&lock_owner->ranges))
		return;
	/* The inode may go before the manager lets go. */
	if (lock_owner->listed)
		cds_hlist_del(&lock_owner->inode_link);
	lock_owner->listed = false;
	if (lock_owner->in_recovery)
		return;
	release(client, NFS4_CLEANUP_UNLOCK, lock_owner->open,
		&lock_owner->state);
	nfs4_record_lock_owner_end(client, lock_owner);
	cds_list_del(&lock_owner->open_link);
	nfs4_open_put(client, lock_owner->open);
	free(lock_owner);
}

void nfs4_lock_owner_lose(struct nfs4_client *client,
			  struct nfs4_lock_owner *lock_owner)
{
	if (!lock_owner->lost && !cds_list_empty(&lock_owner->ranges)) {
		lock_owner->lost = true;
		client->fs->lost_locks++;
		nfs4_record_lock_owner(lock_owner);
	}
	release(client, NFS4_CLEANUP_UNLOCK, lock_owner->open,
		&lock_owner->state);
	lock_owner->state.owner = ++client->last_owner;
	nfs4_record_lock_owner(lock_owner);
}

void nfs4_lock_owners_saw(const struct nfs4_inode *inode, uint64_t change,
			  uint32_t epoch)
{
	struct nfs4_lock_owner *lock_owner;

	/* Replies come in any order. */
	cds_hlist_for_each_entry_2(lock_owner, &inode->lock_owners, inode_link)
		if (lock_owner->state.epoch == epoch &&
		    change > lock_owner->change) {
			lock_owner->change = change;
			nfs4_record_lock_owner(lock_owner);
		}
}

void nfs4_lock_args(const struct nfs4_client *client,
		    const struct nfs4_lock_owner *lock_owner,
		    const struct lock_range *range, LOCK4args *args)
{
	open_to_lock_owner4 *first = &args->locker.locker4_u.open_owner;

	*args = (LOCK4args){
		.locktype = range->type == F_RDLCK ? READ_LT : WRITE_LT,
		.offset = range->first,
		.length = lock_range_length(range),
	};
	if (nfs4_state_valid(client, &lock_owner->state)) {
		args->locker.locker4_u.lock_owner =
			(exist_lock_owner4){ .lock_stateid =
						     lock_owner->state.id };
		return;
	}
	args->locker.new_lock_owner = TRUE;
	*first = (open_to_lock_owner4){
		.open_stateid = lock_owner->open->state.id,
		.lock_owner = { client->server.clientid,
				lock_owner->state.owner },
	};
}

/* Locks are left only if the file's CLOSE failed, or was not sent. */
static void drop_locks(struct nfs4_client *client,
		       const struct rdmanfs_file *file)
{
	struct cds_hlist_head *lock_owners = &nfs4_inode_of(file)->lock_owners;
	struct nfs4_lock_owner *lock_owner, *next;

	cds_hlist_for_each_entry_safe_2(lock_owner, next, lock_owners,
					inode_link) {
		if (!lock_ranges_drop(&lock_owner->ranges, file))
			continue;
		/* A late unlock of a part could undo a newer lock of it. */
		nfs4_lock_owner_lose(client, lock_owner);
		nfs4_record_ranges(client, lock_owner);
		nfs4_lock_owner_retire(client, lock_owner);
	}
}

void nfs4_file_forget(struct nfs4_client *client, struct rdmanfs_file *file)
{
	if (((struct nfs4_file *)file->state)->is_plain_writer)
		client->delegations.plain_writers--;
	if (!nfs4_open_of(file))
		return;
	if (file->inode)
		drop_locks(client, file);
	nfs4_open_put(client, nfs4_open_of(file));
}
