/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One pass over a context, which runs the callbacks that it finds and returns
 * how many. "own" is the client that the thread came by, or NULL.
 */
#ifndef RPC_POLL_H
#define RPC_POLL_H

#include "rpc/callbacks.h"

static inline bool poll_is_due(const struct connection *connection)
{
	return hint_get(connection->load) || hint_get(connection->signalled);
}

/* Whether the client's one connection is all that the context has to poll. */
static inline bool poll_is_alone(const struct rpcrdma_context *context,
				 const struct rpcrdma_client *own)
{
	return own && hint_get(context->nr_connections) == 1 &&
	       !hint_get(context->has_tasks);
}

int poll_all_busy(struct rpcrdma_context *context,
		  const struct rpcrdma_client *own);

/*
 * Connections that have calls or a signal, and no other thread as their poller.
 * Makes no system call on RDMA.
 */
static inline int poll_busy(struct rpcrdma_context *context,
			    struct rpcrdma_client *own)
{
	if (!poll_is_alone(context, own))
		return poll_all_busy(context, own);
	return poll_is_due(own->connections[0]) ?
		       connection_progress(own->connections[0], false) :
		       0;
}

/* Those whose descriptors are readable now, which it clears. */
int poll_ready(struct rpcrdma_context *context, struct rpcrdma_client *own);

/* The same in two steps, with a time-out. False if a signal came. */
bool poll_find(const struct rpcrdma_context *context, int timeout_ms,
	       struct ready_tags *ready);
/* Without "rearm", it leaves in the set those that are still to be armed. */
int poll_found(struct rpcrdma_context *context, struct rpcrdma_client *own,
	       struct ready_tags *ready, bool rearm);

#endif
