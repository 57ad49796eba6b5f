/* SPDX-License-Identifier: BSD-3-Clause */
/* What an endpoint records of the memory that a call offers to the server. */
#ifndef XPRT_RDMA_SLOT_H
#define XPRT_RDMA_SLOT_H

#include "xprt/rdma/header.h"
#include "xprt/rdma/staging.h"
#include "xprt/request.h"

/* The memory behind one chunk. */
struct offer {
	bool made;
	bool bound; /* the window is */
	bool mr_is_open; /* by its own key, as no window is over it */
	struct segment segment;
	/* Ours, if that is what is offered: the piece if any, else the heap. */
	uint8_t *stand_in;
	struct piece piece;
	uint8_t *heap;
	struct ibv_mr *mr; /* registered for this call alone */
	struct ibv_mw *window; /* kept for the slot's later calls */
};

struct slot {
	struct xprt_request *request;
	struct offer offers[NR_CHUNK_KINDS];
	bool has_transients; /* an offer may have an mr, a piece or a heap */
	/* From the reply's arrival until the offers are withdrawn. */
	struct xprt_reply reply;
	uint32_t receive;
	uint32_t index;
	struct slot *next_free;
};

/* The provider wants the old key to post a bind, and never updates it. */
static inline void offer_note_unbound(struct offer *offer)
{
	offer->window->rkey = offer->segment.handle;
	offer->bound = false;
}

/* The server has invalidated this key. False if it is not one of the call's. */
bool slot_note_invalidated(struct slot *slot, uint32_t key);

void slot_keep_registration(struct slot *slot, enum chunk_kind kind,
			    struct ibv_mr *mr, bool is_open);
/* Whether other calls hold locked memory that they will give back. */
bool other_slots_hold_memory(const struct slot *slot);
/* With no window bound: ends the registrations made for this call. */
int slot_deregister(struct slot *slot);
/* For "retreating", see staging_give_back(). */
void slot_free_stand_ins(struct slot *slot,
			 const struct staging_waiter *retreating);

/* Once the server can reach none of it, and the reply has been read. */
static inline void slot_clear(struct slot *slot)
{
	if (slot->has_transients)
		slot_free_stand_ins(slot, NULL);
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		slot->offers[kind].made = false;
		slot->offers[kind].bound = false;
	}
}

/* At teardown. The first ends what a QP's end leaves in the server's reach. */
void slot_destroy_open_registrations(struct slot *slot);
void slot_destroy_windows(struct slot *slot);
void slot_destroy(struct slot *slot);

#endif
