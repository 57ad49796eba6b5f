// SPDX-License-Identifier: BSD-3-Clause
/*
 * A context's buffers and its budget of locked memory. What was asked of a
 * client ends with that client.
 */
#include <errno.h>

#include "rpc/thread_state.h"
#include "xprt/buffer.h"
#include "xprt/rdma/memlock.h"

static int allocate(struct rpcrdma_context *context, const void *owner,
		    size_t size, void **buffer)
{
	*buffer = NULL;
	return buffer_add(&context->memory, owner, buffer, size, &last_error);
}

static int adopt(struct rpcrdma_context *context, const void *owner,
		 void *buffer, size_t size)
{
	if (!buffer)
		return cause_set(&last_error, -EINVAL, "the buffer is NULL");
	return buffer_add(&context->memory, owner, &buffer, size, &last_error);
}

int rpcrdma_context_buffer_alloc(struct rpcrdma_context *context, size_t size,
				 void **buffer)
{
	return allocate(context, NULL, size, buffer);
}

int rpcrdma_context_buffer_register(struct rpcrdma_context *context,
				    void *buffer, size_t size)
{
	return adopt(context, NULL, buffer, size);
}

int rpcrdma_context_buffer_release(struct rpcrdma_context *context,
				   void *buffer)
{
	return buffer_remove(&context->memory, buffer, &last_error);
}

int rpcrdma_buffer_alloc(struct rpcrdma_client *client, size_t size,
			 void **buffer)
{
	return allocate(client->context, client, size, buffer);
}

int rpcrdma_buffer_register(struct rpcrdma_client *client, void *buffer,
			    size_t size)
{
	return adopt(client->context, client, buffer, size);
}

int rpcrdma_buffer_release(struct rpcrdma_client *client, void *buffer)
{
	return rpcrdma_context_buffer_release(client->context, buffer);
}

size_t rpcrdma_memlock_limit(void)
{
	return memlock_limit();
}

size_t rpcrdma_memlock_reserve(struct rpcrdma_client *client, size_t least,
			       size_t most)
{
	return budget_reserve(&client->context->memory.budget,
			      &client->reserved, least, most);
}

size_t rpcrdma_memlock_for_calls(const struct rpcrdma_client *client)
{
	return budget_for_calls(&client->context->memory.budget);
}
