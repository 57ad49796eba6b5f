// SPDX-License-Identifier: BSD-3-Clause
/* Devices that go, with drivers that wait for us and drivers that do not. */
#include "tests/sim/world.h"

static void assert_on(const struct sim_device *device)
{
	const struct rpcrdma_connection_info now = info(0);

	assert_string_equal(now.device, sim_device_name(device));
}

static void lose_the_only_device(void)
{
	struct sim_device *successor;
	struct job *sent, *later;

	world.clock_rate = 20;
	world_open();
	sent = job_start(CHUNKY(.library_buffer = true, .fate = JOB_DROPPED,
				.fate_times = 1));
	/* The id's own event must be enough. */
	sim_device_remove(world.device);
	AWAIT_IDLE(sim_device_released(world.device));
	assert_int_equal(sim_locked_bytes(), 0);
	later = job_start(CHUNKY(.library_buffer = true));

	successor = sim_device_add(&sim_irdma, 1);
	AWAIT_IDLE(job_record(sent).runs >= 2 && job_record(later).runs);
	assert_int_equal(jobs_finish(), 0);
	assert_on(successor);
}

TEST(an_idle_client_lets_go_and_takes_the_next_device)
{
	in_every_mode(lose_the_only_device);
}

static void lose_it_with_destructors_that_succeed(void)
{
	sim_allow_disassociated_destroy();
	lose_the_only_device();
}

TEST(libibverbs_may_free_what_an_adapter_took_away)
{
	in_every_memreg(lose_it_with_destructors_that_succeed);
}

TEST(a_removal_finishes_while_a_spare_device_stays)
{
	struct sim_device *spare;

	world_begin(&sim_rxe);
	spare = sim_device_add(&sim_rxe, 2);
	world.config.nconnect = 4;
	world.config.localports = CLIENT_A;
	world_open();
	AWAIT_IDLE(connections_up() == 4);
	sim_device_remove(world.device);
	AWAIT_IDLE(sim_device_released(world.device));
	world_remove(spare);
	AWAIT_IDLE(sim_device_released(spare));
	world_end();
}

TEST(a_device_that_we_do_not_use_is_not_held)
{
	struct sim_device *unused;

	world_begin(&sim_rxe);
	unused = sim_device_add(&sim_rxe, 2);
	world_open();
	world_remove(unused);
	AWAIT_IDLE(sim_device_released(unused));
	assert_int_equal(job_run(CHUNKY()), 0);
	assert_int_equal(info(0).reconnects, 0);
	world_end();
}

/* Between attempts there is no id to get an event. */
TEST(a_device_removed_during_an_outage_is_let_go)
{
	for (size_t i = 0; sim_profiles[i]; i++) {
		struct sim_device *successor;

		describe("%s", sim_profiles[i]->name);
		world_begin(sim_profiles[i]);
		world.clock_rate = 20;
		world_open();
		job_start(CHUNKY(.library_buffer = true, .fate = JOB_DROPPED,
				 .fate_times = 1));
		sim_server_listen(false);
		sim_hang_up(NULL);
		AWAIT_IDLE(sim_attempts() > 4 && !sim_live(SIM_ID));
		world_remove(world.device);
		AWAIT_IDLE(sim_device_released(world.device));
		successor = sim_device_add(sim_profiles[i], 1);
		sim_server_listen(true);
		assert_int_equal(jobs_finish(), 0);
		assert_on(successor);
		world_end();
	}
}

/* Only an id has opened it, so it is in no list of devices. */
TEST(a_device_removed_before_it_was_ever_used_is_let_go)
{
	struct sim_device *brief;

	world_begin(&sim_rxe);
	world.clock_rate = 20;
	world_open();
	world_remove(world.device);
	AWAIT_IDLE(sim_device_released(world.device));
	sim_stall(SIM_STEP_ROUTE);
	brief = sim_device_add(&sim_rxe, 1);
	AWAIT_IDLE(sim_stalled());
	world_remove(brief);
	AWAIT_IDLE(sim_device_released(brief));
	world_end();
}

/* The rescan that opened it could not yet replace the list that was held. */
TEST(a_device_that_only_a_rescan_has_opened_is_let_go)
{
	struct sim_device *brief;

	world_begin(&sim_mlx5);
	world_open();
	brief = sim_device_add(&sim_rxe, 2);
	sim_delay_teardown(true);
	sim_device_event(world.device, IBV_EVENT_DEVICE_FATAL);
	AWAIT_IDLE(sim_teardown_is_waiting());
	world_remove(brief);
	world_remove(world.device);
	sim_delay_teardown(false);
	AWAIT_IDLE(sim_device_released(brief));
	world_end();
}

static void close_without_a_device(void)
{
	struct job *job;

	world_open();
	job = job_start(CHUNKY(.library_buffer = true, .fate = JOB_HELD));
	world_remove(world.device);
	world_close();
	assert_int_equal(job->status, -ESHUTDOWN);
	AWAIT_IDLE(sim_device_released(world.device));
}

TEST(close_finishes_with_the_device_gone)
{
	in_every_mode(close_without_a_device);
}

TEST(every_client_of_a_device_lets_go)
{
	struct rpcrdma_client *first, *second;

	world_begin(&sim_rxe);
	world.config.memreg = RPCRDMA_MEMREG_POOL;
	world.clock_rate = 20;
	world_open();
	first = world.client;
	assert_int_equal(job_run(CHUNKY()), 0);
	assert_int_equal(rpcrdma_open(&world.config, &second), 0);
	world_remove(world.device);
	AWAIT_IDLE(sim_device_released(world.device));
	sim_device_add(&sim_rxe, 1);
	world.client = second;
	assert_int_equal(job_run(CHUNKY()), 0);
	world_close();
	world.client = first;
	assert_int_equal(job_run(CHUNKY()), 0);
	world_end();
}

/* Its descriptors stay readable, and each read fails. */
TEST(a_disassociated_device_is_not_polled_for_ever)
{
	unsigned int reads;

	world_begin(&sim_mlx5);
	world_open();
	sim_delay_teardown(true);
	world_remove(world.device);
	AWAIT(sim_teardown_is_waiting());
	run_for(50);
	reads = sim_calls(SIM_GET_ASYNC_EVENT) + sim_calls(SIM_GET_CQ_EVENT);
	sim_delay_teardown(false);
	assert_in_range(reads, 1, 100);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(an_idle_client_lets_go_and_takes_the_next_device),
		WORLD_TEST(libibverbs_may_free_what_an_adapter_took_away),
		WORLD_TEST(a_removal_finishes_while_a_spare_device_stays),
		WORLD_TEST(a_device_that_we_do_not_use_is_not_held),
		WORLD_TEST(a_device_removed_during_an_outage_is_let_go),
		WORLD_TEST(a_device_removed_before_it_was_ever_used_is_let_go),
		WORLD_TEST(a_device_that_only_a_rescan_has_opened_is_let_go),
		WORLD_TEST(close_finishes_with_the_device_gone),
		WORLD_TEST(every_client_of_a_device_lets_go),
		WORLD_TEST(a_disassociated_device_is_not_polled_for_ever),
	};

	return RUN_TESTS(tests, argc, argv);
}
