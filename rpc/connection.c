// SPDX-License-Identifier: BSD-3-Clause
/*
 * A call is queued until there is a credit, sent until its reply, and done
 * until its callback; each is a list. Whatever becomes done outside the
 * application's own poll makes wake_fd readable, so that a sleeper comes for
 * it.
 *
 * Internal work must not wait for the application. While there is any, a timer
 * checks that somebody polls, or sleeps where a reply would wake them. If not,
 * the connection is marked unattended, and the event thread polls it and runs
 * that work. A client that serves the server's calls is checked all the time.
 */
#include "rpc/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

/* It takes two checks to be sure that the application has stayed away. */
#define IDLE_CHECK (TICK / 2)

void connection_free_spares(struct connection *connection)
{
	while (connection->spare)
		free(connection_get_call(connection));
}

void connection_signal(struct connection *connection)
{
	if (connection->signalled)
		return;
	hint_set(connection->signalled, true);
	eventfd_write(connection->wake_fd, 1);
}

void connection_request_background(struct connection *connection)
{
	if (!connection->closing)
		loop_timer_set(&connection->background, 0);
}

void connection_ask_rebalance(struct connection *connection)
{
	if (connection->client->nr_connections == 1 ||
	    connection->wants_rebalance || connection->conn.stopping)
		return;
	connection->wants_rebalance = true;
	connection_request_background(connection);
}

void connection_update_attendance(struct connection *connection)
{
	bool wanted = connection->null_in_flight || connection->nr_background ||
		      connection->unattended;

	if (wanted != connection->conn.attended_in_background)
		conn_attend_in_background(&connection->conn, wanted);
}

void connection_start_idle_checks(struct connection *connection)
{
	if (connection->checking_idle || connection->unattended ||
	    connection->closing)
		return;
	connection->checking_idle = true;
	loop_timer_set(&connection->idle_check, clock_now() + IDLE_CHECK);
}

static bool has_internal_work(struct connection *connection)
{
	return connection->nr_internal ||
	       !cds_list_empty(&connection->done_internal) ||
	       !cds_list_empty(&connection->internal_tasks);
}

void connection_check_idle(struct loop_timer *timer)
{
	struct connection *connection =
		caa_container_of(timer, struct connection, idle_check);
	bool has_work;

	connection_lock(connection);
	connection->checking_idle = false;
	has_work = has_internal_work(connection);
	if (has_work || connection->serving) {
		/* Without work a sleeper does not count, or checks never end.
		 */
		if (connection->attended_lately ||
		    (has_work &&
		     hint_get(connection->client->context->nr_asleep))) {
			connection_start_idle_checks(connection);
		} else {
			connection->unattended = true;
			connection_update_attendance(connection);
		}
		if (connection->unattended)
			connection_request_background(connection);
	}
	connection->attended_lately = false;
	connection_unlock(connection);
}

void connection_signal_internal(struct connection *connection)
{
	if (connection->unattended) {
		connection_request_background(connection);
	} else {
		connection_signal(connection);
		connection_start_idle_checks(connection);
	}
}

void connection_start_ticking(struct connection *connection, uint64_t now)
{
	if (connection->ticking || connection->conn.stopping)
		return;
	connection->ticking = true;
	loop_timer_set(&connection->tick, now + TICK);
}

void connection_enqueue_special(struct connection *connection,
				struct call *call)
{
	struct cds_list_head *list = call->flags & RPCRDMA_CALL_PINNED ?
					     &connection->pinned :
					     &connection->queued;

	if (call->flags & RPCRDMA_CALL_BACKGROUND) {
		cds_list_add(&call->link, list);
		connection->nr_background++;
		connection_update_attendance(connection);
	} else {
		cds_list_add_tail(&call->link, list);
	}
	/* It may have gone down since it was chosen. */
	if (!connection_is_usable(connection) && list == &connection->queued)
		connection_ask_rebalance(connection);
}

void connection_finish_all(struct connection *connection,
			   struct cds_list_head *list, int status)
{
	uint64_t now = clock_now();
	struct call *call, *next;

	cds_list_for_each_entry_safe(call, next, list, link)
		connection_finish(connection, call, status, now);
}

static inline __attribute__((always_inline)) void
note_sent(struct connection *connection, struct call *call, uint64_t now)
{
	struct rpcrdma_op_stats *totals = call->totals;

	if (call->transmissions++)
		connection->resends++;
	else
		totals->queue_ns += now - call->submitted_at;
	totals->bytes_sent += request_length(&call->request);
	call->sent_at = now;
	cds_list_del(&call->link);
	cds_list_add_tail(&call->link, &connection->sent);
	connection->isolating = call->suspect;
	if (!connection->nr_sent++)
		connection->quiet_since = now;
}

static __attribute__((noinline, cold)) void
refuse(struct connection *connection, struct call *call, int error,
       uint64_t now)
{
	connection_finish(connection, call, error, now);
}

/* If not, the call has left its list. */
static __attribute__((noinline)) bool may_go(struct connection *connection,
					     struct call *call, uint64_t now)
{
	int rc = call->may_send(call->context, connection->conn.ready_at);

	if (rc == -EAGAIN) {
		cds_list_del(&call->link);
		cds_list_add_tail(&call->link, &connection->held);
	} else if (rc) {
		refuse(connection, call, rc, now);
	}
	return !rc;
}

/* They go first, in the order that they had. */
void connection_requeue_held(struct connection *connection)
{
	while (!cds_list_empty(&connection->held)) {
		struct call *call = cds_list_entry(connection->held.prev,
						   struct call, link);

		cds_list_move(&call->link, call->flags & RPCRDMA_CALL_PINNED ?
						   &connection->pinned :
						   &connection->queued);
	}
}

/* Returns whether the list was emptied. */
static inline __attribute__((always_inline)) bool
send_from(struct connection *connection, struct cds_list_head *list,
	  uint64_t now)
{
	while (!cds_list_empty(list)) {
		struct call *call =
			cds_list_first_entry(list, struct call, link);
		int rc;

		if (!conn_has_credit(&connection->conn, false) ||
		    connection->isolating ||
		    (call->suspect && connection->nr_sent))
			return false;
		if (caa_unlikely(call->may_send) &&
		    !may_go(connection, call, now))
			continue;
		rc = conn_send(&connection->conn, &call->request);
		if (rc == -EAGAIN)
			return false;
		if (rc)
			refuse(connection, call, rc, now);
		else
			note_sent(connection, call, now);
	}
	return true;
}

static __attribute__((noinline)) bool send_pinned(struct connection *connection,
						  uint64_t now)
{
	return send_from(connection, &connection->pinned, now);
}

void connection_send_waiting(struct connection *connection, uint64_t now)
{
	if (!connection->conn.live)
		return;
	if (!now)
		now = clock_now();
	if ((cds_list_empty(&connection->pinned) ||
	     send_pinned(connection, now)) &&
	    connection->admitted)
		send_from(connection, &connection->queued, now);
}
