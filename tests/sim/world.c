// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/world.h"

#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "xprt/background.h"
#include "xprt/clock.h"
#include "xprt/rdma/device.h"

#define WATCHDOG_SECONDS 60

struct world world;

static char scene_text[256];
static char wait_text[256];
static bool begun;

void describe(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(scene_text, sizeof(scene_text), format, args);
	va_end(args);
}

void note_wait(const char *where, int line, const char *condition)
{
	snprintf(wait_text, sizeof(wait_text), "%s:%d: %s", where, line,
		 condition);
}

static void on_watchdog(int signal_number)
{
	const char *const parts[] = { "hung: ", scene_text,
				      "\nlast wait: ", wait_text, "\n" };

	(void)signal_number;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(parts); i++)
		if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0)
			break;
	_exit(1);
}

/* A sanitizer's report ends the process, so it has to carry the case's name. */
void __sanitizer_report_error_summary(const char *summary);
void __sanitizer_report_error_summary(const char *summary)
{
	fprintf(stderr, "%s\nin: %s\n", summary, scene_text);
}

/*
 * The linker puts these in the way of the library, so that it sees the
 * simulated limit on locked memory whoever runs the tests.
 */
size_t __wrap_memlock_limit(void);
int __wrap_getrlimit(int resource, struct rlimit *limit);

size_t __wrap_memlock_limit(void)
{
	return sim_locked_limit() ?: SIZE_MAX;
}

int __wrap_getrlimit(int resource, struct rlimit *limit)
{
	if (resource != RLIMIT_MEMLOCK)
		return prlimit(0, resource, NULL, limit);
	limit->rlim_cur = limit->rlim_max = sim_locked_limit() ?: RLIM_INFINITY;
	return 0;
}

void world_begin(const struct sim_profile *profile)
{
	alarm(WATCHDOG_SECONDS);
	world = (struct world){
		.config = { .size = sizeof(world.config),
			    .server = SERVER_A,
			    .program = JOB_PROGRAM,
			    .version = JOB_VERSION,
			    .credits = 16,
			    .timeo_ms = FOREVER_MS,
			    .open_timeout_ms = FOREVER_MS },
		.server = { .handle = job_serve },
		.clock_rate = 1,
		.device = profile ? sim_device_add(profile, 1) : NULL,
	};
	begun = true;
}

/* The clock jumps, so the event thread must drop the time that it last read. */
static void set_clock_rate(unsigned int rate)
{
	struct cause cause;

	if (rate == clock_rate())
		return;
	assert_int_equal(background_get(&cause), 0);
	__atomic_store_n(&xprt_clock_rate, rate, __ATOMIC_RELAXED);
	loop_barrier();
	background_put();
}

void world_start(void)
{
	set_clock_rate(world.clock_rate);
	sim_server_start(&world.server);
}

int world_try_open(void)
{
	world_start();
	return rpcrdma_open(&world.config, &world.client);
}

void world_open(void)
{
	if (world_try_open())
		fail_msg("rpcrdma_open: %s", rpcrdma_last_error());
}

static atomic_bool halt_wanted, halted;

static void halt(struct loop_watch *watch)
{
	loop_unwatch(watch);
	close(watch->fd);
	halted = true;
	while (halt_wanted)
		sleep_briefly();
	halted = false;
}

void world_halt_event_thread(void)
{
	static struct loop_watch watch = { .ready = halt };
	struct cause cause;

	halt_wanted = true;
	watch.fd = eventfd(1, EFD_CLOEXEC);
	assert_int_equal(loop_watch(&watch, EPOLLIN, &cause), 0);
	AWAIT_IDLE(halted);
}

void world_resume_event_thread(void)
{
	halt_wanted = false;
	AWAIT_IDLE(!halted);
}

void world_close(void)
{
	world_resume_event_thread();
	if (world.client) {
		note_wait(__FILE__, __LINE__, "rpcrdma_close");
		rpcrdma_close(world.client);
	}
	world.client = NULL;
}

void world_remove(struct sim_device *device)
{
	sim_device_remove(device);
	rdma_devices_changed();
}

static const char *dismantle(void)
{
	sim_delay_teardown(false);
	sim_stick_windows(false);
	world_close();
	jobs_free();
	sim_server_stop();
	sim_reset();
	sim_device_remove_all();
	begun = false;
	return sim_take_violation();
}

void world_end(void)
{
	const char *violation = dismantle();

	if (violation)
		fail_msg("%s, in: %s", violation, scene_text);
}

int world_setup(void **state)
{
	(void)state;
	scene_text[0] = '\0';
	wait_text[0] = '\0';
	signal(SIGALRM, on_watchdog);
	alarm(WATCHDOG_SECONDS);
	return 0;
}

/* A test that passes has ended its world. */
int world_teardown(void **state)
{
	(void)state;
	if (begun) {
		print_error("failed in: %s\n", scene_text);
		dismantle();
		return -1;
	}
	return 0;
}

static void in_modes_of(const struct sim_profile *profile, void (*scene)(void))
{
	for (int memreg = RPCRDMA_MEMREG_WINDOW; memreg <= RPCRDMA_MEMREG_POOL;
	     memreg++) {
		if (memreg == RPCRDMA_MEMREG_WINDOW &&
		    profile->windows != SIM_WINDOWS_WORK)
			continue;
		describe("%s, memreg=%s", profile->name,
			 rpcrdma_memreg_name(memreg));
		world_begin(profile);
		world.config.memreg = memreg;
		scene();
		world_end();
	}
}

void in_every_mode(void (*scene)(void))
{
	for (size_t i = 0; sim_profiles[i]; i++)
		in_modes_of(sim_profiles[i], scene);
}

void in_every_memreg(void (*scene)(void))
{
	in_modes_of(&sim_mlx5, scene);
}

struct rpcrdma_connection_info info(unsigned int connection)
{
	struct rpcrdma_connection_info result = { .size = sizeof(result) };

	assert_int_equal(
		rpcrdma_connection_info(world.client, connection, &result), 0);
	return result;
}

unsigned int connections_up(void)
{
	unsigned int up = 0;

	for (unsigned int i = 0; i < rpcrdma_connection_count(world.client);
	     i++)
		up += info(i).up != 0;
	return up;
}

bool in_state(unsigned int connection, const char *state)
{
	const struct rpcrdma_connection_info now = info(connection);

	return !strcmp(now.state, state);
}

uint64_t library_ms(void)
{
	return clock_now() / MSEC;
}

void sleep_briefly(void)
{
	usleep(100);
}

void run_briefly(void)
{
	if (rpcrdma_progress(world.client, 0) <= 0)
		sleep_briefly();
}

void run_for(unsigned int ms)
{
	uint64_t end = library_ms() + ms;

	AWAIT(library_ms() > end);
}

void sleep_for(unsigned int ms)
{
	usleep(ms * 1000ULL / xprt_clock_rate);
}
