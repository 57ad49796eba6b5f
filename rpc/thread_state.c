// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/thread_state.h"

#include "xprt/fork.h"

__thread struct thread_state this_thread;
__thread struct thread_history this_history;
__thread struct cause last_error;

const char *rpcrdma_last_error(void)
{
	return last_error.text;
}

/* A thread batches for one client; calls to any other go out at once. */
void rpcrdma_batch_begin(struct rpcrdma_client *client)
{
	struct thread_state *thread = &this_thread;

	if (!thread->batch_depth++)
		thread->batching = client;
}

void rpcrdma_batch_end(struct rpcrdma_client *client)
{
	struct thread_state *thread = &this_thread;

	(void)client;
	if (!thread->batch_depth || --thread->batch_depth)
		return;
	batch_flush(thread);
	thread->batching = NULL;
}

int rpcrdma_in_callback(void)
{
	return this_thread.in_callback;
}

int rpcrdma_on_library_thread(void)
{
	return loop_is_this_thread();
}

/* The thread that forked may have been in a callback or a batch. */
static void forget_thread_state(void)
{
	this_thread = (struct thread_state){ 0 };
}
AFTER_FORK_IN_CHILD(forget_thread_state)
