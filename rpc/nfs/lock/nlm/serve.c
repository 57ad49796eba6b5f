// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/nlm/serve.h"

#include <stdio.h>
#include <sys/param.h>

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/lock/nlm/owner.h"
#include "rpc/nfs/lock/nlm/queue.h"

#define SWEEP_PERIOD_MS 5000

static int ask(struct nlm_client *client, struct nlm_message *message,
	       bool is_new_owner)
{
	int rc;

	pthread_mutex_unlock(&client->lock);
	if (is_new_owner)
		nlm_roster_add(&client->roster, message);
	rc = nlm_link_call(&client->link, message);
	pthread_mutex_lock(&client->lock);
	if (rc != -ENOTCONN)
		client->heard_at = nfs_now_ms();
	if (rc == -ENOLCK)
		(void)snprintf(
			client->refusal, sizeof(client->refusal),
			"the lock service of %s refuses locks on a file; a mount with nolock keeps locks on its host",
			client->identity.server);
	return rc;
}

int nlm_ask(struct nlm_client *client, struct nlm_message *message)
{
	return ask(client, message, false);
}

/* The first of these bytes that the owner holds alike, or does not hold. */
static struct lock_range first_piece(struct nlm_owner *owner,
				     const struct lock_range *bytes)
{
	struct lock_range piece = { .first = bytes->first,
				    .last = bytes->last,
				    .type = F_UNLCK };
	const struct lock_range *held =
		owner->lost ? NULL :
			      lock_ranges_overlap(&owner->ranges, &piece);

	if (held && held->first > piece.first) {
		piece.last = held->first - 1;
	} else if (held) {
		piece.last = MIN(piece.last, held->last);
		piece.type = held->type;
		piece.file = held->file;
	}
	return piece;
}

int nlm_settle_next(struct nlm_client *client)
{
	struct nlm_owner *owner = cds_list_first_entry(
		&client->doubted, struct nlm_owner, doubt_link);
	const struct lock_range piece = first_piece(owner, &owner->doubt);
	struct nlm_message message = nlm_owner_message(owner, &piece);
	uint64_t ticket = owner->latest_ticket;
	int rc = nlm_ask(client, &message);

	if (nlm_is_put_off(rc))
		return rc;
	if (rc && piece.type != F_UNLCK) {
		nlm_owner_lose(client, owner);
		nlm_calls_blame(client, owner, -EIO);
	} else if (!nlm_has_unlocked(rc)) {
		/* Unless it was never granted anything. */
		owner->is_stray = owner->granted_by.port;
		nlm_calls_blame(client, owner, rc);
	}
	if (ticket != owner->latest_ticket)
		return 0;
	owner->doubt.first = piece.last + 1;
	if (piece.last == owner->doubt.last) {
		cds_list_del_init(&owner->doubt_link);
		nlm_owner_retire(client, owner);
		nlm_calls_settled(client);
	}
	return 0;
}

/* Returns whether the call is still there: it may have been cancelled. */
static bool ask_for(struct nlm_client *client, struct nlm_call *call,
		    struct nlm_message *message, bool is_new_owner, int *status)
{
	bool wanted;

	client->serving = call;
	*status = ask(client, message, is_new_owner);
	wanted = client->serving;
	client->serving = NULL;
	/* The holder may be one of this host's that has died. */
	if (*status == -EAGAIN && !client->sweep_at)
		client->sweep_at = client->swept_at + SWEEP_PERIOD_MS;
	return wanted;
}

static void answer(struct nlm_client *client, struct nlm_call *call, int status)
{
	if (status == -EAGAIN && call->op->waits)
		nlm_call_sleep(client, call);
	else
		nlm_call_end(client, call, status);
}

/* The status is NLM_GRANTED too if no answer came. */
static bool may_be_granted(const struct nlm_message *message)
{
	return message->status == NLM_GRANTED ||
	       message->status == NLM_BLOCKED || message->status > NLM_FAILED;
}

/*
 * Asks only for the bytes that the owner lacks. The server must never have less
 * than our record says, so a downgrade is recorded first, and then settled.
 */
static bool ask_for_gaps(struct nlm_client *client, struct nlm_call *call,
			 struct nlm_owner *owner, int *status)
{
	struct lock_range rest = call->request, piece;
	bool wanted = true;

	*status = 0;
	do {
		piece = first_piece(owner, &rest);
		if (piece.type == F_UNLCK) {
			struct nlm_message lock =
				nlm_owner_message(owner, &rest);

			lock.last = piece.last;
			wanted = ask_for(client, call, &lock, false, status);
		}
		rest.first = piece.last + 1;
	} while (wanted && !*status && piece.last != rest.last);
	return wanted;
}

/* A lock that nobody waits for any more, or that may be there, is undone. */
static int acquire(struct nlm_client *client, struct nlm_call *call,
		   struct nlm_owner *owner, struct lock_range_reserve *reserve)
{
	const struct lock_range request = call->request;
	struct nlm_message message = nlm_owner_message(owner, &request);
	bool downgrades = request.type == F_RDLCK &&
			  lock_ranges_conflict(&owner->ranges, &request);
	uint64_t asked_at = nfs_now_ns();
	bool wanted, granted;
	int rc;

	client->in_use = owner;
	wanted = downgrades ?
			 ask_for_gaps(client, call, owner, &rc) :
			 ask_for(client, call, &message, !owner->inode, &rc);
	client->in_use = NULL;
	granted = wanted && !rc;
	if (granted && cds_list_empty(&client->holders)) {
		client->confirmed_at = asked_at;
		client->probe_at = nfs_now_ms() + NLM_PROBE_PERIOD_MS;
	}
	if (granted) {
		nlm_owner_confirm(client, owner);
		lock_ranges_apply(&owner->ranges, &request, reserve);
		nlm_owner_changed(client, owner);
	}
	if (downgrades || (!granted && may_be_granted(&message)))
		nlm_owner_doubt(client, owner, request.first, request.last);
	nlm_owner_retire(client, owner);
	if (nlm_is_put_off(rc))
		return rc;
	if (granted && downgrades)
		nlm_call_await_settling(client, call);
	else if (wanted)
		answer(client, call, rc);
	return 0;
}

static int serve_lock(struct nlm_client *client, struct nlm_call *call,
		      struct nlm_owner *owner)
{
	struct lock_range_reserve reserve = { 0 };
	int rc = lock_range_reserve_fill(&reserve);

	if (!rc && !owner)
		owner = nlm_owner_create(client, call->op->file,
					 call->op->lock.owner);
	if (!rc && owner) {
		rc = acquire(client, call, owner, &reserve);
	} else {
		nlm_call_end(client, call, -ENOMEM);
		rc = 0;
	}
	lock_range_reserve_free(&reserve);
	return rc;
}

static int serve_test(struct nlm_client *client, struct nlm_call *call,
		      const struct nlm_owner *owner)
{
	struct nfs_op *op = call->op;
	struct nlm_message message = {
		.procedure = NLM_TEST,
		.cred = *op->cred,
		.fh = *op->fh,
		.svid = owner ? owner->svid :
				nlm_roster_svid(&client->roster, NLM_STRANGER),
		.first = call->request.first,
		.last = call->request.last,
		.exclusive = call->request.type == F_WRLCK,
	};
	int rc;
	bool wanted = ask_for(client, call, &message, false, &rc);

	if (nlm_is_put_off(rc))
		return rc;
	if (!wanted)
		return 0;
	if (!rc) {
		op->lock.type = F_UNLCK;
	} else if (rc == -EAGAIN && message.status == NLM_DENIED) {
		op->lock = message.holder;
		rc = 0;
	}
	nlm_call_end(client, call, rc);
	return 0;
}

int nlm_serve_next(struct nlm_client *client)
{
	struct nlm_call *call =
		cds_list_first_entry(&client->ready, struct nlm_call, link);
	struct nfs_op *op = call->op;
	const struct nlm_inode *inode = nlm_inode_of(op->file);
	struct nlm_owner *owner = nlm_owner_find(inode, op->lock.owner);
	const struct lock_range *ours =
		nlm_owners_conflict(inode, op->lock.owner, &call->request);

	if (op->proc == NFS_TEST_LOCK) {
		if (!ours)
			return serve_test(client, call, owner);
		op->lock = lock_described(ours->first, lock_range_length(ours),
					  ours->type == F_WRLCK);
		nlm_call_end(client, call, 0);
	} else if (owner && owner->lost) {
		nlm_call_end(client, call, -EIO);
	} else if (ours) {
		answer(client, call, -EAGAIN);
	} else {
		return serve_lock(client, call, owner);
	}
	return 0;
}
