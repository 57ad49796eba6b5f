// SPDX-License-Identifier: BSD-3-Clause
/*
 * A CB_COMPOUND runs under the client's lock, and its results are encoded as
 * its arguments are decoded. No operation waits, and each may be done twice.
 *
 * So there is no reply cache: a repeated sequence number just runs again. Linux
 * needs that, for after a lost reply it may use the number for another call.
 *
 * A call can overtake the reply that grants the delegation it is about (RFC
 * 8881 section 2.10.6.3). Some servers name the calls that it refers to, and
 * for the others it may be any that was in flight when it came. NFS4ERR_DELAY
 * costs another client seconds, so the call is first held for a moment, and run
 * again from its start.
 */
#include "rpc/nfs/v4/callback.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

#include "rpc/nfs/v4/lock-wait.h"

#define HOLD_MS 250
/* Of those we repeat, so that every reply fits. */
#define MAX_TAG 256

struct callback {
	struct nfs4_client *client;
	XDR *args;
	XDR *results;
	uint32_t minor_version;
	uint32_t count; /* of operations */
	uint32_t done;
};

static void put(struct callback *callback, uint32_t word)
{
	xdr_uint32_t(callback->results, &word);
}

static bool is_our_session(const struct nfs4_client *client,
			   const sessionid4 session)
{
	return client->generation &&
	       !memcmp(session, client->slots.session, sizeof(sessionid4));
}

static uint32_t check_referring_list(struct callback *callback)
{
	const struct nfs4_client *client = callback->client;
	uint32_t status = NFS4_OK, count;
	referring_call4 call;
	sessionid4 session;

	if (!xdr_sessionid4(callback->args, session) ||
	    !xdr_uint32_t(callback->args, &count))
		return NFS4ERR_BADXDR;
	while (count--) {
		if (!xdr_referring_call4(callback->args, &call))
			return NFS4ERR_BADXDR;
		if (nfs4_slot_carries(&client->slots, session, &call) ||
		    nfs4_slot_carries(&client->manager_slot, session, &call))
			status = NFS4ERR_DELAY;
	}
	return status;
}

static uint32_t check_referring_calls(struct callback *callback)
{
	uint32_t status = NFS4_OK, count;

	if (!xdr_uint32_t(callback->args, &count))
		return NFS4ERR_BADXDR;
	while (count-- && !status)
		status = check_referring_list(callback);
	return status;
}

static uint32_t check_slot(const struct callback *callback,
			   const CB_SEQUENCE4args *args)
{
	const struct nfs4_client *client = callback->client;
	const struct nfs4_back_channel *back = &client->back;

	/* It may have overtaken the reply to CREATE_SESSION. */
	if (!is_our_session(client, args->sessionid))
		return client->ready ? NFS4ERR_BADSESSION : NFS4ERR_DELAY;
	if (args->slotid)
		return NFS4ERR_BADSLOT;
	if (callback->count > NFS4_CALLBACK_MAX_OPS)
		return NFS4ERR_TOO_MANY_OPS;
	if (args->sequenceid == back->sequence + 1 ||
	    (args->sequenceid == back->sequence && back->called))
		return NFS4_OK;
	return NFS4ERR_SEQ_MISORDERED;
}

static uint32_t sequence(struct callback *callback)
{
	struct nfs4_client *client = callback->client;
	struct nfs4_back_channel *back = &client->back;
	CB_SEQUENCE4args args;
	uint32_t status;

	if (!xdr_CB_SEQUENCE4args(callback->args, &args))
		return NFS4ERR_BADXDR;
	status = check_slot(callback, &args) ?: check_referring_calls(callback);
	if (status)
		return status;
	if (!back->held || args.sequenceid != back->sequence)
		back->slots_then = client->slots;
	back->sequence = args.sequenceid;
	back->called = true;
	back->faults = 0;

	xdr_sessionid4(callback->results, args.sessionid);
	put(callback, args.sequenceid);
	put(callback, 0); /* the slot, the highest, and the target */
	put(callback, 0);
	put(callback, 0);
	return NFS4_OK;
}

/* For a stateid that we do not know: its grant may be on its way. */
static uint32_t unless_too_early(const struct nfs4_client *client,
				 uint32_t status)
{
	if (status != NFS4ERR_BAD_STATEID && status != NFS4ERR_BADHANDLE)
		return status;
	if (!client->ready || client->old_slots_taken ||
	    nfs4_slots_still_taken(&client->slots, &client->back.slots_then))
		return NFS4ERR_DELAY;
	return status;
}

static uint32_t recall(struct callback *callback)
{
	struct nfs4_client *client = callback->client;
	const struct nfs4_callback_hooks *hooks = client->back.hooks;
	struct rdmanfs_fh fh = { 0 };
	stateid4 stateid;
	bool_t truncate;

	if (!xdr_stateid4(callback->args, &stateid) ||
	    !xdr_bool(callback->args, &truncate) ||
	    !xdr_nfs_fh4(callback->args, &fh))
		return NFS4ERR_BADXDR;
	return unless_too_early(
		client, hooks ? hooks->recall(client, &stateid, &fh, truncate) :
				NFS4ERR_BAD_STATEID);
}

/* Unlike in a reply, bits that we do not know are no error. */
static bool get_first_word(XDR *args, uint32_t *first)
{
	uint32_t count, word;

	*first = 0;
	if (!xdr_uint32_t(args, &count))
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!xdr_uint32_t(args, i ? &word : first))
			return false;
	return true;
}

static uint32_t getattr(struct callback *callback)
{
	struct nfs4_client *client = callback->client;
	const struct nfs4_callback_hooks *hooks = client->back.hooks;
	uint32_t status = NFS4ERR_BADHANDLE, wanted;
	struct rdmanfs_fh fh = { 0 };
	uint64_t change = 0, size = 0;

	if (!xdr_nfs_fh4(callback->args, &fh) ||
	    !get_first_word(callback->args, &wanted))
		return NFS4ERR_BADXDR;
	if (hooks)
		status = hooks->getattr(client, &fh, &change, &size);
	if (status)
		return unless_too_early(client, status);

	wanted &= NFS4_ATTR(CHANGE) | NFS4_ATTR(SIZE);
	put(callback, 1);
	put(callback, wanted);
	put(callback, __builtin_popcount(wanted) * sizeof(uint64_t));
	if (wanted & NFS4_ATTR(CHANGE))
		xdr_uint64_t(callback->results, &change);
	if (wanted & NFS4_ATTR(SIZE))
		xdr_uint64_t(callback->results, &size);
	return NFS4_OK;
}

static uint32_t recall_any(struct callback *callback)
{
	struct nfs4_client *client = callback->client;
	uint32_t keep, types;

	if (!xdr_uint32_t(callback->args, &keep) ||
	    !get_first_word(callback->args, &types))
		return NFS4ERR_BADXDR;
	types &= NFS4_RECALL_READ_DELEGATIONS | NFS4_RECALL_WRITE_DELEGATIONS;
	if (types && client->back.hooks)
		client->back.hooks->recall_any(client, keep, types);
	return NFS4_OK;
}

static uint32_t recall_slot(struct callback *callback)
{
	struct nfs4_slots *slots = &callback->client->slots;
	uint32_t target;

	if (!xdr_uint32_t(callback->args, &target))
		return NFS4ERR_BADXDR;
	if (target > slots->highest)
		return NFS4ERR_BAD_HIGH_SLOT;
	if (target < slots->target)
		nfs4_slots_set_target(slots, target);
	return NFS4_OK;
}

/* Each of our lock-owners is on one file, so the handle adds nothing. */
static uint32_t notify_lock(struct callback *callback)
{
	uint64_t clientid, owner;
	struct rdmanfs_fh fh;
	bytes4 name;

	if (!xdr_nfs_fh4(callback->args, &fh) ||
	    !xdr_uint64_t(callback->args, &clientid) ||
	    !xdr_bytes4(callback->args, &name))
		return NFS4ERR_BADXDR;
	if (name.len == sizeof(owner)) {
		memcpy(&owner, name.data, sizeof(owner));
		nfs4_lock_notified(callback->client, be64toh(owner));
	}
	return NFS4_OK;
}

/* RFC 7862 section 16.1. The copy's own call finds the outcome. */
static uint32_t offload(struct callback *callback)
{
	write_response4 response = { 0 };
	struct nfs4_offload *copy;
	struct rdmanfs_fh fh;
	stateid4 stateid;
	uint32_t status;

	if (!xdr_nfs_fh4(callback->args, &fh) ||
	    !xdr_stateid4(callback->args, &stateid) ||
	    !xdr_uint32_t(callback->args, &status) ||
	    !(status ? xdr_uint64_t(callback->args, &response.count) :
		       xdr_write_response4(callback->args, &response)))
		return NFS4ERR_BADXDR;
	cds_hlist_for_each_entry_2(copy, &callback->client->offloads, link) {
		if (memcmp(copy->id.other, stateid.other,
			   sizeof(stateid.other)) != 0)
			continue;
		copy->ended = true;
		copy->status = status;
		copy->response = response;
		return NFS4_OK;
	}
	return unless_too_early(callback->client, NFS4ERR_BAD_STATEID);
}

static uint32_t run_operation(struct callback *callback, uint32_t opcode)
{
	if (opcode == OP_CB_SEQUENCE)
		return callback->done ? NFS4ERR_SEQUENCE_POS :
					sequence(callback);
	if (opcode == OP_ILLEGAL)
		return NFS4ERR_OP_ILLEGAL;
	if (!callback->done)
		return NFS4ERR_OP_NOT_IN_SESSION;
	switch (opcode) {
	case OP_CB_GETATTR:
		return getattr(callback);
	case OP_CB_RECALL:
		return recall(callback);
	case OP_CB_RECALL_ANY:
		return recall_any(callback);
	case OP_CB_RECALL_SLOT:
		return recall_slot(callback);
	case OP_CB_NOTIFY_LOCK:
		return notify_lock(callback);
	case OP_CB_OFFLOAD:
		return offload(callback);
	default:
		return NFS4ERR_NOTSUPP;
	}
}

static void put_at(struct callback *callback, u_int position, uint32_t word)
{
	u_int end = xdr_getpos(callback->results);

	xdr_setpos(callback->results, position);
	put(callback, word);
	xdr_setpos(callback->results, end);
}

static uint32_t run_operations(struct callback *callback)
{
	uint32_t last = callback->minor_version > 1 ? OP_CB_OFFLOAD :
						      OP_CB_NOTIFY_DEVICEID;
	uint32_t status = NFS4_OK, opcode;

	for (; !status && callback->done < callback->count; callback->done++) {
		u_int position;

		if (!xdr_uint32_t(callback->args, &opcode))
			return NFS4ERR_BADXDR;
		if (opcode < OP_CB_GETATTR || opcode > last)
			opcode = OP_ILLEGAL;
		put(callback, opcode);
		position = xdr_getpos(callback->results);
		put(callback, NFS4_OK);
		status = run_operation(callback, opcode);
		put_at(callback, position, status);
	}
	return status;
}

static int run_compound(struct nfs4_client *client,
			const struct rpcrdma_reverse_call *call)
{
	struct callback callback = { .client = client,
				     .args = call->args,
				     .results = call->results };
	u_int status_at = xdr_getpos(call->results), count_at;
	uint32_t status = NFS4_OK, ident;
	bytes4 tag;

	if (!xdr_bytes4(call->args, &tag) ||
	    !xdr_uint32_t(call->args, &callback.minor_version) ||
	    !xdr_uint32_t(call->args, &ident) ||
	    !xdr_uint32_t(call->args, &callback.count))
		return -EINVAL;
	if (callback.minor_version != client->fs->minor_version)
		status = NFS4ERR_MINOR_VERS_MISMATCH;
	if (tag.len > MAX_TAG) {
		tag.len = 0;
		status = NFS4ERR_REP_TOO_BIG;
	}
	put(&callback, status);
	xdr_bytes4(call->results, &tag);
	count_at = xdr_getpos(call->results);
	put(&callback, 0);
	if (status)
		return 0;

	status = run_operations(&callback);
	put_at(&callback, status_at, status);
	put_at(&callback, count_at, callback.done);
	client->back.held =
		status == NFS4ERR_DELAY && call->waited_ms < HOLD_MS;
	return client->back.held ? -EAGAIN : 0;
}

int nfs4_callback_serve(void *context, const struct rpcrdma_reverse_call *call)
{
	struct nfs4_client *client = context;
	int rc;

	if (call->procedure != CB_COMPOUND)
		return call->procedure == NULLPROC ? 0 : -ENOSYS;
	pthread_mutex_lock(&client->lock);
	rc = run_compound(client, call);
	pthread_mutex_unlock(&client->lock);
	return rc;
}
