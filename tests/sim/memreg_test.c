// SPDX-License-Identifier: BSD-3-Clause
/* Windows, remote invalidation, the choice of a mode, and locked memory. */
#include "tests/sim/world.h"

TEST(auto_takes_windows_only_where_they_work)
{
	struct sim_profile faulty = sim_mlx5;
	const struct {
		const struct sim_profile *profile;
		enum rpcrdma_memreg expected;
	} cases[] = {
		{ &sim_mlx5, RPCRDMA_MEMREG_WINDOW },
		{ &sim_irdma, RPCRDMA_MEMREG_WINDOW },
		{ &sim_bnxt_re, RPCRDMA_MEMREG_CALL },
		{ &sim_rxe, RPCRDMA_MEMREG_CALL },
		{ &faulty, RPCRDMA_MEMREG_CALL },
	};

	faulty.windows = SIM_WINDOWS_FAIL;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(cases); i++) {
		describe("case %zu", i);
		world_begin(cases[i].profile);
		world_open();
		assert_int_equal(job_run(CHUNKY()), 0);
		assert_int_equal(info(0).memreg, cases[i].expected);
		assert_int_equal(info(0).reconnects, 0);
		world_end();
	}
}

TEST(a_lost_link_does_not_count_against_windows)
{
	world_begin(&sim_mlx5);
	sim_spoil(2, SIM_LOSS_REPORTED);
	world_open();
	assert_int_equal(info(0).memreg, RPCRDMA_MEMREG_WINDOW);
	world_end();
}

TEST(windows_are_refused_by_name_where_there_are_none)
{
	world_begin(&sim_bnxt_re);
	world.config.memreg = RPCRDMA_MEMREG_WINDOW;
	assert_true(world_try_open() < 0);
	assert_contains(rpcrdma_last_error(), "window");
	world_end();
}

/* The server invalidates whenever it may, and a key that is no window fails. */
static void let_the_server_invalidate(void)
{
	world_open();
	if (world.config.memreg != RPCRDMA_MEMREG_WINDOW)
		assert_false(sim_server_stats.client_invalidates);
	for (unsigned int kinds = 0; kinds < 32; kinds++)
		assert_int_equal(
			job_run(PLAN(.send_data = kinds & 1 ? 30000 : 0,
				     .send_filler = kinds & 2 ? 9002 : 0,
				     .recv_data = kinds & 4 ? 9003 : 0,
				     .recv_filler = kinds & 8 ? 9005 : 0,
				     .library_buffer = kinds & 16)),
			0);
	assert_int_equal(info(0).remote_invalidations,
			 sim_server_stats.invalidations);
	assert_int_equal(info(0).reconnects, 0);
}

TEST(remote_invalidation_is_offered_only_for_windows)
{
	in_every_mode(let_the_server_invalidate);
}

TEST(remote_invalidation_saves_the_local_one)
{
	for (int refuses = 0; refuses < 2; refuses++) {
		struct rpcrdma_connection_info before, after;

		world_begin(&sim_mlx5);
		world.server.never_invalidate = refuses;
		world_open();
		before = info(0);
		/* More than the 256 keys that one window has. */
		for (int i = 0; i < 300; i++)
			assert_int_equal(job_run(PLAN(.recv_data = 8 * KIB,
						      .library_buffer = true)),
					 0);
		after = info(0);
		assert_true(after.remote_invalidation);
		assert_int_equal(after.window_binds - before.window_binds, 300);
		assert_int_equal(after.remote_invalidations, refuses ? 0 : 300);
		assert_int_equal(after.local_invalidations -
					 before.local_invalidations,
				 refuses ? 300 : 0);
		world_end();
	}
}

TEST(a_bind_shares_the_doorbell_of_its_send)
{
	unsigned int posts;
	struct job *job;

	world_begin(&sim_mlx5);
	world_open();
	job = job_create(CHUNKY(.library_buffer = true, .fate = JOB_HELD));
	world_halt_event_thread();
	posts = sim_calls(SIM_POST_SEND);
	assert_int_equal(job_submit(job), 0);
	assert_int_equal(sim_calls(SIM_POST_SEND), posts + 1);
	assert_int_equal(sim_server_waiting(), 1);
	world_end();
}

TEST(a_call_completes_only_after_its_invalidation)
{
	for (int cut = 0; cut < 2; cut++) {
		struct job *job;

		world_begin(&sim_mlx5);
		world_open();
		job = job_start(CHUNKY(.fate = JOB_HELD, .fate_times = 1));
		sim_freeze(true);
		sim_server_resume();
		run_for(5);
		assert_int_equal(job->completions, 0);
		/* A reply that is cut off before then is asked for again. */
		if (cut) {
			sim_hang_up(NULL);
			AWAIT(!sim_peer_has_qp(job_record(job).peer));
		}
		sim_freeze(false);
		assert_int_equal(job_finish(job), 0);
		assert_int_equal(job_record(job).runs, 1 + cut);
		world_end();
	}
}

TEST(too_little_locked_memory_to_connect_is_named)
{
	world_begin(&sim_mlx5);
	sim_limit_locked_bytes(4 * KIB);
	assert_int_equal(world_try_open(), -ENOMEM);
	assert_contains(rpcrdma_last_error(), "locked memory");
	world_end();
}

/* Together these calls would lock three times the limit. */
static void exceed_the_limit_together(void)
{
	sim_limit_locked_bytes(MIB);
	world.config.credits = 0;
	world_open();
	for (int i = 0; i < 24; i++)
		job_start(PLAN(.recv_data = 128 * KIB, .fate = JOB_HELD));
	while (jobs_pending()) {
		sim_server_release(0);
		run_briefly();
	}
	assert_int_equal(jobs_finish(), 0);
	assert_int_equal(info(0).reconnects, 0);
}

TEST(calls_take_turns_under_a_small_memlock_limit)
{
	in_every_memreg(exceed_the_limit_together);
}

static void exceed_the_limit_alone(void)
{
	void *buffer;
	int rc;

	sim_limit_locked_bytes(2 * MIB);
	world.clock_rate = 100;
	world_open();
	assert_int_equal(job_run(PLAN(.recv_data = 3 * MIB)), -ENOMEM);
	assert_int_equal(job_run(PLAN(.recv_data = MIB)), 0);
	rc = rpcrdma_buffer_alloc(world.client, 4 * MIB, &buffer);
	if (world.config.memreg == RPCRDMA_MEMREG_CALL) {
		assert_int_equal(rc, 0);
	} else {
		assert_int_equal(rc, -ENOMEM);
		assert_contains(rpcrdma_last_error(), "locked memory");
	}
	assert_int_equal(info(0).reconnects, 0);
}

TEST(what_can_never_be_locked_is_refused)
{
	in_every_memreg(exceed_the_limit_alone);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(auto_takes_windows_only_where_they_work),
		WORLD_TEST(a_lost_link_does_not_count_against_windows),
		WORLD_TEST(windows_are_refused_by_name_where_there_are_none),
		WORLD_TEST(remote_invalidation_is_offered_only_for_windows),
		WORLD_TEST(remote_invalidation_saves_the_local_one),
		WORLD_TEST(a_bind_shares_the_doorbell_of_its_send),
		WORLD_TEST(a_call_completes_only_after_its_invalidation),
		WORLD_TEST(too_little_locked_memory_to_connect_is_named),
		WORLD_TEST(calls_take_turns_under_a_small_memlock_limit),
		WORLD_TEST(what_can_never_be_locked_is_refused),
	};

	return RUN_TESTS(tests, argc, argv);
}
