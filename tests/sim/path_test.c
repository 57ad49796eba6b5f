// SPDX-License-Identifier: BSD-3-Clause
/* Several connections: sharing the load, and failing over. */
#include "rpc/client.h"
#include "tests/sim/world.h"

#define PINNED RPCRDMA_CALL_PINNED

static struct sim_device *second_device;

/* A path whose first attempt failed is held off, which the API does not show.
 */
static bool takes_load(unsigned int connection)
{
	return info(connection).up &&
	       !hint_get(world.client->connections[connection]->held_off);
}

/* Connection 0 is A to A, and connection 1 is B to B. */
static void open_two_paths(uint32_t flags)
{
	world_begin(&sim_mlx5);
	second_device = sim_device_add(&sim_rxe, 2);
	world.config.remoteports = SERVER_A "-" SERVER_B;
	world.config.localports = CLIENT_A "~" CLIENT_B;
	world.config.flags = flags;
	world.clock_rate = 20;
	world_open();
	AWAIT(takes_load(0) && takes_load(1));
}

static bool ran_on(const struct job *job, const char *server)
{
	const struct sim_peer *peer = job_record(job).peer;

	return peer && !strcmp(peer->server, server);
}

/* Starts one call on each path, and returns the one on B. */
static struct job *start_on_both(uint32_t flags)
{
	const struct job_plan *plan =
		CHUNKY(.flags = flags, .fate = JOB_HELD, .fate_times = 1,
		       .library_buffer = true);
	struct job *first = job_start(plan), *second = job_start(plan);

	assert_true(ran_on(first, SERVER_B) != ran_on(second, SERVER_B));
	return ran_on(first, SERVER_B) ? first : second;
}

TEST(connections_take_the_addresses_in_turn)
{
	world_begin(&sim_mlx5);
	sim_device_add(&sim_mlx5, 2);
	world.config.remoteports = SERVER_A "~" SERVER_B;
	world.config.localports = CLIENT_A "-" CLIENT_B;
	world.config.nconnect = 5;
	world_open();
	AWAIT(connections_up() == 5);
	for (unsigned int i = 0; i < 5; i++) {
		struct job *job =
			job_start(PLAN(.flags = PINNED, .connection = i));

		assert_int_equal(job_finish(job), 0);
		assert_true(ran_on(job, i % 2 ? SERVER_B : SERVER_A));
		assert_string_equal(job_record(job).peer->client,
				    i % 2 ? CLIENT_B : CLIENT_A);
	}
	world_end();
}

TEST(load_goes_to_the_least_busy_connection)
{
	open_two_paths(0);
	for (int i = 0; i < 6; i++)
		job_start(PLAN(.flags = PINNED, .fate = JOB_HELD));
	for (int i = 0; i < 6; i++)
		assert_true(
			ran_on(job_start(PLAN(.fate = JOB_HELD)), SERVER_B));
	start_on_both(0);
	sim_server_resume();
	assert_int_equal(jobs_finish(), 0);
	world_end();
}

TEST(open_succeeds_with_one_path_dead)
{
	world_begin(&sim_mlx5);
	world.config.remoteports = SERVER_A "~" SERVER_B;
	world.clock_rate = 50;
	sim_cut(SERVER_A, SIM_LOSS_SILENT);
	world_open();
	for (int i = 0; i < 4; i++)
		assert_int_equal(job_run(CHUNKY()), 0);
	assert_false(info(0).up);
	world_end();
}

TEST(calls_move_once_the_dead_qp_is_destroyed)
{
	struct job *job;

	open_two_paths(0);
	job = start_on_both(0);
	sim_delay_teardown(true);
	world_remove(second_device);
	AWAIT_IDLE(sim_teardown_is_waiting());
	sleep_for(200);
	assert_int_equal(job_record(job).runs, 1);
	sim_delay_teardown(false);
	AWAIT_IDLE(ran_on(job, SERVER_A));
	sim_server_resume();
	assert_int_equal(jobs_finish(), 0);
	AWAIT_IDLE(sim_device_released(second_device));
	world_end();
}

TEST(waiting_calls_take_the_first_path_to_return)
{
	open_two_paths(0);
	start_on_both(0);
	sim_cut(SERVER_A, SIM_LOSS_REPORTED);
	sim_cut(SERVER_B, SIM_LOSS_REPORTED);
	AWAIT(!connections_up());
	for (int i = 0; i < 6; i++)
		job_start(CHUNKY());
	sim_mend(SERVER_B);
	assert_int_equal(jobs_finish(), 0);
	world_end();
}

/* Two calls at once, so that the least busy rule would use both paths. */
static bool path_b_takes_load(void)
{
	struct job *first = job_start(PLAN(.fate = JOB_HELD));
	struct job *second = job_start(PLAN(.fate = JOB_HELD));

	sim_server_resume();
	assert_int_equal(jobs_finish(), 0);
	sleep_for(50);
	return ran_on(first, SERVER_B) || ran_on(second, SERVER_B);
}

TEST(a_path_that_returns_takes_load_after_a_hold_off)
{
	uint64_t returned;

	open_two_paths(0);
	world_remove(second_device);
	AWAIT(!info(1).up);
	assert_false(path_b_takes_load());
	returned = library_ms();
	sim_device_add(&sim_rxe, 2);
	AWAIT_IDLE(info(1).up);
	AWAIT(path_b_takes_load());
	assert_true(library_ms() - returned >= 1000);
	world_end();
}

TEST(an_unsafe_call_in_doubt_waits_for_its_own_path)
{
	struct job *job;

	open_two_paths(0);
	job = start_on_both(RPCRDMA_CALL_UNSAFE);
	sim_cut(SERVER_B, SIM_LOSS_REPORTED);
	sim_server_resume();
	AWAIT(info(1).connect_attempts > 3);
	assert_int_equal(job_record(job).runs, 1);
	/* One that was never sent may go anywhere. */
	for (int i = 0; i < 4; i++)
		assert_int_equal(job_run(PLAN(.flags = RPCRDMA_CALL_UNSAFE)),
				 0);
	sim_mend(SERVER_B);
	assert_int_equal(jobs_finish(), 0);
	assert_false(job_record(job).moved);
	world_end();
}

TEST(an_unsafe_call_moves_if_the_user_allows_it)
{
	struct job *job;

	open_two_paths(RPCRDMA_FAILOVER_UNSAFE);
	job = start_on_both(RPCRDMA_CALL_UNSAFE);
	sim_cut(SERVER_B, SIM_LOSS_REPORTED);
	sim_server_resume();
	assert_int_equal(jobs_finish(), 0);
	assert_true(job_record(job).moved);
	world_end();
}

TEST(a_pinned_call_fails_with_its_connection)
{
	struct job *job;

	open_two_paths(0);
	job = job_start(
		CHUNKY(.flags = PINNED, .connection = 1, .fate = JOB_DROPPED));
	sim_cut(SERVER_B, SIM_LOSS_REPORTED);
	assert_int_equal(job_finish(job), -ENOTCONN);
	assert_int_equal(job_record(job).runs, 1);
	assert_int_equal(job_run(PLAN(.flags = PINNED, .connection = 1)),
			 -ENOTCONN);
	assert_int_equal(job_run(PLAN(.flags = PINNED, .connection = 0)), 0);
	world_end();
}

TEST(only_admitted_connections_carry_unpinned_calls)
{
	struct job *job;

	open_two_paths(RPCRDMA_ADMIT_MANUALLY);
	job = job_start(PLAN());
	assert_int_equal(job_run(PLAN(.flags = PINNED, .connection = 0)), 0);
	assert_int_equal(job_run(PLAN(.flags = PINNED, .connection = 1)), 0);
	assert_int_equal(job_record(job).runs, 0);

	assert_int_equal(rpcrdma_connection_admit(world.client, 1, 1), 0);
	assert_int_equal(job_finish(job), 0);
	assert_true(ran_on(job, SERVER_B));
	assert_true(info(1).admitted && !info(0).admitted);

	assert_int_equal(rpcrdma_connection_admit(world.client, 0, 1), 0);
	assert_int_equal(rpcrdma_connection_admit(world.client, 1, 0), 0);
	assert_false(path_b_takes_load());
	assert_int_equal(rpcrdma_connection_admit(world.client, 2, 1), -EINVAL);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(connections_take_the_addresses_in_turn),
		WORLD_TEST(load_goes_to_the_least_busy_connection),
		WORLD_TEST(open_succeeds_with_one_path_dead),
		WORLD_TEST(calls_move_once_the_dead_qp_is_destroyed),
		WORLD_TEST(waiting_calls_take_the_first_path_to_return),
		WORLD_TEST(a_path_that_returns_takes_load_after_a_hold_off),
		WORLD_TEST(an_unsafe_call_in_doubt_waits_for_its_own_path),
		WORLD_TEST(an_unsafe_call_moves_if_the_user_allows_it),
		WORLD_TEST(a_pinned_call_fails_with_its_connection),
		WORLD_TEST(only_admitted_connections_carry_unpinned_calls),
	};

	return RUN_TESTS(tests, argc, argv);
}
