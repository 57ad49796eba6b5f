/* SPDX-License-Identifier: BSD-3-Clause */
/* Which connection carries a call, at first and after a loss. */
#ifndef RPC_DISPATCH_H
#define RPC_DISPATCH_H

#include "rpc/client.h"

/* The least busy of the healthiest. It takes no lock, so it can be outdated. */
struct connection *dispatch_least_busy(struct rpcrdma_client *client);

static inline struct connection *dispatch_choose(struct rpcrdma_client *client)
{
	return client->nr_connections == 1 ? client->connections[0] :
					     dispatch_least_busy(client);
}

/* The same for a new call, which may follow the one before it in its batch. */
struct connection *dispatch_in_runs(struct rpcrdma_client *client,
				    const struct rpcrdma_request *request);

static inline struct connection *
dispatch_for_call(struct rpcrdma_client *client,
		  const struct rpcrdma_request *request)
{
	return client->nr_connections == 1 ? client->connections[0] :
					     dispatch_in_runs(client, request);
}

/* The one among whose callbacks this thread's next task is to run. */
struct connection *dispatch_for_task(struct rpcrdma_client *client,
				     bool delayed);

/* Bracket progress by a thread that serves this connection and no other. */
void dispatch_dedicate(struct connection *connection);
void dispatch_undedicate(struct connection *connection);

/* Moves what may move from connections that are down to those that are up. */
void dispatch_rebalance(struct rpcrdma_client *client);

#endif
