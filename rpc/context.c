// SPDX-License-Identifier: BSD-3-Clause
/* Opening and closing a context. */
#include "rpc/context.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "rpc/callbacks.h"
#include "rpc/descriptor.h"
#include "rpc/inherited.h"
#include "rpc/sized.h"
#include "rpc/task.h"
#include "rpc/thread_state.h"
#include "xprt/background.h"
#include "xprt/buffer.h"

static void context_init(struct rpcrdma_context *context)
{
	context->generation = fork_generation;
	context->refs = 1;
	memory_init(&context->memory);
	pthread_mutex_init(&context->members_lock, NULL);
	pthread_cond_init(&context->member_unused, NULL);
	pthread_mutex_init(&context->task_lock, NULL);
	CDS_INIT_LIST_HEAD(&context->tasks);
	CDS_INIT_LIST_HEAD(&context->delayed);
	context->delay_timer.expired = tasks_delay_expired;
	pthread_mutex_init(&context->wait_lock, NULL);
	pthread_condattr_init(&context->monotonic);
	pthread_condattr_setclock(&context->monotonic, CLOCK_MONOTONIC);
	CDS_INIT_LIST_HEAD(&context->waiters);
}

static void context_destroy(struct rpcrdma_context *context)
{
	memory_destroy(&context->memory);
	close_if_open(context->tasks_fd);
	close_if_open(context->poll_set.kick_fd);
	close_if_open(context->epoll_fd);
	pthread_condattr_destroy(&context->monotonic);
	pthread_mutex_destroy(&context->wait_lock);
	pthread_mutex_destroy(&context->task_lock);
	pthread_cond_destroy(&context->member_unused);
	pthread_mutex_destroy(&context->members_lock);
	free(context);
}

static int make_descriptors(struct rpcrdma_context *context,
			    struct cause *cause)
{
	context->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	context->poll_set.kick_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	context->tasks_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (context->epoll_fd < 0 || context->poll_set.kick_fd < 0 ||
	    context->tasks_fd < 0 ||
	    add_to_epoll(context->epoll_fd, context->poll_set.kick_fd,
			 TAG_KICK) ||
	    add_to_epoll(context->epoll_fd, context->tasks_fd, TAG_TASKS))
		return cause_from_errno(cause, "cannot make a descriptor");
	return 0;
}

struct rpcrdma_context *
context_create(const struct rpcrdma_context_config *config, struct cause *cause)
{
	struct rpcrdma_context *context = calloc(1, sizeof(*context));

	if (!context) {
		cause_set(cause, -ENOMEM, "out of memory");
		return NULL;
	}
	context_init(context);
	context->wait = config->wait;
	context->memory.budget.limit = config->memlock_limit;
	if (make_descriptors(context, cause) || background_get(cause)) {
		context_destroy(context);
		return NULL;
	}
	return context;
}

struct rpcrdma_context *context_get(struct rpcrdma_context *context)
{
	__atomic_add_fetch(&context->refs, 1, __ATOMIC_RELAXED);
	return context;
}

void context_put(struct rpcrdma_context *context)
{
	if (__atomic_sub_fetch(&context->refs, 1, __ATOMIC_ACQ_REL))
		return;
	tasks_end_context(context);
	loop_barrier();
	while (context_run_tasks(context))
		;
	context_destroy(context);
	background_put();
}

int rpcrdma_context_open(const struct rpcrdma_context_config *config,
			 struct rpcrdma_context **opened)
{
	struct rpcrdma_context_config room = { .size = sizeof(room) };
	struct rpcrdma_context *context;

	config = config ? sized_input(config, FIRST_CONTEXT_CONFIG_SIZE, &room,
				      sizeof(room)) :
			  &room;
	if (!config)
		return cause_set(
			&last_error, -EINVAL,
			"struct rpcrdma_context_config has an unknown size");
	if (config->flags)
		return cause_set(&last_error, -EINVAL,
				 "flags is %u, but a context has none",
				 config->flags);
	if (config->wait > RPCRDMA_WAIT_SPIN)
		return cause_set(&last_error, -EINVAL,
				 "wait is %u, but can be at most %u",
				 config->wait, RPCRDMA_WAIT_SPIN);
	if (rpcrdma_in_callback())
		return cause_set(&last_error, -EDEADLK,
				 "a callback cannot open a context");
	context = context_create(config, &last_error);
	if (!context)
		return last_error.error;
	*opened = context;
	return 0;
}

void rpcrdma_context_close(struct rpcrdma_context *context)
{
	if (context && !context_is_inherited(context))
		context_put(context);
}

struct rpcrdma_context *rpcrdma_context_of(const struct rpcrdma_client *client)
{
	return client->context;
}
