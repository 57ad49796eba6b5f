/* SPDX-License-Identifier: BSD-3-Clause */
/* A session's slot table (RFC 8881 section 2.10.6). The caller locks. */
#ifndef RPC_NFS_V4_SLOT_H
#define RPC_NFS_V4_SLOT_H

#include "rpc/nfs/v4/compound.h"

#define NFS4_MAX_SLOTS 1024

struct nfs4_slots {
	sessionid4 session;
	uint32_t first; /* lower slots of the session are not in this table */
	uint32_t end;
	uint32_t highest; /* of the session */
	uint32_t target; /* the highest that the server would have us use */
	uint32_t abandoned_count;
	uint64_t free[NFS4_MAX_SLOTS / 64];
	/* Their calls were given up, and may or may not have run. */
	uint64_t abandoned[NFS4_MAX_SLOTS / 64];
	uint32_t next_sequence[NFS4_MAX_SLOTS];
};

/* One use of a slot. */
struct nfs4_sequence {
	SEQUENCE4args args;
	SEQUENCE4resok result;
};

/* What a reply, or the lack of one, says about a call and its slot. */
enum nfs4_outcome {
	NFS4_ANSWERED,
	NFS4_DELAYED, /* answered, with NFS4ERR_DELAY or NFS4ERR_GRACE */
	NFS4_UNCACHED, /* it ran, but the server kept no reply to repeat */
	NFS4_IN_PROGRESS, /* send it again unchanged */
	NFS4_SESSION_LOST,
	NFS4_UNKNOWN,
	NFS4_UNSENT,
};

/* Takes slots "first" to "end" - 1 of a new session that has "count". */
void nfs4_slots_init(struct nfs4_slots *slots, const sessionid4 session,
		     uint32_t first, uint32_t end, uint32_t count);

bool nfs4_slot_available(const struct nfs4_slots *slots);
/* Takes the lowest free slot, or any abandoned one, and fills in "args". */
bool nfs4_slot_take(struct nfs4_slots *slots, SEQUENCE4args *args);
bool nfs4_slot_take_abandoned(struct nfs4_slots *slots, SEQUENCE4args *args);
void nfs4_slot_return(struct nfs4_slots *slots,
		      const struct nfs4_sequence *sequence,
		      enum nfs4_outcome outcome);
void nfs4_slots_set_target(struct nfs4_slots *slots, uint32_t target);

/* Whether we have yet to look at the reply to that call. */
bool nfs4_slot_carries(const struct nfs4_slots *slots, const sessionid4 session,
		       const referring_call4 *call);
/* The same for any call that an earlier copy of the table had. */
bool nfs4_slots_still_taken(const struct nfs4_slots *slots,
			    const struct nfs4_slots *then);

/* As nfs4_rpc_examine(), by the SEQUENCE alone: never NFS4_DELAYED. */
enum nfs4_outcome nfs4_outcome_of(const struct nfs4_compound *compound,
				  const struct nfs4_sequence *sequence,
				  int *status);

#endif
