/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A handle that came through fork() shares its connections with the parent, and
 * its locks may be held for ever. Every public function asks here first.
 */
#ifndef RPC_INHERITED_H
#define RPC_INHERITED_H

#include "rpc/client.h"
#include "xprt/fork.h"

/* Sets the thread's message, and returns -ECHILD. */
int refuse_inherited(void) __attribute__((cold));

static inline bool context_is_inherited(const struct rpcrdma_context *context)
{
	return caa_unlikely(context->generation != fork_generation);
}

static inline bool client_is_inherited(const struct rpcrdma_client *client)
{
	return caa_unlikely(client->generation != fork_generation);
}

/* For a public function that names one of the client's connections. */
static inline int check_connection(const struct rpcrdma_client *client,
				   unsigned int connection)
{
	if (client_is_inherited(client))
		return refuse_inherited();
	return connection < client->nr_connections ? 0 : -EINVAL;
}

#endif
