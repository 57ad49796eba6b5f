// SPDX-License-Identifier: BSD-3-Clause
/*
 * A call is copied out of the transport's buffer, and becomes an internal task.
 * That has it served and sends the reply, and is deferred again while either
 * has to wait. The reply belongs to the endpoint that the call came by: once
 * that is gone the task only ends, and the server calls again.
 */
#include "rpc/reverse.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "rpc/connection.h"
#include "rpc/inherited.h"
#include "rpc/service.h"
#include "rpc/sized.h"
#include "rpc/task.h"

/* More than the credits: TCP has none, and a server may repeat a call. */
#define MAX_UNANSWERED (4 * REVERSE_CREDITS)
#define LONGEST_PAUSE_MS 16

static_assert(RPCRDMA_MAX_REVERSE_REPLY == REVERSE_REPLY_MAX,
	      "every transport has room for a reply");

struct reverse_call {
	struct rpcrdma_task task;
	struct connection *connection;
	uint64_t attempt; /* which of the connection's endpoints it came by */
	uint64_t came_at;
	uint32_t xid;
	bool has_chunks;
	int reply_len; /* -EAGAIN until it has been served */
	uint32_t reply[RPCRDMA_MAX_REVERSE_REPLY / 4];
	uint32_t length;
	uint32_t message[];
};

static unsigned int waited_ms(const struct reverse_call *call)
{
	return (unsigned int)((clock_now() - call->came_at) / MSEC);
}

static void serve(struct reverse_call *call)
{
	struct rpcrdma_client *client = call->connection->client;
	const struct rpcrdma_reverse_call about = {
		.connection = call->connection->conn.index,
		.waited_ms = waited_ms(call),
	};

	pthread_mutex_lock(&client->service_lock);
	call->reply_len = service_run(&client->service, about, call->message,
				      call->length, call->reply);
	pthread_mutex_unlock(&client->service_lock);
}

/* Returns -EAGAIN if the call is not over. */
static int answer_locked(const struct reverse_call *call)
{
	struct conn *conn = &call->connection->conn;
	int rc = call->reply_len;

	if (!conn_can_send(conn) || conn->counters.attempts != call->attempt)
		return -ENOTCONN;
	conn->counters.bad_replies += rc == -EBADMSG;
	if (rc < 0)
		return rc;
	rc = conn->ep->transport->answer(conn->ep, call->xid,
					 call->has_chunks ? NULL : call->reply,
					 (uint32_t)call->reply_len);
	conn_flush(conn);
	return rc;
}

static void run(struct rpcrdma_task *task)
{
	struct reverse_call *call =
		caa_container_of(task, struct reverse_call, task);
	struct connection *connection = call->connection;
	bool over;

	if (call->reply_len == -EAGAIN)
		serve(call);
	connection_lock(connection);
	over = answer_locked(call) != -EAGAIN;
	connection->nr_reverse -= over;
	connection_unlock(connection);
	if (over)
		free(call);
	else
		rpcrdma_defer_internal(
			connection->client, task,
			MIN(1 + waited_ms(call) / 2, LONGEST_PAUSE_MS));
}

void reverse_call_arrived(struct conn *conn, uint32_t xid,
			  const uint8_t *message, size_t length)
{
	struct connection *connection = connection_of(conn);
	struct reverse_call *call = NULL;

	if (conn->config->reverse_credits &&
	    connection->nr_reverse < MAX_UNANSWERED)
		call = malloc(sizeof(*call) + length);
	if (!call) {
		conn->counters.bad_replies++;
		return;
	}
	*call = (struct reverse_call){
		.task.run = run,
		.connection = connection,
		.attempt = conn->counters.attempts,
		.came_at = clock_now(),
		.xid = xid,
		.has_chunks = !message,
		.reply_len = message ? -EAGAIN : 0,
		.length = (uint32_t)length,
	};
	if (message)
		memcpy(call->message, message, length);
	connection->nr_reverse++;
	task_post_locked(connection, &call->task, true);
}

int rpcrdma_serve(struct rpcrdma_client *client,
		  const struct rpcrdma_service *service)
{
	struct rpcrdma_service room = { .size = sizeof(room) };

	if (client_is_inherited(client))
		return refuse_inherited();
	service = service ? sized_input(service, FIRST_SERVICE_SIZE, &room,
					sizeof(room)) :
			    &room;
	if (!service || service->flags || !client->conn_config.reverse_credits)
		return -EINVAL;
	if (rpcrdma_in_callback())
		return -EDEADLK;
	pthread_mutex_lock(&client->service_lock);
	client->service = *service;
	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		connection_lock(connection);
		connection->serving = service->serve;
		connection_start_idle_checks(connection);
		connection_unlock(connection);
	}
	pthread_mutex_unlock(&client->service_lock);
	return 0;
}
