// SPDX-License-Identifier: BSD-3-Clause
/*
 * Waiting. Of the threads that wait on a context one is the poller, and runs
 * the callbacks; the others sleep until their flag is set or it is their turn.
 */
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "rpc/dispatch.h"
#include "rpc/callbacks.h"
#include "rpc/poll.h"
#include "rpc/thread_state.h"

/* About what an interrupt and a wake-up cost; spinning longer cannot pay. */
#define SPIN_LIMIT (MSEC / 20)

struct waiter {
	struct rpcrdma_client *client; /* that it came by, or NULL */
	enum rpcrdma_wait_mode mode;
	const int *flag; /* NULL: it waits until it has run a callback */
	uint64_t since;
	uint64_t due;
	int ran;
	bool interrupted;
	const struct thread_state *thread;
	/* While it sleeps. */
	struct cds_list_head link;
	pthread_cond_t woken;
};

static bool is_satisfied(const struct waiter *waiter)
{
	if (waiter->flag)
		return __atomic_load_n(waiter->flag, __ATOMIC_ACQUIRE);
	return waiter->ran || waiter->interrupted;
}

/*
 * Arming a CQ takes system calls, so it waits from one wake-up until the next
 * sleep: the callbacks' calls go out sooner, and a busy CQ raises no events.
 */
static int sleep_then_progress(struct rpcrdma_context *context,
			       struct waiter *waiter)
{
	struct ready_tags *ready = &context->unarmed;
	int count = poll_found(context, waiter->client, ready, true);

	if (count)
		return count;
	hint_set(context->asleep, true);
	waiter->interrupted =
		!poll_find(context, clock_ms_until(waiter->due), ready);
	hint_set(context->asleep, false);
	return poll_found(context, waiter->client, ready, false);
}

static void spin(struct rpcrdma_context *context, struct waiter *waiter,
		 uint64_t until)
{
	do
		waiter->ran += poll_busy(context, waiter->client);
	while (!is_satisfied(waiter) && clock_now() < until);
}

static void poll_once(struct rpcrdma_context *context, struct waiter *waiter)
{
	int count;

	if (waiter->mode == RPCRDMA_WAIT_SPIN) {
		spin(context, waiter, waiter->due);
		return;
	}
	if (waiter->mode == RPCRDMA_WAIT_ADAPTIVE &&
	    context->replies_are_quick) {
		spin(context, waiter,
		     MIN(waiter->since + SPIN_LIMIT, waiter->due));
		if (is_satisfied(waiter))
			return;
	}
	count = sleep_then_progress(context, waiter);
	if (!count)
		return;
	waiter->ran += count;
	if (waiter->mode == RPCRDMA_WAIT_ADAPTIVE)
		context->replies_are_quick =
			clock_now() - waiter->since < 2 * SPIN_LIMIT;
}

static void poll_locked(struct rpcrdma_context *context, struct waiter *waiter)
{
	eventfd_t kicks;

	context->poller = waiter;
	pthread_mutex_unlock(&context->wait_lock);
	poll_once(context, waiter);
	pthread_mutex_lock(&context->wait_lock);
	context->poller = NULL;
	if (context->kicked)
		eventfd_read(context->kick_fd, &kicks);
	context->kicked = false;
}

static void sleep_locked(struct rpcrdma_context *context, struct waiter *waiter)
{
	struct timespec due = clock_timespec(waiter->due);

	pthread_cond_init(&waiter->woken, &context->monotonic);
	cds_list_add_tail(&waiter->link, &context->sleepers);
	if (waiter->due == NEVER)
		pthread_cond_wait(&waiter->woken, &context->wait_lock);
	else
		pthread_cond_timedwait(&waiter->woken, &context->wait_lock,
				       &due);
	cds_list_del(&waiter->link);
	pthread_cond_destroy(&waiter->woken);
}

static void await(struct rpcrdma_context *context, struct waiter *waiter,
		  int timeout_ms)
{
	waiter->thread = &this_thread;
	waiter->since = clock_now();
	waiter->due = timeout_ms < 0 ?
			      NEVER :
			      waiter->since + (uint64_t)timeout_ms * MSEC;

	pthread_mutex_lock(&context->wait_lock);
	while (!is_satisfied(waiter)) {
		if (context->poller)
			sleep_locked(context, waiter);
		else
			poll_locked(context, waiter);
		if (waiter->due != NEVER && clock_now() >= waiter->due)
			break;
	}
	if (!context->poller && !cds_list_empty(&context->sleepers))
		pthread_cond_signal(&cds_list_first_entry(&context->sleepers,
							  struct waiter, link)
					     ->woken);
	pthread_mutex_unlock(&context->wait_lock);
}

/* Whoever is about to look for replies sends its own calls first. */
static int enter(void)
{
	struct thread_state *thread = &this_thread;

	if (thread->in_callback)
		return -EDEADLK;
	if (thread->unsent)
		batch_flush(thread);
	return 0;
}

static inline int progress(struct rpcrdma_context *context,
			   struct rpcrdma_client *client, int timeout_ms)
{
	enum rpcrdma_wait_mode mode = client ? client->wait : context->wait;
	struct waiter waiter;
	int count = enter();

	if (count)
		return count;
	if (!timeout_ms && mode != RPCRDMA_WAIT_SPIN)
		return poll_ready(context, client);
	count = poll_busy(context, client);
	if (count || !timeout_ms)
		return count;
	waiter = (struct waiter){ .client = client, .mode = mode };
	await(context, &waiter, timeout_ms);
	return waiter.ran;
}

int rpcrdma_progress(struct rpcrdma_client *client, int timeout_ms)
{
	return progress(client->context, client, timeout_ms);
}

int rpcrdma_context_progress(struct rpcrdma_context *context, int timeout_ms)
{
	return progress(context, NULL, timeout_ms);
}

int rpcrdma_connection_progress(struct rpcrdma_client *client,
				unsigned int connection)
{
	int rc = connection < client->nr_connections ? enter() : -EINVAL;
	struct connection *chosen;

	if (rc)
		return rc;
	chosen = client->connections[connection];
	dispatch_dedicate(chosen);
	rc = connection_progress(chosen, client->wait != RPCRDMA_WAIT_SPIN);
	dispatch_undedicate(chosen);
	return rc;
}

static int wait_for_flag(struct rpcrdma_context *context,
			 struct rpcrdma_client *client, const int *flag,
			 int timeout_ms)
{
	struct waiter waiter = { .client = client,
				 .mode = client ? client->wait : context->wait,
				 .flag = flag };
	int rc = enter();

	if (rc)
		return rc;
	await(context, &waiter, timeout_ms);
	return is_satisfied(&waiter) ? 0 : -ETIMEDOUT;
}

int rpcrdma_wait(struct rpcrdma_client *client, const int *flag, int timeout_ms)
{
	return wait_for_flag(client->context, client, flag, timeout_ms);
}

int rpcrdma_context_wait(struct rpcrdma_context *context, const int *flag,
			 int timeout_ms)
{
	return wait_for_flag(context, NULL, flag, timeout_ms);
}

/* Every waiter leaves through the lock, so the flag outlives our use of it. */
// NOLINTNEXTLINE(readability-non-const-parameter): the atomic store writes it
void rpcrdma_context_wake(struct rpcrdma_context *context, int *flag)
{
	const struct waiter *poller;
	struct waiter *sleeper;

	pthread_mutex_lock(&context->wait_lock);
	__atomic_store_n(flag, 1, __ATOMIC_RELEASE);
	cds_list_for_each_entry(sleeper, &context->sleepers, link)
		if (sleeper->flag == flag)
			pthread_cond_signal(&sleeper->woken);
	poller = context->poller;
	if (poller && poller->flag == flag && poller->thread != &this_thread) {
		context->kicked = true;
		eventfd_write(context->kick_fd, 1);
	}
	pthread_mutex_unlock(&context->wait_lock);
}

void rpcrdma_wake(struct rpcrdma_client *client, int *flag)
{
	rpcrdma_context_wake(client->context, flag);
}

int rpcrdma_context_fd(const struct rpcrdma_context *context)
{
	return context->epoll_fd;
}

int rpcrdma_fd(const struct rpcrdma_client *client)
{
	return client->context->epoll_fd;
}

int rpcrdma_connection_fd(const struct rpcrdma_client *client,
			  unsigned int connection)
{
	if (connection >= client->nr_connections)
		return -EINVAL;
	return client->connections[connection]->epoll_fd;
}
