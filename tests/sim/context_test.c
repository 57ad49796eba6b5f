// SPDX-License-Identifier: BSD-3-Clause
/* Several clients in one context. */
#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/sim/world.h"

#define POLLERS 3
#define BUFFER_SIZE (64 * KIB)

static struct rpcrdma_context *context;
static struct rpcrdma_client *clients[2];

/* Later jobs use it. */
static struct rpcrdma_client *open_client(void)
{
	if (rpcrdma_open(&world.config, &world.client))
		fail_msg("rpcrdma_open: %s", rpcrdma_last_error());
	return world.client;
}

static void open_context(void)
{
	const struct rpcrdma_context_config config = {
		.size = sizeof(config),
		.wait = world.config.wait,
	};

	world_start();
	assert_int_equal(rpcrdma_context_open(&config, &context), 0);
	world.config.context = context;
}

static void open_both(void)
{
	open_context();
	clients[0] = open_client();
	clients[1] = open_client();
}

static void close_client(unsigned int index)
{
	rpcrdma_close(clients[index]);
	clients[index] = NULL;
	world.client = clients[!index];
}

static void end(void)
{
	close_client(0);
	close_client(1);
	rpcrdma_context_close(context);
	world_end();
}

static struct job *start_on(unsigned int index, const struct job_plan *plan)
{
	world.client = clients[index];
	return job_start(plan);
}

static bool readable(int timeout_ms)
{
	struct pollfd ready = { .fd = rpcrdma_context_fd(context),
				.events = POLLIN };

	return poll(&ready, 1, timeout_ms) == 1;
}

TEST(one_descriptor_serves_every_client_across_reconnects)
{
	for (unsigned int wait = 0; wait <= RPCRDMA_WAIT_SPIN; wait++) {
		describe("wait %u", wait);
		world_begin(&sim_mlx5);
		world.config.wait = wait;
		world.config.nconnect = 1 + wait % 2;
		open_both();
		assert_int_equal(rpcrdma_fd(clients[1]),
				 rpcrdma_context_fd(context));
		for (unsigned int i = 0; i < 8; i++) {
			start_on(i % 2, CHUNKY(.fate = i < 4 ? JOB_ANSWERED :
							       JOB_HUNG_UP_ON,
					       .fate_times = 1));
			while (jobs_pending() && readable(-1))
				rpcrdma_context_progress(context, 0);
		}
		assert_int_equal(jobs_finish(), 0);
		for (int i = 0; wait != RPCRDMA_WAIT_SPIN && readable(0); i++) {
			assert_in_range(i, 0, 100);
			rpcrdma_context_progress(context, 0);
		}
		end();
	}
}

static int woken;

static void wake_context(struct job *job)
{
	(void)job;
	rpcrdma_context_wake(context, &woken);
}

TEST(waiting_on_one_client_serves_the_others)
{
	for (unsigned int wait = 0; wait <= RPCRDMA_WAIT_SPIN; wait++) {
		struct job *job;

		describe("wait %u", wait);
		world_begin(&sim_mlx5);
		world.config.wait = wait;
		open_both();
		woken = 0;
		job = job_create(CHUNKY());
		job->then = wake_context;
		assert_int_equal(job_submit(job), 0);
		assert_int_equal(rpcrdma_wait(clients[0], &woken, -1), 0);
		job = start_on(0, PLAN());
		world.client = clients[1];
		assert_int_equal(job_finish(job), 0);
		end();
	}
}

static struct rpcrdma_connection_info read_into(unsigned int index,
						void *buffer)
{
	struct job *job;

	/* A reply of no bytes needs no pattern, but the chunk is offered. */
	world.client = clients[index];
	job = job_create(PLAN(.recv_spare = BUFFER_SIZE));
	job->request.recv_data = buffer;
	assert_int_equal(job_call(job), 0);
	return info(0);
}

TEST(a_buffer_is_registered_once_for_all_clients)
{
	size_t locked;
	void *buffer;

	world_begin(&sim_mlx5);
	open_both();
	assert_int_equal(sim_live(SIM_PD), 1);
	locked = sim_locked_bytes();
	assert_int_equal(
		rpcrdma_context_buffer_alloc(context, BUFFER_SIZE, &buffer), 0);
	assert_int_equal(sim_locked_bytes(), locked + BUFFER_SIZE);
	for (unsigned int i = 0; i < 2; i++) {
		struct rpcrdma_connection_info after = read_into(i, buffer);

		assert_int_equal(after.write_chunks, 1);
		assert_int_equal(after.registrations, 0);
	}
	assert_int_equal(rpcrdma_context_buffer_release(context, buffer), 0);
	assert_int_equal(sim_locked_bytes(), locked);
	end();
}

TEST(a_client_takes_only_its_own_buffers_with_it)
{
	static char kept[BUFFER_SIZE], taken[BUFFER_SIZE];

	world_begin(&sim_mlx5);
	open_both();
	assert_int_equal(
		rpcrdma_context_buffer_register(context, kept, BUFFER_SIZE), 0);
	assert_int_equal(
		rpcrdma_buffer_register(clients[0], taken, BUFFER_SIZE), 0);
	assert_int_equal(read_into(1, taken).registrations, 0);
	close_client(0);
	assert_int_equal(read_into(1, taken).registrations, 1);
	assert_int_equal(read_into(1, kept).registrations, 1);
	assert_int_equal(rpcrdma_context_buffer_release(context, taken),
			 -EINVAL);
	end();
}

TEST(each_client_keeps_its_memreg_mode)
{
	void *buffer;

	world_begin(&sim_mlx5);
	open_context();
	assert_int_equal(
		rpcrdma_context_buffer_alloc(context, BUFFER_SIZE, &buffer), 0);
	world.config.memreg = RPCRDMA_MEMREG_WINDOW;
	clients[0] = open_client();
	world.config.memreg = RPCRDMA_MEMREG_CALL;
	clients[1] = open_client();
	assert_int_equal(read_into(0, buffer).registrations, 0);
	assert_int_equal(read_into(1, buffer).registrations, 1);
	assert_false(sim_exposed(buffer, BUFFER_SIZE));
	end();
}

TEST(shared_buffers_outlive_a_device)
{
	void *buffer;

	world_begin(&sim_mlx5);
	open_both();
	assert_int_equal(
		rpcrdma_context_buffer_alloc(context, BUFFER_SIZE, &buffer), 0);
	world_remove(world.device);
	AWAIT_IDLE(sim_device_released(world.device));
	world.device = sim_device_add(&sim_mlx5, 1);
	assert_int_equal(read_into(0, buffer).registrations, 0);
	assert_int_equal(read_into(1, buffer).registrations, 0);
	end();
}

TEST(a_private_context_lasts_as_long_as_any_client)
{
	world_begin(&sim_mlx5);
	world_open();
	clients[0] = world.client;
	world.config.context = rpcrdma_context_of(clients[0]);
	clients[1] = open_client();
	assert_ptr_equal(rpcrdma_context_of(clients[1]), world.config.context);
	close_client(0);
	assert_int_equal(job_run(CHUNKY(.library_buffer = true)), 0);
	world_end();
}

/* With that share for calls in flight, the reserve has a sixteenth more. */
static size_t locked_beside_reserve(size_t share)
{
	return sim_locked_bytes() - share - share / 16;
}

TEST(the_rings_of_all_clients_share_a_quarter_of_the_limit)
{
	/* One call and the probe, at thresholds of 4 KiB; and their queues. */
	const size_t least_rings = (7 + 4) * 4 * KIB;
	size_t alone;

	world_begin(&sim_mlx5);
	sim_limit_locked_bytes(2 * MIB);
	world.config.credits = 0;
	open_context();
	clients[0] = open_client();
	alone = locked_beside_reserve(MIB / 2);
	assert_in_range(alone, MIB / 2 - least_rings, MIB / 2);
	clients[1] = open_client();
	assert_in_range(locked_beside_reserve(MIB / 2), alone,
			MIB / 2 + least_rings);
	assert_int_equal(job_run(CHUNKY()), 0);

	/* Made again, the first connection leaves half to the second. */
	for (unsigned int i = 0; i < 2; i++) {
		world.client = clients[i];
		assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
		AWAIT(info(0).reconnects);
	}
	close_client(0);
	assert_in_range(locked_beside_reserve(MIB / 2), MIB / 4 - least_rings,
			MIB / 4);
	assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
	AWAIT(info(0).reconnects == 2);
	assert_int_equal(locked_beside_reserve(MIB / 2), alone);
	end();
}

TEST(pools_share_half_of_the_limit_until_their_clients_close)
{
	world_begin(&sim_mlx5);
	sim_limit_locked_bytes(8 * MIB);
	open_both();
	assert_int_equal(rpcrdma_memlock_for_calls(clients[0]), 2 * MIB);
	assert_int_equal(rpcrdma_memlock_reserve(clients[0], 3 * MIB, 9 * MIB),
			 0);
	assert_int_equal(rpcrdma_memlock_reserve(clients[0], 0, SIZE_MAX),
			 2 * MIB);
	assert_int_equal(rpcrdma_memlock_reserve(clients[1], 0, MIB), MIB);
	assert_int_equal(rpcrdma_memlock_reserve(clients[1], 0, 2 * MIB), MIB);
	assert_int_equal(rpcrdma_memlock_reserve(clients[1], 0, MIB), 0);
	close_client(0);
	assert_int_equal(rpcrdma_memlock_reserve(clients[1], MIB, 9 * MIB),
			 2 * MIB);
	end();
}

TEST(a_context_keeps_to_a_limit_of_its_own)
{
	const struct rpcrdma_context_config config = { .size = sizeof(config),
						       .memlock_limit = MIB };

	world_begin(&sim_mlx5);
	world_start();
	world.config.credits = 0;
	assert_int_equal(rpcrdma_context_open(&config, &context), 0);
	world.config.context = context;
	clients[0] = open_client();
	assert_int_equal(job_run(PLAN(.recv_data = 5000)), 0);
	assert_in_range(locked_beside_reserve(MIB / 4), MIB / 8, MIB / 4);
	assert_int_equal(rpcrdma_memlock_for_calls(clients[0]), MIB / 4);

	world.config.context = NULL;
	clients[1] = open_client();
	assert_int_equal(rpcrdma_memlock_for_calls(clients[1]), SIZE_MAX);
	assert_int_equal(rpcrdma_memlock_reserve(clients[1], 0, SIZE_MAX),
			 SIZE_MAX);
	end();
}

struct counted_task {
	struct rpcrdma_task task;
	atomic_uint runs;
	int blocking_result;
};

static void count_run(struct rpcrdma_task *task)
{
	struct counted_task *counted =
		caa_container_of(task, struct counted_task, task);

	counted->blocking_result = rpcrdma_context_progress(context, 0);
	counted->runs++;
}

TEST(a_delay_ends_with_its_own_client_or_context)
{
	struct counted_task tasks[3] = { { .task.run = count_run },
					 { .task.run = count_run },
					 { .task.run = count_run } };

	world_begin(&sim_mlx5);
	open_both();
	rpcrdma_defer(clients[0], &tasks[0].task, FOREVER_MS);
	rpcrdma_defer(clients[1], &tasks[1].task, FOREVER_MS);
	rpcrdma_context_defer(context, &tasks[2].task, FOREVER_MS);
	rpcrdma_context_close(context);
	close_client(0);
	rpcrdma_progress(clients[1], 0);
	assert_int_equal(tasks[0].runs, 1);
	assert_int_equal(tasks[1].runs + tasks[2].runs, 0);
	close_client(1);
	assert_int_equal(tasks[1].runs, 1);
	assert_int_equal(tasks[2].runs, 1);
	world_end();
}

TEST(a_context_runs_tasks_with_or_without_a_client)
{
	struct counted_task task = { .task.run = count_run };
	uint64_t start;

	world_begin(&sim_mlx5);
	open_context();
	start = library_ms();
	rpcrdma_context_defer(context, &task.task, 20);
	assert_true(readable(-1));
	assert_true(library_ms() - start >= 20);
	assert_int_equal(rpcrdma_context_progress(context, 0), 1);
	assert_int_equal(task.blocking_result, -EDEADLK);
	assert_false(readable(0));
	clients[0] = open_client();
	rpcrdma_context_defer(context, &task.task, 0);
	AWAIT(task.runs == 2);
	end();
}

static atomic_bool stop_polling, dwelling;
static pthread_t pollers[POLLERS];

static void *poll_context(void *timeout_ms)
{
	while (!stop_polling)
		if (!rpcrdma_context_progress(context, *(int *)timeout_ms))
			sleep_briefly();
	return NULL;
}

static void start_pollers(void)
{
	static int timeouts_ms[POLLERS] = { 0, 1, 20 };

	stop_polling = false;
	for (int i = 0; i < POLLERS; i++)
		assert_int_equal(pthread_create(&pollers[i], NULL, poll_context,
						&timeouts_ms[i]),
				 0);
}

static void stop_pollers(void)
{
	stop_polling = true;
	for (int i = 0; i < POLLERS; i++)
		pthread_join(pollers[i], NULL);
}

static void dwell(struct job *job)
{
	(void)job;
	dwelling = true;
	usleep(100000);
}

TEST(close_waits_for_its_callback_on_another_thread)
{
	struct job *job;

	world_begin(&sim_mlx5);
	open_both();
	start_pollers();
	job = job_create(PLAN());
	job->then = dwell;
	assert_int_equal(job_submit(job), 0);
	AWAIT_IDLE(dwelling);
	close_client(1);
	assert_int_equal(job->completions, 1);
	stop_pollers();
	end();
}

TEST(clients_come_and_go_while_threads_poll)
{
	world_begin(&sim_mlx5);
	open_context();
	clients[0] = open_client();
	start_pollers();
	for (unsigned int i = 0; i < 60; i++) {
		struct job *lasting =
			start_on(0, CHUNKY(.library_buffer = true));

		world.config.nconnect = 1 + i % 3;
		world.config.wait = i / 3 % 3;
		clients[1] = open_client();
		assert_int_equal(job_run(CHUNKY()), 0);
		start_on(1, CHUNKY(.library_buffer = true));
		start_on(1, PLAN(.fate = JOB_DROPPED));
		close_client(1);
		AWAIT_IDLE(!jobs_pending());
		assert_int_equal(lasting->status, 0);
	}
	stop_pollers();
	end();
}

TEST(a_client_that_fails_to_open_leaves_the_context_as_it_was)
{
	struct rpcrdma_config config;
	struct rpcrdma_client *client;

	world_begin(&sim_mlx5);
	open_both();
	config = world.config;
	config.program++;
	assert_int_equal(rpcrdma_open(&config, &client), -EPROTONOSUPPORT);
	config.credits = RPCRDMA_MAX_CREDITS + 1;
	assert_int_equal(rpcrdma_open(&config, &client), -EINVAL);
	assert_int_equal(job_run(CHUNKY()), 0);
	end();
}

TEST(a_full_context_refuses_a_client_until_one_leaves)
{
	static struct rpcrdma_client *all[RPCRDMA_MAX_CLIENTS];
	struct rlimit files;

	assert_int_equal(prlimit(0, RLIMIT_NOFILE, NULL, &files), 0);
	files.rlim_cur = files.rlim_max;
	assert_int_equal(prlimit(0, RLIMIT_NOFILE, &files, NULL), 0);
	world_begin(&sim_mlx5);
	world.config.credits = 1;
	open_context();
	for (int i = 0; i < RPCRDMA_MAX_CLIENTS; i++)
		all[i] = open_client();
	assert_int_equal(job_run(PLAN()), 0);
	assert_int_equal(rpcrdma_open(&world.config, &clients[0]), -EMFILE);
	assert_contains(rpcrdma_last_error(), "at most 256 clients");
	rpcrdma_close(all[7]);
	all[7] = open_client();
	assert_int_equal(job_run(PLAN()), 0);
	for (int i = 0; i < RPCRDMA_MAX_CLIENTS; i++)
		rpcrdma_close(all[i]);
	end();
}

TEST(a_bad_configuration_is_named)
{
	struct rpcrdma_context_config config = { .size = sizeof(size_t) };

	assert_int_equal(rpcrdma_context_open(&config, &context), -EINVAL);
	assert_contains(rpcrdma_last_error(), "size");
	config.size = sizeof(config);
	config.wait = RPCRDMA_WAIT_SPIN + 1;
	assert_int_equal(rpcrdma_context_open(&config, &context), -EINVAL);
	assert_contains(rpcrdma_last_error(), "wait is 3");
	config.flags = 1;
	assert_int_equal(rpcrdma_context_open(&config, &context), -EINVAL);
	assert_contains(rpcrdma_last_error(), "flags is 1");
	assert_int_equal(rpcrdma_context_open(NULL, &context), 0);
	rpcrdma_context_close(context);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(
			one_descriptor_serves_every_client_across_reconnects),
		WORLD_TEST(waiting_on_one_client_serves_the_others),
		WORLD_TEST(a_buffer_is_registered_once_for_all_clients),
		WORLD_TEST(a_client_takes_only_its_own_buffers_with_it),
		WORLD_TEST(each_client_keeps_its_memreg_mode),
		WORLD_TEST(shared_buffers_outlive_a_device),
		WORLD_TEST(a_private_context_lasts_as_long_as_any_client),
		WORLD_TEST(
			the_rings_of_all_clients_share_a_quarter_of_the_limit),
		WORLD_TEST(
			pools_share_half_of_the_limit_until_their_clients_close),
		WORLD_TEST(a_context_keeps_to_a_limit_of_its_own),
		WORLD_TEST(a_delay_ends_with_its_own_client_or_context),
		WORLD_TEST(a_context_runs_tasks_with_or_without_a_client),
		WORLD_TEST(close_waits_for_its_callback_on_another_thread),
		WORLD_TEST(clients_come_and_go_while_threads_poll),
		WORLD_TEST(
			a_client_that_fails_to_open_leaves_the_context_as_it_was),
		WORLD_TEST(a_full_context_refuses_a_client_until_one_leaves),
		WORLD_TEST(a_bad_configuration_is_named),
	};

	return RUN_TESTS(tests, argc, argv);
}
