// SPDX-License-Identifier: BSD-3-Clause
/*
 * No thread waits here. A call is built and sent by whoever finds that it can
 * go: its caller, the callback of a reply that has freed a slot, a task after a
 * delay, or the manager after a recovery. In between it is in one place:
 *
 *   with librpcrdma     on the wire, with a slot
 *   in a task           delayed; with its slot if it must go again unchanged
 *   waiting             for a slot, or for a session
 *   awaiting_recovery   for its file's state to be reclaimed or given back
 *   awaiting_turn       behind another call that changes its file's locks
 *   awaiting_lock       denied, until it is worth asking again
 *
 * It ends in a callback or a task, never inside its caller's submission.
 */
#include "rpc/nfs/v4/dispatch.h"

#include <errno.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/nfs/v4/owners.h"
#include "rpc/nfs/v4/unseen-open.h"

static void call_done(void *context, int status);
static void delay_over(struct rpcrdma_task *task);

static void end(struct nfs4_call *call)
{
	nfs4_undo_unseen_open(call);
	if (call->end)
		call->end(call);
}

static void end_later(struct nfs4_call *call, int status)
{
	end(call);
	nfs4_settle_owners(call);
	nfs_op_complete_later(call->op, status);
}

void nfs4_requeue_recovering(struct nfs4_client *client)
{
	cds_list_splice(&client->awaiting_recovery, &client->waiting);
	CDS_INIT_LIST_HEAD(&client->awaiting_recovery);
}

void nfs4_fail_waiting(struct nfs4_client *client, int status)
{
	nfs4_requeue_recovering(client);
	while (!cds_list_empty(&client->waiting)) {
		struct nfs4_call *call = cds_list_first_entry(
			&client->waiting, struct nfs4_call, link);

		cds_list_del(&call->link);
		end_later(call, status);
	}
}

/* A CLOSE must go on, or the file's locks would linger. */
static bool cancelled(const struct nfs4_call *call)
{
	return call->op->cancelled && call->op->proc != NFS_CLOSE &&
	       !call->must_finish;
}

/* Only attaching and detaching put a limit on waiting for the server. */
static int delay(struct nfs4_call *call)
{
	int ms = nfs4_rpc_delay_ms(&call->rpc, call->op->fs->timeout_ms);

	if (ms < 0)
		return ms;
	call->task.run = delay_over;
	nfs_op_defer(call->op, &call->task, ms);
	return NFS4_PARKED;
}

static bool awaits_recovery(const struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;

	return op->file && (nfs4_file_in_recovery(call->client, op->file) ||
			    (op->proc == NFS_COPY &&
			     nfs4_file_in_recovery(call->client, op->source)));
}

/* Whether the call is built and has a slot; if not, it has been dealt with. */
static bool prepare(struct nfs4_call *call)
{
	struct nfs4_client *client = call->client;
	int status = cancelled(call) ? -ECANCELED : call->build(call);

	if (status == NFS4_LATER)
		status = delay(call);
	if (status == NFS4_PARKED)
		return false;
	if (status == NFS4_SEND && client->shut_down)
		status = -ESHUTDOWN;
	if (status != NFS4_SEND) {
		end_later(call, status);
		return false;
	}
	if (client->ready && awaits_recovery(call)) {
		cds_list_add_tail(&call->link, &client->awaiting_recovery);
		return false;
	}
	if (client->ready && nfs4_rpc_take_slot(client, &call->rpc)) {
		if (call->has_slot)
			call->has_slot(call);
		return true;
	}
	cds_list_add_tail(&call->link, &client->waiting);
	return false;
}

/* Without the lock. Once this returns 0, the call may be gone. */
static int submit(struct nfs4_call *call)
{
	struct nfs_op *op = call->op;
	struct rpcrdma_request request = {
		.flags = nfs_op_call_flags(op),
		.cred = op->cred,
		.send_data = call->send_data,
		.recv_data = call->placed ? call->data.buffer : NULL,
		.recv_len = call->placed ? call->data.room : 0,
		.timeout_ms = op->fs->timeout_ms,
		.done = call_done,
		.context = op,
	};

	nfs4_rpc_fill(&call->rpc, &request);
	return rpcrdma_submit(op->fs->client, &request);
}

static bool sends_open(const struct nfs4_call *call)
{
	return call->rpc.stat == NFS4_STAT_OPEN ||
	       call->rpc.stat == NFS4_STAT_WRITE_WHOLE;
}

static void submit_failed(struct nfs4_call *call, int status,
			  enum nfs4_outcome outcome)
{
	if (status == -ESHUTDOWN)
		call->client->shut_down = true;
	call->may_have_run = outcome == NFS4_UNKNOWN;
	if (call->may_have_run && sends_open(call))
		nfs4_note_unseen_open(call);
	nfs4_rpc_give_up(call->client, &call->rpc, outcome);
	end_later(call, status);
}

static bool can_dispatch(struct nfs4_client *client)
{
	return !cds_list_empty(&client->waiting) &&
	       (client->shut_down ||
		(client->ready && nfs4_slot_available(&client->slots)));
}

void nfs4_dispatch(struct nfs4_client *client)
{
	if (client->shut_down)
		nfs4_lock_waiters_wake(client, UINT64_MAX);
	while (can_dispatch(client)) {
		struct nfs4_call *call = cds_list_first_entry(
			&client->waiting, struct nfs4_call, link);
		int status;

		cds_list_del(&call->link);
		if (!prepare(call))
			continue;
		pthread_mutex_unlock(&client->lock);
		status = submit(call);
		pthread_mutex_lock(&client->lock);
		if (status)
			submit_failed(call, status, NFS4_UNSENT);
	}
}

/* Takes the lock. A call that kept its slot is sent again as it was. */
static void issue(struct nfs4_call *call)
{
	struct nfs4_client *client = call->client;
	bool repeat = call->rpc.has_slot;
	int status;

	pthread_mutex_lock(&client->lock);
	if (repeat || prepare(call)) {
		pthread_mutex_unlock(&client->lock);
		status = submit(call);
		if (!status)
			return;
		pthread_mutex_lock(&client->lock);
		submit_failed(call, status,
			      repeat ? NFS4_UNKNOWN : NFS4_UNSENT);
	}
	nfs4_dispatch(client);
	pthread_mutex_unlock(&client->lock);
}

int nfs4_call_start(struct nfs_op *op, nfs4_build_fn build)
{
	struct nfs4_call *call = op->state;

	memset(call, 0, offsetof(struct nfs4_call, rpc.stat));
	call->op = op;
	call->client = op->fs->state;
	call->build = build;
	issue(call);
	return 0;
}

static void delay_over(struct rpcrdma_task *task)
{
	issue(caa_container_of(task, struct nfs4_call, task));
}

static int retry(struct nfs4_call *call)
{
	if (++call->retries <= NFS4_MAX_RETRIES)
		return NFS4_AGAIN;
	return nfs4_retries_for_ever(call->client) ? delay(call) : -EIO;
}

static bool state_was_sent(const struct nfs4_call *call,
			   const struct nfs4_state *state)
{
	return state->epoch == call->rpc.epoch &&
	       !memcmp(&state->id, &call->stateid, sizeof(state->id));
}

/* A stateid that we have since replaced, or are freeing, is no loss. */
static void lose_refused_state(struct nfs4_call *call)
{
	struct nfs4_open *open = call->open;
	struct nfs4_lock_owner *lock_owner;

	if (open->delegation &&
	    !memcmp(&open->delegation->cleanup.stateid, &call->stateid,
		    sizeof(call->stateid))) {
		nfs4_delegation_give_up(call->client, open->delegation, false);
		nfs4_delegation_drop_opens(open->delegation);
		return;
	}
	if (state_was_sent(call, &open->state)) {
		nfs4_open_lose(call->client, open);
		return;
	}
	cds_hlist_for_each_entry_2(lock_owner,
				   &nfs4_inode_of(call->op->file)->lock_owners,
				   inode_link)
		if (state_was_sent(call, &lock_owner->state) &&
		    (!lock_owner->freeing || call->rpc.stat == NFS4_STAT_LOCKU))
			nfs4_lock_owner_lose(call->client, lock_owner);
}

static int finish(struct nfs4_call *call, int status)
{
	if (call->finish)
		status = call->finish(call, status);
	if (call->change && call->rpc.compound.status == NFS4_OK)
		nfs4_lock_owners_saw(nfs4_inode_of(call->op->file),
				     *call->change, call->rpc.epoch);
	return status;
}

static bool opens_by_name(enum nfs_proc proc)
{
	return proc == NFS_OPEN_NAME || proc == NFS_CREATE ||
	       proc == NFS_WRITE_WHOLE;
}

static int answered(struct nfs4_call *call)
{
	uint32_t status = call->rpc.compound.status;

	if (status == NFS4_OK ||
	    call->rpc.compound.succeeded >= call->rpc.essential)
		return finish(call, 0);
	/* The state is not lost, but has to be reclaimed. */
	if (nfs4_stateid_refused(status) &&
	    nfs4_rpc_reports_restart(call->client, &call->rpc))
		return delay(call);
	if (nfs4_stateid_refused(status) && call->judges_stateids)
		return finish(call, nfs4_errno(status));
	if (nfs4_stateid_refused(status) || status == NFS4ERR_STALE_CLIENTID ||
	    status == NFS4ERR_OLD_STATEID) {
		if (call->open && !opens_by_name(call->op->proc) &&
		    nfs4_stateid_refused(status))
			lose_refused_state(call);
		return retry(call);
	}
	return finish(call, nfs4_errno(status));
}

static bool alters_range(enum nfs_proc proc)
{
	return proc == NFS_ALLOCATE || proc == NFS_DEALLOCATE ||
	       proc == NFS_COPY;
}

/* No write that overlaps one of these is sent until it has ended. */
static bool may_run_twice(const struct nfs4_call *call)
{
	return !call->rpc.sequence.args.cachethis ||
	       call->op->proc == NFS_WRITE || call->op->proc == NFS_COMMIT ||
	       alters_range(call->op->proc);
}

/* Returns the operation's status, NFS4_AGAIN or NFS4_PARKED. */
static int examine(struct nfs4_call *call, int status)
{
	enum nfs4_outcome outcome =
		nfs4_rpc_examine(call->client, &call->rpc, &status);

	if (outcome == NFS4_IN_PROGRESS) {
		status = cancelled(call) && !alters_range(call->op->proc) ?
				 -ECANCELED :
				 delay(call);
		if (status == NFS4_PARKED)
			return status;
		nfs4_rpc_give_up(call->client, &call->rpc, NFS4_UNKNOWN);
	}
	/* An open that nobody has asked for yet is not worth a wait. */
	if (outcome == NFS4_DELAYED)
		return call->op->proc == NFS_OPEN_NAME ? -EAGAIN : delay(call);
	if (outcome == NFS4_ANSWERED)
		return answered(call);
	if (sends_open(call))
		nfs4_note_unseen_open(call);
	if (outcome == NFS4_SESSION_LOST)
		return retry(call);
	if (outcome == NFS4_UNCACHED) {
		if (may_run_twice(call))
			return retry(call);
		status = -EIO;
	}
	if (call->must_finish && status != -ESHUTDOWN)
		return finish(call, status);
	call->may_have_run = true;
	return status;
}

static void call_done(void *context, int status)
{
	struct nfs_op *op = context;
	struct nfs4_call *call = op->state;
	struct nfs4_client *client = call->client;

	pthread_mutex_lock(&client->lock);
	status = examine(call, status);
	if (status == NFS4_AGAIN)
		cds_list_add(&call->link, &client->waiting);
	else if (status != NFS4_PARKED)
		end(call);
	nfs4_dispatch(client);
	pthread_mutex_unlock(&client->lock);

	if (status != NFS4_AGAIN && status != NFS4_PARKED)
		nfs4_complete_with_owners(call, status);
}

static bool cancel_listed(struct cds_list_head *calls, const struct nfs_op *op)
{
	struct nfs4_call *call;

	cds_list_for_each_entry(call, calls, link) {
		if (call->op == op && cancelled(call)) {
			cds_list_del(&call->link);
			end_later(call, -ECANCELED);
			return true;
		}
	}
	return false;
}

/* Without their replies we would not know what the server holds for us. */
static bool changes_state(enum nfs_proc proc)
{
	return proc == NFS_OPEN || opens_by_name(proc) || proc == NFS_CLOSE ||
	       proc == NFS_LOCK;
}

void nfs4_call_cancel(struct nfs_op *op)
{
	struct nfs4_client *client = op->fs->state;
	bool found;

	pthread_mutex_lock(&client->lock);
	found = cancel_listed(&client->waiting, op) ||
		cancel_listed(&client->awaiting_recovery, op) ||
		cancel_listed(&client->awaiting_lock, op) ||
		cancel_listed(&client->awaiting_turn, op);
	nfs4_dispatch(client);
	pthread_mutex_unlock(&client->lock);
	/* One that was given up could run after a later write. */
	if (!found && !changes_state(op->proc) && !alters_range(op->proc))
		rpcrdma_cancel(op->fs->client, op);
}
