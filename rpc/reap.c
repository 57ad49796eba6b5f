// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/reap.h"

#include <sys/eventfd.h>

#include "rpc/channel.h"
#include "rpc/dispatch.h"
#include "rpc/task.h"
#include "rpc/thread_state.h"

#define CALLBACKS_PER_BATCH 64

/* All that is left of calls once they have gone back to the spare list. */
struct completions {
	int count;
	struct {
		rpcrdma_done_fn done;
		void *context;
		int status;
	} each[CALLBACKS_PER_BATCH];
};

/* Returns whether there are more. */
static bool take_from(struct channel *channel, struct cds_list_head *list,
		      struct completions *batch)
{
	while (!cds_list_empty(list)) {
		struct call *call =
			cds_list_first_entry(list, struct call, link);

		if (batch->count == CALLBACKS_PER_BATCH)
			return true;
		batch->each[batch->count].done = call->done;
		batch->each[batch->count].context = call->context;
		batch->each[batch->count].status = call->status;
		batch->count += call->done != NULL;
		cds_list_del(&call->link);
		channel_put_call(channel, call);
	}
	return false;
}

static bool take_completions(struct channel *channel,
			     struct cds_list_head *list,
			     struct completions *batch)
{
	bool internal_too = list == &channel->done || channel->unattended;

	batch->count = 0;
	return (internal_too && !cds_list_empty(&channel->done_internal) &&
		take_from(channel, &channel->done_internal, batch)) ||
	       take_from(channel, list, batch);
}

/* Called with the lock, which it drops. */
static int run_callbacks(struct channel *channel, struct cds_list_head *list,
			 struct cds_list_head *tasks)
{
	struct completions batch;
	bool more = take_completions(channel, list, &batch);
	struct thread_state saved;
	int count = 0;

	channel_unlock(channel);
	if (!batch.count && !tasks)
		return 0;
	saved = callbacks_begin(channel);
	/* Tasks first, so that news of a connection precedes its replies. */
	if (tasks)
		count = tasks_run(tasks);
	for (;;) {
		for (int i = 0; i < batch.count; i++)
			batch.each[i].done(batch.each[i].context,
					   batch.each[i].status);
		count += batch.count;
		if (!more)
			break;
		channel_lock(channel);
		more = take_completions(channel, list, &batch);
		channel_unlock(channel);
	}
	callbacks_end(&saved);
	return count;
}

/* Puts them ahead of those that are there. */
static void take_tasks(struct cds_list_head *from, struct cds_list_head *to)
{
	cds_list_splice(from, to);
	CDS_INIT_LIST_HEAD(from);
}

/* The event thread hands back what it was doing for the application. */
static void resume_attendance(struct channel *channel)
{
	channel->unattended = false;
	channel_update_attendance(channel);
	channel_start_idle_checks(channel);
	if (!cds_list_empty(&channel->internal_tasks))
		channel_signal(channel);
}

int channel_reap(struct channel *channel, bool rearm)
{
	struct cds_list_head tasks;
	eventfd_t signals;

	channel_lock(channel);
	channel->attended = true;
	channel->attended_lately = true;
	if (channel->unattended)
		resume_attendance(channel);
	channel->reaping = true;
	channel_service(channel, rearm);
	channel->reaping = false;

	if (!channel->signalled)
		return run_callbacks(channel, &channel->done, NULL);
	eventfd_read(channel->wake_fd, &signals);
	hint_set(channel->signalled, false);
	CDS_INIT_LIST_HEAD(&tasks);
	take_tasks(&channel->tasks, &tasks);
	take_tasks(&channel->internal_tasks, &tasks);
	return run_callbacks(channel, &channel->done, &tasks);
}

int channel_upkeep(struct channel *channel)
{
	CDS_LIST_HEAD(tasks);
	bool rebalance;
	int count;

	channel_lock(channel);
	rebalance = channel->wants_rebalance && !channel->conn.stopping;
	channel->wants_rebalance = false;
	if (channel->unattended)
		take_tasks(&channel->internal_tasks, &tasks);
	count = run_callbacks(channel, &channel->done_in_background, &tasks);
	if (rebalance)
		dispatch_rebalance(channel->client);
	return count;
}

void channel_upkeep_expired(struct loop_timer *timer)
{
	channel_upkeep(caa_container_of(timer, struct channel, upkeep));
}
