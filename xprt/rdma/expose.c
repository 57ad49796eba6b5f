// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/expose.h"

#include "xprt/rdma/registration.h"
#include "xprt/rdma/verbs.h"

static unsigned int access_for_call(enum chunk_kind kind, bool is_open)
{
	return (is_open ? remote_access(kind) : IBV_ACCESS_MW_BIND) |
	       local_access(kind);
}

static int keep(struct rdma_endpoint *rep, struct slot *slot,
		enum chunk_kind kind, struct ibv_mr *mr, bool is_open)
{
	if (!mr)
		return verbs_error();
	slot_keep_registration(slot, kind, mr, is_open);
	rep->ep.conn->counters.registrations++;
	return 0;
}

int register_for_call(struct rdma_endpoint *rep, struct slot *slot,
		      enum chunk_kind kind, const void *start, uint32_t length)
{
	bool is_open = rep->ep.terms.memreg != MEMREG_WINDOW;

	return keep(rep, slot, kind,
		    register_payload(rep->domain->pd, start, length,
				     access_for_call(kind, is_open)),
		    is_open);
}

int register_device_for_call(struct rdma_endpoint *rep, struct slot *slot,
			     enum chunk_kind kind, const void *start,
			     uint32_t length)
{
	const struct region *region =
		region_on_device(rep->domain->memory, start, length);
	bool is_open;
	int rc;

	if (!region)
		return -EFAULT;
	is_open = rep->ep.terms.memreg != MEMREG_WINDOW ||
		  region->kind == REGION_DMABUF;
	/* The server may invalidate any key, and only a window can take that.
	 */
	if (is_open && rep->ep.terms.remote_invalidation) {
		endpoint_fail(
			&rep->ep, -ECONNABORTED,
			"a dma-buf needs a connection without remote invalidation");
		return -EAGAIN;
	}
	rc = keep(rep, slot, kind,
		  region_register_part(region, rep->domain->pd, start, length,
				       access_for_call(kind, is_open)),
		  is_open);
	return rc == -EOPNOTSUPP || rc == -EINVAL ? -EFAULT : rc;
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
		return verbs_error();
	offer->segment.handle =
		batch_bind(rep, WORK_BIND, offer->window, &info);
	offer->bound = true;
	rep->ep.conn->counters.window_binds++;
	return 0;
}

int expose(struct rdma_endpoint *rep, struct slot *slot, enum chunk_kind kind,
	   const void *start, uint32_t length, struct ibv_mr *mr)
{
	struct offer *offer = &slot->offers[kind];

	offer->made = true;
	offer->segment = (struct segment){ mr->rkey, length, (uintptr_t)start };
	if (rep->ep.terms.memreg == MEMREG_WINDOW &&
	    !(offer->mr && offer->mr_is_open))
		return bind_window(rep, offer, kind, mr);
	return 0;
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
		offer_note_unbound(offer);
		rep->ep.conn->counters.local_invalidations++;
	}
	if (last)
		last->send_flags = IBV_SEND_SIGNALED;
	return last;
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
	struct ibv_mw *window = ibv_alloc_mw(rep->domain->pd, IBV_MW_TYPE_2);
	uint32_t key;

	if (!window)
		return cause_from_errno(cause, "ibv_alloc_mw");
	rep->slots->test_window = window;
	key = batch_bind(rep, WORK_SELF_TEST, window, &info);
	batch_add(rep, IBV_WR_LOCAL_INV, work_id(WORK_SELF_TEST, 0))
		->invalidate_rkey = key;
	return 0;
}
