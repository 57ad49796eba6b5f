// SPDX-License-Identifier: BSD-3-Clause
/* Probes, time-outs, resends, and what the application is told. */
#include <glob.h>

#include "rpc/context.h"
#include "tests/sim/world.h"
#include "xprt/rdma/domain.h"

/* The server checks that a resend has the same bytes, XID included. */
static void lose_calls_in_flight(void)
{
	static const struct rpcrdma_cred cred = { 1, 2, 1, { 3 } };
	struct job *jobs[6];

	sim_device_add(&sim_mlx5, 2);
	world_open();
	for (uint32_t i = 0; i < 6; i++)
		jobs[i] = job_start(PLAN(.send_data = i & 1 ? 30001 : 5,
					 .send_filler = i & 2 ? 6000 : 0,
					 .recv_data = 30002,
					 .recv_filler = i & 4 ? 6000 : 0,
					 .library_buffer = i % 3, .cred = &cred,
					 .fate = JOB_HELD, .fate_times = 1));
	sim_route_from(CLIENT_B);
	assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
	assert_int_equal(jobs_finish(), 0);
	for (int i = 0; i < 6; i++) {
		assert_int_equal(job_record(jobs[i]).runs, 2);
		assert_false(job_record(jobs[i]).moved);
	}
	assert_int_equal(info(0).resends, 6);
	/* The first runs now answer into a connection that is gone. */
	sim_server_resume();
}

TEST(a_resend_keeps_its_xid_bytes_and_source)
{
	in_every_mode(lose_calls_in_flight);
}

static void keep_the_qp_alive(void)
{
	struct job *job;

	world.clock_rate = 100;
	world_open();
	job = job_start(CHUNKY(.fate = JOB_HELD, .library_buffer = true));
	rpcrdma_cancel(world.client, job);
	sim_delay_teardown(true);
	rpcrdma_connection_drop(world.client, 0);
	AWAIT(sim_teardown_is_waiting());
	run_for(500);
	assert_int_equal(job->completions, 0);
	sim_delay_teardown(false);
	assert_int_equal(job_finish(job), -ECANCELED);
}

TEST(no_buffer_returns_before_its_qp_is_destroyed)
{
	in_every_memreg(keep_the_qp_alive);
}

static void fail_to_destroy_the_qp(void)
{
	struct job *job;

	world_open();
	job = job_start(PLAN(.recv_data = 9000, .fate = JOB_HELD,
			     .library_buffer = true));
	rpcrdma_cancel(world.client, job);
	sim_fail(SIM_DESTROY_QP, 0, 1000000, EBUSY);
	sim_fail(SIM_DISCONNECT, 0, 1, EIO);
	sim_set_command_cost(5000); /* so that housekeeping comes too late */
	rpcrdma_connection_drop(world.client, 0);
	assert_int_equal(job_finish(job), -ECANCELED);
	memset(job->request.recv_data, 0, 9000);
	sim_server_resume();
	for (size_t i = 0; i < 9000; i++)
		assert_int_equal(((uint8_t *)job->request.recv_data)[i], 0);
}

TEST(a_qp_that_cannot_be_destroyed_is_stopped)
{
	in_every_memreg(fail_to_destroy_the_qp);
}

TEST(a_slow_server_causes_no_reconnect)
{
	for (int pause = SIM_PAUSE_CALLS; pause <= SIM_PAUSE_ALL; pause++) {
		describe("pause %d", pause);
		world_begin(&sim_mlx5);
		world.clock_rate = 200;
		world.server.credits = 4;
		world_open();
		sim_server_pause(pause);
		for (int i = 0; i < 8; i++)
			job_start(CHUNKY());
		sleep_for(20000);
		AWAIT_IDLE(info(0).probes && sim_server_waiting() >= 3);
		/* One at a time, on the credit that was kept. */
		assert_in_range(sim_server_waiting(), 3, 4);
		sim_server_resume();
		assert_int_equal(jobs_finish(), 0);
		assert_int_equal(info(0).reconnects, 0);
		world_end();
	}
}

TEST(an_idle_connection_is_probed_in_the_end)
{
	world_begin(&sim_mlx5);
	world.clock_rate = 1000;
	world_open();
	sim_cut(NULL, SIM_LOSS_REPORTED);
	sim_mend(NULL);
	AWAIT_IDLE(info(0).reconnects);
	world_end();
}

/* timeo never runs out here, and the application sleeps throughout. */
TEST(a_probe_finds_a_dead_path)
{
	static const struct {
		const struct sim_profile *profile;
		enum sim_loss loss;
	} cases[] = { { &sim_mlx5, SIM_LOSS_REPORTED },
		      { &sim_rxe, SIM_LOSS_REPORTED },
		      { &sim_irdma_iwarp, SIM_LOSS_SILENT } };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(cases); i++) {
		struct job *job;

		describe("%s", cases[i].profile->name);
		world_begin(cases[i].profile);
		world.clock_rate = 100;
		world_open();
		job = job_start(CHUNKY(.fate = JOB_DROPPED, .fate_times = 1));
		sim_cut(NULL, cases[i].loss);
		sim_mend(NULL);
		AWAIT_IDLE(job_record(job).runs >= 2 && !info(0).in_flight);
		assert_true(info(0).probes);
		assert_int_equal(job->completions, 0);
		assert_int_equal(job_finish(job), 0);
		world_end();
	}
}

TEST(a_port_event_probes_an_idle_connection)
{
	world_begin(&sim_mlx5);
	world_open();
	sim_cut(NULL, SIM_LOSS_REPORTED);
	sim_mend(NULL);
	sim_device_event(world.device, IBV_EVENT_PORT_ERR);
	AWAIT_IDLE(info(0).reconnects);
	assert_true(info(0).probes);
	world_end();
}

TEST(a_change_of_our_own_gid_reconnects)
{
	world_begin(&sim_mlx5);
	world_open();
	sim_device_change_gid(world.device);
	AWAIT_IDLE(info(0).reconnects);
	assert_int_equal(job_run(CHUNKY()), 0);
	world_end();
}

TEST(hard_resends_for_ever_at_doubling_intervals)
{
	uint64_t start;
	struct job *job;

	world_begin(&sim_mlx5);
	world.config.timeo_ms = 60000;
	world.clock_rate = 500;
	world_open();
	start = library_ms();
	job = job_start(CHUNKY(.fate = JOB_DROPPED, .fate_times = 5));
	assert_int_equal(job_finish(job), 0);
	assert_true(job_record(job).runs >= 6);
	assert_true(library_ms() - start >= 60000 + 2000 + 4000 + 8000 + 16000);
	assert_true(info(0).timeouts >= 5);
	world_end();
}

/* The server drops a resend whose original is still running. */
TEST(a_dropped_resend_does_not_wait_for_timeo)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world.clock_rate = 100;
	world_open();
	job = job_start(PLAN(.fate = JOB_DROPPED, .fate_times = 3));
	sim_hang_up(NULL);
	assert_int_equal(job_finish(job), 0);
	world_end();
}

TEST(soft_and_softerr_give_up_after_their_tries)
{
	for (unsigned int i = 0; i < 4; i++) {
		bool softerr = i & 1, outage = i & 2;
		uint64_t start;

		describe("case %u", i);
		world_begin(&sim_mlx5);
		world.config.recovery =
			softerr ? RPCRDMA_SOFTERR : RPCRDMA_SOFT;
		world.config.timeo_ms = 10000;
		world.config.tries = 2;
		world.clock_rate = 100;
		world_open();
		if (outage)
			sim_cut(NULL, SIM_LOSS_REPORTED);
		start = library_ms();
		assert_int_equal(job_run(CHUNKY(.fate = JOB_DROPPED)),
				 softerr ? -ETIMEDOUT : -EIO);
		assert_true(library_ms() - start >= 20000);
		sim_mend(NULL);
		AWAIT(!job_run(CHUNKY()));
		world_end();
	}
}

TEST(a_call_may_have_its_own_time_limit)
{
	struct job *other;

	world_begin(&sim_mlx5);
	world.clock_rate = 100;
	world_open();
	other = job_start(CHUNKY(.fate = JOB_HELD, .fate_times = 1));
	assert_int_equal(job_run(CHUNKY(.fate = JOB_HELD, .timeout_ms = 1000)),
			 -ETIMEDOUT);
	sim_server_resume();
	assert_int_equal(job_finish(other), 0);
	world_end();
}

/* As when the process is stopped, or its virtual machine moves. */
TEST(a_reply_that_came_during_a_stall_is_not_late)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world.clock_rate = 100;
	world_open();
	world_halt_event_thread();
	rpcrdma_progress(world.client, 0);
	job = job_start(PLAN(.timeout_ms = 100));
	sleep_for(200);
	world_resume_event_thread();
	AWAIT_IDLE(!info(0).in_flight);
	assert_int_equal(job_finish(job), 0);
	assert_int_equal(info(0).timeouts, 0);
	world_end();
}

/* A reconnect has at least 100 ms to resolve the address. */
static bool attempt_is_young(void)
{
	return sim_stalled() && in_state(0, "resolving") &&
	       library_ms() <
		       sim_attempt(sim_attempts() - 1).time_ns / 1000000 + 90;
}

TEST(an_event_that_came_during_a_stall_is_not_late)
{
	uint64_t attempts;

	world_begin(&sim_mlx5);
	world_open();
	sim_stall(SIM_STEP_ADDR);
	sim_hang_up(NULL);
	do {
		world_resume_event_thread();
		AWAIT_IDLE(sim_stalled());
		world_halt_event_thread();
	} while (!attempt_is_young());
	attempts = info(0).connect_attempts;
	sim_resume();
	sleep_for(150);
	world_resume_event_thread();
	AWAIT_IDLE(info(0).up);
	assert_int_equal(info(0).connect_attempts, attempts);
	world_end();
}

TEST(a_call_that_kills_three_connections_fails_alone)
{
	for (int fate = JOB_OVERRUNS; fate <= JOB_WRITES_WILD; fate++) {
		struct job *killer;

		describe("fate %d", fate);
		world_begin(&sim_mlx5);
		world.clock_rate = 20;
		world_open();
		sim_server_pause(SIM_PAUSE_CALLS);
		killer = job_start(PLAN(.fate = fate));
		for (int i = 0; i < 5; i++)
			job_start(CHUNKY());
		sim_server_resume();
		assert_int_equal(jobs_finish(), 1);
		assert_int_equal(killer->status, -EPROTO);
		/* The first time, it was not alone. */
		assert_int_equal(job_record(killer).runs, 1 + 3);
		assert_int_equal(job_run(PLAN(.fate = fate, .fate_times = 2)),
				 0);
		world_end();
	}
}

TEST(lost_links_never_count_against_a_call)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world.clock_rate = 100;
	world_open();
	assert_int_equal(job_run(PLAN(.fate = JOB_HUNG_UP_ON, .fate_times = 6)),
			 0);
	job = job_start(PLAN(.fate = JOB_DROPPED, .fate_times = 6));
	for (unsigned int run = 1; run <= 6; run++) {
		AWAIT(job_record(job).runs >= run);
		sim_break(NULL, IBV_WC_RETRY_EXC_ERR);
	}
	assert_int_equal(job_finish(job), 0);
	world_end();
}

TEST(a_long_outage_backs_off)
{
	uint64_t start, seconds;
	struct job *job;

	world_begin(&sim_mlx5);
	world.clock_rate = 1000;
	world_open();
	sim_server_listen(false);
	start = library_ms();
	job = job_start(PLAN(.fate = JOB_HUNG_UP_ON, .fate_times = 1));
	AWAIT_IDLE(sim_attempts() > 150);
	seconds = (library_ms() - start) / 1000;
	/* 10 a second for the first 10 s, then one a second, at the most. */
	assert_true(seconds >= 40);
	sim_server_listen(true);
	assert_int_equal(job_finish(job), 0);
	world_end();
}

/* As on a host whose containers come and go. */
TEST(endless_news_of_links_does_not_keep_every_deadline_short)
{
	unsigned int attempts = 0;
	uint64_t began = 0;

	world_begin(&sim_mlx5);
	world.clock_rate = 10;
	world_open();
	sim_stall(SIM_STEP_CONNECT);
	sim_hang_up(NULL);
	do {
		sim_device_event(world.device, IBV_EVENT_PORT_ACTIVE);
		sleep_for(100);
		if (attempts != sim_attempts()) {
			attempts = sim_attempts();
			began = library_ms();
		}
	} while (library_ms() < began + 1500);
	sim_resume();
	assert_int_equal(job_run(CHUNKY()), 0);
	world_end();
}

static struct rpcrdma_event events[4];
static char causes[4][256];
static unsigned int nr_events;

static void note_event(void *context, const struct rpcrdma_event *event)
{
	if (context != events || !rpcrdma_in_callback() || nr_events == 4) {
		sim_violation("a stray event");
		return;
	}
	snprintf(causes[nr_events], sizeof(causes[0]), "%s", event->cause);
	events[nr_events++] = *event;
}

TEST(an_outage_is_reported_once_with_cause_and_length)
{
	unsigned int attempts;

	world_begin(&sim_mlx5);
	world.clock_rate = 100;
	world_open();
	rpcrdma_set_event_callback(world.client, note_event, events);
	sim_server_listen(false);
	sim_raise(RDMA_CM_EVENT_ADDR_CHANGE, 0);
	AWAIT_IDLE(!info(0).up);
	attempts = sim_attempts();
	AWAIT_IDLE(sim_attempts() > attempts + 1);
	sleep_for(2000);
	assert_int_equal(nr_events, 0);
	sim_server_listen(true);
	AWAIT(nr_events == 2);
	assert_false(events[0].up);
	assert_int_equal(events[0].connections_up, 0);
	assert_true(events[0].error < 0);
	assert_true(events[1].up);
	assert_int_equal(events[1].connections_up, 1);
	assert_int_equal(events[1].error, events[0].error);
	assert_true(causes[0][0]);
	assert_string_equal(causes[1], causes[0]);
	assert_true(events[1].outage_ns >= 2000000000);
	assert_true(events[1].time_ns > events[0].time_ns);
	world_end();
	assert_int_equal(nr_events, 2);
}

struct holdings {
	size_t descriptors;
	size_t locked;
	unsigned int objects[SIM_NR_KINDS];
};

/* Dead endpoints' windows and bounces go some time after their calls. */
static bool has_remains(void)
{
	struct memory *memory = &rpcrdma_context_of(world.client)->memory;
	bool any = false;

	pthread_mutex_lock(&memory->lock);
	for (int i = 0; i < MAX_DOMAINS; i++) {
		struct domain *domain = memory->domains[i];

		if (!domain)
			continue;
		pthread_mutex_lock(&domain->remains.lock);
		any |= !cds_list_empty(&domain->remains.list);
		pthread_mutex_unlock(&domain->remains.lock);
	}
	pthread_mutex_unlock(&memory->lock);
	return any;
}

static struct holdings holdings(void)
{
	struct holdings now = { 0 };
	glob_t files;

	assert_int_equal(job_run(CHUNKY()), 0);
	AWAIT(!has_remains());
	assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &files), 0);
	now.descriptors = files.gl_pathc;
	globfree(&files);
	now.locked = sim_locked_bytes();
	for (int kind = 0; kind < SIM_NR_KINDS; kind++)
		now.objects[kind] = sim_live(kind);
	/* These are made as slots are first used. */
	assert_in_range(now.objects[SIM_MW], 0, 3 * world.config.credits);
	now.objects[SIM_MW] = 0;
	return now;
}

static void suffer_a_hundred_faults(void)
{
	struct holdings before = { 0 }, after;

	world.clock_rate = 1000;
	world_open();
	for (unsigned int i = 0; i < 110; i++) {
		struct job *job;

		/* A removal has now closed the devices of earlier worlds. */
		if (i == 10)
			before = holdings();
		job = job_start(CHUNKY(.fate = JOB_DROPPED, .fate_times = 1));
		AWAIT(job_record(job).runs);
		if (i % 10 == 0) {
			struct sim_device *old = world.device;

			world.device = sim_device_add(&sim_mlx5, 1);
			world_remove(old);
		} else if (i % 2) {
			sim_hang_up(NULL);
		} else {
			sim_break(NULL, IBV_WC_RETRY_EXC_ERR);
		}
		assert_int_equal(job_finish(job), 0);
	}
	after = holdings();
	assert_int_equal(after.descriptors, before.descriptors);
	assert_int_equal(after.locked, before.locked);
	assert_memory_equal(after.objects, before.objects,
			    sizeof(after.objects));
}

TEST(a_hundred_faults_leave_nothing_behind)
{
	in_every_memreg(suffer_a_hundred_faults);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_resend_keeps_its_xid_bytes_and_source),
		WORLD_TEST(no_buffer_returns_before_its_qp_is_destroyed),
		WORLD_TEST(a_qp_that_cannot_be_destroyed_is_stopped),
		WORLD_TEST(a_slow_server_causes_no_reconnect),
		WORLD_TEST(an_idle_connection_is_probed_in_the_end),
		WORLD_TEST(a_probe_finds_a_dead_path),
		WORLD_TEST(a_port_event_probes_an_idle_connection),
		WORLD_TEST(a_change_of_our_own_gid_reconnects),
		WORLD_TEST(hard_resends_for_ever_at_doubling_intervals),
		WORLD_TEST(a_dropped_resend_does_not_wait_for_timeo),
		WORLD_TEST(soft_and_softerr_give_up_after_their_tries),
		WORLD_TEST(a_call_may_have_its_own_time_limit),
		WORLD_TEST(a_reply_that_came_during_a_stall_is_not_late),
		WORLD_TEST(an_event_that_came_during_a_stall_is_not_late),
		WORLD_TEST(a_call_that_kills_three_connections_fails_alone),
		WORLD_TEST(lost_links_never_count_against_a_call),
		WORLD_TEST(a_long_outage_backs_off),
		WORLD_TEST(
			endless_news_of_links_does_not_keep_every_deadline_short),
		WORLD_TEST(an_outage_is_reported_once_with_cause_and_length),
		WORLD_TEST(a_hundred_faults_leave_nothing_behind),
	};

	return RUN_TESTS(tests, argc, argv);
}
