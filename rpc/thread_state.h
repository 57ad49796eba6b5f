/* SPDX-License-Identifier: BSD-3-Clause */
/* What the calling thread is in the middle of. */
#ifndef RPC_THREAD_STATE_H
#define RPC_THREAD_STATE_H

#include "rpc/connection.h"

struct thread_state {
	struct connection *serving; /* whose callbacks it is running, if any */
	struct rpcrdma_client *batching;
	uint64_t unsent; /* a bit for each connection with batched calls */
	unsigned int batch_depth;
	int in_callback;
};

extern __thread struct thread_state this_thread;

/* Where its work has gone lately. These outlast a run of callbacks. */
struct thread_history {
	/* The index of the connection that got its latest call or task. */
	unsigned int latest;
	/* From rpcrdma_connection_progress(): a client's serial, or 0. */
	uint64_t served_client;
	unsigned int served;
	uint32_t own_capacity; /* of that connection, during the call; or 0 */
};

extern __thread struct thread_history this_history;
/* What rpcrdma_last_error() gives. */
extern __thread struct cause last_error;

/* Sends what has been batched so far. */
static inline void batch_flush(struct thread_state *thread)
{
	struct rpcrdma_client *client = thread->batching;
	uint64_t unsent = thread->unsent;

	thread->unsent = 0;
	for (; unsent; unsent &= unsent - 1) {
		struct connection *connection =
			client->connections[__builtin_ctzll(unsent)];

		connection_lock(connection);
		connection_send(connection, 0);
		connection_unlock(connection);
	}
}

#endif
