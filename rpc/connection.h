/* SPDX-License-Identifier: BSD-3-Clause */
/* A call's normal life on a connection. All of this needs its lock. */
#ifndef RPC_CONNECTION_H
#define RPC_CONNECTION_H

#include "rpc/client.h"

#define TICK (50 * MSEC)

struct call *connection_get_call(struct connection *connection);
void connection_put_call(struct connection *connection, struct call *call);
void connection_free_spares(struct connection *connection);

/* Takes the call on, or gives it up to another connection. */
void connection_enqueue(struct connection *connection, struct call *call,
			uint64_t now);
void connection_dequeue(struct connection *connection, struct call *call);
/* Completes a call that is queued, or has been taken off the wire. */
void connection_finish(struct connection *connection, struct call *call,
		       int status, uint64_t now);
void connection_finish_all(struct connection *connection,
			   struct cds_list_head *list, int status);
/* The call is no longer on the wire; it stays on its list. */
void connection_unsend(struct connection *connection, const struct call *call);

/* Sends what there are credits for. "now" is 0 if the time is not known. */
void connection_send(struct connection *connection, uint64_t now);
/* Polls, then sends. */
void connection_poll(struct connection *connection, bool rearm);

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

#endif
