// SPDX-License-Identifier: BSD-3-Clause
/*
 * What only gives up rights, as an unlock, a downgrade or a close does, changes
 * our record at once, and then waits until the server has caught up. So it is
 * finished even if its caller stops waiting.
 */
#include "rpc/nfs/lock/nlm/nlm.h"

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/core/error.h"
#include "rpc/nfs/core/request.h"
#include "rpc/nfs/lock/nlm/manager.h"
#include "rpc/nfs/lock/nlm/owner.h"
#include "rpc/nfs/lock/nlm/queue.h"

void nlm_client_init(struct nlm_client *client, struct rdmanfs *fs)
{
	client->fs = fs;
	client->roster = NLM_NO_ROSTER;
	client->next_poll = UINT64_MAX;
	client->round = 1;
	client->is_off = rdmanfs_options_number(fs->options, "nolock");
	if (client->is_off)
		strcpy(client->refusal, "the export was attached with nolock");
	sem_init(&client->wake, 0, 0);
	pthread_mutex_init(&client->lock, NULL);
	CDS_INIT_LIST_HEAD(&client->holders);
	CDS_INIT_LIST_HEAD(&client->doubted);
	CDS_INIT_LIST_HEAD(&client->ready);
	CDS_INIT_LIST_HEAD(&client->asleep);
	CDS_INIT_LIST_HEAD(&client->settling);
}

void nlm_client_destroy(struct nlm_client *client)
{
	nlm_owners_destroy(client);
	pthread_mutex_destroy(&client->lock);
	sem_destroy(&client->wake);
}

static bool note_orphan(struct nlm_orphan *orphan, void *found)
{
	(void)orphan;
	*(bool *)found = true;
	return false;
}

void nlm_attach(struct rdmanfs *fs)
{
	struct nlm_client *client = nlm_client_of(fs);
	bool found = false;

	if (!client->is_off)
		nlm_orphans_visit(fs->client, note_orphan, &found);
	if (!found)
		return;
	pthread_mutex_lock(&client->lock);
	client->sweep_at = nfs_now_ms();
	nlm_manager_wake(client);
	pthread_mutex_unlock(&client->lock);
}

static int inherit_locked(struct nlm_client *client,
			  const struct lock_adoption *adoption)
{
	struct nlm_identity *identity = &client->identity;
	const struct ledger_nlm_client *record = client->record;
	struct ledger_nlm_owner *owner;

	if (record->block >= NLM_BLOCKS)
		return -EBADMSG;
	client->roster.block = record->block;
	client->roster.start = nlm_roster_start(record->token);
	client->has_service = true;
	identity->token = record->token;
	memcpy(identity->server, record->server, sizeof(record->server) - 1);
	memcpy(identity->source, record->source, sizeof(record->source) - 1);
	lock_drop_unused_ranges(adoption->ledger, LEDGER_NLM_OWNER);
	ledger_for_each(owner, adoption->ledger, LEDGER_NLM_OWNER) {
		int rc = nlm_owner_inherit(client, adoption, owner);

		if (rc)
			return rc;
	}
	return nlm_manager_wake(client);
}

int nlm_resume(struct rdmanfs *fs, const struct nfs_heirs *files,
	       nfs_locked_fn locked, void *context)
{
	const struct lock_adoption adoption = { fs->ledger, files, locked,
						context };
	struct nlm_client *client = nlm_client_of(fs);
	struct ledger_nlm_client *record;
	int rc;

	ledger_for_each(record, fs->ledger, LEDGER_NLM_CLIENT)
		client->record = record;
	if (!client->record)
		return 0;
	pthread_mutex_lock(&client->lock);
	rc = inherit_locked(client, &adoption);
	pthread_mutex_unlock(&client->lock);
	return rc;
}

void nlm_detach(struct rdmanfs *fs)
{
	nlm_manager_stop(nlm_client_of(fs));
}

static int may_touch(const struct nfs_op *op, const struct nlm_inode *inode,
		     uint64_t connected_ns)
{
	struct nlm_client *client = nlm_client_of(op->fs);
	/* First, since a loss is counted before this moves on. */
	bool confirmed = connected_ns <= client->confirmed_at;

	if (inode->nr_lost)
		return -EIO;
	if (confirmed || !inode->nr_owners)
		return 0;
	if (!atomic_exchange(&client->io_waits, true))
		sem_post(&client->wake);
	return -EAGAIN;
}

int nlm_may_send(void *context, uint64_t connected_ns)
{
	const struct nfs_op *op = context;

	return may_touch(op, nlm_inode_of(op->file), connected_ns);
}

int nlm_may_resize(void *context, uint64_t connected_ns)
{
	struct nfs_op *op = context;
	const struct nfs_inode *open =
		op->file ? op->file->inode : nfs_request_of(op)->inode;

	return open ? may_touch(op, nfs_inode_state(open), connected_ns) : 0;
}

static struct nlm_call *call_of(struct nfs_op *op)
{
	struct nlm_call *call = op->state;

	*call = (struct nlm_call){ .op = op, .since = nfs_now_ms() };
	CDS_INIT_LIST_HEAD(&call->link);
	return call;
}

static void await_settling(struct nlm_client *client, struct nlm_call *call)
{
	nlm_call_await_settling(client, call);
	nlm_manager_wake(client);
}

static int give_up(struct nlm_client *client, struct nlm_call *call,
		   struct nlm_owner *owner)
{
	const struct lock_range *request = &call->request;
	struct lock_range_reserve reserve = { 0 };
	bool was_lost = owner->lost;
	int rc = lock_range_reserve_fill(&reserve);

	if (!rc) {
		lock_ranges_apply(&owner->ranges, request, &reserve);
		nlm_owner_changed(client, owner);
	}
	lock_range_reserve_free(&reserve);
	if (rc)
		return rc;
	if (was_lost) {
		nlm_owner_retire(client, owner);
		nlm_call_end(client, call, 0);
	} else {
		nlm_owner_doubt(client, owner, request->first, request->last);
		await_settling(client, call);
	}
	return 0;
}

static int start_locked(struct nlm_client *client, struct nlm_call *call)
{
	const struct lock_range *request = &call->request;
	const struct nfs_op *op = call->op;
	struct nlm_owner *owner =
		nlm_owner_find(nlm_inode_of(op->file), op->lock.owner);
	int rc;

	if (op->cancelled)
		return -ECANCELED;
	if (request->type == F_UNLCK) {
		if (owner && request->first <= INT64_MAX &&
		    lock_ranges_overlap(&owner->ranges, request))
			return give_up(client, call, owner);
		nlm_call_end(client, call, 0);
		return 0;
	}
	if (request->first > INT64_MAX)
		return -EOVERFLOW;
	if (op->proc == NFS_LOCK && owner && owner->lost)
		return -EIO;
	if (op->proc == NFS_LOCK && owner && request->type == F_RDLCK &&
	    lock_ranges_cover(&owner->ranges, request))
		return give_up(client, call, owner);
	rc = nlm_manager_wake(client);
	if (!rc)
		cds_list_add_tail(&call->link, &client->ready);
	return rc;
}

int nlm_start_lock(struct nfs_op *op)
{
	struct nlm_client *client = nlm_client_of(op->fs);
	struct nlm_call *call = call_of(op);
	int rc;

	if (client->is_off)
		return -ENOLCK;
	call->request = lock_range_of(op);
	/* Servers count in off_t, whose last byte stands for all the rest. */
	if (call->request.last >= INT64_MAX)
		call->request.last = UINT64_MAX;
	pthread_mutex_lock(&client->lock);
	rc = start_locked(client, call);
	pthread_mutex_unlock(&client->lock);
	return rc;
}

/* Returns whether the server has to be told. */
static bool drop_locks(struct nlm_client *client,
		       const struct rdmanfs_file *file)
{
	struct nlm_owner *owner, *next;
	bool held = false;

	cds_hlist_for_each_entry_safe_2(
		owner, next, &nlm_inode_of(file)->owners, inode_link) {
		const struct lock_range *range =
			lock_ranges_of(&owner->ranges, file);

		if (!range)
			continue;
		if (!owner->lost) {
			nlm_owner_doubt(client, owner, range->first,
					UINT64_MAX);
			held = true;
		}
		lock_ranges_drop(&owner->ranges, file);
		nlm_owner_changed(client, owner);
		nlm_owner_retire(client, owner);
	}
	return held;
}

int nlm_start_close(struct nfs_op *op)
{
	struct nlm_client *client = nlm_client_of(op->fs);
	struct nlm_call *call;

	/* Detaching must not wait for a server that is gone. */
	if (!op->file->has_locked || op->fs->timeout_ms) {
		nfs_op_complete_later(op, 0);
		return 0;
	}
	call = call_of(op);
	pthread_mutex_lock(&client->lock);
	if (drop_locks(client, op->file))
		await_settling(client, call);
	else
		nlm_call_end(client, call, 0);
	pthread_mutex_unlock(&client->lock);
	return 0;
}

void nlm_forget(struct rdmanfs_file *file)
{
	struct nlm_client *client = nlm_client_of(file->fs);

	if (!file->has_locked)
		return;
	pthread_mutex_lock(&client->lock);
	if (drop_locks(client, file))
		nlm_manager_wake(client);
	pthread_mutex_unlock(&client->lock);
}

void nlm_cancel(struct nfs_op *op)
{
	struct nlm_client *client = nlm_client_of(op->fs);

	pthread_mutex_lock(&client->lock);
	nlm_call_cancel(client, op);
	pthread_mutex_unlock(&client->lock);
}

int nlm_explain(struct rdmanfs *fs)
{
	struct nlm_client *client = nlm_client_of(fs);

	pthread_mutex_lock(&client->lock);
	nfs_fail(-ENOLCK, "%s",
		 *client->refusal ? client->refusal : "no memory for a lock");
	pthread_mutex_unlock(&client->lock);
	return -ENOLCK;
}

void nlm_set_notices(struct rdmanfs *fs,
		     void (*notice)(void *context, const char *text),
		     void *context)
{
	struct nlm_client *client = nlm_client_of(fs);

	pthread_mutex_lock(&client->lock);
	client->notice = notice;
	client->notice_context = context;
	pthread_mutex_unlock(&client->lock);
}
