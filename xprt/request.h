/* SPDX-License-Identifier: BSD-3-Clause */
/* One RPC as a transport sees it: bytes to send, and room for the reply. */
#ifndef XPRT_REQUEST_H
#define XPRT_REQUEST_H

#include <arpa/inet.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* How every RPC message begins (RFC 5531 9). */
struct message_start {
	uint32_t xid;
	bool is_reply;
};

/* False if the message is too short to tell. */
static inline bool message_start_decode(struct message_start *start,
					const uint8_t *message, size_t length)
{
	uint32_t words[2];

	if (length < sizeof(words))
		return false;
	memcpy(words, message, sizeof(words));
	start->xid = ntohl(words[0]);
	start->is_reply = words[1] == htonl(1);
	return true;
}

struct xprt_request {
	uint32_t xid;
	/* The call, less the directly placed item and that item's padding. */
	uint32_t message_len;
	const uint8_t *message;
	const void *out;
	uint32_t out_len;
	uint32_t out_position; /* where in the message it belongs */
	void *in;
	uint32_t in_len;
	uint32_t reply_max; /* the whole reply, less "in" */
	/* Takes the credit that is kept back, and its delivery is noted. */
	bool probe;
	/* The CPU must not touch it, so it goes by chunk, however small. */
	bool out_on_device;
	bool in_on_device;
	uint8_t pin_failures; /* the transport's; zero at first */

	/* Where decoding found "in" in a message that had it. */
	uint32_t in_position;

	/* The transport's, while the request is on an endpoint. */
	union {
		struct slot *slot; /* over RDMA */
		uint32_t progress; /* over TCP */
	};
	struct xprt_request *next_by_xid;
};

/* Valid during the upcall. */
struct xprt_reply {
	int error; /* the transport failed the call; there is no message */
	bool placed; /* "in" came by chunk, and is not in the message */
	uint32_t placed_len;
	uint32_t message_len;
	const uint8_t *message;
	/*
	 * If not 0, so many bytes of the message went to the start of "in", on
	 * a guess that they belong there. They can be copied to their place.
	 */
	uint32_t gap_len;
	uint32_t gap_position;
};

/* The server's own calls (RFC 8167): how many at once, and our longest reply.
 */
#define REVERSE_CREDITS 2
#define REVERSE_REPLY_MAX 996 /* what the least inline threshold leaves */

static inline uint32_t xdr_padding(uint32_t length)
{
	return -length & 3;
}

/* The call's length with its item in place. */
static inline uint32_t request_length(const struct xprt_request *request)
{
	return request->message_len + request->out_len +
	       xdr_padding(request->out_len);
}

#endif
