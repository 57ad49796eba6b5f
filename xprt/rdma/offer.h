/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Giving the server access to memory for one call, and taking it back, in each
 * of the memreg modes. Errors are those of registration: -ENOMEM, -EFAULT, or
 * the device's own.
 */
#ifndef XPRT_RDMA_OFFER_H
#define XPRT_RDMA_OFFER_H

#include "xprt/rdma/rdma.h"

int offer_any_payload(struct rdma_endpoint *rep, struct slot *slot,
		      enum chunk_kind kind, const void *start, uint32_t length);

/* The caller's buffer, as a Read or a Write chunk. */
static inline int offer_payload(struct rdma_endpoint *rep, struct slot *slot,
				enum chunk_kind kind, const void *start,
				uint32_t length)
{
	struct offer *offer = &slot->offers[kind];

	/* The pool's buffer that was used last needs no work. */
	if (rep->ep.terms.memreg != MEMREG_POOL ||
	    !region_cache_has(&rep->last_region, rep->domain->memory, start,
			      length) ||
	    !rep->last_region.mr)
		return offer_any_payload(rep, slot, kind, start, length);
	offer->made = true;
	offer->segment = (struct segment){ rep->last_region.mr->rkey, length,
					   (uintptr_t)start };
	return 0;
}

/* Zeroed memory of our own, left in the offer's "scratch". */
int offer_scratch(struct rdma_endpoint *rep, struct slot *slot,
		  enum chunk_kind kind, uint32_t length);

/* The server has invalidated this key. False if it is not one of the call's. */
bool slot_note_invalidated(struct slot *slot, uint32_t key);
/* Batches the invalidation of its windows; true if there is one to wait for. */
bool slot_invalidate(struct rdma_endpoint *rep, struct slot *slot);
/* With no window bound: ends the registrations made for this call. */
int slot_deregister(struct slot *slot);
void slot_free_transients(struct slot *slot);

/* After slot_deregister(), once the reply has been read. */
static inline void slot_clear(struct slot *slot)
{
	if (slot->has_transients)
		slot_free_transients(slot);
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		slot->offers[kind].made = false;
		slot->offers[kind].bound = false;
	}
}

/* At teardown, in this order. After the second no call's memory is in reach. */
void offers_before_qp_ends(struct rdma_endpoint *rep);
void offers_after_qp_ended(struct rdma_endpoint *rep);
void offers_destroy(struct rdma_endpoint *rep);

/* Whether other calls hold locked memory that they will give back. */
bool offers_hold_memory(void);

/* Binds and invalidates a window ahead of the endpoint's first Send. */
int batch_window_self_test(struct rdma_endpoint *rep, struct cause *cause);

#endif
