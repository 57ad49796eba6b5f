// SPDX-License-Identifier: BSD-3-Clause
/*
 * The client that a thread came by cannot close under it. Any other is held
 * through its place in the context, so a client alone pays nothing for sharing.
 */
#include "rpc/poll.h"

#include <sys/epoll.h>

#include "rpc/callbacks.h"
#include "rpc/members.h"
#include "rpc/thread_state.h"

static bool has_another_poller(const struct connection *connection)
{
	const struct thread_state *poller =
		hint_get(connection->poll_set.poller);

	return poller && poller != &this_thread;
}

static int poll_busy_client(const struct rpcrdma_client *client)
{
	int count = 0;

	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		if (!has_another_poller(connection) && poll_is_due(connection))
			count += connection_progress(connection, false);
	}
	return count;
}

static bool is_at(const struct rpcrdma_client *own, unsigned int place)
{
	return own && own->member == &own->context->members[place];
}

static int poll_busy_others(struct rpcrdma_context *context,
			    const struct rpcrdma_client *own)
{
	unsigned int places = hint_get(context->nr_members);
	int count = 0;

	for (unsigned int place = 0; place < places; place++) {
		const struct rpcrdma_client *client =
			is_at(own, place) ? NULL : member_get(context, place);

		if (client) {
			count += poll_busy_client(client);
			member_put(context, place);
		}
	}
	return count;
}

int poll_all_busy(struct rpcrdma_context *context,
		  const struct rpcrdma_client *own)
{
	int count = own ? poll_busy_client(own) : 0;

	if (!own || hint_get(context->nr_members) > 1)
		count += poll_busy_others(context, own);
	if (hint_get(context->has_tasks))
		count += context_run_tasks(context);
	return count;
}

static void add_once(struct ready_tags *ready, uint32_t tag)
{
	for (unsigned int i = 0; i < ready->count; i++)
		if (ready->tags[i] == tag)
			return;
	ready->tags[ready->count++] = tag;
}

bool poll_find(const struct rpcrdma_context *context, int timeout_ms,
	       struct ready_tags *ready)
{
	struct epoll_event events[EVENTS_PER_POLL];
	int count = epoll_wait(context->epoll_fd, events, EVENTS_PER_POLL,
			       timeout_ms);

	ready->count = 0;
	for (int i = 0; i < count; i++)
		if (events[i].data.u32 != TAG_KICK)
			add_once(ready, events[i].data.u32);
	return count >= 0;
}

/* Sets *has_cq if the connection is over RDMA. */
static int poll_tagged(struct rpcrdma_context *context,
		       struct rpcrdma_client *own, uint32_t tag, bool rearm,
		       bool *has_cq)
{
	unsigned int place = tag_place(tag), index = tag_connection(tag);
	bool held = !is_at(own, place);
	struct rpcrdma_client *client = held ? member_get(context, place) : own;
	int count = 0;

	if (!client)
		return 0;
	if (index < client->nr_connections) {
		*has_cq = client->proto == RPCRDMA_PROTO_RDMA;
		count = connection_progress(client->connections[index], rearm);
	}
	if (held)
		member_put(context, place);
	return count;
}

int poll_found(struct rpcrdma_context *context, struct rpcrdma_client *own,
	       struct ready_tags *ready, bool rearm)
{
	unsigned int unarmed = 0;
	int count = 0;

	for (unsigned int i = 0; i < ready->count; i++) {
		uint32_t tag = ready->tags[i];
		bool has_cq = false;

		count += tag == TAG_TASKS ?
				 context_run_tasks(context) :
				 poll_tagged(context, own, tag, rearm, &has_cq);
		if (has_cq && !rearm)
			ready->tags[unarmed++] = tag;
	}
	ready->count = unarmed;
	return count;
}

int poll_ready(struct rpcrdma_context *context, struct rpcrdma_client *own)
{
	struct ready_tags ready;

	if (poll_is_alone(context, own))
		return connection_progress(own->connections[0], true);
	poll_find(context, 0, &ready);
	return poll_found(context, own, &ready, true);
}
