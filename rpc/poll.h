/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One pass over a context, which runs the callbacks that it finds and returns
 * how many. "own" is the client that the thread came by, or NULL.
 */
#ifndef RPC_POLL_H
#define RPC_POLL_H

#include "rpc/client.h"

/*
 * Connections that have calls or a signal, and no other thread as their poller.
 * Makes no system call on RDMA.
 */
int poll_busy(struct rpcrdma_context *context, struct rpcrdma_client *own);

/* Those whose descriptors are readable now, which it clears. */
int poll_ready(struct rpcrdma_context *context, struct rpcrdma_client *own);

/* The same in two steps, with a time-out. False if a signal came. */
bool poll_find(const struct rpcrdma_context *context, int timeout_ms,
	       struct ready_tags *ready);
/* Without "rearm", it leaves in the set those that are still to be armed. */
int poll_found(struct rpcrdma_context *context, struct rpcrdma_client *own,
	       struct ready_tags *ready, bool rearm);

#endif
