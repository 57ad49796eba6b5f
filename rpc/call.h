/* SPDX-License-Identifier: BSD-3-Clause */
/* A call, from submission until its callback. It outlives endpoints. */
#ifndef RPC_CALL_H
#define RPC_CALL_H

#include <rpcrdma.h>
#include <urcu/list.h>

#include "xprt/request.h"

/* Room for the header, AUTH_SYS and an NFS call with two handles and names. */
#define CALL_SMALL_SIZE 1024

/* What a libtirpc CLIENT lends to a call until it ends or is cancelled. */
struct tirpc_call {
	AUTH *auth;
	struct rpc_err error; /* set if a reply came */
};

/* Under the lock of the connection whose list it is on. */
struct call {
	struct xprt_request request;
	union {
		struct cds_list_head link;
		struct call *next_spare;
	};

	rpcrdma_xdr_fn decode;
	void *result;
	rpcrdma_done_fn done; /* NULL once its waiter has left */
	int (*may_send)(void *context, uint64_t connected_ns);
	void *context;
	struct tirpc_call *tirpc;
	struct rpcrdma_op_stats *totals; /* its connection's, for stat_index */
	uint32_t flags;
	uint32_t stat_index;

	bool cancelled;
	bool suspect; /* was on a connection that some call broke */
	uint8_t breaks; /* connections that it broke alone */
	uint8_t resends_timed_out;
	uint32_t transmissions;
	int status;
	int deadline_error;
	uint64_t deadline;
	uint64_t submitted_at;
	uint64_t sent_at;

	/* Encoded once, so that a resend is the same call to the server. */
	uint8_t *large;
	uint32_t small[CALL_SMALL_SIZE / sizeof(uint32_t)];
};

/* Whether it must stay with the addresses that it was first sent between. */
static inline bool call_is_in_doubt(const struct call *call)
{
	return call->flags & RPCRDMA_CALL_UNSAFE && call->transmissions;
}

#endif
