// SPDX-License-Identifier: BSD-3-Clause
/*
 * Clients join and leave while other threads poll the context, and those run
 * callbacks for as long as they like, so no lock or RCU section can cover them.
 *
 * Each client has a place in an array that lasts as long as the context. A
 * poller counts itself among the place's users, and only then reads the
 * pointer. A client that leaves clears the pointer, and only then waits for the
 * count to drain. So one of the two always sees the other.
 *
 * Epoll events carry places, never pointers. One that is stale finds nobody, or
 * has a newer client's connection polled for nothing.
 */
#include "rpc/members.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/descriptor.h"

/* In "users": the last of them must signal. */
#define LEAVING (1U << 31)

static struct member *take_place(struct rpcrdma_context *context,
				 unsigned int nr_connections)
{
	struct member *member = NULL;

	pthread_mutex_lock(&context->members_lock);
	for (unsigned int i = 0; i < RPCRDMA_MAX_CLIENTS; i++) {
		if (context->members[i].taken)
			continue;
		member = &context->members[i];
		member->taken = true;
		hint_set(context->nr_members, MAX(context->nr_members, i + 1));
		hint_set(context->nr_connections,
			 context->nr_connections + nr_connections);
		break;
	}
	pthread_mutex_unlock(&context->members_lock);
	return member;
}

int member_join(struct rpcrdma_client *client, struct cause *cause)
{
	struct rpcrdma_context *context = client->context;
	uint32_t first_tag;

	client->member = take_place(context, client->nr_connections);
	if (!client->member)
		return cause_set(cause, -EMFILE,
				 "a context can have at most %d clients",
				 RPCRDMA_MAX_CLIENTS);
	first_tag = (uint32_t)(client->member - context->members) *
		    RPCRDMA_MAX_CONNECTIONS;
	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		connection->conn.epoll_tag = first_tag + i;
		if (add_to_epoll(context->epoll_fd, connection->wake_fd,
				 first_tag + i))
			return cause_from_errno(cause, "epoll_ctl");
	}
	__atomic_store_n(&client->member->client, client, __ATOMIC_SEQ_CST);
	return 0;
}

void member_leave(struct rpcrdma_client *client)
{
	struct rpcrdma_context *context = client->context;
	struct member *member = client->member;

	if (!member)
		return;
	/* First, or pollers would spin on events that they cannot clear. */
	for (unsigned int i = 0; i < client->nr_connections; i++)
		epoll_ctl(context->epoll_fd, EPOLL_CTL_DEL,
			  client->connections[i]->wake_fd, NULL);
	__atomic_store_n(&member->client, NULL, __ATOMIC_SEQ_CST);

	pthread_mutex_lock(&context->members_lock);
	while (__atomic_or_fetch(&member->users, LEAVING, __ATOMIC_SEQ_CST) !=
	       LEAVING)
		pthread_cond_wait(&context->member_unused,
				  &context->members_lock);
	__atomic_and_fetch(&member->users, ~LEAVING, __ATOMIC_SEQ_CST);
	member->taken = false;
	hint_set(context->nr_connections,
		 context->nr_connections - client->nr_connections);
	pthread_mutex_unlock(&context->members_lock);
}

struct rpcrdma_client *member_get(struct rpcrdma_context *context,
				  unsigned int place)
{
	struct member *member = &context->members[place];
	struct rpcrdma_client *client;

	if (!hint_get(member->client))
		return NULL;
	__atomic_add_fetch(&member->users, 1, __ATOMIC_SEQ_CST);
	client = __atomic_load_n(&member->client, __ATOMIC_SEQ_CST);
	if (!client)
		member_put(context, place);
	return client;
}

void member_put(struct rpcrdma_context *context, unsigned int place)
{
	if (__atomic_sub_fetch(&context->members[place].users, 1,
			       __ATOMIC_SEQ_CST) != LEAVING)
		return;
	pthread_mutex_lock(&context->members_lock);
	pthread_cond_broadcast(&context->member_unused);
	pthread_mutex_unlock(&context->members_lock);
}
