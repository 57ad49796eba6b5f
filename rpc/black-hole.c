// SPDX-License-Identifier: BSD-3-Clause
/*
 * A server that cannot fetch a large call may go on answering probes, just as
 * one does whose disk is stuck. So after such a time-out the probe is large
 * too.
 */
#include "rpc/black-hole.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/client.h"

/* A message of this size passes an MTU of 1500, headers included. */
#define SMALL_BYTES 1400
#define LOSSES_TO_BLAME 3
#define PROBE_IS_STUCK (500 * MSEC)

/* It fits inline with Linux's server. */
static char padding[3072];

static bool_t put_padding(XDR *xdrs, void *unused)
{
	u_int length = sizeof(padding);
	char *bytes = padding;

	(void)unused;
	return xdr_bytes(xdrs, &bytes, &length, length);
}

const struct rpcrdma_request *
black_hole_null(const struct connection *connection)
{
	static const struct rpcrdma_request plain = { .procedure = NULLPROC };
	static const struct rpcrdma_request padded = { .procedure = NULLPROC,
						       .encode = put_padding,
						       .send_data = padding };

	return connection->black_hole.pads_probes && connection->conn.live ?
		       &padded :
		       &plain;
}

static bool reply_may_be_large(const struct xprt_request *request)
{
	return request->reply_max + request->in_len > SMALL_BYTES;
}

static void sum_up(struct black_hole *hole)
{
	hole->suspected = hole->calls || hole->replies || hole->pads_probes;
}

void black_hole_note_reply(struct black_hole *hole, const struct call *call,
			   const struct xprt_reply *reply)
{
	if (request_length(&call->request) > SMALL_BYTES) {
		hole->calls = 0;
		hole->pads_probes = false;
	}
	/* If a resend's reply turns out small, its size had not lost it. */
	if (reply->message_len + reply->placed_len > SMALL_BYTES ||
	    (call->transmissions > 1 && reply_may_be_large(&call->request)))
		hole->replies = 0;
	sum_up(hole);
}

/* Either adapter gave up, or a probe is stuck too: a slow server answers it. */
static bool packets_were_lost(const struct connection *connection,
			      const struct endpoint *ep)
{
	if (ep->cause.error != -ETIMEDOUT)
		return ep->cause.error == -EHOSTUNREACH ||
		       ep->cause.error == -ECONNRESET;
	return connection->null_in_flight &&
	       ep->failed_at >= connection->null_call.sent_at + PROBE_IS_STUCK;
}

/* Returns whether the path is to blame. */
static bool count_loss(struct connection *connection, const struct endpoint *ep)
{
	struct black_hole *hole = &connection->black_hole;
	bool lost = packets_were_lost(connection, ep);
	bool calls = lost && hole->pads_probes && connection->null_in_flight;
	bool replies = false;
	const struct call *call;

	if (!lost && ep->cause.error != -ETIMEDOUT)
		return false;
	cds_list_for_each_entry(call, &connection->sent, link) {
		const struct xprt_request *request = &call->request;

		calls |= request_length(request) > SMALL_BYTES;
		replies |= reply_may_be_large(request);
	}
	if (lost) {
		hole->calls = MIN(hole->calls + calls, LOSSES_TO_BLAME);
		hole->replies = MIN(hole->replies + replies, LOSSES_TO_BLAME);
	} else if (calls) {
		hole->pads_probes = true;
	}
	/* A probe that is lost holds up the small calls behind it. */
	if (hole->calls == LOSSES_TO_BLAME)
		hole->pads_probes = false;
	sum_up(hole);
	return (calls && hole->calls == LOSSES_TO_BLAME) ||
	       (replies && hole->replies == LOSSES_TO_BLAME);
}

struct cause black_hole_note_loss(struct connection *connection,
				  const struct endpoint *ep)
{
	struct cause cause = ep->cause;

	/* Small packets did not pass either. */
	if (!ep->was_ready)
		connection->black_hole = (struct black_hole){ 0 };
	else if (count_loss(connection, ep))
		cause_set(
			&cause, -E2BIG,
			"%.160s; only small calls succeed, so the MTUs on the path may differ",
			ep->cause.text);
	return cause;
}
