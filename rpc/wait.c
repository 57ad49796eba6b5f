// SPDX-License-Identifier: BSD-3-Clause
/*
 * A thread that waits joins one poll set: the context's, or a connection's. Of
 * each set's waiters one is its poller, and runs callbacks; the others sleep
 * until their flag is set or it is their turn.
 *
 * While several threads wait, one that waits for a flag joins the connection
 * that got its latest call, so that the reply wakes it directly and it does its
 * own decoding. Any other joins the context, which costs fewer system calls.
 *
 * Every poller serves its own connection and all that have no poller. So as
 * long as one thread waits, everything is served, and a wrong guess at the
 * connection costs only a hand-off. A connection's poller mutes it in the
 * context's epoll set before sleeping, so that its replies wake nobody else.
 */
#include "rpc/wait.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "rpc/callbacks.h"
#include "rpc/inherited.h"
#include "rpc/poll.h"
#include "rpc/thread_state.h"

/* About what an interrupt and a wake-up cost; spinning longer cannot pay. */
#define SPIN_LIMIT (MSEC / 20)
/* A thread that is between two calls still counts as waiting for this long. */
#define SHARING_LASTS (50 * MSEC)

struct waiter {
	struct rpcrdma_context *context;
	struct rpcrdma_client *client; /* that it came by, or NULL */
	const int *flag; /* NULL: it waits until it has run a callback */
	enum rpcrdma_wait_mode mode;
	uint64_t since;
	uint64_t due;
	int ran;
	bool interrupted;

	/* For other threads, under wait_lock. */
	struct cds_list_head link;
	const struct thread_state *thread;
	struct poll_set *set;
	pthread_cond_t *woken; /* unless it is the poller */
};

static bool is_satisfied(const struct waiter *waiter)
{
	if (waiter->flag)
		return __atomic_load_n(waiter->flag, __ATOMIC_ACQUIRE);
	return waiter->ran || waiter->interrupted;
}

static void count_asleep(struct rpcrdma_context *context, int change)
{
	__atomic_add_fetch(&context->nr_asleep, change, __ATOMIC_RELAXED);
}

/*
 * Arming a CQ takes system calls, so it waits from one wake-up until the next
 * sleep: the callbacks' calls go out sooner, and a busy CQ raises no events.
 */
static int sleep_on_context(struct waiter *waiter)
{
	struct rpcrdma_context *context = waiter->context;
	struct ready_tags *ready = &context->unarmed;
	int count = poll_found(context, waiter->client, ready, true);

	if (count)
		return count;
	count_asleep(context, 1);
	waiter->interrupted =
		!poll_find(context, clock_ms_until(waiter->due), ready);
	count_asleep(context, -1);
	return poll_found(context, waiter->client, ready, false);
}

/* This arms at once, for an event that was left would wake other pollers. */
static int sleep_on_connection(struct waiter *waiter)
{
	struct rpcrdma_context *context = waiter->context;
	struct connection *connection =
		caa_container_of(waiter->set, struct connection, poll_set);
	struct pollfd fds[] = {
		{ .fd = context->epoll_fd, .events = POLLIN },
		{ .fd = connection->epoll_fd, .events = POLLIN },
		{ .fd = waiter->set->kick_fd, .events = POLLIN },
	};
	int count;

	connection_lock(connection);
	conn_mute(&connection->conn, true);
	connection_unlock(connection);
	count_asleep(context, 1);
	poll(fds, CAA_ARRAY_SIZE(fds), clock_ms_until(waiter->due));
	count_asleep(context, -1);

	/* It ends the muting, whatever woke us. */
	count = connection_progress(connection, fds[1].revents);
	if (fds[0].revents)
		count += poll_ready(context, waiter->client);
	return count;
}

static void spin(struct waiter *waiter, uint64_t until)
{
	do
		waiter->ran += poll_busy(waiter->context, waiter->client);
	while (!is_satisfied(waiter) && clock_now() < until);
}

static void poll_once(struct waiter *waiter)
{
	struct poll_set *set = waiter->set;
	int count;

	if (waiter->mode == RPCRDMA_WAIT_SPIN) {
		spin(waiter, waiter->due);
		return;
	}
	if (waiter->mode == RPCRDMA_WAIT_ADAPTIVE && set->replies_are_quick) {
		spin(waiter, MIN(waiter->since + SPIN_LIMIT, waiter->due));
		if (is_satisfied(waiter))
			return;
	}
	count = set == &waiter->context->poll_set ? sleep_on_context(waiter) :
						    sleep_on_connection(waiter);
	if (!count)
		return;
	waiter->ran += count;
	if (waiter->mode == RPCRDMA_WAIT_ADAPTIVE)
		set->replies_are_quick =
			clock_now() - waiter->since < 2 * SPIN_LIMIT;
}

static void poll_locked(struct waiter *waiter)
{
	struct poll_set *set = waiter->set;
	eventfd_t kicks;

	hint_set(set->poller, waiter->thread);
	pthread_mutex_unlock(&waiter->context->wait_lock);
	poll_once(waiter);
	pthread_mutex_lock(&waiter->context->wait_lock);
	hint_set(set->poller, NULL);
	if (set->kicked)
		eventfd_read(set->kick_fd, &kicks);
	set->kicked = false;
}

static void sleep_locked(struct waiter *waiter)
{
	struct rpcrdma_context *context = waiter->context;
	struct timespec due = clock_timespec(waiter->due);
	pthread_cond_t woken;

	pthread_cond_init(&woken, &context->monotonic);
	waiter->woken = &woken;
	if (waiter->due == NEVER)
		pthread_cond_wait(&woken, &context->wait_lock);
	else
		pthread_cond_timedwait(&woken, &context->wait_lock, &due);
	waiter->woken = NULL;
	pthread_cond_destroy(&woken);
}

static void join_locked(struct waiter *waiter)
{
	struct rpcrdma_context *context = waiter->context;
	const struct rpcrdma_client *client = waiter->client;

	if (!cds_list_empty(&context->waiters))
		context->shared_until = waiter->since + SHARING_LASTS;
	cds_list_add_tail(&waiter->link, &context->waiters);
	waiter->set = &context->poll_set;
	if (client && waiter->flag && waiter->since < context->shared_until &&
	    hint_get(context->nr_connections) > 1)
		waiter->set = &client->connections[this_history.latest %
						   client->nr_connections]
				       ->poll_set;
}

/* A set that has no poller has only sleepers, and one of them must take over.
 */
static void leave_locked(struct waiter *waiter)
{
	struct waiter *next;

	cds_list_del(&waiter->link);
	if (waiter->set->poller)
		return;
	cds_list_for_each_entry(next, &waiter->context->waiters, link) {
		if (next->set == waiter->set) {
			pthread_cond_signal(next->woken);
			return;
		}
	}
}

static void await(struct waiter *waiter, int timeout_ms)
{
	struct rpcrdma_context *context = waiter->context;

	waiter->mode = waiter->client ? waiter->client->wait : context->wait;
	waiter->thread = &this_thread;
	waiter->since = clock_now();
	waiter->due = timeout_ms < 0 ?
			      NEVER :
			      waiter->since + (uint64_t)timeout_ms * MSEC;

	pthread_mutex_lock(&context->wait_lock);
	join_locked(waiter);
	while (!is_satisfied(waiter)) {
		if (waiter->set->poller)
			sleep_locked(waiter);
		else
			poll_locked(waiter);
		if (waiter->due != NEVER && clock_now() >= waiter->due)
			break;
	}
	leave_locked(waiter);
	pthread_mutex_unlock(&context->wait_lock);
}

int wait_for_callbacks(struct rpcrdma_context *context,
		       struct rpcrdma_client *client, int timeout_ms)
{
	struct waiter waiter = { .context = context, .client = client };

	await(&waiter, timeout_ms);
	return waiter.ran;
}

int wait_for_flag(struct rpcrdma_context *context,
		  struct rpcrdma_client *client, const int *flag,
		  int timeout_ms)
{
	struct waiter waiter = { .context = context,
				 .client = client,
				 .flag = flag };

	await(&waiter, timeout_ms);
	return is_satisfied(&waiter) ? 0 : -ETIMEDOUT;
}

static void wake_locked(const struct waiter *waiter)
{
	if (waiter->woken) {
		pthread_cond_signal(waiter->woken);
	} else if (waiter->thread != &this_thread) {
		waiter->set->kicked = true;
		eventfd_write(waiter->set->kick_fd, 1);
	}
}

/* Every waiter leaves through the lock, so the flag outlives our use of it. */
// NOLINTNEXTLINE(readability-non-const-parameter): the atomic store writes it
void rpcrdma_context_wake(struct rpcrdma_context *context, int *flag)
{
	const struct waiter *waiter;

	if (context_is_inherited(context))
		return;
	pthread_mutex_lock(&context->wait_lock);
	__atomic_store_n(flag, 1, __ATOMIC_RELEASE);
	cds_list_for_each_entry(waiter, &context->waiters, link)
		if (waiter->flag == flag)
			wake_locked(waiter);
	pthread_mutex_unlock(&context->wait_lock);
}
