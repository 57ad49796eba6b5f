/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Notices a path that passes only small packets, as when a switch's MTU is less
 * than ours. Connecting works, so its sign is a run of connections that each
 * die in the middle of a large transfer. These need the connection's lock.
 */
#ifndef RPC_BLACK_HOLE_H
#define RPC_BLACK_HOLE_H

#include "rpc/call.h"
#include "xprt/cause.h"

struct connection;
struct endpoint;

/* A large transfer that succeeds ends the suspicion of its direction. */
struct black_hole {
	/* Connections lost in a row with a large transfer to make that way. */
	uint8_t calls;
	uint8_t replies;
	bool pads_probes;
	bool suspected; /* any of those */
};

/* Needed only while it is suspected. */
void black_hole_note_reply(struct black_hole *hole, const struct call *call,
			   const struct xprt_reply *reply);

/* Before the endpoint's calls are taken back. Returns the cause to report. */
struct cause black_hole_note_loss(struct connection *connection,
				  const struct endpoint *ep);

/* The NULL call to send next. */
const struct rpcrdma_request *
black_hole_null(const struct connection *connection);

#endif
