/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which memory a chunk is made of: the caller's own, or a stand-in of ours that
 * it is copied through. Errors are -EAGAIN while it waits for the reserve, and
 * those of registration: -ENOMEM, -EFAULT, or the device's own.
 */
#ifndef XPRT_RDMA_OFFER_H
#define XPRT_RDMA_OFFER_H

#include "xprt/rdma/rdma.h"

/* The caller's buffer, as a Read or a Write chunk. */
int offer_payload(struct rdma_endpoint *rep, struct slot *slot,
		  enum chunk_kind kind, const void *start, uint32_t length);

/* The same if it is in the pool's buffer that was used last, which is no work.
 */
static inline bool offer_pooled(struct rdma_endpoint *rep, struct slot *slot,
				enum chunk_kind kind, const void *start,
				uint32_t length)
{
	struct offer *offer = &slot->offers[kind];

	if (rep->ep.terms.memreg != MEMREG_POOL ||
	    !region_cache_has(&rep->last_region, rep->domain->memory, start,
			      length) ||
	    !rep->last_region.mr)
		return false;
	offer->made = true;
	offer->segment = (struct segment){ rep->last_region.mr->rkey, length,
					   (uintptr_t)start };
	return true;
}

/* For a long call or a long reply, in the offer's "stand_in". */
int offer_scratch(struct rdma_endpoint *rep, struct slot *slot,
		  enum chunk_kind kind, uint32_t length);

/* The offers are withdrawn: brings the reply's bytes to where they belong. */
void offers_collect(struct rdma_endpoint *rep, struct slot *slot);

#endif
