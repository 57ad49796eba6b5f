// SPDX-License-Identifier: BSD-3-Clause
/*
 * A dead path is not a slow server. After a silence we send one NULL. If the
 * path is dead its Send fails, and the endpoint with it. Its reply may be
 * behind busy server threads, so that gets as long as any call's.
 */
#include "rpc/health.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/connection.h"
#include "rpc/events.h"

#define PROBE_AFTER (250 * MSEC)
/* Tests an unused path, and keeps the server from closing it as idle. */
#define IDLE_PROBE_AFTER (60 * SEC)
/* The tick goes on this long, so that the next call need not start it. */
#define LINGER SEC
/* How long a path that came back is used only if there is no other. */
#define HOLD_OFF (2 * SEC)

/*
 * The server drops a resend whose original is still running, and sends that
 * one's reply down the old connection. So a resend waits less, but ever longer.
 */
#define RESEND_PATIENCE (2 * SEC)
#define LONGEST_PATIENCE (600 * SEC)
#define MOST_DOUBLINGS 16

void health_send_null(struct connection *connection)
{
	const struct rpcrdma_request *null = black_hole_null(connection);
	struct call *call = &connection->null_call;
	struct conn *conn = &connection->conn;

	if (connection->null_in_flight || !conn_has_credit(conn, true))
		return;
	call->request.xid = connection_next_xid(connection);
	call->request.probe = true;
	if (message_encode(call, &connection->client->caller, null) ||
	    conn_send(conn, &call->request))
		return;
	call->sent_at = clock_now();
	connection->null_in_flight = true;
	connection->probes += conn->live != NULL;
	conn_flush(conn);
	connection_update_attendance(connection);
	connection_start_ticking(connection, call->sent_at);
}

static void connection_opened(struct connection *connection)
{
	hint_set(connection->held_off, connection->client->nr_connections > 1 &&
					       connection->down_since);
	endpoint_move(connection->conn.ep, EP_ANSWERED);
	events_connection_up(connection);
	connection_start_ticking(connection, connection->conn.ready_at);
	connection_ask_rebalance(connection);
}

void health_null_answered(struct connection *connection, int status)
{
	const struct caller *caller = &connection->client->caller;
	struct endpoint *ep = connection->conn.ep;

	connection->null_in_flight = false;
	connection_update_attendance(connection);
	if (ep->state != EP_OPENING)
		return;
	/* A server that wants credentials is there all the same. */
	if (!status || status == -EACCES)
		connection_opened(connection);
	else if (status == -EPROTONOSUPPORT)
		endpoint_fail(ep, status,
			      "it does not serve version %u of RPC program %u",
			      caller->version, caller->program);
	else
		endpoint_fail(ep, status, "a NULL call failed: %s",
			      strerror(-status));
}

static uint64_t patience(const struct connection *connection,
			 const struct call *call)
{
	uint64_t timeo = connection->conn.config->timeo;

	if (call->transmissions == 1)
		return timeo;
	return MIN(MIN(timeo, RESEND_PATIENCE) << call->resends_timed_out,
		   MAX(timeo, LONGEST_PATIENCE));
}

/* A call's memory is safe only with its connection gone, so that goes first. */
static void expire_sent(struct connection *connection, uint64_t now)
{
	struct call *call;

	cds_list_for_each_entry(call, &connection->sent, link) {
		if (now < call->deadline &&
		    now < call->sent_at + patience(connection, call))
			continue;
		if (call->transmissions > 1 &&
		    call->resends_timed_out < MOST_DOUBLINGS)
			call->resends_timed_out++;
		connection->timeouts++;
		call->totals->timeouts++;
		endpoint_fail(connection->conn.ep, -ETIMEDOUT,
			      "no reply in %.1f s to the call with XID %08x",
			      (double)(now - call->sent_at) / SEC,
			      call->request.xid);
	}
}

static void expire_waiting(struct connection *connection,
			   struct cds_list_head *list, uint64_t now)
{
	struct call *call, *next;

	cds_list_for_each_entry_safe(call, next, list, link)
		if (now >= call->deadline)
			connection_finish(connection, call,
					  call->deadline_error, now);
}

static void check_silence(struct connection *connection, uint64_t now)
{
	uint64_t since =
		MAX(connection->quiet_since, connection->null_call.sent_at);

	if (!connection->null_in_flight) {
		if (now >= connection->quiet_since + (connection->nr_sent ?
							      PROBE_AFTER :
							      IDLE_PROBE_AFTER))
			health_send_null(connection);
	} else if (now >= since + conn_null_patience(&connection->conn)) {
		endpoint_fail(connection->conn.ep, -ETIMEDOUT,
			      "no reply in %.1f s, even to a probe",
			      (double)(now - since) / SEC);
	}
}

/*
 * Nothing is late until we have looked. That the application has looked since
 * the last tick is not enough: the whole process may have stalled after that.
 */
static void poll_for_application(struct connection *connection, uint64_t now)
{
	uint32_t load = connection->load;

	if (!load ||
	    (connection->attended && now < connection->quiet_since + TICK)) {
		connection_send(connection, 0);
		return;
	}
	connection_poll(connection, false);
	if (!connection->attended && connection->load < load) {
		connection->unattended = true;
		connection_update_attendance(connection);
	}
}

static void schedule_tick(struct connection *connection, uint64_t now)
{
	bool busy = connection->load ||
		    now < connection->quiet_since + LINGER ||
		    connection->null_in_flight || connection->held_off;

	connection->attended = false;
	connection->ticking = false;
	if (connection->nr_timed || (connection->conn.live && busy))
		connection_start_ticking(connection, now);
	else if (connection->conn.live)
		loop_timer_set(&connection->tick,
			       MAX(connection->quiet_since + IDLE_PROBE_AFTER,
				   now + TICK));
}

static void tick_locked(struct connection *connection)
{
	uint64_t now = clock_now();

	if (connection->nr_timed) {
		expire_waiting(connection, &connection->pinned, now);
		expire_waiting(connection, &connection->queued, now);
		expire_waiting(connection, &connection->held, now);
	}
	poll_for_application(connection, now);
	if (connection->conn.live)
		expire_sent(connection, now);
	if (connection->conn.live)
		check_silence(connection, now);
	if (connection->held_off && now >= connection->conn.ready_at + HOLD_OFF)
		hint_set(connection->held_off, false);
	schedule_tick(connection, now);
}

void health_tick(struct loop_timer *timer)
{
	struct connection *connection =
		caa_container_of(timer, struct connection, tick);

	connection_lock(connection);
	if (!connection->conn.stopping)
		tick_locked(connection);
	connection_unlock(connection);
}
