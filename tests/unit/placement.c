// SPDX-License-Identifier: BSD-3-Clause
/* Where the mount puts a worker, on a made-up machine of 64 CPUs. */
#include "tools/mount/placement.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define UNTOUCHED 0
#define ALL UINT64_MAX

static char sysfs[] = "/tmp/placement-XXXXXX";
static struct rpcrdma_connection_info info;
static struct placement placement;
static uint64_t allowed;

int __wrap_sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cpus);

int __wrap_sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cpus)
{
	assert_int_equal(pid, 0);
	CPU_ZERO_S(size, cpus);
	for (int cpu = 0; cpu < 64; cpu++)
		if (allowed >> cpu & 1)
			CPU_SET_S(cpu, size, cpus);
	return 0;
}

static uint64_t review(void)
{
	uint64_t given = 0;
	cpu_set_t cpus;

	if (!placement_changes(&placement, &info, sysfs, &cpus))
		return UNTOUCHED;
	assert_int_not_equal(CPU_COUNT(&cpus), 0);
	for (int cpu = 0; cpu < 64; cpu++)
		given |= (uint64_t) !!CPU_ISSET(cpu, &cpus) << cpu;
	return given;
}

/* Connects through an adapter with this list of CPUs, or with none. */
static uint64_t connect_by(const char *list)
{
	FILE *file;

	(void)unlink("device/local_cpulist");
	if (list) {
		file = fopen("device/local_cpulist", "we");
		assert_non_null(file);
		assert_true(fprintf(file, "%s\n", list) > 0);
		assert_int_equal(fclose(file), 0);
	}
	info.connect_attempts++;
	return review();
}

static int start_afresh(void **state)
{
	(void)state;
	info = (struct rpcrdma_connection_info){ .up = 1, .device = "mlx5_0" };
	placement = (struct placement){ 0 };
	allowed = ALL;
	return 0;
}

TEST(a_worker_gets_the_allowed_cpus_of_its_adapters_node)
{
	assert_int_equal(connect_by("0-3,8-11,14"), 0x4f0f);
	assert_int_equal(review(), UNTOUCHED);
	allowed = 0x3c;
	assert_int_equal(connect_by("0-3,1000-99999999999"), 0xc);
}

TEST(it_is_left_alone_where_there_is_nothing_to_choose)
{
	assert_int_equal(connect_by("0-63"), UNTOUCHED);
	assert_int_equal(connect_by(NULL), UNTOUCHED);
	assert_int_equal(connect_by(""), UNTOUCHED);
	allowed = 0xf0;
	assert_int_equal(connect_by("0-3"), UNTOUCHED);
	assert_int_equal(connect_by("0-7"), UNTOUCHED);
	allowed = 0xff80;
	assert_int_equal(connect_by("0-7"), UNTOUCHED);
}

TEST(it_follows_a_failover_once_the_connection_is_up)
{
	assert_int_equal(connect_by("0-3"), 0xf);
	info.up = 0;
	assert_int_equal(connect_by("4-7"), UNTOUCHED);
	info.up = 1;
	assert_int_equal(review(), 0xf0);
	assert_int_equal(connect_by(NULL), ALL);
}

static int make_tree(void **state)
{
	(void)state;
	return !mkdtemp(sysfs) || chdir(sysfs) || mkdir("mlx5_0", 0700) ||
	       chdir("mlx5_0") || mkdir("device", 0700);
}

static int remove_tree(void **state)
{
	(void)state;
	(void)unlink("device/local_cpulist");
	return rmdir("device") || chdir(sysfs) || rmdir("mlx5_0") ||
	       rmdir(sysfs);
}

#define CASE(name) cmocka_unit_test_setup(name, start_afresh)

int main(void)
{
	static const struct CMUnitTest tests[] = {
		CASE(a_worker_gets_the_allowed_cpus_of_its_adapters_node),
		CASE(it_is_left_alone_where_there_is_nothing_to_choose),
		CASE(it_follows_a_failover_once_the_connection_is_up),
	};

	return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
