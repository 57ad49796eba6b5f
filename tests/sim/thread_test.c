// SPDX-License-Identifier: BSD-3-Clause
/* Waiting, callbacks, many threads, and the CLIENT handle. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/sim/world.h"

#define THREADS 6
#define CALLS_EACH 60

static atomic_uint threads_running, failures;
static pthread_t threads[THREADS];
static void (*thread_body)(void);

static void *thread_main(void *unused)
{
	(void)unused;
	thread_body();
	threads_running--;
	return NULL;
}

static void start_threads(void (*body)(void))
{
	thread_body = body;
	threads_running = THREADS;
	failures = 0;
	for (int i = 0; i < THREADS; i++)
		assert_int_equal(
			pthread_create(&threads[i], NULL, thread_main, NULL),
			0);
}

static void join_threads(void)
{
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	assert_int_equal(failures, 0);
}

static void replace_device(void)
{
	world_remove(world.device);
	world.device = sim_device_add(&sim_mlx5, 1);
}

/* Answers out of order, with a fault now and then. */
static void serve_threads(void)
{
	for (unsigned int served = 0; threads_running;) {
		if (!sim_server_release(served))
			sleep_briefly();
		else if (++served % 100 == 0)
			sim_hang_up(NULL);
		else if (served % 100 == 50)
			replace_device();
	}
	join_threads();
}

static void call_repeatedly(void)
{
	for (uint32_t i = 0; i < CALLS_EACH; i++)
		failures +=
			job_run(PLAN(.send_data = i * 150, .recv_data = i * 170,
				     .library_buffer = i % 4 == 1,
				     .fate = i % 3 ? JOB_HELD :
						     JOB_ANSWERED)) != 0;
}

TEST(blocking_calls_are_safe_from_many_threads)
{
	for (unsigned int i = 0; i < 6; i++) {
		describe("case %u", i);
		world_begin(&sim_mlx5);
		world.config.wait = i % 3;
		world.config.memreg = 1 + i / 2;
		world.config.nconnect = 1 + i % 2 * 2;
		world.server.credits = 4;
		world.clock_rate = 10;
		world_open();
		start_threads(call_repeatedly);
		serve_threads();
		world_end();
	}
}

static void call_until_shut_down(void)
{
	failures += job_run(CHUNKY(.fate = JOB_DROPPED)) != -ESHUTDOWN;
	failures += job_run(PLAN()) != -ESHUTDOWN;
}

TEST(shutdown_wakes_every_blocked_thread)
{
	world_begin(&sim_mlx5);
	world.server.credits = 4;
	world_open();
	start_threads(call_until_shut_down);
	AWAIT_IDLE(info(0).in_flight + info(0).queued == THREADS);
	rpcrdma_shutdown(world.client);
	join_threads();
	world_end();
}

TEST(close_completes_what_is_left)
{
	struct job *jobs[5];

	world_begin(&sim_mlx5);
	world.server.credits = 3;
	world_open();
	for (int i = 0; i < 5; i++)
		jobs[i] = job_start(CHUNKY(.fate = JOB_HELD));
	world_close();
	for (int i = 0; i < 5; i++)
		assert_int_equal(jobs[i]->status, -ESHUTDOWN);
	/* It finds the connection gone, not a key revoked. */
	sim_server_resume();
	world_end();
}

static int from_callback[4];
static struct job *follower;

static void block_and_submit(struct job *job)
{
	static const int never;

	from_callback[0] = rpcrdma_in_callback();
	from_callback[1] = job_run(PLAN());
	from_callback[2] = rpcrdma_wait(job->client, &never, -1);
	from_callback[3] = job_submit(follower);
}

TEST(a_callback_may_submit_but_not_block)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world_open();
	follower = job_create(CHUNKY());
	job = job_create(PLAN());
	job->then = block_and_submit;
	assert_int_equal(job_submit(job), 0);
	assert_int_equal(job->completions, 0);
	assert_int_equal(job_finish(follower), 0);
	assert_true(from_callback[0]);
	assert_int_equal(from_callback[1], -EDEADLK);
	assert_int_equal(from_callback[2], -EDEADLK);
	assert_int_equal(from_callback[3], 0);
	assert_false(rpcrdma_in_callback());
	world_end();
}

static bool readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1,
		    timeout_ms) == 1;
}

static int progress_by(bool connection)
{
	return connection ? rpcrdma_connection_progress(world.client, 0) :
			    rpcrdma_progress(world.client, 0);
}

/* As an event loop does: a missed wake-up hangs it. */
static void finish_by_descriptor(int fd, bool connection)
{
	while (jobs_pending() && readable(fd, -1))
		assert_true(progress_by(connection) >= 0);
	assert_int_equal(jobs_finish(), 0);
	if (world.config.wait == RPCRDMA_WAIT_SPIN)
		return;
	/* An idle client must not keep the loop spinning. */
	for (int rounds = 0; readable(fd, 0); rounds++) {
		assert_in_range(rounds, 0, 100);
		progress_by(connection);
	}
}

static int descriptor(bool connection)
{
	return connection ? rpcrdma_connection_fd(world.client, 0) :
			    rpcrdma_fd(world.client);
}

TEST(the_descriptor_serves_an_event_loop_across_reconnects)
{
	for (unsigned int i = 0; i < 6; i++) {
		bool connection = i % 2;
		int fd;

		describe("case %u", i);
		world_begin(&sim_mlx5);
		world.config.wait = i / 2;
		world.server.credits = 4;
		world_open();
		fd = descriptor(connection);
		for (int round = 0; round < 3; round++) {
			job_start(CHUNKY(.fate = JOB_HELD));
			progress_by(connection);
			sim_server_resume();
			finish_by_descriptor(fd, connection);
			assert_int_equal(job_run(PLAN()), 0);
			for (int n = 0; n < 9; n++)
				job_start(CHUNKY());
			finish_by_descriptor(fd, connection);
			job_start(CHUNKY(.fate = JOB_HUNG_UP_ON,
					 .fate_times = 1));
			finish_by_descriptor(fd, connection);
		}
		assert_int_equal(descriptor(connection), fd);
		world_end();
	}
}

TEST(a_background_call_completes_with_nobody_waiting)
{
	struct job *job, *ordinary;

	world_begin(&sim_mlx5);
	world.server.credits = 2;
	world_open();
	ordinary = job_start(PLAN(.fate = JOB_HELD));
	job_start(PLAN(.fate = JOB_DROPPED));
	job = job_start(PLAN(.flags = RPCRDMA_CALL_BACKGROUND));
	sim_server_resume();
	AWAIT_IDLE(job->completions);
	assert_int_equal(job->status, 0);
	assert_int_equal(ordinary->completions, 0);
	world_end();
}

static int task_ran;

static void wake_the_waiter(struct rpcrdma_task *task)
{
	(void)task;
	rpcrdma_wake(world.client, &task_ran);
}

TEST(a_task_runs_after_its_delay_or_at_close)
{
	struct rpcrdma_task task = { .run = wake_the_waiter };
	uint64_t start;

	world_begin(&sim_mlx5);
	world.clock_rate = 100;
	world_open();
	assert_int_equal(rpcrdma_wait(world.client, &task_ran, 100),
			 -ETIMEDOUT);
	start = library_ms();
	rpcrdma_defer(world.client, &task, 1000);
	assert_int_equal(rpcrdma_wait(world.client, &task_ran, -1), 0);
	assert_true(library_ms() - start >= 1000);
	task_ran = 0;
	rpcrdma_defer(world.client, &task, FOREVER_MS);
	world_close();
	assert_true(task_ran);
	world_end();
}

enum {
	ECHO = 1,
	MISSING,
	SILENT
};

static bool_t xdr_text(XDR *xdrs, char **text)
{
	return xdr_string(xdrs, text, MIB);
}

static enum sim_verdict echo_text(struct sim_call *call, void *context)
{
	uint32_t procedure = call->rpc.rm_call.cb_proc;
	char *text = NULL;

	(void)context;
	if (procedure == MISSING)
		call->reply.acpted_rply.ar_stat = PROC_UNAVAIL;
	if (procedure == ECHO && xdr_text(&call->args, &text))
		xdr_text(&call->results, &text);
	free(text);
	return procedure == SILENT ? SIM_DROP :
	       procedure	   ? SIM_HOLD :
				     SIM_REPLY;
}

static CLIENT *handle;

static enum clnt_stat call_by_handle(uint32_t procedure, size_t len)
{
	struct timeval timeout = { .tv_sec = procedure == SILENT ? 0 : 1000,
				   .tv_usec = 1000 };
	char *text = sim_zalloc(len + 1), *result = NULL;
	struct rpc_err error;
	enum clnt_stat status;

	memset(text, 'a' + len % 26, len);
	status = clnt_call(handle, procedure, (xdrproc_t)xdr_text,
			   (caddr_t)&text, (xdrproc_t)xdr_text,
			   (caddr_t)&result, timeout);
	clnt_geterr(handle, &error);
	failures += error.re_status != status;
	failures += !status && (!result || strcmp(text, result) != 0);
	clnt_freeres(handle, (xdrproc_t)xdr_text, (caddr_t)&result);
	free(text);
	return status;
}

static void use_the_handle(void)
{
	for (size_t len = 0; len < 60000; len += 3000) {
		failures += call_by_handle(ECHO, len) != RPC_SUCCESS;
		failures += call_by_handle(MISSING, 1) != RPC_PROCUNAVAIL;
	}
}

static void exceed_the_reply_bound(void)
{
	failures += call_by_handle(ECHO, 100000) == RPC_SUCCESS;
}

static void stay_within_the_reply_bound(void)
{
	failures += call_by_handle(ECHO, 100000) != RPC_SUCCESS;
}

TEST(the_client_handle_serves_many_threads)
{
	uint32_t bound = 0;

	world_begin(&sim_mlx5);
	world.server.handle = echo_text;
	world_open();
	assert_int_equal(rpcrdma_clnt_create(world.client, &handle), 0);
	start_threads(use_the_handle);
	serve_threads();
	start_threads(exceed_the_reply_bound);
	serve_threads();
	assert_true(
		clnt_control(handle, RPCRDMA_CLGET_REPLY_MAX, (char *)&bound));
	assert_int_equal(bound, 64 * KIB);
	bound *= 2;
	assert_true(
		clnt_control(handle, RPCRDMA_CLSET_REPLY_MAX, (char *)&bound));
	start_threads(stay_within_the_reply_bound);
	serve_threads();
	assert_int_equal(call_by_handle(SILENT, 1), RPC_TIMEDOUT);
	clnt_destroy(handle);
	world_end();
}

static void call_again(void *context, int status)
{
	const struct rpcrdma_request null = { .size = sizeof(null),
					      .done = call_again };

	(void)context;
	if (status == -ESHUTDOWN)
		return;
	status = status ? status : rpcrdma_submit(world.client, &null);
	assert_true(!status || status == -ESHUTDOWN);
}

static unsigned int load_of(unsigned int connection)
{
	struct rpcrdma_connection_info now = info(connection);

	return now.in_flight + now.queued;
}

static void serve_each_connection(void)
{
	rpcrdma_connection_progress(world.client, 0);
	rpcrdma_connection_progress(world.client, 1);
}

TEST(calls_that_renew_themselves_spread_to_an_idle_connection)
{
	world_begin(&sim_mlx5);
	world.config.nconnect = 2;
	world_open();
	AWAIT(connections_up() == 2);
	assert_int_equal(rpcrdma_connection_admit(world.client, 1, 0), 0);
	for (int i = 0; i < 8; i++)
		call_again(NULL, 0);
	assert_int_equal(info(1).calls, 0);
	assert_int_equal(rpcrdma_connection_admit(world.client, 1, 1), 0);
	WAIT_WITH(serve_each_connection, load_of(0) == 4 && load_of(1) == 4);
	world_end();
}

#define FEW_CREDITS 4

static void start_held_jobs(void)
{
	for (int i = 0; i < FEW_CREDITS; i++)
		job_start(PLAN(.fate = JOB_HELD));
}

static void *start_held_jobs_elsewhere(void *unused)
{
	start_held_jobs();
	return unused;
}

/* As a mount's workers: one answers, and the next request comes to another. */
static void have_another_thread_go_on(struct job *job)
{
	pthread_t other;

	(void)job;
	if (load_of(0))
		return;
	pthread_create(&other, NULL, start_held_jobs_elsewhere, NULL);
	pthread_join(other, NULL);
}

TEST(no_call_queues_while_another_connection_has_a_credit)
{
	world_begin(&sim_mlx5);
	world.config.nconnect = 2;
	world.config.credits = FEW_CREDITS;
	world_open();
	AWAIT(connections_up() == 2);
	world_halt_event_thread();
	assert_int_equal(rpcrdma_connection_admit(world.client, 1, 0), 0);
	for (int i = 0; i < FEW_CREDITS; i++)
		job_start(PLAN(.fate = JOB_HELD))->then =
			have_another_thread_go_on;
	assert_int_equal(rpcrdma_connection_admit(world.client, 1, 1), 0);
	start_held_jobs();
	for (int i = 0; i < FEW_CREDITS; i++)
		assert_true(sim_server_release(0));
	rpcrdma_connection_progress(world.client, 0);
	assert_int_equal(info(0).in_flight, FEW_CREDITS);
	assert_int_equal(info(1).queued, 0);
	world_end();
}

static atomic_uint events_begun, events_ended;
static atomic_bool event_callback_cleared;

static void dwell_on_event(void *context, const struct rpcrdma_event *event)
{
	(void)context;
	(void)event;
	events_begun++;
	usleep(100000);
	events_ended++;
}

static void make_progress_until_cleared(void)
{
	while (!event_callback_cleared)
		rpcrdma_progress(world.client, 1);
}

TEST(clearing_the_event_callback_waits_for_the_one_that_runs)
{
	unsigned int ended, begun;

	world_begin(&sim_mlx5);
	world_open();
	events_begun = events_ended = 0;
	rpcrdma_set_event_callback(world.client, dwell_on_event, NULL);
	start_threads(make_progress_until_cleared);
	assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
	AWAIT_IDLE(events_begun);
	rpcrdma_set_event_callback(world.client, NULL, NULL);
	ended = events_ended;
	begun = events_begun;
	event_callback_cleared = true;
	join_threads();
	AWAIT(info(0).reconnects);
	world_end();
	assert_int_equal(ended, begun);
	assert_int_equal(events_begun, begun);
}

static void clear_own_callback(void *context, const struct rpcrdma_event *event)
{
	(void)event;
	rpcrdma_set_event_callback(context, NULL, NULL);
	events_ended++;
}

TEST(the_event_callback_may_clear_itself)
{
	world_begin(&sim_mlx5);
	world_open();
	events_ended = 0;
	rpcrdma_set_event_callback(world.client, clear_own_callback,
				   world.client);
	assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
	AWAIT_IDLE(info(0).reconnects);
	world_end();
	assert_int_equal(events_ended, 1);
}

static atomic_bool interfaces_locked, awaits_interfaces, link_is_down;

/* In place of the C library's, which waits for the kernel's RTNL lock. */
int getifaddrs(struct ifaddrs **ifap)
{
	static struct sockaddr_in address = { .sin_family = AF_INET };
	static struct ifaddrs dead = { .ifa_name = "dead0",
				       .ifa_addr = (void *)&address };

	while (interfaces_locked) {
		awaits_interfaces = true;
		usleep(1000);
	}
	inet_pton(AF_INET, CLIENT_A, &address.sin_addr);
	*ifap = link_is_down ? &dead : NULL;
	return 0;
}

void freeifaddrs(struct ifaddrs *ifa)
{
	(void)ifa;
}

TEST(a_slow_look_at_the_link_stalls_no_call)
{
	struct rpcrdma_request null_call = {
		.size = sizeof(null_call),
		.flags = RPCRDMA_CALL_BACKGROUND,
	};

	world_begin(&sim_mlx5);
	world_open();
	interfaces_locked = true;
	sim_device_event(world.device, IBV_EVENT_PORT_ERR);
	AWAIT_IDLE(awaits_interfaces);
	/* It needs both the connection's lock and the event thread. */
	assert_int_equal(rpcrdma_call(world.client, &null_call), 0);

	link_is_down = true;
	interfaces_locked = false;
	AWAIT_IDLE(strstr(info(0).last_error, "the link dead0 is down"));
	link_is_down = false;
	AWAIT_IDLE(info(0).reconnects);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(
			no_call_queues_while_another_connection_has_a_credit),
		WORLD_TEST(blocking_calls_are_safe_from_many_threads),
		WORLD_TEST(shutdown_wakes_every_blocked_thread),
		WORLD_TEST(close_completes_what_is_left),
		WORLD_TEST(a_callback_may_submit_but_not_block),
		WORLD_TEST(
			the_descriptor_serves_an_event_loop_across_reconnects),
		WORLD_TEST(a_background_call_completes_with_nobody_waiting),
		WORLD_TEST(a_task_runs_after_its_delay_or_at_close),
		WORLD_TEST(
			calls_that_renew_themselves_spread_to_an_idle_connection),
		WORLD_TEST(the_client_handle_serves_many_threads),
		WORLD_TEST(
			clearing_the_event_callback_waits_for_the_one_that_runs),
		WORLD_TEST(the_event_callback_may_clear_itself),
		WORLD_TEST(a_slow_look_at_the_link_stalls_no_call),
	};

	return RUN_TESTS(tests, argc, argv);
}
