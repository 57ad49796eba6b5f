// SPDX-License-Identifier: BSD-3-Clause
/*
 * Byte-range locks, and CLOSE, which drops them.
 *
 * The calls that change a file's locks take turns, so that our record of the
 * ranges changes in the order that the server's does.
 */
#include <errno.h>
#include <fcntl.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/record.h"

static void let_go_of_lock_owner(struct nfs4_call *call)
{
	struct nfs4_lock_owner *lock_owner = call->locking.lock_owner;

	if (!lock_owner)
		return;
	call->locking.lock_owner = NULL;
	lock_owner->in_call = false;
	lock_owner->freeing = false;
	nfs4_record_request(lock_owner, NULL);
	nfs4_lock_owner_retire(call->client, lock_owner);
}

/* We cannot tell what the server holds, so we give all of it up. */
static void abandon_lock_owner(struct nfs4_call *call)
{
	struct nfs4_lock_owner *lock_owner = call->locking.lock_owner;

	if (call->rpc.stat == NFS4_STAT_LOCK &&
	    call->rpc.epoch == call->client->epoch &&
	    call->args.lock.locker.new_lock_owner) {
		struct nfs4_cleanup *cleanup = nfs4_cleanup_add(
			call->client, NFS4_CLEANUP_UNDO_LOCK, lock_owner->open);

		if (cleanup)
			cleanup->lock = call->args.lock;
	}
	nfs4_lock_owner_lose(call->client, lock_owner);
}

static void end_turn(struct nfs4_call *call)
{
	struct nfs4_inode *inode = nfs4_inode_of(call->op->file);
	struct nfs4_client *client = call->client;
	struct nfs4_call *next;

	if (inode->turn != call)
		return;
	if (call->locking.lock_owner && call->may_have_run &&
	    call->rpc.stat != NFS4_STAT_OPEN)
		abandon_lock_owner(call);
	let_go_of_lock_owner(call);
	lock_range_reserve_free(&call->locking.reserve);

	inode->turn = NULL;
	cds_list_for_each_entry(next, &client->awaiting_turn, link) {
		if (nfs4_inode_of(next->op->file) == inode) {
			inode->turn = next;
			cds_list_del(&next->link);
			cds_list_add_tail(&next->link, &client->waiting);
			return;
		}
	}
}

static void end_locking(struct nfs4_call *call)
{
	end_turn(call);
	nfs4_lock_waiter_end(&call->locking.waiter);
}

static bool take_turn(struct nfs4_call *call)
{
	struct nfs4_inode *inode = nfs4_inode_of(call->op->file);

	if (!call->end) {
		call->end = end_locking;
		call->locking = (struct nfs4_locking){ 0 };
	}
	if (!inode->turn)
		inode->turn = call;
	if (inode->turn == call)
		return true;
	cds_list_add_tail(&call->link, &call->client->awaiting_turn);
	return false;
}

static void use_lock_owner(struct nfs4_call *call,
			   struct nfs4_lock_owner *lock_owner)
{
	call->locking.lock_owner = lock_owner;
	lock_owner->in_call = true;
}

static void record(struct nfs4_call *call)
{
	struct nfs4_locking *locking = &call->locking;

	lock_ranges_apply(&locking->lock_owner->ranges, &locking->request,
			  &locking->reserve);
	nfs4_record_lock_owner(locking->lock_owner);
	nfs4_record_ranges(call->client, locking->lock_owner);
}

/* Whether the state that a reply speaks of has been replaced meanwhile. */
static bool overtaken(const struct nfs4_call *call)
{
	return call->rpc.epoch != call->client->epoch ||
	       call->locking.owner != call->locking.lock_owner->state.owner;
}

static int finish_unlock(struct nfs4_call *call, int status)
{
	struct nfs4_lock_owner *lock_owner = call->locking.lock_owner;

	if (overtaken(call))
		return NFS4_AGAIN;
	if (status)
		return status;
	record(call);
	if (lock_owner->freeing && call->rpc.compound.status == NFS4_OK)
		lock_owner->state.epoch = 0;
	let_go_of_lock_owner(call);
	return call->op->proc == NFS_CLOSE ? NFS4_AGAIN : 0;
}

static int build_unlock(struct nfs4_call *call)
{
	const struct lock_range *request = &call->locking.request;
	struct nfs4_lock_owner *lock_owner = call->locking.lock_owner;
	int rc = lock_range_reserve_fill(&call->locking.reserve);

	if (rc)
		return rc;
	if (lock_owner->lost) {
		record(call);
		let_go_of_lock_owner(call);
		return 0;
	}
	nfs4_record_request(lock_owner, request);
	nfs4_begin(call, NFS4_STAT_LOCKU, finish_unlock);
	call->locking.owner = lock_owner->state.owner;
	call->args.locku = (LOCKU4args){
		.locktype = WRITE_LT,
		.lock_stateid = nfs4_use_state(call, lock_owner->open,
					       &lock_owner->state),
		.offset = request->first,
		.length = lock_range_length(request),
	};
	nfs4_change(call, NFS4_LOCKU, &call->args.locku, &call->result.stateid);
	lock_owner->freeing = lock_ranges_within(&lock_owner->ranges, request);
	if (lock_owner->freeing)
		nfs4_step(call, NFS4_FREE_STATEID, &call->stateid, NULL);
	return NFS4_SEND;
}

/* Others may change the file's locks meanwhile. */
static int wait_for_lock(struct nfs4_call *call)
{
	struct nfs4_lock_owner *lock_owner = call->locking.lock_owner;
	struct nfs4_lock_waiter *waiter = &call->locking.waiter;
	struct nfs4_client *client = call->client;

	/* Linux would keep a blocked lock for each number that we tried. */
	waiter->owner_is_spare = call->args.lock.locker.new_lock_owner &&
				 !overtaken(call) && !lock_owner->in_recovery &&
				 cds_list_empty(&lock_owner->ranges);
	call->retries = 0;
	end_turn(call);
	if (call->op->cancelled || client->shut_down)
		return NFS4_AGAIN;
	return nfs4_lock_waiter_sleep(client, waiter) ? NFS4_PARKED :
							NFS4_AGAIN;
}

static int finish_lock(struct nfs4_call *call, int status)
{
	/* Linux sees deadlocks in waits that have long been given up. */
	if (call->op->waits && (status == -EAGAIN || status == -EDEADLK))
		return wait_for_lock(call);
	if (status)
		return status;
	if (overtaken(call))
		return NFS4_AGAIN;
	nfs4_state_set(&call->locking.lock_owner->state, &call->result.stateid,
		       call->rpc.epoch);
	record(call);
	return 0;
}

static int build_acquire(struct nfs4_call *call)
{
	uint32_t access = nfs4_share_access(call->op->file);
	struct nfs4_lock_owner *lock_owner = call->locking.lock_owner;
	struct nfs4_open *open = lock_owner->open;
	struct nfs4_client *client = call->client;
	int rc = lock_range_reserve_fill(&call->locking.reserve);

	if (rc)
		return rc;
	if (lock_owner->lost)
		return -EIO;
	if (!nfs4_state_valid(client, &open->state) || access & ~open->access)
		return nfs4_build_reopen(call, open, access);

	nfs4_record_request(lock_owner, &call->locking.request);
	nfs4_begin(call, NFS4_STAT_LOCK, finish_lock);
	call->locking.owner = lock_owner->state.owner;
	nfs4_lock_args(client, lock_owner, &call->locking.request,
		       &call->args.lock);
	if (call->op->waits) {
		call->args.lock.locktype =
			call->op->lock.type == F_RDLCK ? READW_LT : WRITEW_LT;
		nfs4_lock_waiter_ask(client, &call->locking.waiter, &call->link,
				     call->locking.owner);
	}
	nfs4_use_state(call, open,
		       call->args.lock.locker.new_lock_owner ?
			       &open->state :
			       &lock_owner->state);
	nfs4_change(call, NFS4_LOCK, &call->args.lock, &call->result.stateid);
	nfs4_get_change(call);
	return NFS4_SEND;
}

static struct nfs4_lock_owner *create_lock_owner(struct nfs4_call *call)
{
	struct nfs4_lock_waiter *waiter = &call->locking.waiter;
	struct nfs4_lock_owner *lock_owner = nfs4_lock_owner_create(
		call->client, call->op->file, call->op->lock.owner);

	if (lock_owner && waiter->owner_is_spare)
		lock_owner->state.owner = waiter->owner;
	waiter->owner_is_spare = false;
	return lock_owner;
}

/* Until then we do not know which locks we have; see unfinished.h. */
static bool awaits_inheritance(struct nfs4_call *call)
{
	struct nfs4_client *client = call->client;

	if (client->inheriting)
		cds_list_add_tail(&call->link, &client->awaiting_recovery);
	return client->inheriting;
}

int nfs4_build_lock(struct nfs4_call *call)
{
	struct lock_range *request = &call->locking.request;
	const struct rdmanfs_file *file = call->op->file;
	uint64_t owner = call->op->lock.owner;
	bool unlock = call->op->lock.type == F_UNLCK;
	struct nfs4_lock_owner *lock_owner =
		nfs4_lock_owner_find(nfs4_inode_of(file), owner);

	if (awaits_inheritance(call))
		return NFS4_PARKED;
	/* Every close() unlocks, so having nothing to unlock must be cheap. */
	if (unlock && !lock_owner && !call->end)
		return 0;
	if (!take_turn(call))
		return NFS4_PARKED;
	*request = lock_range_of(call->op);
	if (unlock &&
	    (!lock_owner || !lock_ranges_overlap(&lock_owner->ranges, request)))
		return 0;
	if (!lock_owner)
		lock_owner = create_lock_owner(call);
	if (!lock_owner)
		return -ENOMEM;
	use_lock_owner(call, lock_owner);
	return unlock ? build_unlock(call) : build_acquire(call);
}

static int finish_test_lock(struct nfs4_call *call, int status)
{
	const LOCK4denied *denied = &call->result.denied;
	struct rdmanfs_lock *lock = &call->op->lock;
	bool shared;

	if (!status)
		lock->type = F_UNLCK;
	if (call->rpc.compound.status != NFS4ERR_DENIED)
		return status;
	if (call->rpc.compound.succeeded != call->rpc.compound.count - 1)
		return -EBADMSG;
	shared = denied->locktype == READ_LT || denied->locktype == READW_LT;
	*lock = lock_described(denied->offset, denied->length, !shared);
	return 0;
}

int nfs4_build_test_lock(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;
	const struct nfs4_lock_owner *lock_owner =
		nfs4_lock_owner_find(nfs4_inode_of(op->file), op->lock.owner);
	const struct lock_range range = lock_range_of(op);

	call->args.lockt = (LOCKT4args){
		.locktype = range.type == F_RDLCK ? READ_LT : WRITE_LT,
		.offset = range.first,
		.length = lock_range_length(&range),
		/* No lock ever has owner 0. */
		.owner = { call->client->server.clientid,
			   lock_owner ? lock_owner->state.owner : 0 },
	};
	nfs4_begin(call, NFS4_STAT_LOCKT, finish_test_lock);
	nfs4_step(call, NFS4_LOCKT, &call->args.lockt, &call->result.denied);
	return NFS4_SEND;
}

/* Finds a run of a lock-owner's ranges that were all locked through the file.
 */
static struct nfs4_lock_owner *next_locked(const struct rdmanfs_file *file,
					   struct lock_range *request)
{
	struct nfs4_lock_owner *lock_owner;

	cds_hlist_for_each_entry_2(
		lock_owner, &nfs4_inode_of(file)->lock_owners, inode_link) {
		const struct lock_range *range =
			lock_ranges_of(&lock_owner->ranges, file);

		if (!range)
			continue;
		*request = *range;
		request->type = F_UNLCK;
		while (range->link.next != &lock_owner->ranges) {
			range = cds_list_entry(range->link.next,
					       struct lock_range, link);
			if (range->file != file)
				break;
			request->last = range->last;
		}
		return lock_owner;
	}
	return NULL;
}

/* Returns 0 once the file has no locks, else what build should return. */
static int build_unlock_all(struct nfs4_call *call)
{
	struct nfs4_lock_owner *lock_owner;
	struct lock_range request;
	int rc = 0;

	if (call->end && nfs4_inode_of(call->op->file)->turn == call)
		let_go_of_lock_owner(call);
	while (!rc && (lock_owner = next_locked(call->op->file, &request))) {
		if (!take_turn(call))
			return NFS4_PARKED;
		call->locking.request = request;
		use_lock_owner(call, lock_owner);
		rc = build_unlock(call);
	}
	return rc;
}

static int finish_close(struct nfs4_call *call, int status)
{
	struct nfs4_state *state = &call->open->state;

	if (!status && state->epoch == call->rpc.epoch)
		state->epoch = 0;
	nfs4_record_open(call->open);
	/* The data is safe by now, and the manager takes over what is left. */
	return 0;
}

/* What this leaves undone, nfs4_file_forget() hands to the manager. */
int nfs4_build_close(struct nfs4_call *call)
{
	struct nfs4_open *open = nfs4_open_of(call->op->file);
	int rc;

	/* Detaching must not wait for a server that is gone. */
	if (!open || call->op->fs->timeout_ms)
		return 0;
	if (awaits_inheritance(call))
		return NFS4_PARKED;
	rc = build_unlock_all(call);
	if (rc)
		return rc;
	if (call->op->file->cached && nfs4_open_close_late(call->client, open))
		return 0;
	/* Lock-owners rest on it, or the manager is opening it. */
	if (!nfs4_state_valid(call->client, &open->state) || open->refs > 1)
		return 0;

	nfs4_begin(call, NFS4_STAT_CLOSE, finish_close);
	call->args.close = (CLOSE4args){
		.open_stateid = nfs4_use_state(call, open, &open->state),
	};
	nfs4_change(call, NFS4_CLOSE, &call->args.close, &call->result.stateid);
	return NFS4_SEND;
}
