// SPDX-License-Identifier: BSD-3-Clause
/* Which thread polls for a waiter, and which connection gets what work. */
#include <poll.h>
#include <pthread.h>
#include <sys/param.h>

#include "rpc/context.h"
#include "tests/sim/world.h"

#define CONNECTIONS 3
#define ON(index, ...)                                                         \
	PLAN(.flags = RPCRDMA_CALL_PINNED, .connection = (index), __VA_ARGS__)

/* A thread that submits one job on its own connection, and waits for it. */
static struct caller {
	struct job *job;
	pthread_t thread;
	pthread_t ran_on;
	int flag;
	int status;
} callers[CONNECTIONS];

static void open_with(enum rpcrdma_wait_mode wait)
{
	world_begin(&sim_mlx5);
	world.config.nconnect = CONNECTIONS;
	world.config.wait = wait;
	world_open();
	AWAIT(connections_up() == CONNECTIONS);
}

static void wake_caller(struct job *job)
{
	struct caller *caller = &callers[job->plan.connection];

	caller->ran_on = pthread_self();
	rpcrdma_wake(job->client, &caller->flag);
}

static void *call_and_wait(void *argument)
{
	struct caller *caller = argument;

	caller->status = job_submit(caller->job);
	if (!caller->status)
		caller->status = rpcrdma_wait(world.client, &caller->flag, -1);
	return NULL;
}

static void start_caller(const struct job_plan *plan,
			 void (*then)(struct job *job))
{
	struct caller *caller = &callers[plan->connection];

	*caller = (struct caller){ .job = job_create(plan) };
	caller->job->then = then;
	assert_int_equal(
		pthread_create(&caller->thread, NULL, call_and_wait, caller),
		0);
}

/* Returns its job's status. */
static int join_caller(unsigned int index)
{
	pthread_join(callers[index].thread, NULL);
	assert_int_equal(callers[index].status, 0);
	return callers[index].job->status;
}

static bool readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

/* None, while there is an event that is about to wake one. */
static unsigned int pollers_asleep(void)
{
	if (readable(rpcrdma_fd(world.client)))
		return 0;
	for (unsigned int i = 0; i < CONNECTIONS; i++)
		if (readable(rpcrdma_connection_fd(world.client, i)))
			return 0;
	return hint_get(rpcrdma_context_of(world.client)->nr_asleep);
}

/* The server holds their calls, in the order of their connections. */
static void start_sleepers(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		start_caller(ON(i, .fate = JOB_HELD), wake_caller);
		AWAIT_IDLE(sim_server_waiting() == i + 1 &&
			   pollers_asleep() == i + 1);
	}
}

static atomic_bool dwelling;

static void dwell_then_wake(struct job *job)
{
	dwelling = true;
	while (dwelling)
		sleep_briefly();
	wake_caller(job);
}

TEST(a_blocking_call_does_not_wait_for_another_threads_callback)
{
	for (unsigned int wait = 0; wait <= RPCRDMA_WAIT_SPIN; wait++) {
		describe("wait mode %u", wait);
		open_with(wait);
		start_caller(ON(0, .fate = JOB_ANSWERED), dwell_then_wake);
		AWAIT_IDLE(dwelling);
		assert_int_equal(job_run(ON(1, .recv_data = 20000)), 0);
		dwelling = false;
		assert_int_equal(join_caller(0), 0);
		world_end();
	}
}

TEST(each_caller_takes_its_own_reply)
{
	open_with(RPCRDMA_WAIT_EVENT);
	/* It would poll for a call that is slow. */
	world_halt_event_thread();
	for (int round = 0; round < 20; round++) {
		start_sleepers(CONNECTIONS);
		for (unsigned int i = CONNECTIONS; i--;) {
			AWAIT_IDLE(pollers_asleep() == i + 1);
			assert_true(sim_server_release(i));
			assert_int_equal(join_caller(i), 0);
			assert_true(pthread_equal(callers[i].ran_on,
						  callers[i].thread));
		}
	}
	world_end();
}

static atomic_uint tasks_run;

static void count_task(struct rpcrdma_task *task)
{
	(void)task;
	tasks_run++;
}

TEST(the_last_waiter_serves_the_whole_context)
{
	struct rpcrdma_task task = { .run = count_task };

	open_with(RPCRDMA_WAIT_EVENT);
	world_halt_event_thread();
	start_sleepers(2);
	assert_true(sim_server_release(0));
	assert_int_equal(join_caller(0), 0);
	for (unsigned int i = 0; i < CONNECTIONS; i++) {
		struct job *job = job_start(ON(i, .fate = JOB_ANSWERED));

		AWAIT_IDLE(job->completions);
		assert_int_equal(job->status, 0);
	}
	tasks_run = 0;
	rpcrdma_context_defer(rpcrdma_context_of(world.client), &task, 0);
	AWAIT_IDLE(tasks_run);

	/* No reply will come, so only the kick can end its sleep. */
	AWAIT_IDLE(pollers_asleep() == 1);
	rpcrdma_wake(world.client, &callers[1].flag);
	join_caller(1);
	sim_server_resume();
	assert_int_equal(jobs_finish(), 0);
	world_end();
}

TEST(a_poll_completes_calls_and_leaves_the_descriptor_for_progress)
{
	struct job *job;
	int fd;

	open_with(RPCRDMA_WAIT_EVENT);
	world_halt_event_thread();
	fd = rpcrdma_connection_fd(world.client, 1);
	job = job_start(ON(1, .fate = JOB_ANSWERED));
	assert_true(rpcrdma_connection_poll(world.client, 1) > 0);
	assert_int_equal(job->completions, 1);
	assert_true(readable(fd));
	rpcrdma_connection_progress(world.client, 1);
	assert_false(readable(fd));
	assert_int_equal(rpcrdma_connection_poll(world.client, CONNECTIONS),
			 -EINVAL);
	world_end();
}

static void assert_descriptor_tells_of(unsigned int connection)
{
	int fd = rpcrdma_fd(world.client);
	struct job *job;

	world_halt_event_thread();
	while (readable(fd))
		rpcrdma_progress(world.client, 0);
	job = job_start(ON(connection, .fate = JOB_ANSWERED));
	assert_true(readable(fd));
	assert_int_equal(job_finish(job), 0);
	world_resume_event_thread();
}

TEST(the_descriptor_has_a_connection_back_when_its_waiter_leaves)
{
	open_with(RPCRDMA_WAIT_EVENT);
	start_sleepers(CONNECTIONS);
	assert_true(sim_server_release(2));
	assert_int_equal(join_caller(2), 0);
	assert_int_equal(rpcrdma_connection_drop(world.client, 1), 0);
	assert_int_equal(join_caller(1), -ENOTCONN);
	sim_server_resume();
	assert_int_equal(join_caller(0), 0);
	AWAIT(connections_up() == CONNECTIONS);
	for (unsigned int i = 0; i < CONNECTIONS; i++)
		assert_descriptor_tells_of(i);
	world_end();
}

static struct rpcrdma_task tasks[8];
static atomic_bool out_of_order;

static void check_order(struct rpcrdma_task *task)
{
	if (task != &tasks[tasks_run++])
		out_of_order = true;
}

static void *defer_all(void *unused)
{
	(void)unused;
	tasks_run = 0;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(tasks); i++) {
		tasks[i].run = check_order;
		rpcrdma_defer(world.client, &tasks[i], 0);
	}
	return NULL;
}

static void *serve_each(void *counts)
{
	for (unsigned int i = 0; i < CONNECTIONS; i++)
		((int *)counts)[i] +=
			rpcrdma_connection_progress(world.client, i);
	return NULL;
}

static void on_new_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
	pthread_join(thread, NULL);
}

TEST(tasks_take_the_connections_in_turn_and_keep_their_order)
{
	int counts[CONNECTIONS] = { 0 };

	open_with(RPCRDMA_WAIT_EVENT);
	for (unsigned int i = 0; i < CONNECTIONS; i++) {
		defer_all(NULL);
		on_new_thread(serve_each, counts);
	}
	for (unsigned int i = 0; i < CONNECTIONS; i++)
		assert_int_equal(counts[i], CAA_ARRAY_SIZE(tasks));
	assert_false(out_of_order);
	world_end();
}

static void *serve_around_tasks(void *counts)
{
	for (unsigned int i = 0; i < CONNECTIONS; i++) {
		/* Twice, which no order of turns would satisfy. */
		for (int round = 0; round < 2; round++) {
			rpcrdma_connection_progress(world.client, i);
			defer_all(NULL);
			((int *)counts)[i] +=
				rpcrdma_connection_progress(world.client, i);
		}
	}
	return NULL;
}

TEST(a_task_stays_with_the_connection_that_its_thread_serves)
{
	int counts[CONNECTIONS] = { 0 };

	open_with(RPCRDMA_WAIT_EVENT);
	on_new_thread(serve_around_tasks, counts);
	for (unsigned int i = 0; i < CONNECTIONS; i++)
		assert_int_equal(counts[i], 2 * CAA_ARRAY_SIZE(tasks));
	world_end();
}

/* How many calls of such a batch the busiest connection gets. */
static uint64_t most_on_one(unsigned int calls, const struct job_plan *plan)
{
	uint64_t before[CONNECTIONS], most = 0;

	for (unsigned int i = 0; i < CONNECTIONS; i++)
		before[i] = info(i).calls;
	rpcrdma_batch_begin(world.client);
	while (calls--)
		job_start(plan);
	rpcrdma_batch_end(world.client);
	assert_int_equal(jobs_finish(), 0);
	for (unsigned int i = 0; i < CONNECTIONS; i++)
		most = MAX(most, info(i).calls - before[i]);
	return most;
}

TEST(a_batch_keeps_small_calls_together_and_spreads_large_ones)
{
	open_with(RPCRDMA_WAIT_EVENT);
	assert_int_equal(most_on_one(12, PLAN(.recv_data = 100)), 12);
	assert_int_equal(most_on_one(40, PLAN(.recv_data = 100)), 16);
	assert_int_equal(most_on_one(6, PLAN(.recv_data = 64 * KIB)), 2);
	assert_int_equal(most_on_one(6, PLAN(.send_data = 64 * KIB)), 2);
	/* One credit is the probe's. */
	sim_server_grant(5);
	for (unsigned int i = 0; i < CONNECTIONS; i++)
		assert_int_equal(job_run(ON(i, .fate = JOB_ANSWERED)), 0);
	assert_int_equal(most_on_one(12, PLAN(.recv_data = 100)), 4);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(
			a_blocking_call_does_not_wait_for_another_threads_callback),
		WORLD_TEST(each_caller_takes_its_own_reply),
		WORLD_TEST(the_last_waiter_serves_the_whole_context),
		WORLD_TEST(
			a_poll_completes_calls_and_leaves_the_descriptor_for_progress),
		WORLD_TEST(
			the_descriptor_has_a_connection_back_when_its_waiter_leaves),
		WORLD_TEST(
			tasks_take_the_connections_in_turn_and_keep_their_order),
		WORLD_TEST(
			a_task_stays_with_the_connection_that_its_thread_serves),
		WORLD_TEST(
			a_batch_keeps_small_calls_together_and_spreads_large_ones),
	};

	return RUN_TESTS(tests, argc, argv);
}
