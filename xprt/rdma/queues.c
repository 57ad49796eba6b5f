// SPDX-License-Identifier: BSD-3-Clause
/* An endpoint's queues and rings, as large as the device and the budget allow.
 */
#include "xprt/rdma/rdma.h"

#include <stdlib.h>
#include <sys/param.h>

#include "xprt/rdma/registration.h"
#include "xprt/rdma/memlock.h"
#include "xprt/rdma/expose.h"
#include "xprt/rdma/supplies.h"
#include "xprt/rdma/sizes.h"

/* No query gives the limit on inline data, so ask for less until it works. */
static const uint32_t inline_sizes[] = { 256, 96, 0 };

static struct budget *budget_of(const struct rdma_endpoint *rep)
{
	return &rep->domain->memory->budget;
}

static void charge(struct rdma_endpoint *rep, size_t bytes)
{
	budget_refund_rings(budget_of(rep), rep->charged);
	budget_charge_rings(budget_of(rep), bytes);
	rep->charged = bytes;
}

static bool shrink(struct rdma_endpoint *rep, int error)
{
	if ((error != -EINVAL && !memlock_may_explain(error)) ||
	    rep->nr_slots == MIN_SLOTS)
		return false;
	rep->nr_slots = MAX(rep->nr_slots * 3 / 4, MIN_SLOTS);
	return true;
}

static int create_rings(struct rdma_endpoint *rep, struct cause *cause)
{
	unsigned int access = rep->ep.terms.memreg == MEMREG_WINDOW ?
				      lasting_access(MEMREG_WINDOW) :
				      IBV_ACCESS_LOCAL_WRITE;

	if (rep->rings.size == rings_bytes(rep))
		return 0;
	area_destroy(&rep->rings);
	if (area_create(&rep->rings, rep->domain->pd, rep->domain->numa_node,
			rings_bytes(rep), access))
		return 0;
	return memlock_explain(cause, rings_bytes(rep));
}

static int try_queues(struct rdma_endpoint *rep, size_t share,
		      struct cause *cause)
{
	/* Under a limit, the queues must not take what the rings will need. */
	int rc = budget_is_limited(budget_of(rep)) ? create_rings(rep, cause) :
						     0;

	if (rc)
		return rc;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(inline_sizes); i++) {
		rep->queue_bytes = queue_bytes(rep, inline_sizes[i]);
		if (inline_sizes[i] &&
		    rep->queue_bytes + rings_bytes(rep) > share)
			continue;
		rc = qp_create(rep, inline_sizes[i], cause);
		if (rc != -EINVAL && !memlock_may_explain(rc))
			break;
	}
	return rc;
}

/* Calls in flight count for more than inline data, so that gives way first. */
int queues_create(struct rdma_endpoint *rep, struct cause *cause)
{
	size_t share = budget_for_rings(budget_of(rep));
	int rc = completions_create(rep, cause);

	if (rc)
		return rc;
	rep->nr_slots = rep->ep.conn->config->credits + 1;
	while (rep->nr_slots > MIN_SLOTS &&
	       (!queues_are_within_device(rep) ||
		queue_bytes(rep, 0) + rings_bytes(rep) > share))
		rep->nr_slots--;
	do {
		rc = try_queues(rep, share, cause);
	} while (rc && shrink(rep, rc));
	if (!rc)
		charge(rep, rep->queue_bytes + rings_bytes(rep));
	if (memlock_may_explain(rc))
		return memlock_blame(cause,
				     rep->queue_bytes + rings_bytes(rep));
	return rc;
}

/* The thresholds may be larger than was assumed; the queues then stay so. */
static int map_rings(struct rdma_endpoint *rep, struct cause *cause)
{
	size_t share;
	int rc;

	charge(rep, 0);
	share = budget_for_rings(budget_of(rep));
	while (rep->nr_slots > MIN_SLOTS &&
	       rep->queue_bytes + rings_bytes(rep) > share)
		rep->nr_slots--;
	do {
		rc = create_rings(rep, cause);
	} while (rc && shrink(rep, rc));
	if (rc)
		return rc;
	charge(rep, rep->queue_bytes + rep->rings.size);
	rep->receive_buffers = rep->rings.start + send_ring_bytes(rep);
	rep->ring_entries = ring_entries(rep);
	rep->signal_interval = signal_interval(rep);
	return 0;
}

static int post_receives(struct rdma_endpoint *rep, struct cause *cause)
{
	uint32_t count = receive_depth(rep);
	struct ibv_recv_wr *bad;

	for (uint32_t i = 0; i < count; i++) {
		rep->receive_sges[i] = (struct ibv_sge){
			.addr = (uintptr_t)receive_buffer(rep, i),
			.length = rep->receive_size,
			.lkey = rep->rings.mr->lkey,
		};
		rep->receives[i] = (struct ibv_recv_wr){
			.wr_id = work_id(WORK_RECEIVE, i),
			.next = i + 1 < count ? &rep->receives[i + 1] : NULL,
			.sg_list = &rep->receive_sges[i],
			.num_sge = 1,
		};
	}
	errno = abs(ibv_post_recv(rep->qp, rep->receives, &bad));
	return errno ? cause_from_errno(cause, "ibv_post_recv") : 0;
}

/* The server speaks only when called, so this can wait for the thresholds. */
int queues_fill(struct rdma_endpoint *rep, struct cause *cause)
{
	uint32_t receives;
	int rc;

	rep->receive_size = MAX(rep->ep.terms.inline_recv, MIN_RECEIVE_SIZE);
	rc = map_rings(rep, cause) ?: supplies_create(rep, cause);
	if (rc)
		return rc;

	receives = receive_depth(rep);
	rep->batch = calloc(send_depth(rep), sizeof(*rep->batch));
	rep->send_sges = calloc(rep->ring_entries, sizeof(*rep->send_sges));
	rep->receives = calloc(receives, sizeof(*rep->receives));
	rep->receive_sges = calloc(receives, sizeof(*rep->receive_sges));
	if (!rep->batch || !rep->send_sges || !rep->receives ||
	    !rep->receive_sges)
		return cause_set(cause, -ENOMEM, "out of memory");
	for (size_t i = 0; i < rep->ring_entries; i++) {
		rep->send_sges[i].addr = (uintptr_t)rep->rings.start +
					 i * rep->ep.terms.inline_send;
		rep->send_sges[i].lkey = rep->rings.mr->lkey;
	}

	if (rep->ep.terms.memreg == MEMREG_WINDOW &&
	    rep->ep.conn->config->memreg == MEMREG_AUTO) {
		rc = batch_window_self_test(rep, cause);
		if (rc)
			return rc;
	}
	return post_receives(rep, cause);
}

void queues_sever(struct rdma_endpoint *rep)
{
	qp_destroy(rep);
	supplies_destroy(rep);
}

void queues_destroy(struct rdma_endpoint *rep)
{
	area_destroy(&rep->rings);
	completions_destroy(rep);
	charge(rep, 0);

	free(rep->batch);
	free(rep->send_sges);
	free(rep->receives);
	free(rep->receive_sges);
}
