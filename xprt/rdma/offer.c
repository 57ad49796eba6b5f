// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/offer.h"

#include <stdlib.h>
#include <string.h>

#include "xprt/rdma/verbs.h"

/* Per-call registrations in the process, which has one limit for them all. */
static unsigned long registrations;

bool offers_hold_memory(void)
{
	return hint_get(registrations);
}

static unsigned int remote_access(enum chunk_kind kind)
{
	return kind == READ_CHUNK ? IBV_ACCESS_REMOTE_READ :
				    IBV_ACCESS_REMOTE_WRITE;
}

static int last_error(void)
{
	return errno > 0 ? -errno : -EIO;
}

/* Returns the key that the window will have. */
static uint32_t batch_bind(struct rdma_endpoint *rep, enum work_kind kind,
			   struct ibv_mw *window,
			   const struct ibv_mw_bind_info *info)
{
	struct ibv_send_wr *wr =
		batch_add(rep, IBV_WR_BIND_MW, work_id(kind, 0));

	wr->bind_mw.mw = window;
	wr->bind_mw.rkey = ibv_inc_rkey(window->rkey);
	wr->bind_mw.bind_info = *info;
	return wr->bind_mw.rkey;
}

static int bind_window(struct rdma_endpoint *rep, struct offer *offer,
		       enum chunk_kind kind, struct ibv_mr *mr)
{
	struct ibv_mw_bind_info info = {
		.mr = mr,
		.addr = offer->segment.offset,
		.length = offer->segment.length,
		.mw_access_flags = remote_access(kind),
	};

	if (!offer->window)
		offer->window = ibv_alloc_mw(rep->domain->pd, IBV_MW_TYPE_2);
	if (!offer->window)
		return last_error();
	offer->segment.handle =
		batch_bind(rep, WORK_BIND, offer->window, &info);
	offer->bound = true;
	rep->ep.conn->counters.window_binds++;
	return 0;
}

static struct ibv_mr *register_for_call(struct rdma_endpoint *rep,
					struct slot *slot, enum chunk_kind kind,
					const void *start, uint32_t length)
{
	unsigned int access = rep->ep.terms.memreg == MEMREG_WINDOW ?
				      IBV_ACCESS_MW_BIND :
				      remote_access(kind);
	struct ibv_mr *mr;

	if (kind != READ_CHUNK)
		access |= IBV_ACCESS_LOCAL_WRITE;
	mr = register_payload(rep->domain->pd, start, length, access);
	if (!mr)
		return NULL;
	slot->offers[kind].mr = mr;
	slot->has_transients = true;
	__atomic_add_fetch(&registrations, 1, __ATOMIC_RELAXED);
	rep->ep.conn->counters.registrations++;
	return mr;
}

/* "mr" covers the bytes, or is NULL to have them registered for this call. */
static inline int expose(struct rdma_endpoint *rep, struct slot *slot,
			 enum chunk_kind kind, const void *start,
			 uint32_t length, struct ibv_mr *mr)
{
	struct offer *offer = &slot->offers[kind];

	offer->made = true;
	offer->segment.offset = (uintptr_t)start;
	offer->segment.length = length;
	if (!mr)
		mr = register_for_call(rep, slot, kind, start, length);
	if (!mr)
		return last_error();
	if (rep->ep.terms.memreg == MEMREG_WINDOW)
		return bind_window(rep, offer, kind, mr);
	offer->segment.handle = mr->rkey;
	return 0;
}

/* Without windows these stay open to the server, so each only one way. */
static unsigned int bounce_access(enum xprt_memreg memreg, enum chunk_kind kind)
{
	if (memreg != MEMREG_CALL)
		return lasting_access(memreg);
	return remote_access(kind) |
	       (kind == READ_CHUNK ? 0 : IBV_ACCESS_LOCAL_WRITE);
}

/* A slot has a bounce buffer each way. Under a memlock limit it has none. */
static uint8_t *take_bounce(struct rdma_endpoint *rep, const struct slot *slot,
			    enum chunk_kind kind)
{
	struct area *area = &rep->supplies.bounces[kind];

	if (!rep->supplies.tried_bounces[kind] &&
	    budget_for_calls(&rep->domain->memory->budget) == SIZE_MAX)
		area_create(area, rep->domain,
			    (size_t)rep->nr_slots * BOUNCE_SIZE,
			    bounce_access(rep->ep.terms.memreg, kind));
	rep->supplies.tried_bounces[kind] = true;
	return area->mr ? area->start + (size_t)slot->index * BOUNCE_SIZE :
			  NULL;
}

/* The kernel wants memory under a window to be writable, even to be read. */
static int offer_copy_if_readable(struct rdma_endpoint *rep, struct slot *slot,
				  const void *start, uint32_t length)
{
	struct ibv_mr *trial =
		register_payload(rep->domain->pd, start, length, 0);
	int rc;

	if (!trial)
		return last_error();
	VERBS_DESTROY(ibv_dereg_mr, trial);
	rc = offer_scratch(rep, slot, READ_CHUNK, length);
	if (rc)
		return rc;
	memcpy(slot->offers[READ_CHUNK].scratch, start, length);
	rep->ep.conn->counters.copied_bytes += length;
	return 0;
}

/* Memory that is in no buffer of the context's. */
static int offer_foreign(struct rdma_endpoint *rep, struct slot *slot,
			 enum chunk_kind kind, const void *start,
			 uint32_t length)
{
	uint8_t *bounce =
		length <= BOUNCE_SIZE ? take_bounce(rep, slot, kind) : NULL;

	if (!bounce) {
		int rc = expose(rep, slot, kind, start, length, NULL);

		if (rc == -EFAULT && kind == READ_CHUNK &&
		    rep->ep.terms.memreg == MEMREG_WINDOW)
			return offer_copy_if_readable(rep, slot, start, length);
		return rc;
	}
	slot->offers[kind].bounce = bounce;
	slot->has_transients = true;
	if (kind == READ_CHUNK) {
		memcpy(bounce, start, length);
		rep->ep.conn->counters.copied_bytes += length;
	} else {
		/* The server may claim bytes that it never wrote. */
		memset(bounce, 0, length);
	}
	return expose(rep, slot, kind, bounce, length,
		      rep->supplies.bounces[kind].mr);
}

int offer_any_payload(struct rdma_endpoint *rep, struct slot *slot,
		      enum chunk_kind kind, const void *start, uint32_t length)
{
	struct ibv_mr *mr = NULL;

	if (rep->ep.terms.memreg != MEMREG_CALL) {
		mr = region_find_mr(&rep->last_region, rep->domain->memory,
				    rep->domain->index, start, length);
		if (!mr)
			return offer_foreign(rep, slot, kind, start, length);
	} else if (rep->ep.conn->config->memreg == MEMREG_AUTO &&
		   !region_holds(rep->domain->memory, start)) {
		return offer_foreign(rep, slot, kind, start, length);
	}
	return expose(rep, slot, kind, start, length, mr);
}

int offer_scratch(struct rdma_endpoint *rep, struct slot *slot,
		  enum chunk_kind kind, uint32_t length)
{
	struct offer *offer = &slot->offers[kind];

	offer->scratch = calloc(1, length);
	if (!offer->scratch)
		return -ENOMEM;
	slot->has_transients = true;
	return expose(rep, slot, kind, offer->scratch, length, NULL);
}

/* The provider wants the old key to post a bind, and never updates it. */
static void window_unbound(struct offer *offer)
{
	offer->window->rkey = offer->segment.handle;
	offer->bound = false;
}

bool slot_note_invalidated(struct slot *slot, uint32_t key)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		struct offer *offer = &slot->offers[kind];

		if (offer->bound && offer->segment.handle == key) {
			window_unbound(offer);
			return true;
		}
	}
	return false;
}

bool slot_invalidate(struct rdma_endpoint *rep, struct slot *slot)
{
	struct ibv_send_wr *last = NULL;

	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		struct offer *offer = &slot->offers[kind];

		if (!offer->bound)
			continue;
		last = batch_add(rep, IBV_WR_LOCAL_INV,
				 work_id(WORK_INVALIDATE, slot->index));
		last->invalidate_rkey = offer->segment.handle;
		window_unbound(offer);
		rep->ep.conn->counters.local_invalidations++;
	}
	if (last)
		last->send_flags = IBV_SEND_SIGNALED;
	return last;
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

void slot_free_transients(struct slot *slot)
{
	const struct offer *sent = &slot->offers[READ_CHUNK];

	/* The server may still be able to read it. */
	if (sent->bounce)
		memset(sent->bounce, 0, sent->segment.length);
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		free(slot->offers[kind].scratch);
		slot->offers[kind].scratch = NULL;
		slot->offers[kind].bounce = NULL;
	}
	slot->has_transients = false;
}

static void slot_destroy_windows(struct slot *slot)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++)
		VERBS_DESTROY(ibv_dealloc_mw, slot->offers[kind].window);
}

static void slot_destroy_offers(struct slot *slot)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		struct offer *offer = &slot->offers[kind];

		if (!offer->mr)
			continue;
		VERBS_DESTROY(ibv_dereg_mr, offer->mr);
		registration_ended(offer);
	}
	slot_clear(slot);
}

/* Soft-RoCE keeps a QP to which a window is bound. */
void offers_before_qp_ends(struct rdma_endpoint *rep)
{
	VERBS_DESTROY(ibv_dealloc_mw, rep->test_window);
	for (uint32_t i = 0; rep->slots && i < rep->nr_slots; i++)
		slot_destroy_windows(&rep->slots[i]);
}

void offers_after_qp_ended(struct rdma_endpoint *rep)
{
	for (uint32_t i = 0; rep->slots && i < rep->nr_slots; i++)
		slot_destroy_offers(&rep->slots[i]);
}

void offers_destroy(struct rdma_endpoint *rep)
{
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++)
		area_destroy(&rep->supplies.bounces[kind]);
	free(rep->slots);
}

int batch_window_self_test(struct rdma_endpoint *rep, struct cause *cause)
{
	/* The first XID, which the server is about to be told anyway. */
	struct ibv_mw_bind_info info = {
		.mr = rep->rings.mr,
		.addr = (uintptr_t)rep->rings.start,
		.length = sizeof(uint32_t),
		.mw_access_flags = IBV_ACCESS_REMOTE_READ,
	};
	uint32_t key;

	rep->test_window = ibv_alloc_mw(rep->domain->pd, IBV_MW_TYPE_2);
	if (!rep->test_window)
		return cause_from_errno(cause, "ibv_alloc_mw");
	key = batch_bind(rep, WORK_SELF_TEST, rep->test_window, &info);
	batch_add(rep, IBV_WR_LOCAL_INV, work_id(WORK_SELF_TEST, 0))
		->invalidate_rkey = key;
	return 0;
}
