/* SPDX-License-Identifier: BSD-3-Clause */
/* What the calling thread is in the middle of. */
#ifndef RPC_THREAD_STATE_H
#define RPC_THREAD_STATE_H

#include "rpc/client.h"

struct thread_state {
	bool in_callback;
	struct connection *serving; /* whose callbacks it is running, if any */
	struct rpcrdma_client *batching;
	unsigned int batch_depth;
	uint32_t own_capacity; /* of the one connection that it serves, or 0 */
	uint64_t unsent; /* a bit for each connection with batched calls */
};

extern __thread struct thread_state this_thread;

/* Where its work has gone lately. These outlast a run of callbacks. */
struct thread_history {
	/* The index of the connection that got its latest call or task. */
	unsigned int latest;
	/* From rpcrdma_connection_progress(); perhaps freed since. */
	const struct rpcrdma_client *served_client;
	unsigned int served;
};

extern __thread struct thread_history this_history;
/* What rpcrdma_last_error() gives. */
extern __thread struct cause last_error;

/* Sends what has been batched so far. */
void batch_flush(struct thread_state *thread);

#endif
