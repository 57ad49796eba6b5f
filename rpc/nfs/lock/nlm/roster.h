/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Linux tells NLM's owners apart only by address and svid, and keeps their
 * locks for ever. So an attachment claims a block of svids, and lists its
 * owners in a file, from which another can free what it leaves. Without a place
 * for that file, locks work all the same.
 *
 * A claim is unknown to others behind the same address, and ends with its
 * process. So each attachment also begins at a random place in its block.
 */
#ifndef RPC_NFS_LOCK_NLM_ROSTER_H
#define RPC_NFS_LOCK_NLM_ROSTER_H

#include "rpc/nfs/ledger/ledger.h"
#include "rpc/nfs/lock/nlm/wire.h"

#define NLM_BLOCKS 4096U
#define NLM_BLOCK_SVIDS (1U << 18)
/* The kernel's client counts up from 0. */
#define NLM_FIRST_SVID (1U << 30)

struct nlm_roster {
	uint32_t block;
	uint32_t start; /* in the block */
	int claim; /* a socket whose name stands for the block; or -1 */
	int file; /* or -1 */
};

#define NLM_NO_ROSTER ((struct nlm_roster){ .claim = -1, .file = -1 })

static inline uint32_t nlm_roster_svid(const struct nlm_roster *roster,
				       uint32_t index)
{
	return NLM_FIRST_SVID + roster->block * NLM_BLOCK_SVIDS +
	       (roster->start + index) % NLM_BLOCK_SVIDS;
}

static inline uint32_t nlm_roster_index(const struct nlm_roster *roster,
					uint32_t svid)
{
	return (svid - roster->start) % NLM_BLOCK_SVIDS;
}

/* A token's lowest bit is always set. */
static inline uint32_t nlm_roster_start(uint64_t token)
{
	return (token >> 1) % NLM_BLOCK_SVIDS;
}

/* Takes a block, a free one if there is any. Fails through nfs_fail(). */
int nlm_roster_create(struct nlm_roster *roster);
/* Carries on with that of an earlier process. */
void nlm_roster_resume(struct nlm_roster *roster, uint64_t token);
/* With a ledger, the roster counts as in use for as long as that lasts. */
void nlm_roster_set_identity(struct nlm_roster *roster,
			     const struct nlm_identity *identity,
			     struct ledger *ledger);
/* Before an owner's first LOCK. */
void nlm_roster_add(struct nlm_roster *roster,
		    const struct nlm_message *message);
/* "settled": none of its owners has a lock. */
void nlm_roster_close(struct nlm_roster *roster, bool settled);

/* Rosters whose attachments have died */

struct nlm_orphan {
	struct nlm_roster roster;
	struct nlm_identity identity;
	uint32_t next;
};

/* Visits those for a server of this client. One that gives true is removed. */
void nlm_orphans_visit(struct rpcrdma_client *nfs,
		       bool (*visit)(struct nlm_orphan *orphan, void *context),
		       void *context);
/* Makes the UNLOCK for its next owner, if there is one. */
bool nlm_orphan_next(struct nlm_orphan *orphan, struct nlm_message *message);
/* That owner has no lock now. */
void nlm_orphan_strike(const struct nlm_orphan *orphan);

#endif
