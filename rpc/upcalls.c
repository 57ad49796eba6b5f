// SPDX-License-Identifier: BSD-3-Clause
/*
 * A reply is decoded at once, under the connection's lock, while the
 * transport's buffer is still ours. A loss is reported only when the server can
 * reach no call's memory. Each call that was on the wire then fails, or goes
 * back to the head of the queue, to be sent again with the same XID and bytes.
 */
#include "rpc/upcalls.h"

#include <errno.h>

#include "rpc/connection.h"
#include "rpc/events.h"
#include "rpc/health.h"
#include "rpc/reverse.h"

/* Fresh connections that a call may break, alone on them, before it fails. */
#define MAX_BREAKS 3

static void send_null(struct conn *conn)
{
	health_send_null(connection_of(conn));
}

static void attend(struct conn *conn)
{
	connection_poll(connection_of(conn), true);
}

static void take_reply(struct conn *conn, struct xprt_request *request,
		       const struct xprt_reply *reply)
{
	struct call *call = caa_container_of(request, struct call, request);
	struct connection *connection = connection_of(conn);
	int status = -ECANCELED;
	uint64_t now;

	if (!call->cancelled)
		status = message_decode(call, reply,
					&conn->counters.copied_bytes);
	if (status == -EBADMSG)
		conn->counters.bad_replies++;
	now = connection_poll_time(connection);
	connection->quiet_since = now;
	if (caa_unlikely(connection->black_hole.suspected))
		black_hole_note_reply(&connection->black_hole, call, reply);
	if (call == &connection->null_call) {
		health_null_answered(connection, status);
		return;
	}
	call->totals->bytes_received += reply->message_len + reply->placed_len;
	call->totals->rtt_ns += now - call->sent_at;
	connection_unsend(connection, call);
	connection_finish(connection, call, status, now);
}

/*
 * When some call has broken a connection, all that were on it go on alone, one
 * at a time, until they complete or one is shown to be the cause.
 */
static bool breaks_connections(struct call *call, bool alone)
{
	bool proven = alone && call->suspect;

	call->suspect = true;
	return proven && ++call->breaks == MAX_BREAKS;
}

/* Returns 0 for a call that is to be sent again. */
static int verdict(const struct conn *conn, struct call *call, bool alone,
		   uint64_t now)
{
	if (conn->stopping)
		return -ESHUTDOWN;
	if (call->cancelled)
		return -ECANCELED;
	if (now >= call->deadline)
		return call->deadline_error;
	if (call->flags & RPCRDMA_CALL_PINNED)
		return -ENOTCONN;
	if (conn->ep->blame_calls && breaks_connections(call, alone))
		return -EPROTO;
	return 0;
}

static void take_back_calls(struct connection *connection)
{
	bool alone = connection->nr_sent == 1;
	uint64_t now = clock_now();
	struct call *call, *next;

	cds_list_for_each_entry_safe(call, next, &connection->sent, link) {
		int status = verdict(&connection->conn, call, alone, now);

		connection_unsend(connection, call);
		if (status)
			connection_finish(connection, call, status, now);
	}
	/* They are older than any that wait. */
	cds_list_splice(&connection->sent, &connection->queued);
	CDS_INIT_LIST_HEAD(&connection->sent);
}

static void endpoint_lost(struct conn *conn, const struct endpoint *ep)
{
	struct connection *connection = connection_of(conn);
	struct cause cause = black_hole_note_loss(connection, ep);

	connection->null_in_flight = false;
	connection_requeue_held(connection);
	take_back_calls(connection);
	connection_finish_all(connection, &connection->pinned, -ENOTCONN);
	connection_update_attendance(connection);
	if (conn->stopping)
		return;
	events_attempt_ended(connection, ep, &cause);
	if (ep->was_ready)
		connection_ask_rebalance(connection);
}

static bool needs_source(struct conn *conn)
{
	const struct connection *connection = connection_of(conn);
	const struct call *call;

	if (connection->client->flags & RPCRDMA_FAILOVER_UNSAFE)
		return false;
	cds_list_for_each_entry(call, &connection->queued, link)
		if (call_is_in_doubt(call))
			return true;
	return false;
}

const struct conn_upcalls connection_upcalls = {
	.send_null = send_null,
	.reply = take_reply,
	.called = reverse_call_arrived,
	.attend = attend,
	.lost = endpoint_lost,
	.needs_source = needs_source,
};
