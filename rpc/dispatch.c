// SPDX-License-Identifier: BSD-3-Clause
/*
 * Connections are ranked without their locks, by health and then by load, and a
 * call goes to the best. Work that a thread starts while it serves a connection
 * stays there if it can, since moving it makes two threads share cache lines.
 *
 * Small calls of one batch go in runs. A run has one doorbell, and one thread
 * completes it: its results tend to be neighbours in memory, which two cores
 * would keep prefetching from each other.
 *
 * When a connection goes down, the event thread moves its queued calls to the
 * others. A call that may have run and is unsafe to repeat stays behind.
 */
#include "rpc/dispatch.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/connection.h"
#include "rpc/inherited.h"
#include "rpc/thread_state.h"

/* A prime, so that it does not fall into step with the depth. */
#define CALLS_PER_COMPARISON 251
/* A run of small calls takes a link no longer than one middling call does. */
#define RUN_BYTES (64 * 1024U)
#define LEAST_CALL_BYTES 4096U

/* Best first. */
enum health {
	HEALTHY,
	HELD_OFF,
	DOWN,
	NOT_ADMITTED,
};

/*
 * Calls whose callbacks are running are likely to be replaced at once. A poll
 * may begin or end while we look, hence the two readings.
 */
static uint32_t usual_load(const struct connection *connection)
{
	uint32_t first = hint_get(connection->load_before_poll);
	uint32_t load = hint_get(connection->load);
	uint32_t second = hint_get(connection->load_before_poll);

	return MAX(load, MAX(first, second));
}

/*
 * Lower is better: the health, then being out of credits, then the load. A
 * credit that is free now counts, whatever is likely: nothing would move a call
 * that had queued behind a full connection.
 */
static uint64_t rank(struct connection *connection)
{
	uint32_t load = hint_get(connection->load);
	enum health health = DOWN;
	const struct endpoint *ep;
	bool full = false;

	rcu_enter();
	ep = rcu_follow(connection->conn.live);
	if (ep) {
		health = hint_get(connection->held_off) ? HELD_OFF : HEALTHY;
		full = load + 1 >= hint_get(ep->credits);
	}
	rcu_leave();
	if (!hint_get(connection->admitted))
		health = NOT_ADMITTED;
	if (!full)
		load = usual_load(connection);
	return (uint64_t)health << 33 | (uint64_t)full << 32 | load;
}

static bool can_take_calls(struct connection *connection)
{
	return rank(connection) >> 33 < DOWN;
}

/* The calls that it can have in flight; 0 unless it is healthy. */
static uint32_t capacity_of(struct connection *connection)
{
	const struct endpoint *ep;
	uint32_t capacity = 0;

	rcu_enter();
	ep = rcu_follow(connection->conn.live);
	if (ep && hint_get(connection->admitted) &&
	    !hint_get(connection->held_off))
		capacity = hint_get(ep->credits) - 1;
	rcu_leave();
	return capacity;
}

void dispatch_dedicate(struct connection *connection)
{
	this_history.served_client = connection->client->serial;
	this_history.served = connection->conn.index;
	this_history.own_capacity = capacity_of(connection);
	hint_set(connection->load_before_poll, hint_get(connection->load));
}

void dispatch_undedicate(struct connection *connection)
{
	this_history.own_capacity = 0;
	hint_set(connection->load_before_poll, 0);
}

struct connection *dispatch_least_busy(struct rpcrdma_client *client)
{
	static __thread unsigned int turn;
	const struct thread_state *thread = &this_thread;
	struct connection *serving = thread->serving;
	unsigned int count = client->nr_connections, first = ++turn;
	struct connection *best = client->connections[0];
	uint64_t best_rank = UINT64_MAX;

	/*
	 * A callback's next call stays on its connection in a tie. With a
	 * thread to each connection it nearly always does, or they would
	 * contend.
	 */
	if (serving && serving->client == client) {
		if (hint_get(serving->load) < this_history.own_capacity &&
		    first % CALLS_PER_COMPARISON)
			return serving;
		first = serving->conn.index;
	}
	for (unsigned int i = 0; i < count && best_rank; i++) {
		struct connection *connection =
			client->connections[(first + i) % count];
		uint64_t its_rank = rank(connection);

		if (its_rank < best_rank) {
			best = connection;
			best_rank = its_rank;
		}
	}
	return best;
}

static uint32_t bytes_in_run(const struct rpcrdma_request *request)
{
	uint32_t reply = MAX(request->recv_len, request->reply_max);

	/* Its length is not known until it is encoded. */
	if (request->send_data)
		return RUN_BYTES;
	return MIN(MAX(reply, LEAST_CALL_BYTES), RUN_BYTES);
}

struct connection *dispatch_in_runs(struct rpcrdma_client *client,
				    const struct rpcrdma_request *request)
{
	static __thread struct {
		unsigned int index;
		uint32_t bytes;
	} run;
	const struct thread_state *thread = &this_thread;
	struct connection *connection;
	uint32_t bytes;

	if (thread->serving || thread->batching != client)
		return dispatch_least_busy(client);
	bytes = bytes_in_run(request);
	if (thread->unsent >> run.index & 1 && run.bytes + bytes <= RUN_BYTES) {
		connection = client->connections[run.index];
		run.bytes += bytes;
		if (hint_get(connection->load) < capacity_of(connection))
			return connection;
	}
	connection = dispatch_least_busy(client);
	run.index = connection->conn.index;
	run.bytes = bytes;
	return connection;
}

/*
 * A thread that serves no connection takes them in turn. It moves on only once
 * its earlier tasks have been taken, so that they begin in order.
 */
static struct connection *next_in_turn(struct rpcrdma_client *client,
				       bool delayed)
{
	static __thread unsigned int turn;
	static unsigned int threads;
	unsigned int count = client->nr_connections;

	if (!turn)
		turn = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
	if (!delayed && !hint_get(client->connections[turn % count]->signalled))
		turn++;
	return client->connections[turn % count];
}

struct connection *dispatch_for_task(struct rpcrdma_client *client,
				     bool delayed)
{
	struct connection *serving = this_thread.serving;

	if (client->nr_connections == 1)
		return client->connections[0];
	if (serving && serving->client == client)
		return serving;
	if (this_history.served_client == client->serial)
		return client->connections[this_history.served %
					   client->nr_connections];
	return next_in_turn(client, delayed);
}

static void take_movable(struct connection *connection,
			 struct cds_list_head *moving)
{
	bool any = connection->client->flags & RPCRDMA_FAILOVER_UNSAFE;
	struct call *call, *next;

	connection_lock(connection);
	if (!connection_is_usable(connection)) {
		cds_list_for_each_entry_safe(call, next, &connection->queued,
					     link) {
			if (call_is_in_doubt(call) && !any)
				continue;
			connection_dequeue(connection, call);
			cds_list_add_tail(&call->link, moving);
		}
	}
	connection_unlock(connection);
}

static void place(struct rpcrdma_client *client, struct call *call)
{
	struct connection *connection = dispatch_choose(client);
	uint64_t now = clock_now();

	connection_lock(connection);
	connection_enqueue(connection, call, now);
	if (connection->conn.stopping)
		connection_finish(connection, call, -ESHUTDOWN, now);
	else
		connection_send(connection, 0);
	connection_unlock(connection);
}

void dispatch_rebalance(struct rpcrdma_client *client)
{
	CDS_LIST_HEAD(moving);

	if (!can_take_calls(dispatch_choose(client)))
		return;
	pthread_mutex_lock(&client->move_lock);
	for (unsigned int i = 0; i < client->nr_connections; i++)
		take_movable(client->connections[i], &moving);
	while (!cds_list_empty(&moving)) {
		struct call *call =
			cds_list_first_entry(&moving, struct call, link);

		cds_list_del(&call->link);
		place(client, call);
	}
	pthread_mutex_unlock(&client->move_lock);
}

int rpcrdma_connection_admit(struct rpcrdma_client *client,
			     unsigned int connection, int admit)
{
	struct connection *chosen;
	int rc = check_connection(client, connection);

	if (rc)
		return rc;
	chosen = client->connections[connection];
	connection_lock(chosen);
	hint_set(chosen->admitted, admit != 0);
	connection_send(chosen, 0);
	connection_ask_rebalance(chosen);
	connection_unlock(chosen);
	return 0;
}

void rpcrdma_release_held(struct rpcrdma_client *client)
{
	if (client_is_inherited(client))
		return;
	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		connection_lock(connection);
		if (!cds_list_empty(&connection->held)) {
			connection_requeue_held(connection);
			connection_send(connection, 0);
		}
		connection_unlock(connection);
	}
}

int rpcrdma_connection_drop(struct rpcrdma_client *client,
			    unsigned int connection)
{
	struct connection *chosen;
	int rc = check_connection(client, connection);

	if (rc)
		return rc;
	chosen = client->connections[connection];
	connection_lock(chosen);
	if (chosen->conn.live)
		endpoint_fail(chosen->conn.ep, -ECONNABORTED,
			      "dropped on request");
	else
		rc = -ENOTCONN;
	connection_unlock(chosen);
	return rc;
}
