// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/events.h"

#include <stdlib.h>

#include "rpc/task.h"

/* For an application that does not look; the oldest are dropped. */
#define MAX_WAITING_EVENTS 1024

struct waiting_event {
	struct cds_list_head link;
	struct rpcrdma_event event;
	struct cause cause;
};

static struct waiting_event *take_oldest_locked(struct rpcrdma_client *client)
{
	struct waiting_event *waiting = cds_list_first_entry(
		&client->events, struct waiting_event, link);

	cds_list_del(&waiting->link);
	client->nr_events--;
	return waiting;
}

/* One task delivers them all, so that they come in order, one at a time. */
static void deliver_events(struct rpcrdma_task *task)
{
	struct rpcrdma_client *client =
		caa_container_of(task, struct rpcrdma_client, event_task);

	pthread_mutex_lock(&client->event_lock);
	while (client->nr_events) {
		struct waiting_event *waiting = take_oldest_locked(client);
		rpcrdma_event_fn callback = client->event_callback;
		void *context = client->event_context;

		client->deliverer = pthread_self();
		client->deliveries++;
		pthread_mutex_unlock(&client->event_lock);
		if (callback)
			callback(context, &waiting->event);
		free(waiting);
		pthread_mutex_lock(&client->event_lock);
		client->deliveries++;
		pthread_cond_broadcast(&client->delivered);
	}
	client->event_task_posted = false;
	pthread_mutex_unlock(&client->event_lock);
}

static void queue_event_locked(struct channel *channel, bool up, uint64_t time)
{
	struct rpcrdma_client *client = channel->client;
	struct waiting_event *waiting = client->nr_events < MAX_WAITING_EVENTS ?
						malloc(sizeof(*waiting)) :
						take_oldest_locked(client);

	if (!waiting)
		return;
	waiting->cause = channel->down_cause;
	waiting->event = (struct rpcrdma_event){
		.connection = channel->conn.index,
		.up = up,
		.connections_up = client->connections_up,
		.error = waiting->cause.error,
		.cause = waiting->cause.text,
		.time_ns = time,
		.outage_ns = up ? time - channel->down_since : 0,
	};
	cds_list_add_tail(&waiting->link, &client->events);
	client->nr_events++;
	if (!client->event_task_posted) {
		client->event_task_posted = true;
		client->event_task.run = deliver_events;
		task_post_locked(channel, &client->event_task);
	}
}

static void report(struct channel *channel, bool up, uint64_t time)
{
	struct rpcrdma_client *client = channel->client;

	pthread_mutex_lock(&client->event_lock);
	client->connections_up += up ? 1 : -1U;
	if (client->event_callback && channel->down_since)
		queue_event_locked(channel, up, time);
	pthread_mutex_unlock(&client->event_lock);
}

static void tell_opener(struct rpcrdma_client *client)
{
	if (hint_get(client->opening))
		sem_post(&client->attempt_ended);
}

void events_connection_up(struct channel *channel)
{
	report(channel, true, channel->conn.ready_at);
	channel->down_since = 0;
	tell_opener(channel->client);
}

void events_attempt_ended(struct channel *channel, const struct endpoint *ep)
{
	if (!channel->down_since) {
		channel->down_since = ep->failed_at;
		channel->down_cause = ep->cause;
	}
	if (ep->was_ready)
		report(channel, false, ep->failed_at);
	tell_opener(channel->client);
}

/* Only for the one that is under way: later ones have the new callback. */
static void await_delivery_locked(struct rpcrdma_client *client)
{
	uint64_t deliveries = client->deliveries;

	if (deliveries % 2 == 0 ||
	    pthread_equal(client->deliverer, pthread_self()))
		return;
	while (client->deliveries == deliveries)
		pthread_cond_wait(&client->delivered, &client->event_lock);
}

void rpcrdma_set_event_callback(struct rpcrdma_client *client,
				rpcrdma_event_fn callback, void *context)
{
	pthread_mutex_lock(&client->event_lock);
	client->event_callback = callback;
	client->event_context = context;
	await_delivery_locked(client);
	pthread_mutex_unlock(&client->event_lock);
}
