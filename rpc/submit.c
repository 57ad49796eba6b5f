// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/submit.h"

#include <errno.h>

#include "rpc/connection.h"
#include "rpc/dispatch.h"
#include "rpc/inherited.h"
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
	     request->connection >= client->nr_connections))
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
	call->request.out_on_device = false;
	call->request.in_on_device = false;
	call->request.pin_failures = 0;
	call->decode = request->decode;
	call->result = request->result;
	call->done = request->done;
	call->may_send = request->may_send;
	call->context = request->context;
	call->flags = request->flags;
	call->stat_index = request->stat_index;
	call->cancelled = false;
	call->suspect = false;
	call->breaks = 0;
	call->resends_timed_out = 0;
	call->transmissions = 0;
	call->submitted_at = now;
	call->deadline = NEVER;
	if (request->timeout_ms) {
		call->deadline = now + request->timeout_ms * MSEC;
		call->deadline_error = -ETIMEDOUT;
	} else if (client->give_up_after != NEVER) {
		call->deadline = now + client->give_up_after;
		call->deadline_error = client->give_up_error;
	}
}

static __attribute__((noinline)) int
note_device_payload(const struct rpcrdma_client *client,
		    struct xprt_request *wire)
{
	struct memory *memory = &client->context->memory;
	const struct region *out =
		region_on_device(memory, wire->out, wire->out_len);
	const struct region *in =
		region_on_device(memory, wire->in, wire->in_len);

	if ((out && !region_covers(out, wire->out, wire->out_len)) ||
	    (in && !region_covers(in, wire->in, wire->in_len)))
		return -EFAULT;
	wire->out_on_device = out;
	wire->in_on_device = in;
	return (out || in) && client->proto == RPCRDMA_PROTO_TCP ? -EOPNOTSUPP :
								   0;
}

static int submit_locked(struct rpcrdma_client *client,
			 struct connection *connection,
			 const struct rpcrdma_request *request,
			 struct tirpc_call *tirpc)
{
	struct thread_state *thread = &this_thread;
	struct call *call;
	uint64_t now;
	int rc;

	if (connection->conn.stopping)
		return -ESHUTDOWN;
	if (request->flags & RPCRDMA_CALL_PINNED && !connection->conn.live)
		return -ENOTCONN;
	call = connection_get_call(connection);
	if (!call)
		return -ENOMEM;
	now = clock_now();
	call_init(call, client, request, now);
	call->request.xid = connection_next_xid(connection);
	call->tirpc = tirpc;
	rc = message_encode(call, &client->caller, request);
	if (!rc && caa_unlikely(hint_get(client->context->memory.nr_on_device)))
		rc = note_device_payload(client, &call->request);
	if (rc) {
		connection_put_call(connection, call);
		return rc;
	}
	connection->calls++;
	this_history.latest = connection->conn.index;
	connection_enqueue(connection, call, now);
	if (thread->batching == client)
		thread->unsent |= 1ULL << connection->conn.index;
	else
		connection_send(connection, now);
	return 0;
}

int client_submit(struct rpcrdma_client *client,
		  const struct rpcrdma_request *request,
		  struct tirpc_call *tirpc)
{
	struct connection *connection;
	int rc;

	if (client_is_inherited(client))
		return refuse_inherited();
	rc = check_request(client, request);
	if (rc)
		return rc;
	connection = request->flags & RPCRDMA_CALL_PINNED ?
			     client->connections[request->connection] :
			     dispatch_for_call(client, request);
	connection_lock(connection);
	rc = submit_locked(client, connection, request, tirpc);
	connection_unlock(connection);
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
