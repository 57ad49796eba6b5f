// SPDX-License-Identifier: BSD-3-Clause
/*
 * A poll moves calls to their connection's lists of those that are done. The
 * same thread then copies a batch of their callbacks out, frees the calls,
 * drops the lock and runs the batch, whose new calls share one doorbell.
 *
 * The application's threads run its own callbacks and internal ones. The event
 * thread runs those of background calls, and internal ones only while the
 * connection is unattended. The application's next poll ends that.
 */
#include "rpc/callbacks.h"

#include <sys/eventfd.h>

#include "rpc/connection.h"
#include "rpc/dispatch.h"
#include "rpc/task.h"
#include "rpc/thread_state.h"

#define CALLBACKS_PER_BATCH 64

/* All that is left of a call once it has gone back to the spare list. */
struct completion {
	rpcrdma_done_fn done;
	void *context;
	int status;
};

struct completions {
	struct completion *end;
	struct completion each[CALLBACKS_PER_BATCH];
};

/*
 * Bracket a run of callbacks, which is a batch of its own. The connection is
 * NULL for a context's tasks.
 */
static inline struct thread_state callbacks_begin(struct connection *connection)
{
	struct thread_state *thread = &this_thread;
	struct thread_state saved = *thread;

	*thread = (struct thread_state){ .in_callback = true,
					 .serving = connection };
	if (connection) {
		thread->batching = connection->client;
		thread->batch_depth = 1;
	}
	return saved;
}

static inline __attribute__((always_inline)) void
callbacks_end(const struct thread_state *saved)
{
	struct thread_state *thread = &this_thread;

	batch_flush(thread);
	*thread = *saved;
}

/* Returns whether there are more. */
static inline __attribute__((always_inline)) bool
take_from(struct connection *connection, struct cds_list_head *list,
	  struct completions *batch)
{
	while (!cds_list_empty(list)) {
		struct call *call =
			cds_list_first_entry(list, struct call, link);
		struct completion *next = batch->end;

		if (next == batch->each + CALLBACKS_PER_BATCH)
			return true;
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it left the list
		if (call->done) {
			*next = (struct completion){ call->done, call->context,
						     call->status };
			batch->end++;
		}
		cds_list_del(&call->link);
		connection_put_call(connection, call);
	}
	return false;
}

static inline __attribute__((always_inline)) bool
take_completions(struct connection *connection, struct cds_list_head *list,
		 struct completions *batch)
{
	bool internal_too = list == &connection->done || connection->unattended;

	batch->end = batch->each;
	return (internal_too &&
		take_from(connection, &connection->done_internal, batch)) ||
	       take_from(connection, list, batch);
}

static inline int run_batch(const struct completions *batch)
{
	const struct completion *next = batch->each, *end = batch->end;
	int count = 0;

	for (; next != end; next++, count++)
		next->done(next->context, next->status);
	return count;
}

static __attribute__((noinline)) int run_the_rest(struct connection *connection,
						  struct cds_list_head *list)
{
	struct completions batch;
	int count = 0;
	bool more;

	do {
		connection_lock(connection);
		more = take_completions(connection, list, &batch);
		connection_unlock(connection);
		count += run_batch(&batch);
	} while (more);
	return count;
}

/* Called with the lock, which it drops. */
static inline __attribute__((always_inline)) int
run_callbacks(struct connection *connection, struct cds_list_head *list,
	      struct cds_list_head *tasks)
{
	struct completions batch;
	bool more = take_completions(connection, list, &batch);
	struct thread_state saved;
	int count = 0;

	connection_unlock(connection);
	if (batch.end == batch.each && !tasks)
		return 0;
	saved = callbacks_begin(connection);
	/* Tasks first, so that news of a connection precedes its replies. */
	if (tasks)
		count = tasks_run(tasks);
	count += run_batch(&batch);
	if (more)
		count += run_the_rest(connection, list);
	callbacks_end(&saved);
	return count;
}

static __attribute__((noinline)) int
run_with_tasks(struct connection *connection, struct cds_list_head *list,
	       struct cds_list_head *tasks)
{
	return run_callbacks(connection, list, tasks);
}

/* Puts them ahead of those that are there. */
static void take_tasks(struct cds_list_head *from, struct cds_list_head *to)
{
	cds_list_splice(from, to);
	CDS_INIT_LIST_HEAD(from);
}

/* The event thread hands back what it was doing for the application. */
static void resume_attendance(struct connection *connection)
{
	connection->unattended = false;
	connection_update_attendance(connection);
	connection_start_idle_checks(connection);
	if (!cds_list_empty(&connection->internal_tasks))
		connection_signal(connection);
}

int connection_progress(struct connection *connection, bool rearm)
{
	struct cds_list_head tasks;
	eventfd_t signals;

	connection_lock(connection);
	connection->attended = true;
	connection->attended_lately = true;
	if (connection->unattended)
		resume_attendance(connection);
	connection->in_progress = true;
	connection_poll(connection, rearm);
	connection->in_progress = false;
	/* Before the callbacks, which may be slow, so that others can help. */
	if (connection->conn.muted &&
	    hint_get(connection->poll_set.poller) == &this_thread)
		conn_mute(&connection->conn, false);

	if (!connection->signalled)
		return run_callbacks(connection, &connection->done, NULL);
	eventfd_read(connection->wake_fd, &signals);
	hint_set(connection->signalled, false);
	CDS_INIT_LIST_HEAD(&tasks);
	take_tasks(&connection->tasks, &tasks);
	take_tasks(&connection->internal_tasks, &tasks);
	return run_with_tasks(connection, &connection->done, &tasks);
}

int connection_run_background(struct connection *connection)
{
	CDS_LIST_HEAD(tasks);
	bool rebalance;
	int count;

	connection_lock(connection);
	rebalance = connection->wants_rebalance && !connection->conn.stopping;
	connection->wants_rebalance = false;
	if (connection->unattended)
		take_tasks(&connection->internal_tasks, &tasks);
	count = run_with_tasks(connection, &connection->done_in_background,
			       &tasks);
	if (rebalance)
		dispatch_rebalance(connection->client);
	return count;
}

void connection_background_due(struct loop_timer *timer)
{
	connection_run_background(
		caa_container_of(timer, struct connection, background));
}

int context_run_tasks(struct rpcrdma_context *context)
{
	struct thread_state saved = callbacks_begin(NULL);
	CDS_LIST_HEAD(tasks);
	int count;

	tasks_take(context, &tasks);
	count = tasks_run(&tasks);
	callbacks_end(&saved);
	return count;
}
