// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/blocking.h"

#include <errno.h>

#include "rpc/sized.h"
#include "rpc/thread_state.h"

void blocked_done(void *context, int status)
{
	struct blocked *blocked = context;

	blocked->status = status;
	rpcrdma_wake(blocked->client, &blocked->flag);
}

struct background_wait {
	pthread_mutex_t lock;
	pthread_cond_t ended;
	int status; /* positive until then */
};

static void background_done(void *context, int status)
{
	struct background_wait *wait = context;

	pthread_mutex_lock(&wait->lock);
	wait->status = status;
	pthread_cond_signal(&wait->ended);
	pthread_mutex_unlock(&wait->lock);
}

/* The event thread polls for it, so this thread runs nobody's callbacks. */
static int call_in_background(struct rpcrdma_client *client,
			      struct rpcrdma_request request)
{
	struct background_wait wait = { PTHREAD_MUTEX_INITIALIZER,
					PTHREAD_COND_INITIALIZER, 1 };
	int rc;

	request.done = background_done;
	request.context = &wait;
	rc = rpcrdma_submit(client, &request);
	if (rc)
		return rc;
	batch_flush(&this_thread);
	pthread_mutex_lock(&wait.lock);
	while (wait.status > 0)
		pthread_cond_wait(&wait.ended, &wait.lock);
	pthread_mutex_unlock(&wait.lock);
	return wait.status;
}

int rpcrdma_call(struct rpcrdma_client *client,
		 const struct rpcrdma_request *request)
{
	struct blocked blocked = { .client = client };
	struct rpcrdma_request room, copy;
	int rc;

	if (this_thread.in_callback)
		return -EDEADLK;
	request = sized_input(request, FIRST_REQUEST_SIZE, &room, sizeof(room));
	if (!request)
		return -EINVAL;
	copy = *request;
	if (copy.flags & RPCRDMA_CALL_BACKGROUND)
		return call_in_background(client, copy);
	copy.done = blocked_done;
	copy.context = &blocked;
	rc = rpcrdma_submit(client, &copy);
	if (rc)
		return rc;
	rpcrdma_wait(client, &blocked.flag, -1);
	return blocked.status;
}
