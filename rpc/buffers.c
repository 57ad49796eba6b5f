// SPDX-License-Identifier: BSD-3-Clause
/*
 * A context's buffers and its budget of locked memory. What was asked of a
 * client ends with that client.
 */
#include <errno.h>

#include "rpc/inherited.h"
#include "rpc/thread_state.h"
#include "xprt/buffer.h"
#include "xprt/rdma/memlock.h"

static int allocate(struct rpcrdma_context *context, const void *owner,
		    size_t size, void **buffer)
{
	const struct region wanted = { .size = size, .owner = owner };

	*buffer = NULL;
	if (context_is_inherited(context))
		return refuse_inherited();
	return buffer_add(&context->memory, &wanted, buffer, &last_error);
}

static int adopt(struct rpcrdma_context *context, const void *owner,
		 enum region_kind kind, void *buffer, size_t size)
{
	const struct region wanted = {
		.kind = kind, .start = buffer, .size = size, .owner = owner
	};

	if (context_is_inherited(context))
		return refuse_inherited();
	if (!buffer)
		return cause_set(&last_error, -EINVAL, "the buffer is NULL");
	return buffer_add(&context->memory, &wanted, NULL, &last_error);
}

int rpcrdma_context_buffer_alloc(struct rpcrdma_context *context, size_t size,
				 void **buffer)
{
	return allocate(context, NULL, size, buffer);
}

int rpcrdma_context_buffer_register(struct rpcrdma_context *context,
				    void *buffer, size_t size)
{
	return adopt(context, NULL, REGION_HOST, buffer, size);
}

int rpcrdma_context_buffer_release(struct rpcrdma_context *context,
				   void *buffer)
{
	if (context_is_inherited(context))
		return refuse_inherited();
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
	return adopt(client->context, client, REGION_HOST, buffer, size);
}

static int check_for_rdma(const struct rpcrdma_client *client)
{
	if (client_is_inherited(client))
		return refuse_inherited();
	if (client->proto == RPCRDMA_PROTO_RDMA)
		return 0;
	return cause_set(&last_error, -EOPNOTSUPP,
			 "device memory needs RDMA, and this client uses TCP");
}

int rpcrdma_device_buffer_register(struct rpcrdma_client *client, void *buffer,
				   size_t size)
{
	return check_for_rdma(client) ?:
		       adopt(client->context, client, REGION_DEVICE, buffer,
			     size);
}

int rpcrdma_dmabuf_register(struct rpcrdma_client *client, int fd,
			    uint64_t offset, size_t size, void **buffer)
{
	const struct region wanted = { .kind = REGION_DMABUF,
				       .start = *buffer,
				       .size = size,
				       .dmabuf = fd,
				       .dmabuf_offset = offset,
				       .owner = client };

	return check_for_rdma(client) ?:
		       buffer_add(&client->context->memory, &wanted, buffer,
				  &last_error);
}

int rpcrdma_is_device_memory(const struct rpcrdma_client *client,
			     const void *start, size_t size)
{
	return region_on_device(&client->context->memory, start, size) != NULL;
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
	if (client_is_inherited(client))
		return 0;
	return budget_reserve(&client->context->memory.budget,
			      &client->reserved, least, most);
}

size_t rpcrdma_memlock_for_calls(const struct rpcrdma_client *client)
{
	return budget_for_calls(&client->context->memory.budget);
}
