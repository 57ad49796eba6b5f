// SPDX-License-Identifier: BSD-3-Clause
/* An endpoint's CQ, QP and rings: their sizes, their making and their end. */
#include "xprt/rdma/rdma.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "xprt/rdma/device_events.h"
#include "xprt/rdma/memlock.h"
#include "xprt/rdma/offer.h"
#include "xprt/rdma/verbs.h"

/* One call and the probe. */
#define MIN_SLOTS 2
/* Linux sends this much inline, whatever was agreed. */
#define MIN_RECEIVE_SIZE 4096U
#define SELF_TEST_REQUESTS 2

/* The ring outlasts the Sends that are done but not yet known to be. */
static uint32_t signal_interval(uint32_t slots)
{
	return slots / 4 + 1;
}

static uint32_t ring_entries(uint32_t slots)
{
	return slots + signal_interval(slots);
}

/*
 * With windows, each Send of the ring may follow a bind for each chunk, and
 * each slot may be invalidating each of its chunks.
 */
static uint32_t send_depth(const struct rdma_endpoint *rep, uint32_t slots)
{
	if (rep->ep.terms.memreg != MEMREG_WINDOW)
		return ring_entries(slots);
	return ring_entries(slots) * (1 + NR_CHUNK_KINDS) +
	       slots * NR_CHUNK_KINDS + SELF_TEST_REQUESTS;
}

/* The server's own calls need receives too (RFC 8167 4.3.1). */
static uint32_t receive_depth(const struct rdma_endpoint *rep, uint32_t slots)
{
	return slots + rep->ep.conn->config->reverse_credits + SPARE_RECEIVES;
}

/* An error flushes every request, signalled or not. */
static uint32_t cq_depth(const struct rdma_endpoint *rep, uint32_t slots)
{
	return send_depth(rep, slots) + receive_depth(rep, slots);
}

static uint32_t slots_within_device(const struct rdma_endpoint *rep)
{
	const struct ibv_device_attr *attr = &rep->domain->device->attr;
	uint32_t slots = rep->ep.conn->config->credits + 1;

	while (slots > MIN_SLOTS &&
	       (MAX(send_depth(rep, slots), receive_depth(rep, slots)) >
			(uint32_t)attr->max_qp_wr ||
		cq_depth(rep, slots) > (uint32_t)attr->max_cqe))
		slots--;
	return slots;
}

static int create_cq(struct rdma_endpoint *rep, struct cause *cause)
{
	static unsigned int next_vector; /* the connect worker's */
	struct ibv_context *verbs = rep->id->verbs;
	unsigned int vectors = (unsigned int)MAX(verbs->num_comp_vectors, 1);
	int rc;

	rep->completions = ibv_create_comp_channel(verbs);
	if (!rep->completions)
		return cause_from_errno(cause, "ibv_create_comp_channel");
	rep->ep.fd = rep->completions->fd;
	rc = set_nonblocking(rep->ep.fd, cause);
	if (rc)
		return rc;
	rep->cq =
		ibv_create_cq(verbs, (int)cq_depth(rep, rep->nr_slots), rep,
			      rep->completions, (int)(next_vector++ % vectors));
	if (!rep->cq)
		return cause_from_errno(cause, "ibv_create_cq");
	errno = abs(ibv_req_notify_cq(rep->cq, 0));
	return errno ? cause_from_errno(cause, "ibv_req_notify_cq") : 0;
}

/* No query gives the limit on inline data, so ask for less until it works. */
static int create_qp(struct rdma_endpoint *rep, struct cause *cause)
{
	static const uint32_t inline_sizes[] = { 256, 96, 0 };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(inline_sizes); i++) {
		struct ibv_qp_init_attr attr = {
			.qp_type = IBV_QPT_RC,
			.send_cq = rep->cq,
			.recv_cq = rep->cq,
			.cap = { .max_send_wr = send_depth(rep, rep->nr_slots),
				 .max_recv_wr =
					 receive_depth(rep, rep->nr_slots),
				 .max_send_sge = 1,
				 .max_recv_sge = 1,
				 .max_inline_data = inline_sizes[i] },
		};

		if (!rdma_create_qp(rep->id, rep->domain->pd, &attr)) {
			rep->qp = rep->id->qp;
			rep->max_inline_data = inline_sizes[i];
			return 0;
		}
	}
	return cause_from_errno(cause, "rdma_create_qp");
}

int queues_create(struct rdma_endpoint *rep, struct cause *cause)
{
	int rc;

	rep->nr_slots = slots_within_device(rep);
	rc = create_cq(rep, cause);
	return rc ? rc : create_qp(rep, cause);
}

static size_t send_ring_size(const struct rdma_endpoint *rep)
{
	return (size_t)ring_entries(rep->nr_slots) * rep->ep.terms.inline_send;
}

static size_t rings_size(const struct rdma_endpoint *rep)
{
	return send_ring_size(rep) +
	       (size_t)receive_depth(rep, rep->nr_slots) * rep->receive_size;
}

/* Takes fewer slots while locked memory is short. */
static int map_rings(struct rdma_endpoint *rep, struct cause *cause)
{
	struct budget *budget = &rep->domain->memory->budget;
	size_t share = budget_for_rings(budget);
	unsigned int access = rep->ep.terms.memreg == MEMREG_WINDOW ?
				      lasting_access(MEMREG_WINDOW) :
				      IBV_ACCESS_LOCAL_WRITE;

	while (rep->nr_slots > MIN_SLOTS && rings_size(rep) > share)
		rep->nr_slots--;
	while (!area_create(&rep->rings, rep->domain, rings_size(rep),
			    access)) {
		if (errno != ENOMEM || rep->nr_slots == MIN_SLOTS)
			return memlock_explain(cause, rings_size(rep));
		rep->nr_slots = MAX(rep->nr_slots / 2, MIN_SLOTS);
	}
	budget_charge_rings(budget, rep->rings.size);
	rep->receive_buffers = rep->rings.start + send_ring_size(rep);
	rep->ring_entries = ring_entries(rep->nr_slots);
	rep->signal_interval = signal_interval(rep->nr_slots);
	return 0;
}

static int post_receives(struct rdma_endpoint *rep, struct cause *cause)
{
	uint32_t count = receive_depth(rep, rep->nr_slots);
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
	rc = map_rings(rep, cause);
	if (rc)
		return rc;

	receives = receive_depth(rep, rep->nr_slots);
	rep->slots = calloc(rep->nr_slots, sizeof(*rep->slots));
	rep->batch =
		calloc(send_depth(rep, rep->nr_slots), sizeof(*rep->batch));
	rep->send_sges = calloc(rep->ring_entries, sizeof(*rep->send_sges));
	rep->receives = calloc(receives, sizeof(*rep->receives));
	rep->receive_sges = calloc(receives, sizeof(*rep->receive_sges));
	if (!rep->slots || !rep->batch || !rep->send_sges || !rep->receives ||
	    !rep->receive_sges)
		return cause_set(cause, -ENOMEM, "out of memory");
	for (uint32_t i = rep->nr_slots; i--;) {
		rep->slots[i].index = i;
		slot_put(rep, &rep->slots[i]);
	}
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

/* The error that killed the QP may be behind the news of its death. */
static void look_for_blame(struct rdma_endpoint *rep)
{
	uint32_t left = cq_depth(rep, rep->nr_slots);
	struct ibv_wc completion;
	bool blame = false;

	while (rep->slots && left-- && ibv_poll_cq(rep->cq, 1, &completion) > 0)
		blame |= status_blames_calls(completion.status);

	pthread_mutex_lock(&rep->ep.conn->lock);
	rep->ep.blame_calls |= blame;
	memset(&rep->watched, 0, sizeof(rep->watched));
	pthread_mutex_unlock(&rep->ep.conn->lock);
}

/* rdma_destroy_qp() would hide a failure, after which the QP must be inert. */
static int destroy_or_disable_qp(struct ibv_qp *qp)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	int rc = ibv_destroy_qp(qp);

	if (rc && rc != EIO)
		ibv_modify_qp(qp, &attr, IBV_QP_STATE);
	return rc;
}

/* Windows go first: Soft-RoCE keeps a QP to which one is bound. */
void queues_sever(struct rdma_endpoint *rep)
{
	struct device *device = rep->domain->device;
	uint32_t slots = rep->slots ? rep->nr_slots : 0;

	pthread_mutex_lock(&device->event_lock);
	device_events_read_locked(device);
	look_for_blame(rep);

	VERBS_DESTROY(ibv_dealloc_mw, rep->test_window);
	for (uint32_t i = 0; i < slots; i++)
		slot_destroy_windows(&rep->slots[i]);
	VERBS_DESTROY(destroy_or_disable_qp, rep->qp);
	rep->id->qp = NULL;
	pthread_mutex_unlock(&device->event_lock);

	for (uint32_t i = 0; i < slots; i++)
		slot_destroy_offers(&rep->slots[i]);
}

void queues_destroy(struct rdma_endpoint *rep)
{
	struct device *device = rep->domain->device;

	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++)
		area_destroy(&rep->bounces[kind]);
	area_destroy(&rep->rings);
	budget_refund_rings(&rep->domain->memory->budget, rep->rings.size);
	if (rep->unacked_events)
		ibv_ack_cq_events(rep->cq, rep->unacked_events);
	pthread_mutex_lock(&device->event_lock);
	VERBS_DESTROY(ibv_destroy_cq, rep->cq);
	pthread_mutex_unlock(&device->event_lock);
	VERBS_DESTROY(ibv_destroy_comp_channel, rep->completions);

	free(rep->slots);
	free(rep->batch);
	free(rep->send_sges);
	free(rep->receives);
	free(rep->receive_sges);
}
