/* SPDX-License-Identifier: BSD-3-Clause */
/* The clients of a context, as the threads that poll it find them. */
#ifndef RPC_MEMBERS_H
#define RPC_MEMBERS_H

#include "rpc/client.h"

/* Once its connections are built, and before they start. */
int member_join(struct rpcrdma_client *client, struct cause *cause);
/*
 * Once its endpoints are gone, if it has joined. Afterwards no other thread of
 * the application runs its callbacks.
 */
void member_leave(struct rpcrdma_client *client);

/* The client at that place, kept from closing until member_put(); or NULL. */
struct rpcrdma_client *member_get(struct rpcrdma_context *context,
				  unsigned int place);
void member_put(struct rpcrdma_context *context, unsigned int place);

static inline unsigned int tag_place(uint32_t tag)
{
	return tag / RPCRDMA_MAX_CONNECTIONS;
}

static inline unsigned int tag_connection(uint32_t tag)
{
	return tag % RPCRDMA_MAX_CONNECTIONS;
}

#endif
