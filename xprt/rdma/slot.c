// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/slot.h"

#include <stdlib.h>

#include "xprt/fork.h"
#include "xprt/rcu.h"
#include "xprt/rdma/verbs.h"

/* Per-call registrations in the process, which has one limit for them all. */
static unsigned long registrations;

static void forget_registrations(void)
{
	registrations = 0;
}
AFTER_FORK_IN_CHILD(forget_registrations)

bool slot_note_invalidated(struct slot *slot, uint32_t key)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		struct offer *offer = &slot->offers[kind];

		if (offer->bound && offer->segment.handle == key) {
			offer_note_unbound(offer);
			return true;
		}
	}
	return false;
}

void slot_keep_registration(struct slot *slot, enum chunk_kind kind,
			    struct ibv_mr *mr, bool is_open)
{
	slot->offers[kind].mr = mr;
	slot->offers[kind].mr_is_open = is_open;
	slot->has_transients = true;
	__atomic_add_fetch(&registrations, 1, __ATOMIC_RELAXED);
}

bool other_slots_hold_memory(const struct slot *slot)
{
	unsigned long own = 0;

	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++)
		own += slot->offers[kind].mr != NULL;
	return hint_get(registrations) > own;
}

static void registration_ended(struct offer *offer)
{
	offer->mr = NULL;
	__atomic_sub_fetch(&registrations, 1, __ATOMIC_RELAXED);
}

int slot_deregister(struct slot *slot)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		struct offer *offer = &slot->offers[kind];
		int rc;

		if (!offer->mr)
			continue;
		rc = ibv_dereg_mr(offer->mr);
		if (rc)
			return -abs(rc);
		registration_ended(offer);
	}
	return 0;
}

void slot_free_stand_ins(struct slot *slot,
			 const struct staging_waiter *retreating)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		struct offer *offer = &slot->offers[kind];

		if (offer->piece.staging)
			staging_give_back(&offer->piece, retreating);
		free(offer->heap);
		offer->stand_in = offer->heap = NULL;
	}
	slot->has_transients = false;
}

void slot_destroy_windows(struct slot *slot)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		VERBS_DESTROY(ibv_dealloc_mw, slot->offers[kind].window);
		slot->offers[kind].window = NULL;
	}
}

static void destroy_registration(struct offer *offer)
{
	if (!offer->mr)
		return;
	VERBS_DESTROY(ibv_dereg_mr, offer->mr);
	registration_ended(offer);
}

void slot_destroy_open_registrations(struct slot *slot)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++)
		if (slot->offers[kind].mr_is_open)
			destroy_registration(&slot->offers[kind]);
}

void slot_destroy(struct slot *slot)
{
	slot_destroy_windows(slot);
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++)
		destroy_registration(&slot->offers[kind]);
}
