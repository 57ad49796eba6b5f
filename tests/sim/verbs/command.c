// SPDX-License-Identifier: BSD-3-Clause
/* What registrations and windows cost. */
#include <time.h>
#include <unistd.h>
#include <urcu/arch.h>

#include "tests/sim/verbs/internal.h"

#define RELAXED memory_order_relaxed

static atomic_ulong counts[SIM_NR_VERBS];
static atomic_uint cost_us;
static atomic_bool windows_stuck;

static uint64_t microseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

void sim_command(enum sim_verb verb)
{
	unsigned int cost = atomic_load_explicit(&cost_us, RELAXED);
	uint64_t end = cost ? microseconds_now() + cost : 0;

	atomic_fetch_add_explicit(&counts[verb], 1, RELAXED);
	while (verb == SIM_DEALLOC_MW && windows_stuck)
		usleep(100);
	/* A sleep would overshoot by more than the cost. */
	while (cost && microseconds_now() < end)
		caa_cpu_relax();
}

struct sim_commands sim_commands(void)
{
	struct sim_commands made = { .registrations = counts[SIM_REG_MR],
				     .windows = counts[SIM_ALLOC_MW] };

	made.all = made.registrations + made.windows + counts[SIM_DEREG_MR] +
		   counts[SIM_DEALLOC_MW];
	return made;
}

void sim_set_command_cost(unsigned int microseconds)
{
	cost_us = microseconds;
}

void sim_stick_windows(bool stuck)
{
	windows_stuck = stuck;
}

void sim_commands_reset(void)
{
	for (int verb = 0; verb < SIM_NR_VERBS; verb++)
		counts[verb] = 0;
	cost_us = 0;
}
