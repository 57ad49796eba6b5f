// SPDX-License-Identifier: BSD-3-Clause
/* The sizes of queues, within what the device and locked memory allow. */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/world.h"
#include "xprt/rcu.h"
#include "xprt/rdma/slot.h"

#define RESERVE (MIB + MIB / 16)

/* The tests that fork come first, while the process has no threads. */
TEST(processes_spread_over_completion_vectors)
{
	unsigned int vectors = 0;

	for (int i = 0; i < 16; i++) {
		pid_t child = fork();
		int status;

		if (!child) {
			world_begin(&sim_mlx5);
			if (world_try_open())
				_exit(0);
			_exit((int)sim_device_vectors_used(world.device));
		}
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(__builtin_popcount(WEXITSTATUS(status)), 1);
		vectors |= WEXITSTATUS(status);
	}
	assert_true(__builtin_popcount(vectors) > 1);
}

static bool has_whole_budget(void)
{
	struct budget budget = { 0 };
	const struct slot idle = { 0 };

	return budget_for_rings(&budget) == 2 * MIB &&
	       budget_charge_staging(&budget, FOR_RESERVE, RESERVE, 0) &&
	       !other_slots_hold_memory(&idle);
}

/* It never gives anything back, so it needs a process of its own. */
static int take_budget_and_fork(void)
{
	struct budget budget = { 0 };
	struct slot busy = { 0 };
	struct ibv_mr mr;
	int status = -1;

	sim_limit_locked_bytes(8 * MIB);
	budget_charge_rings(&budget, 2 * MIB);
	budget_charge_staging(&budget, FOR_RESERVE, 2 * MIB, 0);
	slot_keep_registration(&busy, READ_CHUNK, &mr, true);
	if (!fork())
		_exit(has_whole_budget() ? 0 : 1);
	wait(&status);
	return status ? 1 : 0;
}

/* The kernel counts a child's locked memory from nothing. */
TEST(a_child_has_the_whole_budget)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(take_budget_and_fork());
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

TEST(a_program_that_opens_nothing_keeps_liburcu_to_itself)
{
	pid_t child;
	int status;

	urcu_bp_before_fork();
	child = fork();
	if (!child)
		_exit(0);
	urcu_bp_after_fork_parent();
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void fill_the_queues(void)
{
	world.config.credits = 0;
	world.server.credits = 1000;
	world.server.never_invalidate = true;
	world_open();
	sim_server_pause(SIM_PAUSE_CALLS);
	for (int i = 0; i < 200; i++)
		job_start(PLAN(.send_data = 4200, .recv_data = 4200,
			       .recv_filler = 4200));
	AWAIT(sim_server_waiting() == info(0).in_flight);
	sim_server_resume();
	assert_int_equal(jobs_finish(), 0);
	assert_int_equal(info(0).reconnects, 0);
}

TEST(queues_hold_the_worst_case_within_device_limits)
{
	in_every_mode(fill_the_queues);
}

TEST(connections_spread_over_completion_vectors)
{
	world_begin(&sim_irdma);
	world.config.nconnect = 6;
	world_open();
	AWAIT(connections_up() == 6);
	assert_int_equal(
		__builtin_popcount(sim_device_vectors_used(world.device)),
		sim_irdma.comp_vectors);
	world_end();
}

static void connect_many_within_8_mib(void)
{
	for (unsigned int count = 1; count <= 16; count *= 2) {
		sim_limit_locked_bytes(8 * MIB);
		world.config.nconnect = count;
		world.config.credits = 0;
		if (count == 1)
			world_start();
		assert_int_equal(rpcrdma_open(&world.config, &world.client), 0);
		assert_int_equal(connections_up(), count);
		assert_true(sim_locked_bytes() <= 2 * MIB + RESERVE);
		for (unsigned int i = 0; i < 2 * count; i++)
			job_start(PLAN(.send_data = MIB));
		assert_int_equal(jobs_finish(), 0);
		for (unsigned int i = 0; i < count; i++)
			assert_true(info(i).credits >= 8);
		world_close();
		jobs_free();
	}
}

TEST(queues_and_rings_keep_to_their_quarter_of_locked_memory)
{
	in_every_memreg(connect_many_within_8_mib);
}

static void open_with_all_credits(const struct sim_profile *profile)
{
	world_begin(profile);
	world.config.credits = RPCRDMA_MAX_CREDITS;
	world.server.credits = 2 * RPCRDMA_MAX_CREDITS;
	world_open();
	assert_int_equal(job_run(CHUNKY()), 0);
	assert_int_equal(info(0).memreg, RPCRDMA_MEMREG_WINDOW);
	assert_int_equal(info(0).connect_attempts, 1);
}

TEST(mlx5_takes_the_most_credits)
{
	open_with_all_credits(&sim_mlx5);
	assert_int_equal(info(0).credits, RPCRDMA_MAX_CREDITS + 1);
	world_end();
}

TEST(queues_shrink_to_a_limit_that_no_query_gives)
{
	struct sim_profile narrow = sim_mlx5;

	narrow.max_send_blocks = 2048; /* room for 68 slots */
	open_with_all_credits(&narrow);
	assert_in_range(info(0).credits, 68 * 3 / 4, 68);
	world_end();
}

TEST(queues_shrink_to_what_a_neighbour_leaves)
{
	struct sim_profile old_bnxt_re = sim_bnxt_re;
	const struct sim_profile *profiles[] = { &sim_mlx5, &old_bnxt_re };

	old_bnxt_re.says_efault_at_limit = true;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(profiles); i++) {
		describe("%s", profiles[i]->name);
		world_begin(profiles[i]);
		sim_limit_locked_bytes(8 * MIB);
		sim_lock_for_neighbour(8 * MIB - 136 * KIB);
		world.config.credits = 0;
		world_open();
		assert_int_equal(job_run(PLAN()), 0);
		assert_in_range(info(0).credits, 2, 15);
		world_end();
	}
}

TEST(no_more_goes_inline_than_was_granted)
{
	struct sim_profile hns = sim_mlx5;

	hns.max_inline = 96;
	hns.trims_inline = true;
	world_begin(&hns);
	world_open();
	for (uint32_t size = 0; size < 256; size += 16)
		assert_int_equal(job_run(PLAN(.send_filler = size)), 0);
	assert_int_equal(info(0).reconnects, 0);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(processes_spread_over_completion_vectors),
		WORLD_TEST(a_child_has_the_whole_budget),
		WORLD_TEST(
			a_program_that_opens_nothing_keeps_liburcu_to_itself),
		WORLD_TEST(queues_hold_the_worst_case_within_device_limits),
		WORLD_TEST(connections_spread_over_completion_vectors),
		WORLD_TEST(
			queues_and_rings_keep_to_their_quarter_of_locked_memory),
		WORLD_TEST(mlx5_takes_the_most_credits),
		WORLD_TEST(queues_shrink_to_a_limit_that_no_query_gives),
		WORLD_TEST(queues_shrink_to_what_a_neighbour_leaves),
		WORLD_TEST(no_more_goes_inline_than_was_granted),
	};

	return RUN_TESTS(tests, argc, argv);
}
