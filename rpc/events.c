// SPDX-License-Identifier: BSD-3-Clause
/*
 * A change is learnt under a connection's lock, where no callback may run. So
 * it is queued, once for the application's callback and once for the listeners,
 * and a task empties each queue. The listeners' task is internal work.
 *
 * No lock is held during a delivery. To remove a callback that another thread
 * is running, we wait until the count of deliveries moves on.
 */
#include "rpc/events.h"

#include <assert.h>
#include <stdlib.h>

#include "rpc/inherited.h"
#include "rpc/task.h"

/* For an application that does not look; the oldest are dropped. */
#define MAX_WAITING_EVENTS 1024

struct waiting_event {
	struct cds_list_head link;
	struct rpcrdma_event event;
	struct cause cause;
};

/* Ours of a listener: its "opaque". */
struct __attribute__((may_alias)) listener_state {
	struct cds_list_head link;
	struct rpcrdma_listener *listener;
};

static_assert(sizeof(struct listener_state) <=
		      sizeof(((struct rpcrdma_listener *)0)->opaque),
	      "a listener has room for its state");

static struct waiting_event *take_oldest_locked(struct event_queue *queue)
{
	struct waiting_event *waiting = cds_list_first_entry(
		&queue->events, struct waiting_event, link);

	/* By way of the head, or clang-tidy thinks that it is still there. */
	__cds_list_del(&queue->events, waiting->link.next);
	queue->count--;
	return waiting;
}

static void unlock_to_deliver(struct rpcrdma_client *client,
			      struct event_queue *queue)
{
	queue->deliverer = pthread_self();
	queue->deliveries++;
	pthread_mutex_unlock(&client->event_lock);
}

static void lock_after_delivery(struct rpcrdma_client *client,
				struct event_queue *queue)
{
	pthread_mutex_lock(&client->event_lock);
	queue->deliveries++;
	pthread_cond_broadcast(&client->delivered);
}

static void tell_callback_locked(struct rpcrdma_client *client,
				 const struct rpcrdma_event *event)
{
	rpcrdma_event_fn callback = client->event_callback;
	void *context = client->event_context;

	if (!callback)
		return;
	unlock_to_deliver(client, &client->for_callback);
	callback(context, event);
	lock_after_delivery(client, &client->for_callback);
}

static void tell_listeners_locked(struct rpcrdma_client *client,
				  const struct rpcrdma_event *event)
{
	client->next_listener = client->listeners.next;
	while (client->next_listener != &client->listeners) {
		struct rpcrdma_listener *listener =
			cds_list_entry(client->next_listener,
				       struct listener_state, link)
				->listener;

		client->next_listener = client->next_listener->next;
		client->running_listener = listener;
		unlock_to_deliver(client, &client->for_listeners);
		listener->notify(listener, event);
		lock_after_delivery(client, &client->for_listeners);
	}
}

/* One task delivers them all, so that they come in order, one at a time. */
static void deliver(struct rpcrdma_client *client, struct event_queue *queue)
{
	pthread_mutex_lock(&client->event_lock);
	while (queue->count) {
		struct waiting_event *waiting = take_oldest_locked(queue);

		if (queue == &client->for_listeners)
			tell_listeners_locked(client, &waiting->event);
		else
			tell_callback_locked(client, &waiting->event);
		free(waiting);
	}
	queue->task_posted = false;
	pthread_mutex_unlock(&client->event_lock);
}

static void deliver_to_callback(struct rpcrdma_task *task)
{
	struct rpcrdma_client *client = caa_container_of(
		task, struct rpcrdma_client, for_callback.task);

	deliver(client, &client->for_callback);
}

static void deliver_to_listeners(struct rpcrdma_task *task)
{
	struct rpcrdma_client *client = caa_container_of(
		task, struct rpcrdma_client, for_listeners.task);

	deliver(client, &client->for_listeners);
}

static void queue_event_locked(struct connection *connection,
			       struct event_queue *queue, bool up,
			       uint64_t time)
{
	const struct rpcrdma_client *client = connection->client;
	bool internal = queue == &client->for_listeners;
	struct waiting_event *waiting = queue->count < MAX_WAITING_EVENTS ?
						malloc(sizeof(*waiting)) :
						take_oldest_locked(queue);

	if (!waiting)
		return;
	waiting->cause = connection->down_cause;
	waiting->event = (struct rpcrdma_event){
		.connection = connection->conn.index,
		.up = up,
		.connections_up = client->connections_up,
		.error = waiting->cause.error,
		.cause = waiting->cause.text,
		.time_ns = time,
		.outage_ns = up ? time - connection->down_since : 0,
	};
	cds_list_add_tail(&waiting->link, &queue->events);
	queue->count++;
	if (!queue->task_posted) {
		queue->task_posted = true;
		queue->task.run =
			internal ? deliver_to_listeners : deliver_to_callback;
		task_post_locked(connection, &queue->task, internal);
	}
}

static void report(struct connection *connection, bool up, uint64_t time)
{
	struct rpcrdma_client *client = connection->client;

	pthread_mutex_lock(&client->event_lock);
	client->connections_up += up ? 1 : -1U;
	if (connection->down_since && client->event_callback)
		queue_event_locked(connection, &client->for_callback, up, time);
	if (connection->down_since && !cds_list_empty(&client->listeners))
		queue_event_locked(connection, &client->for_listeners, up,
				   time);
	pthread_mutex_unlock(&client->event_lock);
}

static void tell_opener(struct rpcrdma_client *client)
{
	if (hint_get(client->opening))
		sem_post(&client->attempt_ended);
}

void events_connection_up(struct connection *connection)
{
	report(connection, true, connection->conn.ready_at);
	connection->down_since = 0;
	tell_opener(connection->client);
}

void events_attempt_ended(struct connection *connection,
			  const struct endpoint *ep, const struct cause *cause)
{
	if (!connection->down_since) {
		connection->down_since = ep->failed_at;
		connection->down_cause = *cause;
	}
	if (ep->was_ready)
		report(connection, false, ep->failed_at);
	tell_opener(connection->client);
}

/* Only for the one that is under way: later ones have the new callback. */
static void await_delivery_locked(struct rpcrdma_client *client,
				  const struct event_queue *queue)
{
	uint64_t deliveries = queue->deliveries;

	if (deliveries % 2 == 0 ||
	    pthread_equal(queue->deliverer, pthread_self()))
		return;
	while (queue->deliveries == deliveries)
		pthread_cond_wait(&client->delivered, &client->event_lock);
}

void rpcrdma_set_event_callback(struct rpcrdma_client *client,
				rpcrdma_event_fn callback, void *context)
{
	if (client_is_inherited(client))
		return;
	pthread_mutex_lock(&client->event_lock);
	client->event_callback = callback;
	client->event_context = context;
	await_delivery_locked(client, &client->for_callback);
	pthread_mutex_unlock(&client->event_lock);
}

void rpcrdma_listener_add(struct rpcrdma_client *client,
			  struct rpcrdma_listener *listener)
{
	struct listener_state *state = (void *)listener->opaque;

	if (client_is_inherited(client))
		return;
	pthread_mutex_lock(&client->event_lock);
	state->listener = listener;
	cds_list_add_tail(&state->link, &client->listeners);
	pthread_mutex_unlock(&client->event_lock);
}

void rpcrdma_listener_remove(struct rpcrdma_client *client,
			     struct rpcrdma_listener *listener)
{
	struct listener_state *state = (void *)listener->opaque;

	if (client_is_inherited(client))
		return;
	pthread_mutex_lock(&client->event_lock);
	if (client->next_listener == &state->link)
		client->next_listener = state->link.next;
	cds_list_del(&state->link);
	if (client->running_listener == listener)
		await_delivery_locked(client, &client->for_listeners);
	pthread_mutex_unlock(&client->event_lock);
}
