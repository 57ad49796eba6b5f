// SPDX-License-Identifier: BSD-3-Clause
/*
 * A delegation promises that we hear before anyone else changes the file. That
 * holds only while the server can call us and has not taken anything back. So
 * they are all given up at the first doubt, and none is trusted beyond the end
 * of the last lease that we know to have been renewed.
 *
 * A grant can be void before its reply is looked at, which takes as long as the
 * application is idle. So whatever gives delegations up also spoils the OPENs
 * that are asking. So does a write, which the grant's attributes may lack.
 */
#include "rpc/nfs/v4/delegation.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <urcu/compiler.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/v4/record.h"

/* While so many are on their way back, we ask for no more. */
#define MAX_RETURNING 64
#define IDLE_LEASES 2

static unsigned long hash_of(const struct rdmanfs_fh *fh)
{
	return nfs_table_hash(fh->data, fh->len, 0);
}

static struct nfs4_delegation *delegation_at(struct cds_lfht_node *node)
{
	return caa_container_of(node, struct nfs4_delegation, node);
}

static int is_of_file(struct cds_lfht_node *node, const void *fh)
{
	return !nfs_handle_compare(&delegation_at(node)->cleanup.fh, fh);
}

struct nfs4_delegation *nfs4_delegation_find(struct nfs4_client *client,
					     const struct rdmanfs_fh *fh)
{
	struct nfs_table *table = &client->delegations.table;
	struct cds_lfht_node *node;

	if (!table->count)
		return NULL;
	node = nfs_table_find(table, hash_of(fh), is_of_file, fh);
	return node ? delegation_at(node) : NULL;
}

static uint64_t bit_of(const struct rdmanfs_fh *fh)
{
	return UINT64_C(1) << hash_of(fh) % 64;
}

/* NULL stands for every file. An OPEN by name may be of any. */
static void spoil_asks(struct nfs4_client *client, const struct rdmanfs_fh *fh)
{
	struct nfs4_ask *ask;

	cds_list_for_each_entry(ask, &client->delegations.asks, link)
		if (!fh || !ask->fh || !nfs_handle_compare(ask->fh, fh))
			ask->spoilt |= fh ? bit_of(fh) : UINT64_MAX;
}

void nfs4_delegation_free(struct nfs4_client *client,
			  struct nfs4_cleanup *cleanup)
{
	struct nfs4_delegation *delegation =
		caa_container_of(cleanup, struct nfs4_delegation, cleanup);

	spoil_asks(client, &cleanup->fh);
	nfs4_record_cleanup_end(client, cleanup);
	nfs_table_remove(&client->delegations.table, &delegation->node);
	client->fs->delegations.held--;
	free(delegation);
}

/* Giving up */

void nfs4_delegation_give_up(struct nfs4_client *client,
			     struct nfs4_delegation *delegation, bool urgent)
{
	struct nfs4_delegations *all = &client->delegations;

	if (delegation->kept) {
		delegation->kept = false;
		delegation->inode->delegation++;
		all->kept_count--;
		cds_list_del(&delegation->link);
		cds_list_add_tail(&delegation->link, &all->given_up);
	}
	if (urgent && !delegation->urgent) {
		delegation->urgent = true;
		if (delegation->inode)
			cds_list_move(&delegation->link, &all->given_up);
		else
			cds_list_move(&delegation->cleanup.link,
				      &client->cleanups);
	}
	pthread_cond_broadcast(&client->changed);
}

void nfs4_delegations_give_up_file(struct nfs4_client *client,
				   const struct rdmanfs_fh *fh)
{
	struct nfs4_delegation *delegation = nfs4_delegation_find(client, fh);

	spoil_asks(client, fh);
	if (delegation)
		nfs4_delegation_give_up(client, delegation, false);
}

static struct nfs4_delegation *least_used(struct nfs4_client *client)
{
	return cds_list_first_entry(&client->delegations.kept,
				    struct nfs4_delegation, link);
}

void nfs4_delegations_give_up_all(struct nfs4_client *client)
{
	spoil_asks(client, NULL);
	while (client->delegations.kept_count)
		nfs4_delegation_give_up(client, least_used(client), false);
}

static void use(struct nfs4_client *client, struct nfs4_delegation *delegation)
{
	delegation->used_at = nfs4_now_ms();
	cds_list_del(&delegation->link);
	cds_list_add_tail(&delegation->link, &client->delegations.kept);
}

/* Gives up the least recently used, unless its file is open. */
static void evict(struct nfs4_client *client)
{
	struct nfs4_delegation *delegation = least_used(client);

	if (delegation->inode->refs)
		use(client, delegation);
	else
		nfs4_delegation_give_up(client, delegation, false);
}

void nfs4_delegations_renewed(struct nfs4_client *client, uint64_t sent)
{
	uint64_t lease = client->lease_seconds * UINT64_C(1000);
	uint64_t now = nfs4_now_ms();

	client->fs->delegations.trusted_until = sent + lease;
	while (client->delegations.kept_count &&
	       least_used(client)->used_at + IDLE_LEASES * lease < now)
		evict(client);
}

/* The server's calls */

static bool has_stateid(const struct nfs4_delegation *delegation,
			const stateid4 *id)
{
	return !memcmp(delegation->cleanup.stateid.other, id->other,
		       sizeof(id->other));
}

static void stranger_returned(struct nfs4_client *client,
			      struct nfs4_cleanup *cleanup)
{
	client->delegations.strangers--;
	free(cleanup);
}

/* Its grant is on its way to us, or was in a reply that we lost. */
static uint32_t return_stranger(struct nfs4_client *client, const stateid4 *id,
				const struct rdmanfs_fh *fh)
{
	struct nfs4_cleanup *cleanup = NULL;

	spoil_asks(client, NULL);
	if (client->delegations.strangers < MAX_RETURNING)
		cleanup = nfs4_cleanup_add(
			client, NFS4_CLEANUP_RETURN_DELEGATION, NULL);
	if (!cleanup)
		return NFS4ERR_DELAY;
	client->delegations.strangers++;
	client->fs->delegations.recalled++;
	cleanup->fh = *fh;
	cleanup->cred = client->fs->cred;
	cleanup->stateid = *id;
	cleanup->free = stranger_returned;
	return NFS4_OK;
}

static uint32_t recall(struct nfs4_client *client, const stateid4 *id,
		       const struct rdmanfs_fh *fh, bool truncate)
{
	struct nfs4_delegation *delegation = nfs4_delegation_find(client, fh);

	(void)truncate;
	if (!delegation || !has_stateid(delegation, id))
		return return_stranger(client, id, fh);
	client->fs->delegations.recalled += !delegation->recalled;
	delegation->recalled = true;
	if (delegation->writes && delegation->kept)
		delegation->write_back_until =
			nfs4_now_ms() + client->lease_seconds * 1000 / 4;
	nfs4_delegation_give_up(client, delegation, true);
	return NFS4_OK;
}

/*
 * The size is that of what the server has had, so nobody reads bytes that are
 * not there yet. The server gives a modified file new times whenever it asks
 * (section 10.4.3), which would leave ours behind. Once it is given up we no
 * longer see every change, and the server must wait for its return.
 */
static uint32_t getattr(struct nfs4_client *client, const struct rdmanfs_fh *fh,
			uint64_t *change, uint64_t *size)
{
	struct nfs4_delegation *delegation = nfs4_delegation_find(client, fh);

	if (!delegation || !delegation->writes)
		return NFS4ERR_BADHANDLE;
	if (!delegation->kept) {
		nfs4_delegation_give_up(client, delegation, true);
		return NFS4ERR_BADHANDLE;
	}
	if (nfs_inode_dirty(delegation->inode))
		delegation->modified = true;
	*change = delegation->change + delegation->modified;
	*size = delegation->size;
	if (delegation->modified)
		nfs4_delegation_give_up(client, delegation, true);
	return NFS4_OK;
}

static void recall_any(struct nfs4_client *client, uint32_t keep,
		       uint32_t types)
{
	struct nfs4_delegations *all = &client->delegations;
	struct nfs4_delegation *delegation, *next;
	uint32_t count = 0;

	cds_list_for_each_entry(delegation, &all->kept, link)
		count += !!(types & (NFS4_RECALL_READ_DELEGATIONS
				     << delegation->writes));
	cds_list_for_each_entry_safe(delegation, next, &all->kept, link) {
		if (count <= keep)
			break;
		if (!(types &
		      (NFS4_RECALL_READ_DELEGATIONS << delegation->writes)))
			continue;
		nfs4_delegation_give_up(client, delegation, false);
		count--;
	}
}

static const struct nfs4_callback_hooks hooks = {
	.recall = recall,
	.getattr = getattr,
	.recall_any = recall_any,
	.lost = nfs4_delegations_give_up_all,
};

void nfs4_delegations_expect_calls(struct nfs4_client *client)
{
	client->back.hooks = &hooks;
}

/* Asking and taking */

static bool is_asked_for(struct nfs4_client *client,
			 const struct rdmanfs_fh *fh)
{
	struct nfs4_ask *ask;

	cds_list_for_each_entry(ask, &client->delegations.asks, link)
		if (ask->fh && !nfs_handle_compare(ask->fh, fh))
			return true;
	return false;
}

static bool is_full(const struct nfs4_delegations *all)
{
	return all->kept_count + all->ask_count >= all->limit;
}

/* Several at a time, so that they go back in one compound. */
static bool make_room(struct nfs4_client *client)
{
	struct nfs4_delegations *all = &client->delegations;
	unsigned int count = MIN(all->limit / 8 + 1, NFS4_CLEANUP_BATCH);

	if (all->table.count - all->kept_count >= MAX_RETURNING)
		return false;
	if (!is_full(all))
		return true;
	while (count-- && all->kept_count)
		evict(client);
	return !is_full(all);
}

static bool is_changing(const struct nfs4_delegations *all,
			const struct rdmanfs_fh *fh)
{
	return !nfs_handle_compare(&all->changing, fh) &&
	       nfs4_now_ms() < all->changing_until;
}

/* One at a time for a file, since a server may grant the same one twice. */
bool nfs4_ask_begin(struct nfs4_client *client, struct nfs4_ask *ask,
		    const struct rdmanfs_fh *fh)
{
	struct nfs4_delegations *all = &client->delegations;

	nfs4_ask_end(client, ask);
	if (!all->limit || all->plain_writers || all->revoked ||
	    !client->ready || client->stopping || client->revocation_reported ||
	    !nfs4_back_channel_up(&client->back))
		return false;
	if (fh && (nfs4_delegation_find(client, fh) ||
		   is_asked_for(client, fh) || is_changing(all, fh)))
		return false;
	if (!make_room(client))
		return false;
	nfs4_delegations_expect_calls(client);
	ask->fh = fh;
	ask->spoilt = 0;
	cds_list_add(&ask->link, &all->asks);
	all->ask_count++;
	return true;
}

void nfs4_ask_end(struct nfs4_client *client, struct nfs4_ask *ask)
{
	if (cds_list_empty(&ask->link))
		return;
	cds_list_del_init(&ask->link);
	client->delegations.ask_count--;
}

static void keep(struct nfs4_client *client, struct nfs4_delegation *delegation,
		 struct rdmanfs_file *file)
{
	struct nfs4_delegations *all = &client->delegations;
	struct nfs_inode *inode = file->inode;

	delegation->cleanup.kind = NFS4_CLEANUP_RETURN_DELEGATION;
	delegation->cleanup.fh = *file->fh;
	delegation->cleanup.cred = file->cred;
	delegation->cleanup.free = nfs4_delegation_free;
	nfs4_record_cleanup(client, &delegation->cleanup);
	delegation->inode = inode;
	delegation->epoch = client->epoch;
	delegation->used_at = nfs4_now_ms();
	delegation->kept = true;
	CDS_INIT_LIST_HEAD(&delegation->opens);
	nfs_inode_pin_again(inode);
	nfs_table_add(&all->table, hash_of(file->fh), &delegation->node);
	cds_list_add_tail(&delegation->link, &all->kept);
	all->kept_count++;
	client->fs->delegations.held++;
	client->fs->delegations.granted++;
	file->delegation = ++inode->delegation;
}

void nfs4_delegation_take(struct nfs4_client *client, struct nfs4_ask *ask,
			  struct rdmanfs_file *file,
			  const struct rdmanfs_attr *attr,
			  open_delegation4 *grant)
{
	const open_read_delegation4 *read = &grant->open_delegation4_u.read;
	const open_write_delegation4 *write = &grant->open_delegation4_u.write;
	bool writes = grant->type == OPEN_DELEGATE_WRITE;
	bool granted = writes || grant->type == OPEN_DELEGATE_READ;
	struct nfs4_delegation *delegation;

	if (cds_list_empty(&ask->link))
		return;
	client->delegations.refused = !granted;
	if (!granted || !attr->mode || !file->inode ||
	    ask->spoilt & bit_of(file->fh) ||
	    (writes ? write->recall : read->recall) ||
	    nfs4_delegation_find(client, file->fh))
		return;
	delegation = calloc(1, sizeof(*delegation));
	if (!delegation)
		return;
	delegation->cleanup.stateid = writes ? write->stateid : read->stateid;
	delegation->cleanup.stateid.seqid = 0;
	delegation->writes = writes;
	delegation->change = attr->change;
	delegation->size = attr->size;
	keep(client, delegation, file);
	grant->type = OPEN_DELEGATE_NONE;
}

/* Using */

bool nfs4_delegation_open(struct nfs4_client *client, struct rdmanfs_file *file)
{
	struct nfs4_delegation *delegation =
		nfs4_delegation_find(client, file->fh);
	struct nfs4_open *open;

	if (!delegation || !nfs_inode_delegation(file->inode) ||
	    !client->ready ||
	    (file->access != O_RDONLY && !delegation->writes) ||
	    nfs4_open_create(client, file))
		return false;
	open = nfs4_open_of(file);
	open->fh = *file->fh;
	nfs4_record_open(open);
	open->delegation = delegation;
	cds_list_add(&open->delegation_link, &delegation->opens);
	use(client, delegation);
	return true;
}

void nfs4_delegation_drop_opens(struct nfs4_delegation *delegation)
{
	struct nfs4_open *open, *next;

	cds_list_for_each_entry_safe(open, next, &delegation->opens,
				     delegation_link)
		nfs4_open_leave_delegation(open);
}

void nfs4_delegation_modified(struct nfs4_client *client,
			      const struct rdmanfs_fh *fh, uint64_t size,
			      bool exact)
{
	struct nfs4_delegation *delegation = nfs4_delegation_find(client, fh);

	if (!delegation) {
		spoil_asks(client, fh);
		return;
	}
	delegation->modified = true;
	delegation->size = exact ? size : MAX(size, delegation->size);
}
