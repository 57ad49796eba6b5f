// SPDX-License-Identifier: BSD-3-Clause
/*
 * A client's task runs among the callbacks of one of its connections, and a
 * context's own from a list in the context. Until they are due, both kinds wait
 * on the context's list of delays, which one timer of the event thread serves.
 */
#include "rpc/task.h"

#include <assert.h>
#include <sys/eventfd.h>

#include "rpc/connection.h"
#include "rpc/dispatch.h"
#include "rpc/inherited.h"
#include "rpc/thread_state.h"

/* Ours of a task: its "opaque". */
struct __attribute__((may_alias)) task_state {
	struct cds_list_head link;
	struct connection *connection; /* NULL for a context's own */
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

void tasks_take(struct rpcrdma_context *context, struct cds_list_head *list)
{
	eventfd_t signals;

	pthread_mutex_lock(&context->task_lock);
	if (context->has_tasks)
		eventfd_read(context->tasks_fd, &signals);
	hint_set(context->has_tasks, false);
	cds_list_splice(&context->tasks, list);
	CDS_INIT_LIST_HEAD(&context->tasks);
	pthread_mutex_unlock(&context->task_lock);
}

static void end_delay_locked(struct rpcrdma_context *context,
			     struct task_state *state)
{
	cds_list_del(&state->link);
	if (state->connection) {
		task_post(state->connection, task_at(&state->link),
			  state->internal);
		return;
	}
	cds_list_add_tail(&state->link, &context->tasks);
	if (!context->has_tasks)
		eventfd_write(context->tasks_fd, 1);
	hint_set(context->has_tasks, true);
}

static void post_due_locked(struct rpcrdma_context *context, uint64_t now)
{
	struct cds_list_head *delayed = &context->delayed;

	while (!cds_list_empty(delayed) && state_at(delayed->next)->due <= now)
		end_delay_locked(context, state_at(delayed->next));
	loop_timer_set(&context->delay_timer,
		       cds_list_empty(delayed) ? NEVER :
						 state_at(delayed->next)->due);
}

void tasks_delay_expired(struct loop_timer *timer)
{
	struct rpcrdma_context *context =
		caa_container_of(timer, struct rpcrdma_context, delay_timer);

	pthread_mutex_lock(&context->task_lock);
	post_due_locked(context, clock_now());
	pthread_mutex_unlock(&context->task_lock);
}

void tasks_shut_down(struct rpcrdma_client *client)
{
	struct rpcrdma_context *context = client->context;
	struct task_state *state, *next;

	pthread_mutex_lock(&context->task_lock);
	client->shut_down = true;
	cds_list_for_each_entry_safe(state, next, &context->delayed, link)
		if (state->connection && state->connection->client == client)
			end_delay_locked(context, state);
	pthread_mutex_unlock(&context->task_lock);
}

void tasks_end_context(struct rpcrdma_context *context)
{
	pthread_mutex_lock(&context->task_lock);
	context->ending = true;
	post_due_locked(context, NEVER);
	pthread_mutex_unlock(&context->task_lock);
}

static void delay(struct rpcrdma_context *context, struct task_state *state,
		  unsigned int delay_ms)
{
	uint64_t now = clock_now();
	struct cds_list_head *before;
	bool cut_short;

	pthread_mutex_lock(&context->task_lock);
	cut_short = state->connection ? state->connection->client->shut_down :
					context->ending;
	state->due = cut_short ? now : now + delay_ms * MSEC;
	before = context->delayed.prev;
	while (before != &context->delayed &&
	       state_at(before)->due > state->due)
		before = before->prev;
	cds_list_add(&state->link, before);
	post_due_locked(context, now);
	pthread_mutex_unlock(&context->task_lock);
}

static void defer(struct rpcrdma_client *client, struct rpcrdma_task *task,
		  unsigned int delay_ms, bool internal)
{
	struct task_state *state = state_of(task);
	struct connection *connection;

	if (client_is_inherited(client))
		return;
	connection = dispatch_for_task(client, delay_ms);
	this_history.latest = connection->conn.index;
	if (!delay_ms) {
		task_post(connection, task, internal);
		return;
	}
	state->connection = connection;
	state->internal = internal;
	delay(client->context, state, delay_ms);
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

void rpcrdma_context_defer(struct rpcrdma_context *context,
			   struct rpcrdma_task *task, unsigned int delay_ms)
{
	if (context_is_inherited(context))
		return;
	state_of(task)->connection = NULL;
	delay(context, state_of(task), delay_ms);
}
