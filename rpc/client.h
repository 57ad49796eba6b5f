/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A client and its connections. Here a connection is its calls and tasks; its
 * "conn" is the transport's half, which keeps the path up.
 *
 * Lock order: move_lock, or the context's task_lock; then one connection's
 * lock; then event_lock. The context's other locks are taken alone.
 */
#ifndef RPC_CLIENT_H
#define RPC_CLIENT_H

#include <semaphore.h>

#include "rpc/black-hole.h"
#include "rpc/context.h"
#include "rpc/message.h"
#include "xprt/clock.h"
#include "xprt/conn.h"

#define XIDS_PER_BLOCK 256U

/* Under conn.lock. Fields marked "hint" are also read without it. */
struct connection {
	struct conn conn;
	struct rpcrdma_client *client;
	int epoll_fd; /* wake_fd, and the endpoint's descriptor */
	int wake_fd;
	struct poll_set poll_set; /* not under conn.lock */

	/* A call is on one of these. */
	struct cds_list_head queued;
	struct cds_list_head pinned; /* queued too, and ahead of those */
	struct cds_list_head held; /* queued too; only while it is live */
	struct cds_list_head sent;
	struct cds_list_head done;
	struct cds_list_head done_internal;
	struct cds_list_head done_in_background;
	struct call *spare;
	struct cds_list_head tasks;
	struct cds_list_head internal_tasks;
	uint32_t load; /* hint: calls queued or sent */
	uint32_t load_before_poll; /* hint, also set without the lock; or 0 */
	uint32_t nr_sent;
	uint32_t nr_background; /* queued or sent */
	uint32_t nr_internal; /* queued or sent */
	uint32_t nr_timed; /* queued or sent, with a deadline */
	uint32_t nr_reverse; /* the server's calls that await our reply */
	uint32_t nr_spare;
	uint32_t next_xid;

	bool admitted; /* hint */
	bool held_off; /* hint: back, but not yet trusted with load */
	bool signalled; /* hint: wake_fd is readable */
	bool in_progress; /* what completes now will be run at once */
	bool isolating; /* a suspect is in flight, and must stay alone */
	bool attended; /* the application has polled since the last tick */
	bool attended_lately; /* the same, since the last idle check */
	bool unattended; /* it has left replies or internal work waiting */
	bool serving; /* a call of the server's may come at any time */
	bool checking_idle;
	bool closing; /* the event thread gets no more work */
	bool ticking;
	bool null_in_flight;
	bool wants_rebalance;
	struct black_hole black_hole;
	uint64_t polled_at; /* 0 until a poll needs the time */
	uint64_t quiet_since; /* the last reply, or the start of this load */
	uint64_t down_since;
	struct cause down_cause;
	struct loop_timer tick;
	struct loop_timer idle_check;
	struct loop_timer background;
	struct call null_call;

	uint64_t calls;
	uint64_t resends;
	uint64_t timeouts;
	uint64_t probes;
	struct rpcrdma_op_stats totals[RPCRDMA_MAX_STATS];
};

/* Events on their way to the event callback, or to the listeners. */
struct event_queue {
	struct cds_list_head events;
	unsigned int count;
	struct rpcrdma_task task;
	bool task_posted;
	uint64_t deliveries; /* begun and ended: odd while a callback runs */
	pthread_t deliverer;
};

struct rpcrdma_client {
	/* Fixed while opening. */
	struct rpcrdma_context *context;
	unsigned int generation; /* of the process that opened it */
	struct member *member;
	uint64_t serial; /* unlike its address, never used again */
	struct conn_config conn_config;
	struct caller caller;
	enum rpcrdma_proto proto;
	enum rpcrdma_wait_mode wait;
	uint32_t flags;
	uint64_t give_up_after; /* NEVER if hard */
	int give_up_error;
	struct address_list servers;
	struct address_list locals;
	bool servers_are_paths; /* not several addresses of one name */
	unsigned int nr_connections;
	struct connection *connections[RPCRDMA_MAX_CONNECTIONS];

	size_t reserved; /* atomic: its part of the context's budget */
	uint32_t next_xid_block; /* atomic */
	bool opening; /* hint */
	sem_t attempt_ended; /* posted while opening */

	/* Held while calls are between connections, so that none is missed. */
	pthread_mutex_t move_lock;

	bool shut_down; /* under the context's task_lock */

	/* Held while a call is served, and so outside every other lock. */
	pthread_mutex_t service_lock;
	struct rpcrdma_service service;

	pthread_mutex_t event_lock;
	rpcrdma_event_fn event_callback;
	void *event_context;
	struct event_queue for_callback;
	struct cds_list_head listeners;
	struct cds_list_head *next_listener; /* to hear the current event */
	const struct rpcrdma_listener *running_listener;
	struct event_queue for_listeners;
	unsigned int connections_up;
	pthread_cond_t delivered;
};

static inline struct connection *connection_of(struct conn *conn)
{
	return caa_container_of(conn, struct connection, conn);
}

static inline void connection_lock(struct connection *connection)
{
	pthread_mutex_lock(&connection->conn.lock);
}

static inline void connection_unlock(struct connection *connection)
{
	pthread_mutex_unlock(&connection->conn.lock);
}

/* Unique in the client, from blocks so that connections share no cache line. */
static inline uint32_t connection_next_xid(struct connection *connection)
{
	if (!(connection->next_xid % XIDS_PER_BLOCK))
		connection->next_xid =
			XIDS_PER_BLOCK *
			__atomic_fetch_add(&connection->client->next_xid_block,
					   1, __ATOMIC_RELAXED);
	return connection->next_xid++;
}

#endif
