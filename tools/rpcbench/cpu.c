// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/clock.h"

#define LEAST_TICKS 10

/* The first line of /proc/stat; see proc(5). "user" includes guests. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	FIELDS
};

static uint64_t tick_ns(void)
{
	return NS_PER_SEC / sysconf(_SC_CLK_TCK);
}

static uint64_t busy_ticks(void)
{
	FILE *stat = fopen("/proc/stat", "re");
	char line[256] = "", *next = line + strlen("cpu");
	uint64_t busy = 0;

	if (!stat)
		return 0;
	if (fgets(line, sizeof(line), stat)) {
		for (int field = 0; field < FIELDS; field++) {
			uint64_t ticks = strtoull(next, &next, 10);

			if (field != IDLE && field != IOWAIT)
				busy += ticks;
		}
	}
	fclose(stat);
	return busy;
}

static uint64_t own_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
	return timespec_ns(used);
}

/* Reading /proc is dear, so both keep it out of this process's time. */
struct cpu_time cpu_now(void)
{
	struct cpu_time now = { .machine_ns = busy_ticks() * tick_ns() };

	now.own_ns = own_ns();
	return now;
}

void cpu_add_since(struct cpu_time *total, struct cpu_time before)
{
	uint64_t machine_ns;

	total->own_ns += own_ns() - before.own_ns;
	machine_ns = busy_ticks() * tick_ns();
	if (before.machine_ns && machine_ns > before.machine_ns)
		total->machine_ns += machine_ns - before.machine_ns;
}

bool cpu_machine_is_known(struct cpu_time total)
{
	return total.machine_ns >= LEAST_TICKS * tick_ns();
}
