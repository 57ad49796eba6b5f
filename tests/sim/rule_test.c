// SPDX-License-Identifier: BSD-3-Clause
/*
 * The endpoint's five rules (doc/architecture.md), each against the failure
 * that it comes from.
 */
#include "tests/sim/world.h"

/* A reference dropped without being taken is a use after free under ASan. */
TEST(rule1_removal_before_established_drops_no_reference)
{
	for (unsigned int i = 0; i < 6; i++) {
		const struct sim_profile *profile =
			i % 2 ? &sim_mlx5 : &sim_rxe;
		struct job *job;

		describe("%s, step %u", profile->name, SIM_STEP_ADDR + i / 2);
		world_begin(profile);
		world.clock_rate = 10;
		world_open();
		job = job_start(CHUNKY(.fate = JOB_DROPPED, .fate_times = 1));
		sim_remove_at(SIM_STEP_ADDR + i / 2);
		sim_hang_up(NULL);
		AWAIT_IDLE(sim_device_released(world.device));
		sim_device_add(profile, 1);
		assert_int_equal(job_finish(job), 0);
		world_end();
	}
}

TEST(rule1_close_finishes_from_every_state)
{
	static const char *const states[] = { "resolving", "routing",
					      "connecting", "opening" };

	for (unsigned int i = 0; i < CAA_ARRAY_SIZE(states); i++) {
		struct job *job;

		describe("%s", states[i]);
		world_begin(&sim_mlx5);
		world_open();
		job = job_start(CHUNKY(.fate = JOB_DROPPED));
		sim_server_pause(SIM_PAUSE_ALL);
		if (SIM_STEP_ADDR + i <= SIM_STEP_CONNECT)
			sim_stall(SIM_STEP_ADDR + i);
		sim_hang_up(NULL);
		AWAIT_IDLE((sim_stalled() || sim_server_waiting()) &&
			   in_state(0, states[i]));
		world_close();
		assert_int_equal(job->status, -ESHUTDOWN);
		world_end();
	}
}

/* The simulator fails a second destroy, one before the ack, and any reuse. */
TEST(rule2_a_synchronous_route_failure_destroys_the_id_once)
{
	unsigned int made;

	world_begin(&sim_mlx5);
	world.clock_rate = 10;
	world_open();
	made = sim_calls(SIM_CREATE_ID);
	sim_fail(SIM_RESOLVE_ROUTE, 0, 3, ENETUNREACH);
	assert_int_equal(
		job_run(CHUNKY(.fate = JOB_HUNG_UP_ON, .fate_times = 1)), 0);
	assert_int_equal(sim_failures(SIM_RESOLVE_ROUTE), 3);
	assert_true(sim_calls(SIM_CREATE_ID) >= made + 4);

	/* And a shutdown in the midst of such failures. */
	sim_fail(SIM_RESOLVE_ROUTE, 0, 1000000, ENETUNREACH);
	sim_hang_up(NULL);
	AWAIT_IDLE(sim_failures(SIM_RESOLVE_ROUTE) > 3);
	world_close();
	assert_int_equal(sim_calls(SIM_DESTROY_ID), sim_calls(SIM_CREATE_ID));
	world_end();
}

static void assert_sources(unsigned int first, const char *source)
{
	assert_true(sim_attempts() > first);
	for (unsigned int i = first; i < sim_attempts(); i++) {
		const struct sim_attempt attempt = sim_attempt(i);

		assert_string_equal(attempt.source, source);
	}
}

TEST(rule3_a_failed_attempt_leaves_no_source_behind)
{
	struct rpcrdma_connection_info now;
	uint64_t tried;

	world_begin(&sim_mlx5);
	sim_device_add(&sim_mlx5, 2);
	world.clock_rate = 10;
	world.config.remoteports = SERVER_A "~" SERVER_B;
	sim_cut(SERVER_B, SIM_LOSS_SILENT);
	world_open();

	/* The second connection has never worked, and now finds no device. */
	sim_route_from("192.0.2.9");
	tried = info(1).connect_attempts;
	AWAIT_IDLE(info(1).connect_attempts > tried + 3);
	now = info(1);
	assert_string_equal(now.local_address, "");
	assert_string_equal(now.device, "");

	sim_route_from(CLIENT_B);
	sim_mend(SERVER_B);
	AWAIT_IDLE(info(1).up || sim_attempts() > 1000);
	assert_sources(0, "");
	now = info(1);
	assert_string_equal(now.local_address, CLIENT_B);
	world_end();
}

TEST(rule3_the_source_stays_while_an_unsafe_call_is_in_doubt)
{
	unsigned int first;
	struct job *job;

	world_begin(&sim_mlx5);
	sim_device_add(&sim_mlx5, 2);
	world.clock_rate = 100;
	world_open();
	job = job_start(PLAN(.flags = RPCRDMA_CALL_UNSAFE, .fate = JOB_DROPPED,
			     .fate_times = 1));
	first = sim_attempts();
	world_remove(world.device);
	AWAIT(sim_attempts() > first + 20);
	assert_sources(first, CLIENT_A);
	world.device = sim_device_add(&sim_mlx5, 1);
	assert_int_equal(job_finish(job), 0);
	assert_false(job_record(job).moved);

	/* With nothing in doubt, another source is better than none. */
	job = job_start(PLAN(.fate = JOB_DROPPED, .fate_times = 1));
	world_remove(world.device);
	assert_int_equal(job_finish(job), 0);
	assert_string_equal(job_record(job).peer->client, CLIENT_B);
	world_end();
}

static void assert_quads_differ(void)
{
	uint32_t ports[RPCRDMA_MAX_CONNECTIONS];

	for (unsigned int i = 0; i < RPCRDMA_MAX_CONNECTIONS; i++) {
		struct job *job = job_start(
			PLAN(.flags = RPCRDMA_CALL_PINNED, .connection = i));

		assert_int_equal(job_finish(job), 0);
		ports[i] = job_record(job).peer->client_port;
		assert_int_equal(info(i).local_port, ports[i]);
		for (unsigned int j = 0; j < i; j++)
			assert_int_not_equal(ports[i], ports[j]);
	}
}

static bool all_are_back(void)
{
	for (unsigned int i = 0; i < RPCRDMA_MAX_CONNECTIONS; i++)
		if (!info(i).reconnects || !info(i).up)
			return false;
	return true;
}

static void open_many(void)
{
	world_begin(&sim_mlx5);
	world.config.nconnect = RPCRDMA_MAX_CONNECTIONS;
	world.config.localports = CLIENT_A;
	world.config.credits = 2;
	world_open();
	AWAIT(connections_up() == RPCRDMA_MAX_CONNECTIONS);
}

/* The simulator fails rdma_bind_addr(), REUSEADDR and a chosen source port. */
TEST(rule4_connections_that_reconnect_together_share_no_quad)
{
	open_many();
	assert_quads_differ();
	for (int i = 0; i < RPCRDMA_MAX_CONNECTIONS; i++)
		job_start(PLAN(.fate = JOB_DROPPED, .fate_times = 1));
	sim_hang_up(NULL);
	assert_int_equal(jobs_finish(), 0);
	AWAIT(all_are_back());
	assert_quads_differ();
	world_end();
}

TEST(rule4_an_unspecified_destination_is_refused)
{
	static const char *const servers[] = { "0.0.0.0",
					       "::", "::ffff:0.0.0.0" };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(servers); i++) {
		describe("%s", servers[i]);
		world_begin(&sim_mlx5);
		world.config.server = servers[i];
		assert_int_equal(world_try_open(), -EINVAL);
		assert_int_equal(sim_attempts(), 0);
		world_end();
	}
}

TEST(rule5_a_connection_that_loses_everything_is_replaced)
{
	for (int loss = SIM_LOSS_SILENT; loss <= SIM_LOSS_REPORTED; loss++) {
		unsigned int attempts;
		struct job *job;

		describe("loss %d", loss);
		world_begin(&sim_mlx5);
		world.clock_rate = 50;
		world_open();
		attempts = sim_attempts();
		sim_spoil(3, loss);
		job = job_start(
			CHUNKY(.fate = JOB_HUNG_UP_ON, .fate_times = 1));
		assert_int_equal(job_finish(job), 0);
		assert_true(sim_attempts() >= attempts + 4);
		/* It was never entrusted to those that gave no answer. */
		assert_int_equal(info(0).resends, 1);
		assert_int_equal(info(0).reconnects, 1);
		world_end();
	}
}

TEST(rule5_every_step_has_our_own_deadline)
{
	for (int step = SIM_STEP_ADDR; step <= SIM_STEP_CONNECT; step++) {
		unsigned int attempts;

		describe("step %d", step);
		world_begin(&sim_mlx5);
		world.clock_rate = 50;
		world_open();
		attempts = sim_attempts();
		sim_stall(step);
		sim_hang_up(NULL);
		AWAIT_IDLE(sim_attempts() > attempts + 2);
		sim_stall(SIM_STEP_NONE);
		assert_int_equal(job_run(CHUNKY()), 0);
		world_end();
	}
}

TEST(rule5_infiniband_gets_seconds_to_resolve_a_route)
{
	unsigned int before;
	uint64_t began;

	world_begin(&sim_mlx5_infiniband);
	world.clock_rate = 50;
	world_open();
	before = sim_attempts();
	sim_stall(SIM_STEP_ROUTE);
	began = library_ms();
	sim_hang_up(NULL);
	AWAIT_IDLE(strstr(info(0).last_error, "routing"));
	assert_true(library_ms() - began >= 5000);
	AWAIT_IDLE(sim_attempts() > before + 1 && sim_stalled());
	sim_resume();
	assert_int_equal(job_run(CHUNKY()), 0);
	world_end();
}

TEST(rule5_no_call_is_sent_before_a_null_is_answered)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world.clock_rate = 100;
	world_open();
	sim_server_pause(SIM_PAUSE_ALL);
	sim_hang_up(NULL);
	AWAIT(in_state(0, "opening") && sim_server_waiting());
	job = job_start(PLAN());
	run_for(3000);
	assert_int_equal(sim_server_stats.calls, 0);
	assert_false(info(0).up);
	sim_server_resume();
	assert_int_equal(job_finish(job), 0);
	world_end();
}

/* A slow machine only lengthens the time, so this bound is safe. */
TEST(rule5_resolutions_are_staggered)
{
	struct timespec start;

	clock_gettime(CLOCK_MONOTONIC, &start);
	open_many();
	assert_true(sim_attempt(RPCRDMA_MAX_CONNECTIONS - 1).time_ns /
			    1000000 >=
		    start.tv_sec * 1000ULL + start.tv_nsec / 1000000 +
			    RPCRDMA_MAX_CONNECTIONS);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(rule1_removal_before_established_drops_no_reference),
		WORLD_TEST(rule1_close_finishes_from_every_state),
		WORLD_TEST(
			rule2_a_synchronous_route_failure_destroys_the_id_once),
		WORLD_TEST(rule3_a_failed_attempt_leaves_no_source_behind),
		WORLD_TEST(
			rule3_the_source_stays_while_an_unsafe_call_is_in_doubt),
		WORLD_TEST(
			rule4_connections_that_reconnect_together_share_no_quad),
		WORLD_TEST(rule4_an_unspecified_destination_is_refused),
		WORLD_TEST(
			rule5_a_connection_that_loses_everything_is_replaced),
		WORLD_TEST(rule5_every_step_has_our_own_deadline),
		WORLD_TEST(rule5_infiniband_gets_seconds_to_resolve_a_route),
		WORLD_TEST(rule5_no_call_is_sent_before_a_null_is_answered),
		WORLD_TEST(rule5_resolutions_are_staggered),
	};

	return RUN_TESTS(tests, argc, argv);
}
