// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

struct nfs4_chore *nfs4_chore_add(struct nfs4_client *client,
				  enum nfs4_chore_kind kind,
				  const struct nfs4_open *open)
{
	struct nfs4_chore *chore = calloc(1, sizeof(*chore));

	if (!chore)
		return NULL;
	chore->kind = kind;
	if (open) {
		chore->fh = open->fh;
		chore->cred = open->cred;
	}
	cds_list_add_tail(&chore->link, kind == NFS4_CHORE_DESTROY_SESSION ?
						&client->old_sessions :
						&client->chores);
	pthread_cond_broadcast(&client->changed);
	return chore;
}

static void discard(struct cds_list_head *chores)
{
	struct nfs4_chore *chore, *next;

	cds_list_for_each_entry_safe(chore, next, chores, link)
		free(chore);
	CDS_INIT_LIST_HEAD(chores);
}

void nfs4_chores_discard(struct nfs4_client *client)
{
	discard(&client->chores);
	discard(&client->old_sessions);
}

void nfs4_epoch_begin(struct nfs4_client *client)
{
	client->epoch++;
	client->reclaim_due = true;
	client->recovery_due = true;
	client->restart_reported = false;
	discard(&client->chores);
}

bool nfs4_file_in_recovery(const struct nfs4_client *client,
			   const struct rdmanfs_file *file)
{
	const struct nfs4_open *open = nfs4_open_of(file);
	const struct nfs4_holder *holder;

	if (!client->recovery_due || !open || !file->inode)
		return false;
	cds_hlist_for_each_entry_2(holder, &nfs4_inode_of(file)->holders,
				   inode_link)
		if (holder->anchor->recovered_epoch != client->epoch)
			return true;
	return open->recovered_epoch != client->epoch;
}

static void give_back(struct nfs4_client *client, enum nfs4_chore_kind kind,
		      const struct nfs4_open *open, const stateid4 *id)
{
	struct nfs4_chore *chore = nfs4_chore_add(client, kind, open);

	if (chore)
		chore->stateid = *id;
}

static void release(struct nfs4_client *client, enum nfs4_chore_kind kind,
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
	CDS_INIT_LIST_HEAD(&open->holders);
	cds_list_add_tail(&open->link, &client->opens);
	((struct nfs4_file *)file->state)->open = open;
	return 0;
}

void nfs4_open_put(struct nfs4_client *client, struct nfs4_open *open)
{
	if (--open->refs)
		return;
	release(client, NFS4_CHORE_CLOSE, open, &open->state);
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

/* With no back channel, other clients would wait for it to expire. */
static void return_delegation(struct nfs4_client *client,
			      const struct nfs4_open *open,
			      const open_delegation4 *delegation)
{
	if (delegation->type == OPEN_DELEGATE_READ)
		give_back(client, NFS4_CHORE_RETURN_DELEGATION, open,
			  &delegation->open_delegation4_u.read.stateid);
	if (delegation->type == OPEN_DELEGATE_WRITE)
		give_back(client, NFS4_CHORE_RETURN_DELEGATION, open,
			  &delegation->open_delegation4_u.write.stateid);
}

void nfs4_open_granted(struct nfs4_client *client, struct nfs4_open *open,
		       const OPEN4resok *grant, uint32_t epoch)
{
	nfs4_state_set(&open->state, &grant->stateid, epoch);
	if (epoch == client->epoch)
		return_delegation(client, open, &grant->delegation);
}

void nfs4_open_decline(struct nfs4_client *client, const struct nfs4_open *open,
		       const OPEN4resok *grant)
{
	stateid4 id = grant->stateid;

	id.seqid = 0;
	return_delegation(client, open, &grant->delegation);
	give_back(client, NFS4_CHORE_CLOSE, open, &id);
}

void nfs4_open_lose(struct nfs4_client *client, struct nfs4_open *open)
{
	struct nfs4_holder *holder;

	cds_list_for_each_entry(holder, &open->holders, anchor_link)
		nfs4_holder_lose(client, holder);
	release(client, NFS4_CHORE_CLOSE, open, &open->state);
	/* So that the chore cannot close what is opened next. */
	open->state.owner = ++client->last_owner;
}

struct nfs4_holder *nfs4_holder_find(const struct nfs4_inode *inode,
				     uint64_t owner)
{
	struct nfs4_holder *holder;

	cds_hlist_for_each_entry_2(holder, &inode->holders, inode_link)
		if (holder->owner == owner)
			return holder;
	return NULL;
}

struct nfs4_holder *nfs4_holder_create(struct nfs4_client *client,
				       const struct rdmanfs_file *file,
				       uint64_t owner)
{
	struct nfs4_holder *holder = calloc(1, sizeof(*holder));

	if (!holder)
		return NULL;
	holder->owner = owner;
	holder->state.owner = ++client->last_owner;
	holder->anchor = nfs4_open_of(file);
	holder->anchor->refs++;
	holder->recovered_epoch = client->epoch;
	holder->listed = true;
	CDS_INIT_LIST_HEAD(&holder->ranges);
	cds_list_add_tail(&holder->anchor_link, &holder->anchor->holders);
	cds_hlist_add_head(&holder->inode_link, &nfs4_inode_of(file)->holders);
	return holder;
}

void nfs4_holder_retire(struct nfs4_client *client, struct nfs4_holder *holder)
{
	if (holder->in_call || !cds_list_empty(&holder->ranges))
		return;
	/* The inode may go before the manager lets go. */
	if (holder->listed)
		cds_hlist_del(&holder->inode_link);
	holder->listed = false;
	if (holder->in_recovery)
		return;
	release(client, NFS4_CHORE_UNLOCK, holder->anchor, &holder->state);
	cds_list_del(&holder->anchor_link);
	nfs4_open_put(client, holder->anchor);
	free(holder);
}

void nfs4_holder_lose(struct nfs4_client *client, struct nfs4_holder *holder)
{
	release(client, NFS4_CHORE_UNLOCK, holder->anchor, &holder->state);
	holder->state.owner = ++client->last_owner;
	if (holder->lost || cds_list_empty(&holder->ranges))
		return;
	holder->lost = true;
	client->fs->lost_locks++;
}

void nfs4_holders_saw(const struct nfs4_inode *inode, uint64_t change,
		      uint32_t epoch)
{
	struct nfs4_holder *holder;

	/* Replies come in any order. */
	cds_hlist_for_each_entry_2(holder, &inode->holders, inode_link)
		if (holder->state.epoch == epoch && change > holder->change)
			holder->change = change;
}

void nfs4_lock_args(const struct nfs4_client *client,
		    const struct nfs4_holder *holder,
		    const struct nfs4_range *range, LOCK4args *args)
{
	open_to_lock_owner4 *first = &args->locker.locker4_u.open_owner;

	*args = (LOCK4args){
		.locktype = range->type == F_RDLCK ? READ_LT : WRITE_LT,
		.offset = range->first,
		.length = nfs4_range_length(range),
	};
	if (nfs4_state_valid(client, &holder->state)) {
		args->locker.locker4_u.lock_owner =
			(exist_lock_owner4){ .lock_stateid = holder->state.id };
		return;
	}
	args->locker.new_lock_owner = TRUE;
	*first = (open_to_lock_owner4){
		.open_stateid = holder->anchor->state.id,
		.lock_owner = { client->server.clientid, holder->state.owner },
	};
}

/* Locks are left only if the file's CLOSE failed, or was not sent. */
static void drop_locks(struct nfs4_client *client,
		       const struct rdmanfs_file *file)
{
	struct cds_hlist_head *holders = &nfs4_inode_of(file)->holders;
	struct nfs4_holder *holder, *next;

	cds_hlist_for_each_entry_safe_2(holder, next, holders, inode_link) {
		if (!nfs4_ranges_drop(&holder->ranges, file))
			continue;
		/* A late unlock of a part could undo a newer lock of it. */
		nfs4_holder_lose(client, holder);
		nfs4_holder_retire(client, holder);
	}
}

void nfs4_file_forget(struct nfs4_client *client, struct rdmanfs_file *file)
{
	if (!nfs4_open_of(file))
		return;
	if (file->inode)
		drop_locks(client, file);
	nfs4_open_put(client, nfs4_open_of(file));
}
