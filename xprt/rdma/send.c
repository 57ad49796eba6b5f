// SPDX-License-Identifier: BSD-3-Clause
/* Chooses a call's chunks (RFC 8166 3.5), and posts calls in batches. */
#include "xprt/rdma/rdma.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "xprt/rdma/offer.h"
#include "xprt/rdma/supplies.h"

/* Failures to pin memory, while no other call held any, that end a call. */
#define PIN_TRIES 3
#define LEAST_THRESHOLD 1024 /* RFC 8166 3.3.3 */

/* Writes the call with its item in place; the destination has room. */
static inline void copy_whole_call(struct rdma_endpoint *rep, uint8_t *to,
				   const struct xprt_request *request)
{
	uint32_t head = request->out_position;
	uint32_t padding = xdr_padding(request->out_len);

	if (!request->out_len) {
		memcpy(to, request->message, request->message_len);
		return;
	}
	to = mempcpy(to, request->message, head);
	to = mempcpy(to, request->out, request->out_len);
	memset(to, 0, padding);
	memcpy(to + padding, request->message + head,
	       request->message_len - head);
	rep->ep.conn->counters.copied_bytes += request->out_len;
}

/*
 * Offers what the largest possible reply needs, and no more: Linux uses a Reply
 * chunk whenever it has one. Returns the length of the header so far.
 */
static int offer_for_reply(struct rdma_endpoint *rep, struct slot *slot)
{
	const struct xprt_request *request = slot->request;
	uint32_t threshold = rep->ep.terms.inline_recv;
	uint32_t in_len = request->in_len + xdr_padding(request->in_len);
	int header_len = HEADER_MIN_SIZE, rc;

	if (header_len + request->reply_max + in_len <= threshold &&
	    !request->in_on_device)
		return header_len;
	if (in_len) {
		rc = offer_payload(rep, slot, WRITE_CHUNK, request->in,
				   request->in_len);
		if (rc)
			return rc;
		header_len += HEADER_WRITE_SIZE;
	}
	if (header_len + request->reply_max <= threshold)
		return header_len;
	rc = offer_scratch(rep, slot, REPLY_CHUNK, request->reply_max);
	return rc ? rc : header_len + HEADER_REPLY_SIZE;
}

/* Linux pads properly only a lone Read chunk, so a long call holds its item. */
static int offer_for_call(struct rdma_endpoint *rep, struct slot *slot,
			  uint32_t room, struct header *header)
{
	const struct xprt_request *request = slot->request;
	int rc;

	header->type = RDMA_MSG;
	if (request_length(request) <= room && !request->out_on_device)
		return 0;
	if (request->message_len + HEADER_READ_SIZE <= room) {
		header->read_position = request->out_position;
		return offer_payload(rep, slot, READ_CHUNK, request->out,
				     request->out_len);
	}
	if (request->out_on_device)
		return -EMSGSIZE;
	header->type = RDMA_NOMSG;
	header->read_position = 0;
	rc = offer_scratch(rep, slot, READ_CHUNK, request_length(request));
	if (!rc)
		copy_whole_call(rep, slot->offers[READ_CHUNK].stand_in,
				request);
	return rc;
}

static int make_offers(struct rdma_endpoint *rep, struct slot *slot,
		       struct header *header)
{
	int rc = offer_for_reply(rep, slot);

	if (rc >= 0)
		rc = offer_for_call(rep, slot,
				    rep->ep.terms.inline_send - (uint32_t)rc,
				    header);
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++) {
		header->has[kind] = slot->offers[kind].made;
		if (header->has[kind])
			header->chunks[kind] = slot->offers[kind].segment;
	}
	return rc;
}

/* Decides whose trouble it is: the moment's, the call's or the device's. */
static int offers_failed(struct rdma_endpoint *rep, struct slot *slot,
			 int error)
{
	struct xprt_request *request = slot->request;
	int rc = slot_deregister(slot);

	if (rc || (error != -EAGAIN && error != -ENOMEM && error != -EFAULT &&
		   error != -EMSGSIZE)) {
		rc = rc ? rc : error;
		endpoint_fail(&rep->ep, rc, "cannot register memory: %s",
			      strerror(-rc));
		return -EAGAIN;
	}
	slot_free_stand_ins(slot, &rep->waiter);
	slot_clear(slot);
	if (error != -EAGAIN)
		supplies_stop_waiting(rep);
	if (error == -EAGAIN ||
	    (error == -ENOMEM && other_slots_hold_memory(slot))) {
		request->pin_failures = 0;
		return -EAGAIN;
	}
	return error != -EMSGSIZE && ++request->pin_failures < PIN_TRIES ?
		       -EAGAIN :
		       error;
}

static inline void offers_succeeded(struct rdma_endpoint *rep,
				    struct xprt_request *request)
{
	request->pin_failures = 0;
	supplies_stop_waiting(rep);
}

static inline void count_chunks(struct conn_counters *counters,
				const struct header *header, bool probe)
{
	if (header->type == RDMA_NOMSG)
		counters->long_calls++;
	else if (header->has[READ_CHUNK])
		counters->read_chunks++;
	else if (!header->has[WRITE_CHUNK] && !header->has[REPLY_CHUNK] &&
		 !probe)
		counters->inline_calls++;
	if (header->has[WRITE_CHUNK])
		counters->write_chunks++;
	if (header->has[REPLY_CHUNK])
		counters->reply_chunks++;
}

static inline bool ring_is_full(const struct rdma_endpoint *rep)
{
	return rep->ring_head - rep->ring_tail == rep->ring_entries;
}

static inline uint8_t *next_entry(const struct rdma_endpoint *rep)
{
	return rep->rings.start +
	       (size_t)rep->ring_next * rep->ep.terms.inline_send;
}

static inline __attribute__((always_inline)) void
batch_entry(struct rdma_endpoint *rep, size_t length, bool probe)
{
	struct ibv_sge *sge = &rep->send_sges[rep->ring_next];
	struct ibv_send_wr *wr;

	sge->length = (uint32_t)length;
	if (++rep->ring_next == rep->ring_entries)
		rep->ring_next = 0;

	wr = batch_add(
		rep, IBV_WR_SEND,
		work_id(probe ? WORK_PROBE : WORK_SEND, ++rep->ring_head));
	wr->sg_list = sge;
	wr->num_sge = 1;
	if (length <= rep->max_inline_data)
		wr->send_flags = IBV_SEND_INLINE;
	if (probe ||
	    rep->ring_head - rep->ring_signalled >= rep->signal_interval) {
		wr->send_flags |= IBV_SEND_SIGNALED;
		rep->ring_signalled = rep->ring_head;
	}
}

static inline __attribute__((always_inline)) void
batch_send(struct rdma_endpoint *rep, const struct header *header,
	   const struct xprt_request *request)
{
	uint8_t *entry = next_entry(rep);
	size_t length = header_encode(header, entry);

	if (header->type == RDMA_NOMSG) {
		batch_entry(rep, length, request->probe);
	} else if (header->has[READ_CHUNK] || !request->out_len) {
		batch_entry(rep, length + request->message_len, request->probe);
		memcpy(entry + length, request->message, request->message_len);
	} else {
		batch_entry(rep, length + request_length(request),
			    request->probe);
		copy_whole_call(rep, entry + length, request);
	}
}

/* The offers are made, and are in the header. */
static inline __attribute__((always_inline)) void
launch(struct rdma_endpoint *rep, struct slot *slot,
       struct xprt_request *request, struct header *header)
{
	rep->free_slots = slot->next_free;
	request->slot = slot;

	header->xid = request->xid;
	header->credits = rep->nr_slots;
	count_chunks(&rep->ep.conn->counters, header, request->probe);
	batch_send(rep, header, request);
}

static __attribute__((noinline)) int send_any(struct rdma_endpoint *rep,
					      struct slot *slot,
					      struct xprt_request *request)
{
	uint32_t batched = rep->batched;
	struct header header = { 0 };
	int rc = make_offers(rep, slot, &header);

	if (rc) {
		rep->batched = batched;
		return offers_failed(rep, slot, rc);
	}
	offers_succeeded(rep, request);
	launch(rep, slot, request, &header);
	return 0;
}

/* The same for a call whose one chunk is its payload. */
static inline __attribute__((always_inline)) int
send_with_payload(struct rdma_endpoint *rep, struct slot *slot,
		  struct xprt_request *request, enum chunk_kind kind)
{
	struct header header = { .type = RDMA_MSG };
	const void *start = kind == READ_CHUNK ? request->out : request->in;
	uint32_t length =
		kind == READ_CHUNK ? request->out_len : request->in_len;

	if (!offer_pooled(rep, slot, kind, start, length)) {
		int rc = offer_payload(rep, slot, kind, start, length);

		if (rc)
			return offers_failed(rep, slot, rc);
		offers_succeeded(rep, request);
	}
	header.read_position = request->out_position;
	header.has[kind] = true;
	header.chunks[kind] = slot->offers[kind].segment;
	launch(rep, slot, request, &header);
	return 0;
}

int rdma_send(struct endpoint *ep, struct xprt_request *request)
{
	/* What fits inline with one chunk, whatever the thresholds. */
	const uint32_t small =
		LEAST_THRESHOLD - HEADER_MIN_SIZE - HEADER_READ_SIZE;
	struct rdma_endpoint *rep = rdma_endpoint(ep);
	struct slot *slot = rep->free_slots;

	if (!slot || ring_is_full(rep))
		return -EAGAIN;
	slot->request = request;
	if (request->message_len > small || request->reply_max > small)
		return send_any(rep, slot, request);
	if (!request->in_len && request->out_len >= ep->terms.inline_send)
		return send_with_payload(rep, slot, request, READ_CHUNK);
	if (!request->out_len && request->in_len >= ep->terms.inline_recv)
		return send_with_payload(rep, slot, request, WRITE_CHUNK);
	return send_any(rep, slot, request);
}

/* It takes an entry of the ring, but no slot and none of our credits. */
int rdma_answer(struct endpoint *ep, uint32_t xid, const void *message,
		uint32_t length)
{
	struct rdma_endpoint *rep = rdma_endpoint(ep);
	uint8_t *entry = next_entry(rep);
	size_t used;

	if (ring_is_full(rep))
		return -EAGAIN;
	used = header_encode_answer(xid, ep->conn->config->reverse_credits,
				    !message, entry);
	if (message)
		memcpy(entry + used, message, length);
	batch_entry(rep, used + length, false);
	return 0;
}

static __attribute__((noinline)) void post_batch(struct rdma_endpoint *rep)
{
	struct endpoint *ep = &rep->ep;
	struct ibv_send_wr *bad = NULL;
	int error;

	rep->batch[rep->batched - 1].next = NULL;
	rep->batched = 0;
	ep->conn->counters.doorbells++;
	/* Providers disagree on the sign. */
	error = abs(ibv_post_send(rep->qp, rep->batch, &bad));
	if (!error)
		return;
	if (bad && work_kind_of(bad->wr_id) == WORK_SELF_TEST)
		hint_set(rep->domain->memreg, MEMREG_CALL);
	endpoint_fail(ep, -error, "ibv_post_send: %s", strerror(error));
}

void rdma_flush(struct endpoint *ep)
{
	if (rdma_endpoint(ep)->batched)
		post_batch(rdma_endpoint(ep));
}
