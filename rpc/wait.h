/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Running a context's callbacks until something happens. The client is the one
 * that the thread came by, or NULL. A negative time-out is none.
 */
#ifndef RPC_WAIT_H
#define RPC_WAIT_H

#include "rpc/client.h"

/* Until this thread has run some, or a signal comes; returns how many. */
int wait_for_callbacks(struct rpcrdma_context *context,
		       struct rpcrdma_client *client, int timeout_ms);
/* Until rpcrdma_context_wake() has set the flag; returns 0 or -ETIMEDOUT. */
int wait_for_flag(struct rpcrdma_context *context,
		  struct rpcrdma_client *client, const int *flag,
		  int timeout_ms);

#endif
