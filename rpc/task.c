// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/task.h"

#include <assert.h>

#include "rpc/connection.h"
#include "rpc/thread_state.h"

/* Ours of a task: its "opaque". */
struct __attribute__((may_alias)) task_state {
	struct cds_list_head link;
	uint64_t due;
	bool internal;
};

static_assert(sizeof(struct task_state) <=
		      sizeof(((struct rpcrdma_task *)0)->opaque),
	      "a task has room for its state");

static struct task_state *state_of(struct rpcrdma_task *task)
{
	return (struct task_state *)task->opaque;
}

static struct task_state *state_at(struct cds_list_head *link)
{
	return cds_list_entry(link, struct task_state, link);
}

static struct rpcrdma_task *task_at(struct cds_list_head *link)
{
	return (struct rpcrdma_task *)(void *)((char *)state_at(link) -
					       offsetof(struct rpcrdma_task,
							opaque));
}

void task_post_locked(struct connection *connection, struct rpcrdma_task *task,
		      bool internal)
{
	struct cds_list_head *link = &state_of(task)->link;

	if (internal) {
		cds_list_add_tail(link, &connection->internal_tasks);
		connection_signal_internal(connection);
	} else {
		cds_list_add_tail(link, &connection->tasks);
		connection_signal(connection);
	}
}

static void task_post(struct connection *connection, struct rpcrdma_task *task,
		      bool internal)
{
	connection_lock(connection);
	task_post_locked(connection, task, internal);
	connection_unlock(connection);
}

int tasks_run(struct cds_list_head *list)
{
	int count = 0;

	for (; !cds_list_empty(list); count++) {
		struct rpcrdma_task *task = task_at(list->next);

		cds_list_del(list->next);
		task->run(task);
	}
	return count;
}

static void post_due_locked(struct rpcrdma_client *client, uint64_t now)
{
	struct cds_list_head *delayed = &client->delayed;

	while (!cds_list_empty(delayed) &&
	       state_at(delayed->next)->due <= now) {
		struct rpcrdma_task *task = task_at(delayed->next);

		cds_list_del(delayed->next);
		task_post(client->connections[0], task,
			  state_of(task)->internal);
	}
	loop_timer_set(&client->delay_timer,
		       cds_list_empty(delayed) ? NEVER :
						 state_at(delayed->next)->due);
}

void tasks_delay_expired(struct loop_timer *timer)
{
	struct rpcrdma_client *client =
		caa_container_of(timer, struct rpcrdma_client, delay_timer);

	pthread_mutex_lock(&client->delay_lock);
	post_due_locked(client, clock_now());
	pthread_mutex_unlock(&client->delay_lock);
}

void tasks_shut_down(struct rpcrdma_client *client)
{
	pthread_mutex_lock(&client->delay_lock);
	client->shut_down = true;
	post_due_locked(client, NEVER);
	pthread_mutex_unlock(&client->delay_lock);
}

static void delay(struct rpcrdma_client *client, struct rpcrdma_task *task,
		  unsigned int delay_ms, bool internal)
{
	struct task_state *state = state_of(task);
	uint64_t now = clock_now();
	struct cds_list_head *before;

	pthread_mutex_lock(&client->delay_lock);
	state->internal = internal;
	state->due = client->shut_down ? now : now + delay_ms * MSEC;
	before = client->delayed.prev;
	while (before != &client->delayed && state_at(before)->due > state->due)
		before = before->prev;
	cds_list_add(&state->link, before);
	post_due_locked(client, now);
	pthread_mutex_unlock(&client->delay_lock);
}

static void defer(struct rpcrdma_client *client, struct rpcrdma_task *task,
		  unsigned int delay_ms, bool internal)
{
	struct connection *serving = this_thread.serving;

	if (delay_ms)
		delay(client, task, delay_ms, internal);
	else if (serving && serving->client == client)
		task_post(serving, task, internal);
	else
		task_post(client->connections[0], task, internal);
}

void rpcrdma_defer(struct rpcrdma_client *client, struct rpcrdma_task *task,
		   unsigned int delay_ms)
{
	defer(client, task, delay_ms, false);
}

void rpcrdma_defer_internal(struct rpcrdma_client *client,
			    struct rpcrdma_task *task, unsigned int delay_ms)
{
	defer(client, task, delay_ms, true);
}
