/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An RPC-over-RDMA endpoint.
 *
 * A call takes a slot, which records the memory offered for it, and an entry of
 * the send ring, which holds its header and inline bytes. The ring is freed by
 * occasional signalled Sends, so a call never waits for its own. Its reply
 * stays in its receive buffer until the offers are withdrawn; only then is it
 * decoded. Nothing is repaired after an error: the endpoint is destroyed whole.
 */
#ifndef XPRT_RDMA_RDMA_H
#define XPRT_RDMA_RDMA_H

#include <rdma/rdma_cma.h>

#include "xprt/conn.h"
#include "xprt/rdma/domain.h"
#include "xprt/rdma/private_data.h"

/* Receives beyond one for each slot, for replies that answer nothing. */
#define SPARE_RECEIVES 2

#define NO_DEVICE_ON_ROUTE "no RDMA device is on the route to it"

/* A work request's id is its kind, and above that a number. */
enum work_kind {
	WORK_RECEIVE, /* the buffer */
	WORK_SEND, /* the ring's head after it */
	WORK_PROBE, /* likewise */
	WORK_BIND,
	WORK_INVALIDATE, /* the slot */
	WORK_SELF_TEST,
};

#define WORK_KIND_BITS 8

static inline uint64_t work_id(enum work_kind kind, uint32_t number)
{
	return (uint64_t)number << WORK_KIND_BITS | kind;
}

static inline enum work_kind work_kind_of(uint64_t id)
{
	return (enum work_kind)(id & ((1U << WORK_KIND_BITS) - 1));
}

/* What events are matched against; under the connection's lock. */
struct watched_objects {
	struct device *device;
	const struct ibv_qp *qp;
	const struct ibv_cq *cq;
	bool has_gid;
	uint8_t port;
	int gid_index;
	union ibv_gid gid;
};

struct rdma_endpoint {
	struct endpoint ep;
	struct watched_objects watched;
	struct private_data peer; /* set before the move to EP_OPENING */

	/* Made by the connect worker, destroyed by the disconnect worker. */
	struct rdma_event_channel *events;
	struct parent_fd events_mark;
	struct rdma_cm_id *id;
	struct domain *domain;
	struct ibv_comp_channel *completions;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	int vector;
	size_t queue_bytes; /* that the driver is thought to pin */
	size_t charged; /* to the budget */
	uint32_t max_inline_data;
	uint32_t nr_slots;
	uint32_t ring_entries;
	uint32_t signal_interval;
	uint32_t receive_size;
	struct area rings; /* the send ring, then the receive buffers */
	uint8_t *receive_buffers;
	struct slots *slots;
	struct staging *reserve; /* the domain's */
	struct ibv_send_wr *batch;
	struct ibv_sge *send_sges; /* by ring entry */
	struct ibv_recv_wr *receives;
	struct ibv_sge *receive_sges;

	/* The data path's, under the connection's lock. */
	struct staging_waiter waiter; /* for the reserve */
	struct region_cache last_region;
	struct slot *free_slots;
	uint32_t batched;
	uint32_t ring_next;
	uint32_t ring_head; /* counts Sends posted... */
	uint32_t ring_tail; /* ...known to be complete... */
	uint32_t ring_signalled; /* ...and up to the last signalled one */
	struct ibv_recv_wr *to_repost;
	unsigned int unacked_events;
};

static inline struct rdma_endpoint *rdma_endpoint(struct endpoint *ep)
{
	return caa_container_of(ep, struct rdma_endpoint, ep);
}

static inline uint8_t *receive_buffer(const struct rdma_endpoint *rep,
				      uint32_t index)
{
	return rep->receive_buffers + (size_t)index * rep->receive_size;
}

static inline void slot_put(struct rdma_endpoint *rep, struct slot *slot)
{
	slot->next_free = rep->free_slots;
	rep->free_slots = slot;
}

/* The next work request of the batch that rdma_flush() will post. */
static inline struct ibv_send_wr *
batch_add(struct rdma_endpoint *rep, enum ibv_wr_opcode opcode, uint64_t id)
{
	struct ibv_send_wr *wr = &rep->batch[rep->batched++];

	wr->wr_id = id;
	wr->next = wr + 1;
	wr->num_sge = 0;
	wr->opcode = opcode;
	wr->send_flags = 0;
	wr->imm_data = 0; /* Soft-RoCE refuses a bind that has any */
	return wr;
}

/* cm_events.c */
void cm_events_readable(struct loop_watch *watch);

/* qp.c: on the workers. */
int completions_create(struct rdma_endpoint *rep, struct cause *cause);
/* The QP and its CQ, for nr_slots. A failure leaves neither. */
int qp_create(struct rdma_endpoint *rep, uint32_t inline_data,
	      struct cause *cause);
int qp_connect(struct rdma_endpoint *rep, struct rdma_conn_param *param,
	       struct cause *cause);
/* Once the server has accepted. */
int qp_establish(struct rdma_endpoint *rep, struct cause *cause);
void qp_disconnect(struct rdma_endpoint *rep);
void qp_destroy(struct rdma_endpoint *rep);
/* The CQ and its channel. */
void completions_destroy(struct rdma_endpoint *rep);

/* queues.c: on the workers. */
int queues_create(struct rdma_endpoint *rep, struct cause *cause);
int queues_fill(struct rdma_endpoint *rep, struct cause *cause);
void queues_sever(struct rdma_endpoint *rep);
void queues_destroy(struct rdma_endpoint *rep);

/* send.c */
int rdma_send(struct endpoint *ep, struct xprt_request *request);
int rdma_answer(struct endpoint *ep, uint32_t xid, const void *message,
		uint32_t length);
void rdma_flush(struct endpoint *ep);

/* poll.c */
void rdma_poll(struct endpoint *ep, bool rearm);
bool status_blames_calls(enum ibv_wc_status status);

/* reply.c */
void reply_received(struct rdma_endpoint *rep, uint32_t receive,
		    const struct ibv_wc *completion);
void reply_deliver(struct rdma_endpoint *rep, struct slot *slot);

#endif
