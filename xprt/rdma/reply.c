// SPDX-License-Identifier: BSD-3-Clause
/* Checks a reply against what was offered, and hands it up once it is safe. */
#include "xprt/rdma/rdma.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "xprt/rdma/expose.h"
#include "xprt/rdma/offer.h"

static void repost_later(struct rdma_endpoint *rep, uint32_t receive)
{
	rep->receives[receive].next = rep->to_repost;
	rep->to_repost = &rep->receives[receive];
}

/* The server's own calls have XIDs and credits of their own (RFC 8167 4.1). */
static inline bool is_reverse_call(const struct header *header,
				   const uint8_t *message, size_t length)
{
	struct message_start start;

	return header->type == RDMA_MSG &&
	       message_start_decode(&start, message, length) && !start.is_reply;
}

static inline bool chunk_is_ours(const struct slot *slot,
				 const struct header *header,
				 enum chunk_kind kind)
{
	const struct offer *offer = &slot->offers[kind];
	const struct segment *segment = &header->chunks[kind];

	return !header->has[kind] ||
	       (offer->made && segment->handle == offer->segment.handle &&
		segment->offset == offer->segment.offset &&
		segment->length <= offer->segment.length);
}

/* The reply starts as the bytes after the header. */
static inline __attribute__((always_inline)) int
locate_reply(struct slot *slot, const struct header *header)
{
	struct xprt_reply *reply = &slot->reply;

	if (header->type == RDMA_ERROR)
		return -EPROTO;
	if (!chunk_is_ours(slot, header, WRITE_CHUNK) ||
	    !chunk_is_ours(slot, header, REPLY_CHUNK))
		return -EBADMSG;
	reply->placed = slot->offers[WRITE_CHUNK].made;
	if (header->has[WRITE_CHUNK])
		reply->placed_len = header->chunks[WRITE_CHUNK].length;
	if (header->type == RDMA_NOMSG) {
		if (!header->has[REPLY_CHUNK])
			return -EBADMSG;
		reply->message = slot->offers[REPLY_CHUNK].stand_in;
		reply->message_len = header->chunks[REPLY_CHUNK].length;
	}
	return 0;
}

/* A key that is not this call's has cut some other call off. */
static inline bool accept_invalidation(struct rdma_endpoint *rep,
				       struct slot *slot,
				       const struct ibv_wc *completion)
{
	if (!(completion->wc_flags & IBV_WC_WITH_INV))
		return true;
	if (slot && slot_note_invalidated(slot, completion->invalidated_rkey)) {
		rep->ep.conn->counters.remote_invalidations++;
		return true;
	}
	rep->ep.blame_calls = true;
	endpoint_fail(&rep->ep, -EPROTO, "the server invalidated a wrong key");
	return false;
}

/* We take only calls that are wholly inline (RFC 8167 5.3). */
static __attribute__((cold)) void take_call(struct rdma_endpoint *rep,
					    uint32_t receive, uint32_t length)
{
	const uint8_t *buffer = receive_buffer(rep, receive);
	struct conn *conn = rep->ep.conn;
	struct header header;

	if (header_decode(&header, buffer, length) == HEADER_MIN_SIZE)
		conn->upcalls->called(conn, header.xid,
				      buffer + HEADER_MIN_SIZE,
				      length - HEADER_MIN_SIZE);
	else
		conn->upcalls->called(conn, header.xid, NULL, 0);
}

static __attribute__((noinline)) bool
withdraw_transients(struct rdma_endpoint *rep, struct slot *slot)
{
	int rc = slot_deregister(slot);

	/* The server may still reach the memory (RFC 8166 4.4.1). */
	if (rc) {
		endpoint_fail(&rep->ep, rc, "ibv_dereg_mr: %s", strerror(-rc));
		return false;
	}
	if (!slot->reply.error)
		offers_collect(rep, slot);
	return true;
}

static inline __attribute__((always_inline)) void
deliver(struct rdma_endpoint *rep, struct slot *slot)
{
	struct conn *conn = rep->ep.conn;

	if (slot->has_transients && !withdraw_transients(rep, slot))
		return;
	conn_deliver(conn, slot->request, &slot->reply);
	slot_clear(slot);
	slot_put(rep, slot);
	repost_later(rep, slot->receive);
}

void reply_deliver(struct rdma_endpoint *rep, struct slot *slot)
{
	deliver(rep, slot);
}

/* "rc" is what header_decode() gives. */
static inline __attribute__((always_inline)) void
take_message(struct rdma_endpoint *rep, uint32_t receive,
	     const struct ibv_wc *completion, const struct header *header,
	     int rc)
{
	const uint8_t *buffer = receive_buffer(rep, receive);
	uint32_t length = MIN(completion->byte_len, rep->receive_size);
	struct conn *conn = rep->ep.conn;
	struct xprt_request *request = NULL;
	uint32_t skip = (uint32_t)MAX(rc, 0);
	struct slot *slot;

	if (rc == -ENODATA)
		conn->counters.bad_replies++;
	else if (rc > 0 ?
			 is_reverse_call(header, buffer + skip, length - skip) :
			 header_is_of_call(buffer, length))
		take_call(rep, receive, length);
	else
		request = conn_claim(conn, header->xid);
	slot = request ? request->slot : NULL;
	if (!accept_invalidation(rep, slot, completion))
		return;
	if (!slot) {
		repost_later(rep, receive);
		return;
	}
	/* A ceiling, which may shrink; zero is forbidden (RFC 8166 3.3.1). */
	hint_set(rep->ep.credits, MIN(MAX(header->credits, 1), rep->nr_slots));

	slot->receive = receive;
	slot->reply = (struct xprt_reply){ .message = buffer + skip,
					   .message_len = length - skip };
	slot->reply.error = rc < 0 ? rc : locate_reply(slot, header);
	if (rep->ep.terms.memreg != MEMREG_WINDOW ||
	    !slot_invalidate(rep, slot))
		deliver(rep, slot);
}

static __attribute__((noinline)) void
take_unusual(struct rdma_endpoint *rep, uint32_t receive,
	     const struct ibv_wc *completion, uint32_t length)
{
	struct header header;
	int rc = header_decode(&header, receive_buffer(rep, receive), length);

	take_message(rep, receive, completion, &header, rc);
}

void reply_received(struct rdma_endpoint *rep, uint32_t receive,
		    const struct ibv_wc *completion)
{
	uint32_t length = MIN(completion->byte_len, rep->receive_size);
	struct header header = { 0 };
	int rc = header_decode_usual(&header, receive_buffer(rep, receive),
				     length);

	if (rc)
		take_message(rep, receive, completion, &header, rc);
	else
		take_unusual(rep, receive, completion, length);
}
