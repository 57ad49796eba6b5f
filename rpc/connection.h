/* SPDX-License-Identifier: BSD-3-Clause */
/* A call's normal life on a connection. All of this needs its lock. */
#ifndef RPC_CONNECTION_H
#define RPC_CONNECTION_H

#include <stdlib.h>

#include "rpc/client.h"

#define TICK (50 * MSEC)
#define MAX_SPARE_CALLS (2 * RPCRDMA_MAX_CREDITS)

void connection_free_spares(struct connection *connection);
void connection_finish_all(struct connection *connection,
			   struct cds_list_head *list, int status);
void connection_requeue_held(struct connection *connection);
/* Parts of connection_enqueue() and connection_send(). */
void connection_enqueue_special(struct connection *connection,
				struct call *call);
void connection_send_waiting(struct connection *connection, uint64_t now);

void connection_start_ticking(struct connection *connection, uint64_t now);
/* Has the event thread poll while nobody else can be counted on to. */
void connection_update_attendance(struct connection *connection);
/* Makes the descriptors readable. */
void connection_signal(struct connection *connection);
/* Internal work is ready: tells the application, or else the event thread. */
void connection_signal_internal(struct connection *connection);
/* There is internal work, which must not wait for an idle application. */
void connection_start_idle_checks(struct connection *connection);
/* The handler of connection->idle_check; it takes the lock itself. */
void connection_check_idle(struct loop_timer *timer);
/* Has the event thread run the callbacks that are its own. */
void connection_request_background(struct connection *connection);
void connection_ask_rebalance(struct connection *connection);

static inline uint64_t connection_poll_time(struct connection *connection)
{
	if (!connection->polled_at)
		connection->polled_at = clock_now();
	return connection->polled_at;
}

static inline bool connection_is_usable(const struct connection *connection)
{
	return connection->conn.live && connection->admitted;
}

/* The steps that every call takes, in order */

static inline struct call *connection_get_call(struct connection *connection)
{
	struct call *call = connection->spare;

	if (!call)
		return malloc(sizeof(*call));
	connection->spare = call->next_spare;
	connection->nr_spare--;
	return call;
}

/* Takes the call on. */
static inline void connection_enqueue(struct connection *connection,
				      struct call *call, uint64_t now)
{
	call->totals = &connection->totals[call->stat_index];
	hint_set(connection->load, connection->load + 1);
	if (call->deadline != NEVER)
		connection->nr_timed++;
	if (call->flags & (RPCRDMA_CALL_PINNED | RPCRDMA_CALL_BACKGROUND) ||
	    !connection_is_usable(connection))
		connection_enqueue_special(connection, call);
	else
		cds_list_add_tail(&call->link, &connection->queued);
	if (call->flags & RPCRDMA_CALL_INTERNAL) {
		connection->nr_internal++;
		if (!connection->checking_idle)
			connection_start_idle_checks(connection);
	}
	if (!connection->ticking)
		connection_start_ticking(connection, now);
}

/* Sends what there are credits for. "now" is 0 if the time is not known. */
static inline void connection_send(struct connection *connection, uint64_t now)
{
	if (connection->load > connection->nr_sent)
		connection_send_waiting(connection, now);
	conn_flush(&connection->conn);
}

/* Polls, then sends. */
static inline void connection_poll(struct connection *connection, bool rearm)
{
	connection->polled_at = 0;
	conn_poll(&connection->conn, rearm);
	connection_send(connection, connection->polled_at);
	connection->polled_at = 0;
}

/* The call is no longer on the wire; it stays on its list. */
static inline void connection_unsend(struct connection *connection,
				     const struct call *call)
{
	connection->nr_sent--;
	if (call->suspect)
		connection->isolating = false;
}

/* Gives the call up, to be finished or to go to another connection. */
static inline void connection_dequeue(struct connection *connection,
				      struct call *call)
{
	cds_list_del(&call->link);
	hint_set(connection->load, connection->load - 1);
	if (call->deadline != NEVER)
		connection->nr_timed--;
	if (call->flags & RPCRDMA_CALL_INTERNAL)
		connection->nr_internal--;
	if (call->flags & RPCRDMA_CALL_BACKGROUND) {
		connection->nr_background--;
		connection_update_attendance(connection);
	}
}

/* Completes a call that is queued, or has been taken off the wire. */
static inline __attribute__((always_inline)) void
connection_finish(struct connection *connection, struct call *call, int status,
		  uint64_t now)
{
	struct rpcrdma_op_stats *totals = call->totals;

	totals->ops++;
	totals->transmissions += call->transmissions;
	totals->execute_ns += now - call->submitted_at;
	if (status)
		totals->errors++;

	connection_dequeue(connection, call);
	call->status = status;
	if (call->flags & RPCRDMA_CALL_BACKGROUND) {
		cds_list_add_tail(&call->link, &connection->done_in_background);
		connection_request_background(connection);
	} else if (call->flags & RPCRDMA_CALL_INTERNAL) {
		cds_list_add_tail(&call->link, &connection->done_internal);
		if (!connection->in_progress)
			connection_signal_internal(connection);
	} else {
		cds_list_add_tail(&call->link, &connection->done);
		if (!connection->in_progress)
			connection_signal(connection);
	}
}

static inline void connection_put_call(struct connection *connection,
				       struct call *call)
{
	if (call->large)
		free(call->large);
	if (connection->nr_spare == MAX_SPARE_CALLS) {
		free(call);
		return;
	}
	call->next_spare = connection->spare;
	connection->spare = call;
	connection->nr_spare++;
}

#endif
