// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/offer.h"

#include <stdlib.h>
#include <string.h>

#include "xprt/pages.h"
#include "xprt/rdma/expose.h"
#include "xprt/rdma/memlock.h"
#include "xprt/rdma/supplies.h"

/* What is received has to be cleared too, so a copy pays only up to here. */
#define MOST_COPIED_IN (32U << 10)

/* Each take_*() finds the offer a stand-in, or fails as staging_take() does. */

static int take_piece(struct slot *slot, enum chunk_kind kind, uint32_t length,
		      struct staging *staging, struct staging_waiter *waiter)
{
	struct offer *offer = &slot->offers[kind];
	int rc = staging_take(staging, length, waiter, &offer->piece);

	if (rc)
		return rc;
	offer->stand_in = offer->piece.start;
	slot->has_transients = true;
	return 0;
}

static int take_bounce(struct rdma_endpoint *rep, struct slot *slot,
		       enum chunk_kind kind, uint32_t length)
{
	struct staging *bounces = kind == READ_CHUNK ?
					  &rep->slots->bounces_out :
					  &rep->slots->bounces_in;

	if (length > BOUNCE_SIZE || !bounces->shape.most_stages)
		return -ENOSPC;
	return take_piece(slot, kind, length, bounces, NULL);
}

static int take_reserve(struct rdma_endpoint *rep, struct slot *slot,
			enum chunk_kind kind, uint32_t length)
{
	rep->waiter.pieces = 0;
	for (int other = 0; other < NR_CHUNK_KINDS; other++)
		rep->waiter.pieces +=
			slot->offers[other].piece.staging == rep->reserve;
	return take_piece(slot, kind, length, rep->reserve, &rep->waiter);
}

/* Spares a registration; or -ENOSPC. */
static int take_by_choice(struct rdma_endpoint *rep, struct slot *slot,
			  enum chunk_kind kind, uint32_t length)
{
	int rc = take_bounce(rep, slot, kind, length);

	if (rc && rep->ep.terms.memreg != MEMREG_CALL)
		rc = take_reserve(rep, slot, kind, length);
	return rc == -EBUSY ? -ENOSPC : rc;
}

/*
 * A registration has found no locked memory. Without windows the reserve's key
 * lasts, so it is used only when no other call will give any back.
 */
static int take_last_resort(struct rdma_endpoint *rep, struct slot *slot,
			    enum chunk_kind kind, uint32_t length)
{
	int rc;

	if (rep->ep.terms.memreg == MEMREG_CALL &&
	    other_slots_hold_memory(slot))
		return -ENOMEM;
	rc = take_reserve(rep, slot, kind, length);
	if (rc == -ENOSPC)
		return -ENOMEM;
	return rc == -EBUSY ? -EAGAIN : rc;
}

static int take_any(struct rdma_endpoint *rep, struct slot *slot,
		    enum chunk_kind kind, uint32_t length)
{
	struct offer *offer = &slot->offers[kind];
	int rc = take_by_choice(rep, slot, kind, length);

	if (rc != -ENOSPC)
		return rc;
	offer->stand_in = offer->heap = calloc(1, length);
	if (!offer->heap)
		return -ENOMEM;
	slot->has_transients = true;
	rc = register_for_call(rep, slot, kind, offer->heap, length);
	return memlock_may_explain(rc) ?
		       take_last_resort(rep, slot, kind, length) :
		       rc;
}

static int expose_stand_in(struct rdma_endpoint *rep, struct slot *slot,
			   enum chunk_kind kind, uint32_t length)
{
	const struct offer *offer = &slot->offers[kind];

	if (!offer->piece.staging)
		return expose(rep, slot, kind, offer->heap, length, offer->mr);
	/* The server may claim bytes that it never wrote. */
	if (kind != READ_CHUNK)
		memset(offer->stand_in, 0, length);
	return expose(rep, slot, kind, offer->stand_in, length,
		      offer->piece.stage->area.mr);
}

int offer_scratch(struct rdma_endpoint *rep, struct slot *slot,
		  enum chunk_kind kind, uint32_t length)
{
	struct offer *offer = &slot->offers[kind];
	int rc = take_any(rep, slot, kind, length);

	if (rc)
		return rc;
	/* A reply is not decoded where the server can still change it. */
	if (kind == REPLY_CHUNK && rep->ep.terms.memreg != MEMREG_WINDOW &&
	    !offer->heap) {
		offer->heap = malloc(length);
		if (!offer->heap)
			return -ENOMEM;
	}
	return expose_stand_in(rep, slot, kind, length);
}

/* False if the CPU cannot use the caller's memory, which an adapter still may.
 */
static bool prepare_copy(struct rdma_endpoint *rep, const struct offer *offer,
			 enum chunk_kind kind, const void *start,
			 uint32_t length)
{
	if (!pages_copy_from(offer->stand_in, start, length))
		return false;
	if (kind != READ_CHUNK)
		return pages_copy_to((void *)start, offer->stand_in, length);
	rep->ep.conn->counters.copied_bytes += length;
	return true;
}

/* What is nearly as small as an inline item is trusted like one. */
static bool prepare_usual_copy(struct rdma_endpoint *rep,
			       const struct offer *offer, enum chunk_kind kind,
			       const void *start, uint32_t length)
{
	if (length > BOUNCE_SIZE)
		return prepare_copy(rep, offer, kind, start, length);
	if (kind == READ_CHUNK) {
		memcpy(offer->stand_in, start, length);
		rep->ep.conn->counters.copied_bytes += length;
	}
	return true;
}

/*
 * The driver refuses a DAX mapping, and read-only memory under a window. That
 * is the call's trouble, not the device's, and a copy gets round it.
 */
static int offer_refused(struct rdma_endpoint *rep, struct slot *slot,
			 enum chunk_kind kind, const void *start,
			 uint32_t length, int error)
{
	bool is_unfit = error == -EFAULT || error == -EOPNOTSUPP;
	int rc;

	if (!is_unfit && !memlock_may_explain(error))
		return error;
	rc = is_unfit ? take_any(rep, slot, kind, length) :
			take_last_resort(rep, slot, kind, length);
	if (rc)
		return rc;
	if (!prepare_copy(rep, &slot->offers[kind], kind, start, length))
		return is_unfit ? -EFAULT : -ENOMEM;
	return expose_stand_in(rep, slot, kind, length);
}

/* A library buffer is copied only if it must be, as <rpcrdma.h> promises. */
static bool prefers_copy(const struct rdma_endpoint *rep, enum chunk_kind kind,
			 const void *start, uint32_t length)
{
	if (rep->ep.terms.memreg != MEMREG_CALL)
		return kind == READ_CHUNK || length <= MOST_COPIED_IN;
	return length <= BOUNCE_SIZE &&
	       rep->ep.conn->config->memreg == MEMREG_AUTO &&
	       !region_holds(rep->domain->memory, start);
}

static int offer_unregistered(struct rdma_endpoint *rep, struct slot *slot,
			      enum chunk_kind kind, const void *start,
			      uint32_t length)
{
	struct offer *offer = &slot->offers[kind];
	int rc = prefers_copy(rep, kind, start, length) ?
			 take_by_choice(rep, slot, kind, length) :
			 -ENOSPC;

	if (!rc && prepare_usual_copy(rep, offer, kind, start, length))
		return expose_stand_in(rep, slot, kind, length);
	if (rc == -EAGAIN)
		return rc;
	if (!rc) {
		staging_give_back(&offer->piece, &rep->waiter);
		offer->stand_in = NULL;
	}
	rc = register_for_call(rep, slot, kind, start, length);
	return rc ? offer_refused(rep, slot, kind, start, length, rc) :
		    expose(rep, slot, kind, start, length, offer->mr);
}

int offer_payload(struct rdma_endpoint *rep, struct slot *slot,
		  enum chunk_kind kind, const void *start, uint32_t length)
{
	const struct xprt_request *request = slot->request;
	struct ibv_mr *mr = NULL;

	if (rep->ep.terms.memreg != MEMREG_CALL)
		mr = region_find_mr(&rep->last_region, rep->domain->memory,
				    rep->domain->index, start, length);
	if (mr)
		return expose(rep, slot, kind, start, length, mr);
	if (kind == READ_CHUNK ? !request->out_on_device :
				 !request->in_on_device)
		return offer_unregistered(rep, slot, kind, start, length);
	return register_device_for_call(rep, slot, kind, start, length) ?:
		       expose(rep, slot, kind, start, length,
			      slot->offers[kind].mr);
}

void offers_collect(struct rdma_endpoint *rep, struct slot *slot)
{
	const struct offer *payload = &slot->offers[WRITE_CHUNK];
	const struct offer *rest = &slot->offers[REPLY_CHUNK];
	struct xprt_reply *reply = &slot->reply;

	if (payload->stand_in) {
		memcpy(slot->request->in, payload->stand_in, reply->placed_len);
		rep->ep.conn->counters.copied_bytes += reply->placed_len;
	}
	if (rest->heap && rest->piece.staging &&
	    reply->message == rest->stand_in)
		reply->message =
			memcpy(rest->heap, rest->stand_in, reply->message_len);
}
