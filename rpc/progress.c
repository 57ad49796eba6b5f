// SPDX-License-Identifier: BSD-3-Clause
/*
 * Waiting. Of the threads that wait on a client one is the poller, and runs the
 * callbacks; the others sleep until their flag is set or it is their turn.
 */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "rpc/dispatch.h"
#include "rpc/callbacks.h"
#include "rpc/thread_state.h"

/* About what an interrupt and a wake-up cost; spinning longer cannot pay. */
#define SPIN_LIMIT (MSEC / 20)

struct waiter {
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

/* Makes no system call on RDMA. */
static int progress_busy(const struct rpcrdma_client *client)
{
	int count = 0;

	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		if (hint_get(connection->load) ||
		    hint_get(connection->signalled))
			count += connection_progress(connection, false);
	}
	return count;
}

/* Sets a bit for each connection that may have work. False if interrupted. */
static bool find_ready(const struct rpcrdma_client *client, int timeout_ms,
		       uint64_t *connections)
{
	struct epoll_event events[2 * RPCRDMA_MAX_CONNECTIONS + 1];
	int ready = epoll_wait(client->epoll_fd, events, CAA_ARRAY_SIZE(events),
			       timeout_ms);

	*connections = 0;
	for (int i = 0; i < ready; i++)
		if (events[i].data.u32 < client->nr_connections)
			*connections |= 1ULL << events[i].data.u32;
	return ready >= 0;
}

static int progress_each(const struct rpcrdma_client *client,
			 uint64_t connections, bool rearm)
{
	int count = 0;

	for (; connections; connections &= connections - 1)
		count += connection_progress(
			client->connections[__builtin_ctzll(connections)],
			rearm);
	return count;
}

static int progress_ready(const struct rpcrdma_client *client)
{
	uint64_t connections = 1;

	if (client->nr_connections > 1)
		find_ready(client, 0, &connections);
	return progress_each(client, connections, true);
}

/*
 * Arming a CQ takes system calls, so it waits from one wake-up until the next
 * sleep: the callbacks' calls go out sooner, and a busy CQ raises no events.
 */
static int sleep_then_progress(struct rpcrdma_client *client,
			       struct waiter *waiter)
{
	int count = progress_each(client, client->unarmed, true);
	uint64_t connections;

	client->unarmed = 0;
	if (count)
		return count;
	hint_set(client->asleep, true);
	waiter->interrupted =
		!find_ready(client, clock_ms_until(waiter->due), &connections);
	hint_set(client->asleep, false);
	if (client->proto == RPCRDMA_PROTO_RDMA)
		client->unarmed = connections;
	return progress_each(client, connections, false);
}

static void spin(const struct rpcrdma_client *client, struct waiter *waiter,
		 uint64_t until)
{
	do
		waiter->ran += progress_busy(client);
	while (!is_satisfied(waiter) && clock_now() < until);
}

static void poll_once(struct rpcrdma_client *client, struct waiter *waiter)
{
	int count;

	if (client->wait == RPCRDMA_WAIT_SPIN) {
		spin(client, waiter, waiter->due);
		return;
	}
	if (client->replies_are_quick) {
		spin(client, waiter,
		     MIN(waiter->since + SPIN_LIMIT, waiter->due));
		if (is_satisfied(waiter))
			return;
	}
	count = sleep_then_progress(client, waiter);
	if (!count)
		return;
	waiter->ran += count;
	if (client->wait == RPCRDMA_WAIT_ADAPTIVE)
		client->replies_are_quick =
			clock_now() - waiter->since < 2 * SPIN_LIMIT;
}

static void poll_locked(struct rpcrdma_client *client, struct waiter *waiter)
{
	eventfd_t kicks;

	client->poller = waiter;
	pthread_mutex_unlock(&client->wait_lock);
	poll_once(client, waiter);
	pthread_mutex_lock(&client->wait_lock);
	client->poller = NULL;
	if (client->kicked)
		eventfd_read(client->kick_fd, &kicks);
	client->kicked = false;
}

static void sleep_locked(struct rpcrdma_client *client, struct waiter *waiter)
{
	struct timespec due = clock_timespec(waiter->due);

	pthread_cond_init(&waiter->woken, &client->monotonic);
	cds_list_add_tail(&waiter->link, &client->sleepers);
	if (waiter->due == NEVER)
		pthread_cond_wait(&waiter->woken, &client->wait_lock);
	else
		pthread_cond_timedwait(&waiter->woken, &client->wait_lock,
				       &due);
	cds_list_del(&waiter->link);
	pthread_cond_destroy(&waiter->woken);
}

static void await(struct rpcrdma_client *client, struct waiter *waiter,
		  int timeout_ms)
{
	waiter->thread = &this_thread;
	waiter->since = clock_now();
	waiter->due = timeout_ms < 0 ?
			      NEVER :
			      waiter->since + (uint64_t)timeout_ms * MSEC;

	pthread_mutex_lock(&client->wait_lock);
	while (!is_satisfied(waiter)) {
		if (client->poller)
			sleep_locked(client, waiter);
		else
			poll_locked(client, waiter);
		if (waiter->due != NEVER && clock_now() >= waiter->due)
			break;
	}
	if (!client->poller && !cds_list_empty(&client->sleepers))
		pthread_cond_signal(&cds_list_first_entry(&client->sleepers,
							  struct waiter, link)
					     ->woken);
	pthread_mutex_unlock(&client->wait_lock);
}

/* Whoever is about to look for replies sends its own calls first. */
static int enter(void)
{
	struct thread_state *thread = &this_thread;

	if (thread->serving)
		return -EDEADLK;
	if (thread->unsent)
		batch_flush(thread);
	return 0;
}

int rpcrdma_progress(struct rpcrdma_client *client, int timeout_ms)
{
	struct waiter waiter;
	int count = enter();

	if (count)
		return count;
	if (!timeout_ms && client->wait != RPCRDMA_WAIT_SPIN)
		return progress_ready(client);
	count = progress_busy(client);
	if (count || !timeout_ms)
		return count;
	waiter = (struct waiter){ 0 };
	await(client, &waiter, timeout_ms);
	return waiter.ran;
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

int rpcrdma_wait(struct rpcrdma_client *client, const int *flag, int timeout_ms)
{
	struct waiter waiter = { .flag = flag };
	int rc = enter();

	if (rc)
		return rc;
	await(client, &waiter, timeout_ms);
	return is_satisfied(&waiter) ? 0 : -ETIMEDOUT;
}

/* Every waiter leaves through the lock, so the flag outlives our use of it. */
// NOLINTNEXTLINE(readability-non-const-parameter): the atomic store writes it
void rpcrdma_wake(struct rpcrdma_client *client, int *flag)
{
	const struct waiter *poller;
	struct waiter *sleeper;

	pthread_mutex_lock(&client->wait_lock);
	__atomic_store_n(flag, 1, __ATOMIC_RELEASE);
	cds_list_for_each_entry(sleeper, &client->sleepers, link)
		if (sleeper->flag == flag)
			pthread_cond_signal(&sleeper->woken);
	poller = client->poller;
	if (poller && poller->flag == flag && poller->thread != &this_thread) {
		client->kicked = true;
		eventfd_write(client->kick_fd, 1);
	}
	pthread_mutex_unlock(&client->wait_lock);
}

int rpcrdma_fd(const struct rpcrdma_client *client)
{
	return client->epoll_fd;
}

int rpcrdma_connection_fd(const struct rpcrdma_client *client,
			  unsigned int connection)
{
	if (connection >= client->nr_connections)
		return -EINVAL;
	return client->connections[connection]->epoll_fd;
}
