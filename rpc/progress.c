// SPDX-License-Identifier: BSD-3-Clause
/* The public ways to make progress. wait.c has how threads share the work. */
#include <errno.h>

#include "rpc/callbacks.h"
#include "rpc/dispatch.h"
#include "rpc/inherited.h"
#include "rpc/poll.h"
#include "rpc/thread_state.h"
#include "rpc/wait.h"

static __attribute__((noinline)) void send_batch(void)
{
	batch_flush(&this_thread);
}

/* Whoever is about to look for replies sends its own calls first. */
static inline int enter(const struct rpcrdma_context *context)
{
	struct thread_state *thread = &this_thread;

	if (context_is_inherited(context))
		return refuse_inherited();
	if (thread->in_callback)
		return -EDEADLK;
	if (thread->unsent)
		send_batch();
	return 0;
}

static inline int progress(struct rpcrdma_context *context,
			   struct rpcrdma_client *client, int timeout_ms)
{
	int count = enter(context);

	if (count)
		return count;
	if (!timeout_ms &&
	    (client ? client->wait : context->wait) != RPCRDMA_WAIT_SPIN)
		return poll_ready(context, client);
	count = poll_busy(context, client);
	if (count || !timeout_ms)
		return count;
	return wait_for_callbacks(context, client, timeout_ms);
}

int rpcrdma_progress(struct rpcrdma_client *client, int timeout_ms)
{
	return progress(client->context, client, timeout_ms);
}

int rpcrdma_context_progress(struct rpcrdma_context *context, int timeout_ms)
{
	return progress(context, NULL, timeout_ms);
}

static inline int progress_one(struct rpcrdma_client *client,
			       unsigned int connection, bool rearm)
{
	int rc = connection < client->nr_connections ? enter(client->context) :
						       -EINVAL;
	struct connection *chosen;

	if (rc)
		return rc;
	chosen = client->connections[connection];
	dispatch_dedicate(chosen);
	rc = connection_progress(chosen, rearm);
	dispatch_undedicate(chosen);
	return rc;
}

int rpcrdma_connection_progress(struct rpcrdma_client *client,
				unsigned int connection)
{
	return progress_one(client, connection,
			    client->wait != RPCRDMA_WAIT_SPIN);
}

int rpcrdma_connection_poll(struct rpcrdma_client *client,
			    unsigned int connection)
{
	return progress_one(client, connection, false);
}

int rpcrdma_wait(struct rpcrdma_client *client, const int *flag, int timeout_ms)
{
	int rc = enter(client->context);

	return rc ? rc :
		    wait_for_flag(client->context, client, flag, timeout_ms);
}

int rpcrdma_context_wait(struct rpcrdma_context *context, const int *flag,
			 int timeout_ms)
{
	int rc = enter(context);

	return rc ? rc : wait_for_flag(context, NULL, flag, timeout_ms);
}

void rpcrdma_wake(struct rpcrdma_client *client, int *flag)
{
	rpcrdma_context_wake(client->context, flag);
}

int rpcrdma_context_fd(const struct rpcrdma_context *context)
{
	if (context_is_inherited(context))
		return refuse_inherited();
	return context->epoll_fd;
}

int rpcrdma_fd(const struct rpcrdma_client *client)
{
	return rpcrdma_context_fd(client->context);
}

int rpcrdma_connection_fd(const struct rpcrdma_client *client,
			  unsigned int connection)
{
	return check_connection(client, connection) ?:
		       client->connections[connection]->epoll_fd;
}
