// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/rpc.h"

#include <errno.h>

#include "rpc/nfs/v4/back-channel.h"
#include "rpc/nfs/ledger/records.h"
#include "rpc/nfs/v4/delegation.h"

#define REVOKED_FLAGS                                                          \
	(SEQ4_STATUS_EXPIRED_ALL_STATE_REVOKED |                               \
	 SEQ4_STATUS_EXPIRED_SOME_STATE_REVOKED |                              \
	 SEQ4_STATUS_ADMIN_STATE_REVOKED)

void nfs4_rpc_begin(const struct nfs4_client *client, struct nfs4_rpc *rpc,
		    enum nfs4_stat stat, struct nfs4_slots *slots)
{
	rpc->stat = stat;
	rpc->slots = slots;
	rpc->essential = NFS4_MAX_STEPS;
	rpc->sequence.args.cachethis = FALSE;
	nfs4_compound_init(&rpc->compound, client->fs->minor_version);
	if (slots)
		nfs4_add(&rpc->compound, NFS4_SEQUENCE, &rpc->sequence.args,
			 &rpc->sequence.result);
}

_Static_assert(NFS4_MAX_SLOTS <= LEDGER_NFS4_SLOTS, "the ledger's are fixed");

/* For an heir; see unfinished.h. */
static void record_slot(const struct nfs4_client *client,
			const struct nfs4_rpc *rpc, uint32_t sequence)
{
	if (client->record && rpc->slots == &client->slots)
		client->record->unanswered[rpc->sequence.args.slotid] =
			sequence;
}

static bool took_slot(struct nfs4_client *client, struct nfs4_rpc *rpc)
{
	record_slot(client, rpc, rpc->sequence.args.sequenceid);
	client->slots_taken++;
	rpc->has_slot = true;
	rpc->epoch = client->epoch;
	rpc->generation = client->generation;
	return true;
}

bool nfs4_rpc_take_slot(struct nfs4_client *client, struct nfs4_rpc *rpc)
{
	return nfs4_slot_take(rpc->slots, &rpc->sequence.args) &&
	       took_slot(client, rpc);
}

bool nfs4_rpc_take_abandoned_slot(struct nfs4_client *client,
				  struct nfs4_rpc *rpc)
{
	return nfs4_slot_take_abandoned(rpc->slots, &rpc->sequence.args) &&
	       took_slot(client, rpc);
}

void nfs4_rpc_fill(struct nfs4_rpc *rpc, struct rpcrdma_request *request)
{
	request->size = sizeof(*request);
	request->procedure = NFSPROC4_COMPOUND;
	request->encode = nfs4_compound_encode;
	request->args = &rpc->compound;
	request->decode = nfs4_compound_decode;
	request->result = &rpc->compound;
	request->reply_max = rpc->compound.reply_max;
	request->stat_index = rpc->stat;
}

bool nfs4_rpc_reports_restart(const struct nfs4_client *client,
			      const struct nfs4_rpc *rpc)
{
	return !client->restart_flag_stuck &&
	       rpc->sequence.result.status_flags &
		       SEQ4_STATUS_RESTART_RECLAIM_NEEDED;
}

bool nfs4_rpc_reports_revoked_delegation(const struct nfs4_rpc *rpc)
{
	return rpc->sequence.result.status_flags &
	       SEQ4_STATUS_RECALLABLE_STATE_REVOKED;
}

static void note_status_flags(struct nfs4_client *client,
			      const struct nfs4_rpc *rpc)
{
	if (!rpc->sequence.result.status_flags)
		return;
	if (nfs4_rpc_reports_revoked_delegation(rpc))
		client->delegations.revoked = true;
	if (rpc->sequence.result.status_flags & REVOKED_FLAGS ||
	    client->delegations.revoked ||
	    nfs4_rpc_reports_restart(client, rpc))
		nfs4_delegations_give_up_all(client);
	/* It may be from before RECLAIM_COMPLETE or a bind: the manager asks.
	 */
	if ((!client->reclaim_due && nfs4_rpc_reports_restart(client, rpc)) ||
	    nfs4_back_channel_doubted(client,
				      rpc->sequence.result.status_flags)) {
		client->renew_now = true;
		pthread_cond_broadcast(&client->changed);
	}
	if (rpc->sequence.result.status_flags & REVOKED_FLAGS &&
	    !client->revocation_reported) {
		client->revocation_reported = true;
		pthread_cond_broadcast(&client->changed);
	}
}

/* Wakes the manager if that leaves work for it. */
static void return_slot(struct nfs4_client *client, struct nfs4_rpc *rpc,
			enum nfs4_outcome outcome)
{
	rpc->has_slot = false;
	if (rpc->generation != client->generation) {
		if (!--client->old_slots_taken)
			pthread_cond_broadcast(&client->changed);
		return;
	}
	if (outcome != NFS4_UNKNOWN)
		record_slot(client, rpc, 0);
	client->slots_taken--;
	nfs4_slot_return(rpc->slots, &rpc->sequence, outcome);
	if (outcome == NFS4_SESSION_LOST)
		client->ready = false;
	if (outcome == NFS4_ANSWERED)
		note_status_flags(client, rpc);
	else
		pthread_cond_broadcast(&client->changed);
}

static bool delayed(const struct nfs4_rpc *rpc)
{
	const struct nfs4_compound *compound = &rpc->compound;

	return compound->succeeded < rpc->essential &&
	       (compound->status == NFS4ERR_DELAY ||
		compound->status == NFS4ERR_GRACE);
}

enum nfs4_outcome nfs4_rpc_examine(struct nfs4_client *client,
				   struct nfs4_rpc *rpc, int *status)
{
	enum nfs4_outcome outcome = *status ? NFS4_UNKNOWN : NFS4_ANSWERED;

	if (*status == -ESHUTDOWN)
		client->shut_down = true;
	if (rpc->slots) {
		outcome =
			nfs4_outcome_of(&rpc->compound, &rpc->sequence, status);
		if (outcome != NFS4_IN_PROGRESS)
			return_slot(client, rpc, outcome);
	}
	return outcome == NFS4_ANSWERED && delayed(rpc) ? NFS4_DELAYED :
							  outcome;
}

void nfs4_rpc_give_up(struct nfs4_client *client, struct nfs4_rpc *rpc,
		      enum nfs4_outcome outcome)
{
	if (rpc->has_slot)
		return_slot(client, rpc, outcome);
}

int nfs4_rpc_delay_ms(struct nfs4_rpc *rpc, unsigned int limit_ms)
{
	unsigned int ms = nfs4_backoff_ms(rpc->delays++);

	if (limit_ms && rpc->delayed_ms >= limit_ms)
		return -ETIMEDOUT;
	rpc->delayed_ms += ms;
	return (int)ms;
}
