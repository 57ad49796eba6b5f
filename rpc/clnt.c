// SPDX-License-Identifier: BSD-3-Clause
/* libtirpc's CLIENT on a client, for rpcgen's stubs. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "rpc/blocking.h"
#include "rpc/cancel.h"
#include "rpc/inherited.h"
#include "rpc/submit.h"

#define DEFAULT_REPLY_MAX (64U << 10)
#define NO_TIMEOUT_SET (-1)
#define REFRESHES 2

struct handle {
	CLIENT clnt;
	struct rpcrdma_client *client;
	uint32_t reply_max; /* hint */
	int timeout_ms; /* hint; replaces each call's once it is set */
};

/* A handle serves many threads; clnt_geterr() speaks of the caller's call. */
static __thread struct rpc_err last_call_error;

static struct handle *handle_of(CLIENT *clnt)
{
	return caa_container_of(clnt, struct handle, clnt);
}

static int milliseconds(const struct timeval *time)
{
	if (time->tv_sec >= INT_MAX / 1000 - 1000)
		return INT_MAX;
	return (int)(time->tv_sec * 1000 + (time->tv_usec + 999) / 1000);
}

static bool is_valid_time(const struct timeval *time)
{
	return time->tv_sec >= 0 && time->tv_usec >= 0 &&
	       time->tv_usec <= 1000000;
}

/* For a call that has no verdict from the server. */
static struct rpc_err local_error(int status, bool submitted)
{
	struct rpc_err error = { .re_status = submitted ? RPC_CANTRECV :
							  RPC_CANTSEND };

	error.re_errno = -status;
	if (!status)
		error.re_status = RPC_SUCCESS;
	else if (status == -ETIMEDOUT || status == -EIO)
		error.re_status = RPC_TIMEDOUT;
	else if (status == -EBADMSG)
		error.re_status = RPC_CANTDECODERES;
	else if (!submitted && (status == -EINVAL || status == -EMSGSIZE))
		error.re_status = RPC_CANTENCODEARGS;
	return error;
}

/* A time-out of zero means to send and not wait, as on any CLIENT. */
static struct rpc_err call_once(struct handle *handle,
				struct rpcrdma_request request, int timeout_ms)
{
	struct rpcrdma_client *client = handle->client;
	struct tirpc_call tirpc = { .auth = handle->clnt.cl_auth };
	struct blocked blocked = { .client = client };
	int rc;

	if (rpcrdma_in_callback())
		return local_error(-EDEADLK, false);
	request.context = &blocked;
	rc = client_submit(client, &request, &tirpc);
	if (rc)
		return local_error(rc, false);
	if (!timeout_ms || rpcrdma_wait(client, &blocked.flag, timeout_ms)) {
		if (client_abandon(client, &blocked, timeout_ms != 0))
			return local_error(
				timeout_ms || request.decode ? -ETIMEDOUT : 0,
				true);
		rpcrdma_wait(client, &blocked.flag, -1);
	}
	if (!blocked.status || tirpc.error.re_status != RPC_SUCCESS)
		return tirpc.error;
	return local_error(blocked.status, true);
}

static enum clnt_stat handle_call(CLIENT *clnt, rpcproc_t procedure,
				  xdrproc_t encode, void *args,
				  xdrproc_t decode, void *result,
				  struct timeval timeout)
{
	struct handle *handle = handle_of(clnt);
	int timeout_ms = hint_get(handle->timeout_ms);
	struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = procedure,
		/* We cannot know that it is safe to repeat. */
		.flags = RPCRDMA_CALL_UNSAFE,
		.encode = (rpcrdma_xdr_fn)encode,
		.args = args,
		.decode = (rpcrdma_xdr_fn)decode,
		.result = result,
		.reply_max = hint_get(handle->reply_max),
		.done = blocked_done,
	};

	if (timeout_ms == NO_TIMEOUT_SET && is_valid_time(&timeout))
		timeout_ms = milliseconds(&timeout);
	for (int refreshes = 0;; refreshes++) {
		struct rpc_msg refusal = { 0 };

		last_call_error = call_once(handle, request, timeout_ms);
		refusal.rm_reply.rp_stat = MSG_DENIED;
		refusal.rjcted_rply.rj_stat = AUTH_ERROR;
		refusal.rjcted_rply.rj_why = last_call_error.re_why;
		if (last_call_error.re_status != RPC_AUTHERROR ||
		    refreshes == REFRESHES ||
		    !AUTH_REFRESH(clnt->cl_auth, &refusal))
			return last_call_error.re_status;
	}
}

static void handle_abort(CLIENT *clnt)
{
	(void)clnt;
}

static void handle_geterr(CLIENT *clnt, struct rpc_err *error)
{
	(void)clnt;
	*error = last_call_error;
}

static bool_t handle_freeres(CLIENT *clnt, xdrproc_t decode, void *result)
{
	(void)clnt;
	xdr_free(decode, result);
	return TRUE;
}

static void handle_destroy(CLIENT *clnt)
{
	free(handle_of(clnt));
}

static bool_t handle_control(CLIENT *clnt, u_int request, void *value)
{
	struct handle *handle = handle_of(clnt);
	int timeout_ms = MAX(hint_get(handle->timeout_ms), 0);
	struct timeval *time = value;
	uint32_t *number = value;

	if (!value)
		return FALSE;
	switch (request) {
	case RPCRDMA_CLSET_REPLY_MAX:
		if (*number > RPCRDMA_MAX_BYTES)
			return FALSE;
		hint_set(handle->reply_max, *number);
		return TRUE;
	case RPCRDMA_CLGET_REPLY_MAX:
		*number = hint_get(handle->reply_max);
		return TRUE;
	case CLSET_TIMEOUT:
		if (!is_valid_time(time))
			return FALSE;
		hint_set(handle->timeout_ms, milliseconds(time));
		return TRUE;
	case CLGET_TIMEOUT:
		time->tv_sec = timeout_ms / 1000;
		time->tv_usec = timeout_ms % 1000 * 1000L;
		return TRUE;
	case CLGET_PROG:
		*number = handle->client->caller.program;
		return TRUE;
	case CLGET_VERS:
		*number = handle->client->caller.version;
		return TRUE;
	default:
		return FALSE;
	}
}

static struct clnt_ops handle_ops = {
	.cl_call = handle_call,
	.cl_abort = handle_abort,
	.cl_geterr = handle_geterr,
	.cl_freeres = handle_freeres,
	.cl_destroy = handle_destroy,
	.cl_control = handle_control,
};

static char *netid_of(const struct rpcrdma_client *client)
{
	bool v6 = client->servers.entries[0].address.sa.sa_family == AF_INET6;

	if (client->proto == RPCRDMA_PROTO_TCP)
		return v6 ? "tcp6" : "tcp";
	return v6 ? "rdma6" : "rdma";
}

int rpcrdma_clnt_create(struct rpcrdma_client *client, CLIENT **created)
{
	struct handle *handle;

	if (client_is_inherited(client))
		return refuse_inherited();
	handle = calloc(1, sizeof(*handle));
	if (!handle)
		return -ENOMEM;
	fork_hold_off();
	handle->clnt.cl_auth = authnone_create();
	fork_allow();
	if (!handle->clnt.cl_auth) {
		free(handle);
		return -ENOMEM;
	}
	handle->clnt.cl_ops = &handle_ops;
	handle->clnt.cl_netid = netid_of(client);
	handle->client = client;
	handle->reply_max = DEFAULT_REPLY_MAX;
	handle->timeout_ms = NO_TIMEOUT_SET;
	*created = &handle->clnt;
	return 0;
}
