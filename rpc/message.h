/* SPDX-License-Identifier: BSD-3-Clause */
/* ONC RPC calls and replies (RFC 5531 9). Only bytes go in and out. */
#ifndef RPC_MESSAGE_H
#define RPC_MESSAGE_H

#include <errno.h>
#include <limits.h>

#include "rpc/call.h"
#include "rpc/stream.h"

/* XID, direction, status, verifier's flavour and length, accept status. */
#define REPLY_HEADER_SIZE 24

/* What all of a client's calls share. */
struct caller {
	uint32_t program;
	uint32_t version;
	/* A call's header, encoded as far as AUTH_SYS's machine name. */
	uint32_t header_len;
	uint32_t header[10 + HOST_NAME_MAX / 4];
};

void caller_init(struct caller *caller, uint32_t program, uint32_t version);

/*
 * Fills call->request, whose XID is set, as are call->tirpc and call->large.
 * The latter is to be freed even after an error.
 */
int message_encode(struct call *call, const struct caller *caller,
		   const struct rpcrdma_request *request);

/* A reply's header and results, whatever the header says. */
int message_decode_any(struct stream *stream, struct call *call);

/* Nearly every reply begins in this way, so spare it the general decoder. */
static inline bool message_skip_success(struct stream *stream, uint32_t xid)
{
	struct {
		uint32_t xid, direction;
		uint64_t accepted_and_flavor, length_and_status;
	} head;

	if (stream->end - stream->next < REPLY_HEADER_SIZE)
		return false;
	memcpy(&head, stream->next, REPLY_HEADER_SIZE);
	if (head.xid != htonl(xid) || head.direction != htonl(REPLY) ||
	    head.accepted_and_flavor | head.length_and_status)
		return false;
	stream->next += REPLY_HEADER_SIZE;
	return true;
}

/* Returns the call's status; adds to *copied the payload that came inline. */
static inline int message_decode(struct call *call,
				 const struct xprt_reply *reply,
				 uint64_t *copied)
{
	struct stream stream;

	if (reply->error)
		return reply->error;
	stream_for_decoding(&stream, reply->message, reply->message_len,
			    call->request.in, call->request.in_len);
	stream.item_is_apart = reply->placed;
	stream.item_len = reply->placed_len;
	if (reply->gap_len)
		stream_leave_gap(&stream, reply->gap_position, reply->gap_len);

	if (call->tirpc || !message_skip_success(&stream, call->request.xid)) {
		int status = message_decode_any(&stream, call);

		if (status)
			return status;
	} else if (call->decode && !call->decode(&stream.xdr, call->result)) {
		return -EBADMSG;
	}
	if (!stream.item_len)
		return 0;
	if (!stream.item_is_apart) {
		call->request.in_position = stream.item_position;
		*copied += stream.item_len - stream.gap_len;
	}
	/* Bytes that were placed must be bytes that the results speak of. */
	return stream.item_seen ? 0 : -EBADMSG;
}

#endif
