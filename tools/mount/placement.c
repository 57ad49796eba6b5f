// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/placement.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* A list such as "0-7,16-23". */
static void add_cpus(cpu_set_t *cpus, const char *list)
{
	char *end;

	for (;; list = end + 1) {
		unsigned long cpu = strtoul(list, &end, 10), last = cpu;

		if (end == list)
			return;
		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, cpus);
		if (*end != ',')
			return;
	}
}

/* Empty for a software device. One that is on no node lists every CPU. */
static void read_local_cpus(const char *sysfs, const char *device,
			    cpu_set_t *cpus)
{
	char path[PATH_MAX], list[4096];
	FILE *file;

	CPU_ZERO(cpus);
	(void)snprintf(path, sizeof(path), "%s/%s/device/local_cpulist", sysfs,
		       device);
	file = fopen(path, "re");
	if (!file)
		return;
	if (fgets(list, sizeof(list), file))
		add_cpus(cpus, list);
	(void)fclose(file);
}

bool placement_changes(struct placement *placement,
		       const struct rpcrdma_connection_info *info,
		       const char *sysfs, cpu_set_t *cpus)
{
	bool was_confined = placement->confined;
	cpu_set_t near;
	int fewer;

	if (!info->up || !info->device[0] ||
	    info->connect_attempts == placement->attempt ||
	    sched_getaffinity(0, sizeof(*cpus), cpus))
		return false;
	placement->attempt = info->connect_attempts;
	read_local_cpus(sysfs, info->device, &near);
	fewer = MIN(CPU_COUNT(&near), CPU_COUNT(cpus));
	CPU_AND(&near, &near, cpus);
	/* Crowding all threads on a sliver of the node would cost more. */
	placement->confined =
		CPU_COUNT(&near) * 4 > fewer && !CPU_EQUAL(&near, cpus);
	if (placement->confined)
		*cpus = near;
	return placement->confined || was_confined;
}
