// SPDX-License-Identifier: BSD-3-Clause
/*
 * A slot is free, taken or abandoned. Its sequence number moves on only when a
 * reply shows that the server has used it. Without such a reply the slot is
 * abandoned, until nfs4_settle_slot() has found out.
 */
#include "rpc/nfs/v4/slot.h"

#include <errno.h>
#include <string.h>

static void mark(uint64_t *set, uint32_t slot)
{
	set[slot / 64] |= UINT64_C(1) << slot % 64;
}

/* The lowest member if it is below "end"; otherwise no less than "end". */
static uint32_t lowest(const uint64_t *set, uint32_t end)
{
	for (uint32_t base = 0; base < end; base += 64)
		if (set[base / 64])
			return base + __builtin_ctzll(set[base / 64]);
	return end;
}

void nfs4_slots_init(struct nfs4_slots *slots, const sessionid4 session,
		     uint32_t first, uint32_t end, uint32_t count)
{
	memset(slots, 0, sizeof(*slots));
	memcpy(slots->session, session, sizeof(slots->session));
	slots->first = first;
	slots->end = end;
	slots->highest = count - 1;
	slots->target = end - 1;
	for (uint32_t slot = first; slot < end; slot++) {
		mark(slots->free, slot);
		slots->next_sequence[slot] = 1;
	}
}

bool nfs4_slot_available(const struct nfs4_slots *slots)
{
	return lowest(slots->free, slots->target + 1) <= slots->target;
}

static bool take(struct nfs4_slots *slots, uint64_t *set, uint32_t end,
		 SEQUENCE4args *args)
{
	uint32_t slot = lowest(set, end);

	if (slot >= end)
		return false;
	set[slot / 64] &= ~(UINT64_C(1) << slot % 64);
	memcpy(args->sessionid, slots->session, sizeof(args->sessionid));
	args->slotid = slot;
	args->sequenceid = slots->next_sequence[slot];
	/* Never lower, so that the server keeps every slot's sequence. */
	args->highest_slotid = slots->highest;
	return true;
}

bool nfs4_slot_take(struct nfs4_slots *slots, SEQUENCE4args *args)
{
	return take(slots, slots->free, slots->target + 1, args);
}

bool nfs4_slot_take_abandoned(struct nfs4_slots *slots, SEQUENCE4args *args)
{
	if (!take(slots, slots->abandoned, slots->end, args))
		return false;
	slots->abandoned_count--;
	return true;
}

void nfs4_slots_set_target(struct nfs4_slots *slots, uint32_t target)
{
	if (target < slots->first)
		target = slots->first;
	slots->target = target < slots->end ? target : slots->end - 1;
}

void nfs4_slot_return(struct nfs4_slots *slots,
		      const struct nfs4_sequence *sequence,
		      enum nfs4_outcome outcome)
{
	uint32_t slot = sequence->args.slotid;

	if (outcome == NFS4_ANSWERED)
		nfs4_slots_set_target(slots,
				      sequence->result.target_highest_slotid);
	if (outcome == NFS4_ANSWERED || outcome == NFS4_UNCACHED) {
		slots->next_sequence[slot]++;
	} else if (outcome != NFS4_UNSENT) {
		mark(slots->abandoned, slot);
		slots->abandoned_count++;
		return;
	}
	mark(slots->free, slot);
}

static bool is_taken(const struct nfs4_slots *slots, uint32_t slot)
{
	return slot >= slots->first && slot < slots->end &&
	       !((slots->free[slot / 64] | slots->abandoned[slot / 64]) >>
			 slot % 64 &
		 1);
}

bool nfs4_slot_carries(const struct nfs4_slots *slots, const sessionid4 session,
		       const referring_call4 *call)
{
	return is_taken(slots, call->slotid) &&
	       slots->next_sequence[call->slotid] == call->sequenceid &&
	       !memcmp(slots->session, session, sizeof(sessionid4));
}

bool nfs4_slots_still_taken(const struct nfs4_slots *slots,
			    const struct nfs4_slots *then)
{
	for (uint32_t slot = then->first; slot < then->end; slot++) {
		const referring_call4 call = { then->next_sequence[slot],
					       slot };

		if (is_taken(then, slot) &&
		    nfs4_slot_carries(slots, then->session, &call))
			return true;
	}
	return false;
}

static bool echoed(const struct nfs4_sequence *sequence)
{
	return sequence->result.slotid == sequence->args.slotid &&
	       sequence->result.sequenceid == sequence->args.sequenceid &&
	       !memcmp(sequence->result.sessionid, sequence->args.sessionid,
		       sizeof(sessionid4));
}

enum nfs4_outcome nfs4_outcome_of(const struct nfs4_compound *compound,
				  const struct nfs4_sequence *sequence,
				  int *status)
{
	if (*status)
		return NFS4_UNKNOWN;
	if (compound->succeeded && !echoed(sequence)) {
		*status = -EBADMSG;
		return NFS4_UNKNOWN;
	}
	if (compound->status == NFS4ERR_RETRY_UNCACHED_REP)
		return NFS4_UNCACHED;
	if (compound->succeeded)
		return NFS4_ANSWERED;

	switch (compound->status) {
	case NFS4ERR_DELAY:
		return NFS4_IN_PROGRESS;
	case NFS4ERR_SEQ_FALSE_RETRY: /* another call has used this sequence */
		return NFS4_UNCACHED;
	case NFS4ERR_BADSESSION:
	case NFS4ERR_DEADSESSION:
	case NFS4ERR_EXPIRED:
	case NFS4ERR_STALE_CLIENTID:
	/* We and the server disagree about the session. */
	case NFS4ERR_BADSLOT:
	case NFS4ERR_BAD_HIGH_SLOT:
	case NFS4ERR_SEQ_MISORDERED:
	case NFS4ERR_CONN_NOT_BOUND_TO_SESSION:
		return NFS4_SESSION_LOST;
	default:
		*status = nfs4_errno(compound->status);
		return NFS4_UNKNOWN;
	}
}
