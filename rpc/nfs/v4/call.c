// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/call.h"

#include <errno.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/nfs/v4/unseen-open.h"
#include "rpc/nfs/v4/owners.h"

static void call_done(void *context, int status);

void nfs4_begin(struct nfs4_call *call, enum nfs4_stat stat,
		nfs4_finish_fn finish)
{
	call->finish = finish;
	call->stat = stat;
	call->essential = NFS4_MAX_STEPS;
	call->open = NULL;
	call->change = NULL;
	call->send_data = NULL;
	call->placed = false;
	call->sequence.args.cachethis = FALSE;
	nfs4_compound_init(&call->compound, call->op->fs->minor_version);
	call->compound.named_owners = &call->named_owners;
	nfs4_step(call, NFS4_SEQUENCE, &call->sequence.args,
		  &call->sequence.result);
	nfs4_step(call, NFS4_PUTFH, call->op->fh, NULL);
}

void nfs4_step(struct nfs4_call *call, enum nfs4_step_kind kind,
	       const void *args, void *result)
{
	nfs4_add(&call->compound, kind, args, result);
}

void nfs4_rest_is_optional(struct nfs4_call *call)
{
	call->essential = call->compound.count;
}

void nfs4_change(struct nfs4_call *call, enum nfs4_step_kind kind,
		 const void *args, void *result)
{
	nfs4_step(call, kind, args, result);
	nfs4_rest_is_optional(call);
	call->sequence.args.cachethis = TRUE;
}

void nfs4_get_change(struct nfs4_call *call)
{
	nfs4_step(call, NFS4_GET_CHANGE, NULL, &call->lone_change);
	call->change = &call->lone_change;
}

stateid4 nfs4_use_state(struct nfs4_call *call, struct nfs4_open *open,
			const struct nfs4_state *state)
{
	call->open = open;
	call->open_owner = open->state.owner;
	call->stateid = state->id;
	return state->id;
}

static bool take_slot(struct nfs4_call *call)
{
	struct nfs4_client *client = call->client;

	if (!client->ready ||
	    !nfs4_slot_take(&client->slots, &call->sequence.args))
		return false;
	client->slots_taken++;
	call->has_slot = true;
	call->epoch = client->epoch;
	call->generation = client->generation;
	return true;
}

static void return_slot(struct nfs4_call *call, enum nfs4_outcome outcome)
{
	struct nfs4_client *client = call->client;

	call->has_slot = false;
	if (call->generation != client->generation) {
		if (!--client->old_slots_taken)
			pthread_cond_broadcast(&client->changed);
		return;
	}
	client->slots_taken--;
	nfs4_slot_return(&client->slots, &call->sequence, outcome);
	nfs4_note_outcome(client, &call->sequence, outcome);
}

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
	return call->op->cancelled && call->op->proc != NFS_CLOSE;
}

/* Whether the call is built and has a slot; if not, it has been dealt with. */
static bool prepare(struct nfs4_call *call)
{
	struct nfs4_client *client = call->client;
	int status = cancelled(call) ? -ECANCELED : call->build(call);

	if (status == NFS4_PARKED)
		return false;
	if (status == NFS4_SEND && client->shut_down)
		status = -ESHUTDOWN;
	if (status != NFS4_SEND) {
		end_later(call, status);
		return false;
	}
	if (client->ready && call->op->file &&
	    nfs4_file_in_recovery(client, call->op->file)) {
		cds_list_add_tail(&call->link, &client->awaiting_recovery);
		return false;
	}
	if (take_slot(call))
		return true;
	cds_list_add_tail(&call->link, &client->waiting);
	return false;
}

/* Without the lock. Once this returns 0, the call may be gone. */
static int submit(struct nfs4_call *call)
{
	struct nfs_op *op = call->op;
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = NFSPROC4_COMPOUND,
		.flags = nfs_op_call_flags(op),
		.cred = op->cred,
		.encode = nfs4_compound_encode,
		.args = &call->compound,
		.decode = nfs4_compound_decode,
		.result = &call->compound,
		.send_data = call->send_data,
		.recv_data = call->placed ? call->data.buffer : NULL,
		.recv_len = call->placed ? call->data.room : 0,
		.reply_max = call->compound.reply_max,
		.timeout_ms = op->fs->timeout_ms,
		.stat_index = call->stat,
		.done = call_done,
		.context = op,
	};

	return rpcrdma_submit(op->fs->client, &request);
}

static bool sends_open(const struct nfs4_call *call)
{
	return call->stat == NFS4_STAT_OPEN ||
	       call->stat == NFS4_STAT_WRITE_WHOLE;
}

static void submit_failed(struct nfs4_call *call, int status,
			  enum nfs4_outcome outcome)
{
	if (status == -ESHUTDOWN)
		call->client->shut_down = true;
	call->may_have_run = outcome == NFS4_UNKNOWN;
	if (call->may_have_run && sends_open(call))
		nfs4_note_unseen_open(call);
	return_slot(call, outcome);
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
	bool repeat = call->has_slot;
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

	memset(call, 0, offsetof(struct nfs4_call, finish));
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

/* Only attaching and detaching put a limit on waiting for the server. */
static bool may_delay(const struct nfs4_call *call)
{
	unsigned int limit = call->op->fs->timeout_ms;

	return !limit || call->delayed_ms < limit;
}

int nfs4_delay(struct nfs4_call *call)
{
	unsigned int ms = nfs4_backoff_ms(call->delays++);

	if (!may_delay(call))
		return -ETIMEDOUT;
	call->delayed_ms += ms;
	call->task.run = delay_over;
	nfs_op_defer(call->op, &call->task, ms);
	return NFS4_PARKED;
}

static int retry(struct nfs4_call *call)
{
	if (++call->retries <= NFS4_MAX_RETRIES)
		return NFS4_AGAIN;
	return nfs4_retries_for_ever(call->client) ? nfs4_delay(call) : -EIO;
}

static bool state_was_sent(const struct nfs4_call *call,
			   const struct nfs4_state *state)
{
	return state->epoch == call->epoch &&
	       !memcmp(&state->id, &call->stateid, sizeof(state->id));
}

/* A stateid that we have since replaced, or are freeing, is no loss. */
static void lose_refused_state(struct nfs4_call *call)
{
	struct nfs4_open *open = call->open;
	struct nfs4_lock_owner *lock_owner;

	if (state_was_sent(call, &open->state)) {
		nfs4_open_lose(call->client, open);
		return;
	}
	cds_hlist_for_each_entry_2(lock_owner,
				   &nfs4_inode_of(call->op->file)->lock_owners,
				   inode_link)
		if (state_was_sent(call, &lock_owner->state) &&
		    (!lock_owner->freeing || call->stat == NFS4_STAT_LOCKU))
			nfs4_lock_owner_lose(call->client, lock_owner);
}

static int finish(struct nfs4_call *call, int status)
{
	if (call->finish)
		status = call->finish(call, status);
	if (call->change && call->compound.status == NFS4_OK)
		nfs4_lock_owners_saw(nfs4_inode_of(call->op->file),
				     *call->change, call->epoch);
	return status;
}

static bool creates(enum nfs_proc proc)
{
	return proc == NFS_CREATE || proc == NFS_WRITE_WHOLE;
}

static int answered(struct nfs4_call *call)
{
	uint32_t status = call->compound.status;

	if (status == NFS4_OK || call->compound.succeeded >= call->essential)
		return finish(call, 0);
	if (status == NFS4ERR_DELAY || status == NFS4ERR_GRACE)
		return nfs4_delay(call);
	/* The state is not lost, but has to be reclaimed. */
	if (nfs4_stateid_refused(status) &&
	    nfs4_reports_restart(call->client, &call->sequence))
		return nfs4_delay(call);
	if (nfs4_stateid_refused(status) || status == NFS4ERR_STALE_CLIENTID ||
	    status == NFS4ERR_OLD_STATEID) {
		if (call->open && !creates(call->op->proc) &&
		    nfs4_stateid_refused(status))
			lose_refused_state(call);
		return retry(call);
	}
	return finish(call, nfs4_errno(status));
}

/* No write that overlaps it is sent until a WRITE has ended. */
static bool may_run_twice(const struct nfs4_call *call)
{
	return !call->sequence.args.cachethis || call->op->proc == NFS_WRITE ||
	       call->op->proc == NFS_COMMIT;
}

/* Returns the operation's status, NFS4_AGAIN or NFS4_PARKED. */
static int examine(struct nfs4_call *call, int status)
{
	enum nfs4_outcome outcome =
		nfs4_outcome_of(&call->compound, &call->sequence, &status);

	if (outcome == NFS4_IN_PROGRESS) {
		if (may_delay(call) && !cancelled(call))
			return nfs4_delay(call);
		status = cancelled(call) ? -ECANCELED : -ETIMEDOUT;
		outcome = NFS4_UNKNOWN;
	}
	return_slot(call, outcome);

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
	if (status == -ESHUTDOWN)
		call->client->shut_down = true;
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
	return proc == NFS_OPEN || creates(proc) || proc == NFS_CLOSE ||
	       proc == NFS_LOCK;
}

void nfs4_call_cancel(struct nfs_op *op)
{
	struct nfs4_client *client = op->fs->state;
	bool found;

	pthread_mutex_lock(&client->lock);
	found = cancel_listed(&client->waiting, op) ||
		cancel_listed(&client->awaiting_recovery, op) ||
		cancel_listed(&client->awaiting_turn, op);
	nfs4_dispatch(client);
	pthread_mutex_unlock(&client->lock);
	if (!found && !changes_state(op->proc))
		rpcrdma_cancel(op->fs->client, op);
}
