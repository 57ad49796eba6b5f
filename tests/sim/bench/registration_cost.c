// SPDX-License-Identifier: BSD-3-Clause
/*
 * How often NFSv3 calls make an adapter register memory or make a window, and
 * what that costs if each such command takes a given time. One call at a time,
 * against a server that moves no data. tests/sim/bench/run drives it.
 *
 *   registration-cost MICROSECONDS
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <urcu/compiler.h>

#include "tests/sim/bench/idle-server.h"
#include "tests/sim/server/export.h"

#define CALLS 500
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

static struct rdmanfs *fs;
static struct rdmanfs_file *file;
static void *ours;
static char callers[MIB];

static int read_ours(size_t size)
{
	return rdmanfs_read(file, ours, size, 0, NULL, NULL);
}

static int read_callers(size_t size)
{
	return rdmanfs_read(file, callers, size, 0, NULL, NULL);
}

static int write_buffered(size_t size)
{
	int rc = rdmanfs_write(file, callers, size, 0, RDMANFS_WRITE_BUFFERED,
			       NULL, NULL);

	return rc < 0 ? rc : rdmanfs_sync(file, NULL, NULL);
}

static int list(size_t unused)
{
	struct rdmanfs_cursor cursor = { 0 };
	struct rdmanfs_listing *listing;
	int rc = rdmanfs_readdir(fs, rdmanfs_root(fs), &cursor, 0, &listing,
				 NULL, NULL);

	(void)unused;
	if (rc >= 0)
		rdmanfs_listing_destroy(listing);
	return rc;
}

static const struct load {
	const char *name;
	int (*call)(size_t size);
	size_t size;
} loads[] = {
	{ "READ 4 KiB, library's buffer", read_ours, 4 * KIB },
	{ "READ 1 MiB, library's buffer", read_ours, MIB },
	{ "READ 4 KiB, caller's memory", read_callers, 4 * KIB },
	{ "READ 1 MiB, caller's memory", read_callers, MIB },
	{ "WRITE 4 KiB, buffered", write_buffered, 4 * KIB },
	{ "WRITE 128 KiB, buffered", write_buffered, 128 * KIB },
	{ "READDIR", list, 0 },
};

static double microseconds_for(const struct load *load)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < CALLS; i++)
		if (load->call(load->size) < 0)
			errx(1, "%s failed", load->name);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return (double)(end.tv_sec - start.tv_sec) * 1e6 +
	       (double)(end.tv_nsec - start.tv_nsec) / 1e3;
}

static void measure(const char *adapter, const char *options)
{
	const struct rdmanfs_fh fh = { .len = 28 };

	if (sim_export_attach(options, &fs) ||
	    rdmanfs_open(fs, &fh, O_RDWR, &file, NULL, NULL) ||
	    rpcrdma_buffer_alloc(rdmanfs_client(fs), MIB, &ours))
		errx(1, "cannot attach, open a file or get a buffer");
	for (size_t i = 0; i < CAA_ARRAY_SIZE(loads); i++) {
		struct sim_commands before, after;
		double time;

		microseconds_for(&loads[i]);
		before = sim_commands();
		time = microseconds_for(&loads[i]);
		after = sim_commands();
		printf("%-8s %-12s %-29s %13.2f %8.2f %7.1f\n", adapter,
		       options, loads[i].name,
		       (double)(after.registrations - before.registrations) /
			       CALLS,
		       (double)(after.windows - before.windows) / CALLS,
		       time / CALLS);
	}
	if (rdmanfs_detach(fs))
		errx(1, "cannot detach");
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: registration-cost MICROSECONDS");
	idle_server_start();
	sim_set_command_cost(strtoul(argv[1], NULL, 10));
	printf("%-8s %-12s %-29s %13s %8s %7s\n", "adapter", "options",
	       "each call", "registrations", "windows", "us");
	measure(sim_mlx5.name, "memreg=auto");
	sim_device_add(&sim_bnxt_re, 2);
	sim_route_from("192.0.2.2");
	measure(sim_bnxt_re.name, "memreg=auto");
	measure(sim_bnxt_re.name, "memreg=pool");
	return sim_take_violation() ? 1 : 0;
}
