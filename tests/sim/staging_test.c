// SPDX-License-Identifier: BSD-3-Clause
/* Calls that are copied through memory of the library's, which stays
 * registered. */
#include "tests/sim/world.h"

static void open_within(size_t limit, unsigned int nconnect)
{
	sim_limit_locked_bytes(limit);
	world.config.credits = 0;
	world.config.nconnect = nconnect;
	world.server.no_private_data = true;
	world_open();
	AWAIT(connections_up() == nconnect);
}

/* What an open, a listing, a link and writes of each size look like. */
static void do_what_a_mount_does(void)
{
	for (int i = 0; i < 4; i++) {
		job_start(PLAN(.send_filler = 1500, .recv_filler = 1500));
		job_start(PLAN(.recv_filler = 1000, .reply_spare = 128 * KIB));
		job_start(PLAN(.recv_data = 4 * KIB));
		job_start(PLAN(.recv_data = 32 * KIB));
		for (uint32_t size = 4 * KIB; size <= MIB; size *= 4)
			job_start(PLAN(.send_data = size, .recv_filler = 1100));
	}
	assert_int_equal(jobs_finish(), 0);
}

static uint64_t registrations_for_calls(void)
{
	uint64_t count = 0;

	for (unsigned int i = 0; i < world.config.nconnect; i++)
		count += info(i).registrations;
	return count;
}

static void keep_up_a_load(size_t limit, unsigned int nconnect)
{
	uint64_t before;

	open_within(limit, nconnect);
	/* Far more at once than the round that is measured. */
	sim_server_pause(SIM_PAUSE_CALLS);
	for (unsigned int i = 0; i < 32; i++)
		job_start(PLAN(.send_data = MIB));
	for (unsigned int i = 0; i < 16 * nconnect && !limit; i++)
		job_start(PLAN(.send_filler = 1500, .recv_filler = 1500));
	sim_server_resume();
	assert_int_equal(jobs_finish(), 0);
	before = sim_commands().registrations;
	do_what_a_mount_does();
	assert_int_equal(sim_commands().registrations, before);
	assert_int_equal(registrations_for_calls(), 0);
	assert_true(!limit || sim_locked_bytes() < limit / 16 * 9);
}

TEST(a_steady_load_registers_nothing)
{
	const enum rpcrdma_memreg modes[] = { RPCRDMA_MEMREG_AUTO,
					      RPCRDMA_MEMREG_POOL };

	for (unsigned int i = 0; i < 8; i++) {
		describe("case %u", i);
		world_begin(&sim_mlx5);
		world.config.memreg = modes[i & 1];
		keep_up_a_load(i & 2 ? 8 * MIB : 0, i & 4 ? 16 : 1);
		world_end();
	}
}

TEST(without_windows_small_calls_register_nothing)
{
	for (size_t limit = 0; limit <= 8 * MIB; limit += 4 * MIB) {
		world_begin(&sim_bnxt_re);
		open_within(limit, 4);
		for (int i = 0; i < 8; i++) {
			job_start(PLAN(.send_data = 8 * KIB));
			job_start(PLAN(.recv_data = 8 * KIB));
			job_start(
				PLAN(.send_filler = 1500, .recv_filler = 1500));
		}
		assert_int_equal(jobs_finish(), 0);
		assert_int_equal(registrations_for_calls(), 0);
		world_end();
	}
}

static void write_with_no_room_left(void)
{
	open_within(8 * MIB, 4);
	sim_exhaust_locked_memory();
	for (int i = 0; i < 9; i++)
		job_start(PLAN(.send_data = MIB, .recv_filler = 1100));
	job_start(PLAN(.send_data = MIB, .send_filler = 1100));
	job_start(PLAN(.recv_data = MIB));
	job_start(PLAN(.recv_filler = 100 * KIB));
	assert_int_equal(jobs_finish(), 0);
	for (unsigned int i = 0; i < 4; i++)
		assert_int_equal(info(i).reconnects, 0);
}

TEST(no_call_fails_when_others_have_locked_all_the_rest)
{
	struct sim_profile old_bnxt_re = sim_bnxt_re, faulty = sim_mlx5;

	in_every_memreg(write_with_no_room_left);
	old_bnxt_re.says_efault_at_limit = true;
	faulty.windows = SIM_WINDOWS_FAIL;
	for (int i = 0; i < 2; i++) {
		describe("case %d", i);
		world_begin(i ? &faulty : &old_bnxt_re);
		write_with_no_room_left();
		world_end();
	}
}

TEST(a_new_device_gets_a_reserve_too)
{
	world_begin(&sim_mlx5);
	open_within(8 * MIB, 1);
	do_what_a_mount_does();
	world_remove(world.device);
	AWAIT(sim_device_released(world.device));
	world.device = sim_device_add(&sim_mlx5, 1);
	AWAIT(info(0).reconnects);
	sim_exhaust_locked_memory();
	assert_int_equal(job_run(PLAN(.send_data = MIB)), 0);
	world_end();
}

TEST(a_busy_reserve_leaves_room_for_a_second_context)
{
	struct rpcrdma_client *first;

	world_begin(&sim_mlx5);
	keep_up_a_load(8 * MIB, 1);
	first = world.client;
	assert_int_equal(rpcrdma_open(&world.config, &world.client), 0);
	sim_exhaust_locked_memory();
	assert_int_equal(job_run(PLAN(.send_data = MIB)), 0);
	rpcrdma_close(first);
	world_end();
}

static struct job *start_on(unsigned int connection, enum job_fate fate)
{
	return job_start(PLAN(.send_data = MIB, .flags = RPCRDMA_CALL_PINNED,
			      .connection = connection, .fate = fate));
}

TEST(connections_take_turns_at_the_reserve)
{
	struct job *other;

	world_begin(&sim_mlx5);
	open_within(8 * MIB, 2);
	sim_exhaust_locked_memory();
	for (int i = 0; i < 8; i++)
		start_on(0, JOB_HELD);
	other = start_on(1, JOB_ANSWERED);
	/* The second of the eight was waiting before it. */
	for (int i = 0; i < 2; i++)
		AWAIT(sim_server_release(0));
	assert_int_equal(job_finish(other), 0);
	assert_true(jobs_pending() >= 6);
	world_end();
}

TEST(a_waiter_that_leaves_does_not_hold_up_the_next)
{
	struct job *cancelled, *next;

	world_begin(&sim_mlx5);
	open_within(8 * MIB, 3);
	sim_exhaust_locked_memory();
	start_on(0, JOB_HELD);
	cancelled = start_on(1, JOB_ANSWERED);
	next = start_on(2, JOB_ANSWERED);
	assert_int_equal(rpcrdma_cancel(world.client, cancelled), 1);
	assert_true(sim_server_release(0));
	assert_int_equal(job_finish(next), 0);
	world_end();
}

TEST(a_silent_server_does_not_keep_the_reserve_from_others)
{
	world_begin(&sim_mlx5);
	world.clock_rate = 50;
	open_within(8 * MIB, 2);
	start_on(0, JOB_HELD);
	assert_int_equal(job_finish(start_on(1, JOB_ANSWERED)), 0);
	assert_int_equal(info(1).registrations, 1);
	world_end();
}

TEST(each_of_many_contexts_finds_room)
{
	struct rpcrdma_client *clients[6];

	world_begin(&sim_mlx5);
	sim_limit_locked_bytes(8 * MIB);
	world.config.credits = 0;
	world_start();
	for (size_t i = 0; i < CAA_ARRAY_SIZE(clients); i++)
		assert_int_equal(rpcrdma_open(&world.config, &clients[i]), 0);
	for (size_t i = 0; i < CAA_ARRAY_SIZE(clients); i++) {
		world.client = clients[i];
		assert_int_equal(job_run(PLAN(.send_data = MIB)), 0);
		assert_int_equal(job_run(PLAN(.recv_data = MIB)), 0);
	}
	for (size_t i = 0; i + 1 < CAA_ARRAY_SIZE(clients); i++)
		rpcrdma_close(clients[i]);
	world_end();
}

static void use_a_dax_mapping(void)
{
	world_open();
	for (uint32_t size = 20000; size < 4 * MIB; size *= 12) {
		struct job *job =
			job_create(PLAN(.send_data = size, .recv_data = size));

		sim_make_unpinnable(job->memory, 2 * size);
		assert_int_equal(job_call(job), 0);
		sim_make_unpinnable(NULL, 0);
	}
	assert_int_equal(info(0).reconnects, 0);
}

TEST(memory_that_no_adapter_can_pin_is_copied)
{
	in_every_memreg(use_a_dax_mapping);
}

TEST(calls_are_resent_before_their_windows_are_destroyed)
{
	const unsigned int windows = 3 * 60 + 1; /* with the self-test's */

	world_begin(&sim_mlx5);
	world.config.credits = 64;
	world_open();
	for (int i = 0; i < 60; i++)
		job_start(CHUNKY(.fate = JOB_DROPPED, .fate_times = 1));
	assert_int_equal(sim_live(SIM_MW), windows);
	sim_stick_windows(true);
	sim_hang_up(NULL);
	assert_int_equal(jobs_finish(), 0);
	assert_int_equal(sim_live(SIM_MW), 2 * windows);
	sim_stick_windows(false);
	AWAIT(sim_live(SIM_MW) == windows);
	world_end();
}

TEST(a_buffer_can_be_released_while_old_windows_remain)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world.config.credits = 64;
	world_open();
	for (int i = 0; i < 30; i++)
		job = job_start(CHUNKY(.library_buffer = true,
				       .fate = JOB_DROPPED,
				       .flags = RPCRDMA_CALL_PINNED));
	sim_set_command_cost(1000);
	sim_hang_up(NULL);
	assert_int_equal(job_finish(job), -ENOTCONN);
	assert_int_equal(rpcrdma_buffer_release(world.client, job->memory), 0);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_steady_load_registers_nothing),
		WORLD_TEST(without_windows_small_calls_register_nothing),
		WORLD_TEST(no_call_fails_when_others_have_locked_all_the_rest),
		WORLD_TEST(a_new_device_gets_a_reserve_too),
		WORLD_TEST(a_busy_reserve_leaves_room_for_a_second_context),
		WORLD_TEST(connections_take_turns_at_the_reserve),
		WORLD_TEST(a_waiter_that_leaves_does_not_hold_up_the_next),
		WORLD_TEST(
			a_silent_server_does_not_keep_the_reserve_from_others),
		WORLD_TEST(each_of_many_contexts_finds_room),
		WORLD_TEST(memory_that_no_adapter_can_pin_is_copied),
		WORLD_TEST(calls_are_resent_before_their_windows_are_destroyed),
		WORLD_TEST(a_buffer_can_be_released_while_old_windows_remain),
	};

	return RUN_TESTS(tests, argc, argv);
}
