// SPDX-License-Identifier: BSD-3-Clause
/* Opening and closing a client. */
#include "rpc/client.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/random.h>

#include "rpc/callbacks.h"
#include "rpc/config.h"
#include "rpc/connection.h"
#include "rpc/descriptor.h"
#include "rpc/health.h"
#include "rpc/inherited.h"
#include "rpc/members.h"
#include "rpc/opening.h"
#include "rpc/sized.h"
#include "rpc/task.h"
#include "rpc/thread_state.h"
#include "rpc/upcalls.h"
#include "xprt/buffer.h"

static uint64_t clients_made;

static int add_connection(struct rpcrdma_client *client, struct cause *cause)
{
	struct connection *connection = calloc(1, sizeof(*connection));
	unsigned int index = client->nr_connections;

	if (!connection)
		return cause_set(cause, -ENOMEM, "out of memory");
	connection->client = client;
	connection->admitted = !(client->flags & RPCRDMA_ADMIT_MANUALLY);
	connection->tick.expired = health_tick;
	connection->idle_check.expired = connection_check_idle;
	connection->background.expired = connection_background_due;
	CDS_INIT_LIST_HEAD(&connection->queued);
	CDS_INIT_LIST_HEAD(&connection->pinned);
	CDS_INIT_LIST_HEAD(&connection->held);
	CDS_INIT_LIST_HEAD(&connection->sent);
	CDS_INIT_LIST_HEAD(&connection->done);
	CDS_INIT_LIST_HEAD(&connection->done_internal);
	CDS_INIT_LIST_HEAD(&connection->done_in_background);
	CDS_INIT_LIST_HEAD(&connection->tasks);
	CDS_INIT_LIST_HEAD(&connection->internal_tasks);
	connection->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	connection->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	connection->poll_set.kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	connection->conn.config = &client->conn_config;
	connection->conn.upcalls = &connection_upcalls;
	connection->conn.path = client_path(client, index);
	connection->conn.index = index;
	connection->conn.own_epoll_fd = connection->epoll_fd;
	connection->conn.shared_epoll_fd = client->context->epoll_fd;
	conn_init(&connection->conn);
	if (client->proto == RPCRDMA_PROTO_RDMA)
		budget_add_connections(&client->context->memory.budget, 1);
	client->connections[client->nr_connections++] = connection;

	if (connection->epoll_fd < 0 || connection->wake_fd < 0 ||
	    connection->poll_set.kick_fd < 0 ||
	    add_to_epoll(connection->epoll_fd, connection->wake_fd, index))
		return cause_from_errno(cause, "cannot make a descriptor");
	return 0;
}

static void connection_destroy(struct connection *connection)
{
	conn_destroy(&connection->conn);
	connection_free_spares(connection);
	close_if_open(connection->poll_set.kick_fd);
	close_if_open(connection->wake_fd);
	close_if_open(connection->epoll_fd);
	free(connection);
}

static struct rpcrdma_client *client_create(void)
{
	struct rpcrdma_client *client = calloc(1, sizeof(*client));

	if (!client)
		return NULL;
	sem_init(&client->attempt_ended, 0, 0);
	pthread_mutex_init(&client->move_lock, NULL);
	pthread_mutex_init(&client->service_lock, NULL);
	pthread_mutex_init(&client->event_lock, NULL);
	pthread_cond_init(&client->delivered, NULL);
	CDS_INIT_LIST_HEAD(&client->for_callback.events);
	CDS_INIT_LIST_HEAD(&client->for_listeners.events);
	CDS_INIT_LIST_HEAD(&client->listeners);
	return client;
}

static void client_destroy(struct rpcrdma_client *client)
{
	for (unsigned int i = 0; i < client->nr_connections; i++)
		connection_destroy(client->connections[i]);
	pthread_cond_destroy(&client->delivered);
	pthread_mutex_destroy(&client->event_lock);
	pthread_mutex_destroy(&client->service_lock);
	pthread_mutex_destroy(&client->move_lock);
	sem_destroy(&client->attempt_ended);
	free(client);
}

static int client_build(struct rpcrdma_client *client, struct cause *cause)
{
	int rc = 0;

	/* The server's reply cache has one XID space for all on this host. */
	if (getrandom(&client->next_xid_block, sizeof(client->next_xid_block),
		      0) < 0)
		return cause_from_errno(cause, "getrandom");
	while (!rc && client->nr_connections < client->conn_config.nconnect)
		rc = add_connection(client, cause);
	return rc ? rc : member_join(client, cause);
}

static struct rpcrdma_context *context_for(const struct rpcrdma_config *config,
					   struct cause *cause)
{
	const struct rpcrdma_context_config own = { .size = sizeof(own),
						    .wait = config->wait };

	if (!config->context)
		return context_create(&own, cause);
	return context_get(config->context);
}

int rpcrdma_open(const struct rpcrdma_config *config,
		 struct rpcrdma_client **opened)
{
	struct rpcrdma_context *context;
	struct rpcrdma_client *client;
	struct rpcrdma_config room;
	int rc;

	config = sized_input(config, FIRST_CONFIG_SIZE, &room, sizeof(room));
	if (!config)
		return cause_set(&last_error, -EINVAL,
				 "struct rpcrdma_config has an unknown size");
	if (rpcrdma_in_callback())
		return cause_set(&last_error, -EDEADLK,
				 "a callback cannot open a client");
	if (config->context && context_is_inherited(config->context))
		return refuse_inherited();
	context = context_for(config, &last_error);
	if (!context)
		return last_error.error;
	client = client_create();
	if (!client) {
		context_put(context);
		return cause_set(&last_error, -ENOMEM, "out of memory");
	}
	client->context = context;
	client->generation = fork_generation;
	client->serial = __atomic_add_fetch(&clients_made, 1, __ATOMIC_RELAXED);
	rc = client_configure(client, config, &last_error);
	if (!rc)
		rc = client_build(client, &last_error);
	if (!rc)
		rc = client_connect(client, config, &last_error);
	if (rc)
		rpcrdma_close(client);
	else
		*opened = client;
	return rc;
}

void rpcrdma_shutdown(struct rpcrdma_client *client)
{
	if (client_is_inherited(client))
		return;
	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		/* Sent calls follow when their endpoint is severed. */
		connection_lock(connection);
		conn_stop(&connection->conn);
		loop_timer_set(&connection->tick, NEVER);
		connection_requeue_held(connection);
		connection_finish_all(connection, &connection->pinned,
				      -ESHUTDOWN);
		connection_finish_all(connection, &connection->queued,
				      -ESHUTDOWN);
		connection_unlock(connection);
	}
	tasks_shut_down(client);
}

/* Leaves the event thread with nothing of the client's, running or to run. */
static void leave_event_thread(struct rpcrdma_client *client)
{
	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		connection_lock(connection);
		connection->closing = true;
		loop_timer_set(&connection->idle_check, NEVER);
		loop_timer_set(&connection->background, NEVER);
		connection_unlock(connection);
	}
	loop_barrier();
}

static int run_last_callbacks(const struct rpcrdma_client *client)
{
	int count = 0;

	for (unsigned int i = 0; i < client->nr_connections; i++)
		count += connection_run_background(client->connections[i]) +
			 connection_progress(client->connections[i], false);
	return count;
}

static void return_memory(const struct rpcrdma_client *client)
{
	struct memory *memory = &client->context->memory;

	buffers_remove_owned(memory, client);
	budget_unreserve(&memory->budget, client->reserved);
	if (client->proto == RPCRDMA_PROTO_RDMA)
		budget_add_connections(&memory->budget,
				       -(int)client->nr_connections);
}

void rpcrdma_close(struct rpcrdma_client *client)
{
	struct rpcrdma_context *context;

	if (!client || client_is_inherited(client))
		return;
	context = client->context;
	rpcrdma_shutdown(client);
	for (unsigned int i = 0; i < client->nr_connections; i++)
		conn_await_stop(&client->connections[i]->conn);
	member_leave(client);
	leave_event_thread(client);
	while (run_last_callbacks(client))
		;
	return_memory(client);
	client_destroy(client);
	context_put(context);
}
