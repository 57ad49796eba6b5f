// SPDX-License-Identifier: BSD-3-Clause
/* When the cause of a lost connection names the MTU, and when it must not. */
#include "tests/sim/world.h"

#define ROUNDS 5

static atomic_uint losses, blames;

static void hear(void *context, const struct rpcrdma_event *event)
{
	(void)context;
	if (event->up)
		return;
	if ((event->error == -E2BIG) != !!strstr(event->cause, "MTU"))
		sim_violation("error %d for \"%s\"", event->error,
			      event->cause);
	blames += event->error == -E2BIG;
	losses++;
}

static void begin(unsigned int timeo_ms)
{
	losses = blames = 0;
	world_begin(&sim_mlx5);
	world.config.timeo_ms = timeo_ms;
	world.clock_rate = timeo_ms == FOREVER_MS ? 1 : 20;
}

static void open_and_listen(void)
{
	world_open();
	rpcrdma_set_event_callback(world.client, hear, NULL);
}

/* The server's adapter gives up on a call. Returns the events that blame. */
static unsigned int lose_often(const struct job_plan *lost,
			       const struct job_plan *between)
{
	struct job_plan plan = *lost;

	blames = 0;
	plan.fate = JOB_HUNG_UP_ON;
	plan.flags = RPCRDMA_CALL_PINNED;
	for (int round = 0; round < ROUNDS; round++) {
		unsigned int before = losses;

		assert_int_equal(job_run(&plan), -ENOTCONN);
		AWAIT(losses > before && info(0).up);
		assert_int_equal(job_run(between), 0);
	}
	return blames;
}

#define SMALL PLAN(.send_data = 100, .recv_data = 100)
#define READ PLAN(.recv_data = 9000)
#define WRITE PLAN(.send_data = 9000)

TEST(the_mtu_is_named_while_no_large_transfer_passes_that_way)
{
	begin(FOREVER_MS);
	open_and_listen();
	assert_int_equal(lose_often(SMALL, SMALL), 0);
	assert_int_equal(lose_often(READ, READ), 0);
	assert_int_equal(lose_often(WRITE, WRITE), 0);
	assert_int_not_equal(lose_often(READ, WRITE), 0);
	assert_int_not_equal(lose_often(WRITE, READ), 0);
	world_end();
}

TEST(a_resend_that_is_answered_clears_the_path)
{
	begin(FOREVER_MS);
	open_and_listen();
	for (int round = 0; round < ROUNDS; round++)
		assert_int_equal(
			job_run(PLAN(.reply_spare = 64 * KIB,
				     .fate = JOB_HUNG_UP_ON, .fate_times = 1)),
			0);
	AWAIT(losses >= ROUNDS);
	assert_int_equal(blames, 0);
	world_end();
}

TEST(a_server_that_keeps_restarting_is_no_matter_of_mtu)
{
	struct job *job;

	begin(FOREVER_MS);
	open_and_listen();
	job = job_start(CHUNKY(.fate = JOB_DROPPED, .fate_times = ROUNDS));
	for (unsigned int round = 1; round <= ROUNDS; round++) {
		uint64_t attempts;

		AWAIT(job_record(job).runs >= round);
		sim_server_listen(false);
		attempts = info(0).connect_attempts;
		sim_hang_up(NULL);
		AWAIT(info(0).connect_attempts > attempts + 1);
		sim_server_listen(true);
	}
	assert_int_equal(job_finish(job), 0);
	AWAIT(losses >= ROUNDS);
	assert_int_equal(blames, 0);
	world_end();
}

TEST(a_server_that_is_stuck_on_a_large_call_is_no_matter_of_mtu)
{
	begin(1000);
	open_and_listen();
	assert_int_equal(
		job_run(CHUNKY(.fate = JOB_DROPPED, .fate_times = ROUNDS)), 0);
	AWAIT(losses >= ROUNDS);
	assert_int_equal(blames, 0);
	world_end();
}

static enum sim_verdict lose_large_calls(struct sim_call *call, void *context)
{
	if (call->message_len > 1500 && !blames)
		return SIM_DROP;
	return job_serve(call, context);
}

TEST(a_large_probe_shows_that_large_calls_never_arrive)
{
	begin(1000);
	world.server.handle = lose_large_calls;
	open_and_listen();
	assert_int_equal(job_run(WRITE), 0);
	assert_int_not_equal(blames, 0);
	world_end();
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		WORLD_TEST(
			the_mtu_is_named_while_no_large_transfer_passes_that_way),
		WORLD_TEST(a_resend_that_is_answered_clears_the_path),
		WORLD_TEST(a_server_that_keeps_restarting_is_no_matter_of_mtu),
		WORLD_TEST(
			a_server_that_is_stuck_on_a_large_call_is_no_matter_of_mtu),
		WORLD_TEST(a_large_probe_shows_that_large_calls_never_arrive),
	};

	return RUN_TESTS(tests, argc, argv);
}
