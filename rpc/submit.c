// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/submit.h"

#include <errno.h>

#include "rpc/channel.h"
#include "rpc/dispatch.h"
#include "rpc/sized.h"
#include "rpc/thread_state.h"

#define CALL_FLAGS                                                             \
	(RPCRDMA_CALL_UNSAFE | RPCRDMA_CALL_PINNED | RPCRDMA_CALL_BACKGROUND | \
	 RPCRDMA_CALL_INTERNAL)

static int check_request(const struct rpcrdma_client *client,
			 const struct rpcrdma_request *request)
{
	if (!request->done || request->flags & ~CALL_FLAGS ||
	    request->stat_index >= RPCRDMA_MAX_STATS ||
	    (request->version && !request->program) ||
	    (request->cred && request->cred->ngroups > RPCRDMA_MAX_GROUPS) ||
	    (request->flags & RPCRDMA_CALL_PINNED &&
	     request->connection >= client->nr_channels))
		return -EINVAL;
	if (request->recv_len > RPCRDMA_MAX_BYTES ||
	    request->reply_max > RPCRDMA_MAX_BYTES)
		return -EMSGSIZE;
	return 0;
}

static void call_init(struct call *call, const struct rpcrdma_client *client,
		      const struct rpcrdma_request *request, uint64_t now)
{
	call->request.probe = false;
	call->request.pin_failures = 0;
	call->decode = request->decode;
	call->result = request->result;
	call->done = request->done;
	call->context = request->context;
	call->flags = request->flags;
	call->stat_index = request->stat_index;
	call->cancelled = false;
	call->suspect = false;
	call->strikes = 0;
	call->resends_timed_out = 0;
	call->transmissions = 0;
	call->submitted_at = now;
	if (request->timeout_ms) {
		call->deadline = now + request->timeout_ms * MSEC;
		call->deadline_error = -ETIMEDOUT;
	} else {
		call->deadline = client->give_up_after == NEVER ?
					 NEVER :
					 now + client->give_up_after;
		call->deadline_error = client->give_up_error;
	}
}

static int submit_locked(struct channel *channel,
			 const struct rpcrdma_request *request,
			 struct tirpc_call *tirpc)
{
	struct rpcrdma_client *client = channel->client;
	struct thread_state *thread = &this_thread;
	struct call *call;
	uint64_t now;
	int rc;

	if (channel->conn.stopping)
		return -ESHUTDOWN;
	if (request->flags & RPCRDMA_CALL_PINNED && !channel->conn.live)
		return -ENOTCONN;
	call = channel_get_call(channel);
	if (!call)
		return -ENOMEM;
	now = clock_now();
	call_init(call, client, request, now);
	call->request.xid = channel_next_xid(channel);
	call->tirpc = tirpc;
	rc = message_encode(call, &client->caller, request);
	if (rc) {
		channel_put_call(channel, call);
		return rc;
	}
	channel->calls++;
	channel_enqueue(channel, call, now);
	if (thread->batching == client)
		thread->unpumped |= 1ULL << channel->conn.index;
	else
		channel_pump(channel, now);
	return 0;
}

int client_submit(struct rpcrdma_client *client,
		  const struct rpcrdma_request *request,
		  struct tirpc_call *tirpc)
{
	struct channel *channel;
	int rc = check_request(client, request);

	if (rc)
		return rc;
	channel = request->flags & RPCRDMA_CALL_PINNED ?
			  client->channels[request->connection] :
			  dispatch_choose(client);
	channel_lock(channel);
	rc = submit_locked(channel, request, tirpc);
	channel_unlock(channel);
	return rc;
}

/* Apart, so that the usual call needs no room on the stack. */
static __attribute__((noinline)) int
submit_resized(struct rpcrdma_client *client,
	       const struct rpcrdma_request *request)
{
	struct rpcrdma_request room;

	request = sized_input(request, FIRST_REQUEST_SIZE, &room, sizeof(room));
	return request ? client_submit(client, request, NULL) : -EINVAL;
}

int rpcrdma_submit(struct rpcrdma_client *client,
		   const struct rpcrdma_request *request)
{
	if (request->size != sizeof(*request))
		return submit_resized(client, request);
	return client_submit(client, request, NULL);
}
