// SPDX-License-Identifier: BSD-3-Clause
/* Internal calls, tasks and listeners, which go on while nobody attends. */
#include <unistd.h>

#include "tests/sim/world.h"

#define CHAIN 2000

static atomic_uint steps, steps_on_library_thread;
static int woken;

static void begin(unsigned int nconnect)
{
	world_begin(&sim_mlx5);
	world.config.nconnect = nconnect;
	world_open();
	steps = steps_on_library_thread = 0;
	woken = 0;
}

static void note_step(void)
{
	steps_on_library_thread += rpcrdma_on_library_thread();
	steps++;
}

static void note_task(struct rpcrdma_task *task)
{
	(void)task;
	note_step();
}

static void call_on(void *context, int status);

static void start_internal_call(void)
{
	const struct rpcrdma_request null = { .size = sizeof(null),
					      .flags = RPCRDMA_CALL_INTERNAL,
					      .done = call_on };

	rpcrdma_submit(world.client, &null);
}

static void defer_on(struct rpcrdma_task *task)
{
	(void)task;
	start_internal_call();
}

static void call_on(void *context, int status)
{
	static struct rpcrdma_task task = { .run = defer_on };

	(void)context;
	if (status)
		return;
	note_step();
	if (steps < CHAIN)
		rpcrdma_defer_internal(world.client, &task, steps % 500 == 0);
}

/* At a step a tick it would outlast the watchdog. */
TEST(a_chain_of_internal_work_goes_on_while_the_application_is_idle)
{
	for (unsigned int nconnect = 1; nconnect <= 2; nconnect++) {
		struct job *ordinary;

		begin(nconnect);
		ordinary = job_start(PLAN());
		start_internal_call();
		AWAIT_IDLE(steps == CHAIN);
		assert_int_equal(steps_on_library_thread, CHAIN);
		assert_int_equal(ordinary->completions, 0);
		assert_int_equal(job_finish(ordinary), 0);
		world_end();
	}
}

TEST(an_application_that_attends_runs_internal_work_itself)
{
	begin(1);
	world_halt_event_thread();
	start_internal_call();
	AWAIT(steps >= 100);
	assert_int_equal(steps_on_library_thread, 0);
	world_resume_event_thread();
	AWAIT_IDLE(steps == CHAIN);
	world_end();
}

static void hand_over(struct rpcrdma_task *task)
{
	task->run = note_task;
	rpcrdma_defer(world.client, task, 0);
	note_step();
	rpcrdma_wake(world.client, &woken);
}

TEST(a_library_thread_leaves_ordinary_tasks_to_the_application)
{
	struct rpcrdma_task task = { .run = hand_over };

	begin(1);
	rpcrdma_defer_internal(world.client, &task, 0);
	AWAIT_IDLE(steps);
	sleep_for(150);
	assert_int_equal(steps, 1);
	assert_int_equal(rpcrdma_wait(world.client, &woken, -1), 0);
	AWAIT(steps == 2);
	assert_int_equal(steps_on_library_thread, 1);
	world_end();
}

static void dwell_and_defer(struct rpcrdma_task *task)
{
	note_step();
	usleep(100000);
	task->run = note_task;
	rpcrdma_defer_internal(world.client, task, FOREVER_MS);
}

TEST(close_waits_for_internal_work_and_runs_what_it_leaves)
{
	struct rpcrdma_task task = { .run = dwell_and_defer };

	begin(1);
	rpcrdma_defer_internal(world.client, &task, 0);
	AWAIT_IDLE(steps);
	world_close();
	assert_int_equal(steps, 2);
	world_end();
}

struct ear {
	struct rpcrdma_listener listener;
	struct ear *removes;
	bool dwells;
	atomic_uint begun, downs, ups;
};

static void hear(struct rpcrdma_listener *listener,
		 const struct rpcrdma_event *event)
{
	struct ear *ear = caa_container_of(listener, struct ear, listener);

	ear->begun++;
	if (ear->dwells)
		usleep(100000);
	if (ear->removes)
		rpcrdma_listener_remove(world.client, &ear->removes->listener);
	ear->removes = NULL;
	if (!event->up)
		ear->downs++;
	else if (ear->downs > ear->ups)
		ear->ups++;
}

static void count_event(void *context, const struct rpcrdma_event *event)
{
	(void)context;
	(void)event;
	note_step();
}

TEST(listeners_hear_of_a_reconnect_while_the_application_is_idle)
{
	struct ear ears[4] = { { .removes = &ears[0] },
			       { .removes = &ears[2] } };

	begin(1);
	rpcrdma_set_event_callback(world.client, count_event, NULL);
	for (int i = 0; i < 4; i++) {
		ears[i].listener.notify = hear;
		rpcrdma_listener_add(world.client, &ears[i].listener);
	}
	assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
	AWAIT_IDLE(ears[3].ups);
	assert_int_equal(ears[0].begun, 1);
	assert_int_equal(ears[1].ups, 1);
	assert_int_equal(ears[2].begun, 0);
	assert_int_equal(steps, 0);
	AWAIT(steps >= 2);
	assert_int_equal(steps_on_library_thread, 0);
	world_end();
}

TEST(removing_a_listener_waits_until_it_has_returned)
{
	struct ear ear = { .listener.notify = hear, .dwells = true };
	unsigned int heard;

	begin(1);
	rpcrdma_listener_add(world.client, &ear.listener);
	assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
	AWAIT_IDLE(ear.begun);
	rpcrdma_listener_remove(world.client, &ear.listener);
	heard = ear.downs + ear.ups;
	AWAIT(info(0).reconnects);
	world_end();
	assert_int_equal(ear.begun, heard);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(
			a_chain_of_internal_work_goes_on_while_the_application_is_idle),
		WORLD_TEST(
			an_application_that_attends_runs_internal_work_itself),
		WORLD_TEST(
			a_library_thread_leaves_ordinary_tasks_to_the_application),
		WORLD_TEST(
			close_waits_for_internal_work_and_runs_what_it_leaves),
		WORLD_TEST(
			listeners_hear_of_a_reconnect_while_the_application_is_idle),
		WORLD_TEST(removing_a_listener_waits_until_it_has_returned),
	};

	return RUN_TESTS(tests, argc, argv);
}
