// SPDX-License-Identifier: BSD-3-Clause
/* Files to and from memory that the CPU cannot touch, and would crash on. */
#include <unistd.h>

#include "tests/sim/nfs/filer.h"
#include "tests/sim/pattern.h"

#define GPU_BYTES (4 * FILER_BYTES)
#define PART_OFFSET (4 * KIB + 100)
#define PART_BYTES (3 * FILER_BYTES)

enum way {
	BY_ADDRESS,
	DMABUF_AT_OUR_ADDRESS,
	DMABUF_AT_ANY_ADDRESS,
	NR_WAYS
};

static const struct sim_gpu_memory *gpu;
static uint8_t *name, *held; /* of the part that is registered */

static int register_part(enum way way)
{
	void *address;
	int fd, rc;

	gpu = sim_gpu_alloc(GPU_BYTES);
	held = gpu->bytes + PART_OFFSET;
	name = gpu->address + PART_OFFSET;
	if (way == BY_ADDRESS)
		return rpcrdma_device_buffer_register(world.client, name,
						      PART_BYTES);
	address = way == DMABUF_AT_OUR_ADDRESS ? name : NULL;
	fd = dup(gpu->dmabuf);
	rc = rpcrdma_dmabuf_register(world.client, fd, PART_OFFSET, PART_BYTES,
				     &address);
	close(fd);
	name = address;
	return rc;
}

static void write_and_read_back(uint32_t size, uint32_t skew,
				enum rdmanfs_write_kind kind)
{
	const size_t back = FILER_BYTES + skew;

	pattern_fill(held + skew, size, size + skew, SEND_DATA);
	assert_int_equal(rdmanfs_write(filer.file, name + skew, size, skew,
				       kind, NULL, NULL),
			 size);
	assert_true(pattern_holds(filer.disk.data + skew, size, size + skew,
				  SEND_DATA));

	memset(held + back - 1, 0xee, size + 2);
	assert_int_equal(
		rdmanfs_read(filer.file, name + back, size, skew, NULL, NULL),
		size);
	assert_memory_equal(held + back, held + skew, size);
	assert_int_equal(held[back - 1], 0xee);
	assert_int_equal(held[back + size], 0xee);
}

static void in_every_way(void (*scene)(void))
{
	const struct {
		const struct sim_profile *profile;
		const char *options;
	} cases[] = {
		{ &sim_mlx5, "" },
		{ &sim_mlx5, "memreg=call" },
		{ &sim_mlx5, "memreg=pool,rsize=4096,wsize=4096" },
		{ &sim_bnxt_re, "" },
	};

	for (size_t i = 0; i < CAA_ARRAY_SIZE(cases); i++) {
		for (int way = 0; way < NR_WAYS; way++) {
			describe("case %zu, way %d", i, way);
			world_begin(cases[i].profile);
			filer_attach(cases[i].options);
			assert_int_equal(register_part(way), 0);
			scene();
			assert_int_equal(info(0).copied_bytes, 0);
			assert_int_equal(
				rpcrdma_buffer_release(world.client, name), 0);
			assert_false(sim_exposed(name, PART_BYTES));
			assert_false(rpcrdma_is_device_memory(world.client,
							      name, 1));
			filer_end();
		}
	}
}

static void move_every_size(void)
{
	static const uint32_t sizes[] = { 1,	2,    3,    4,	  511,
					  3000, 4097, 8192, 60001 };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(sizes); i++)
		for (uint32_t skew = 0; skew < 3; skew++)
			write_and_read_back(sizes[i], skew * 1001,
					    skew % 2 ? RDMANFS_WRITE_BUFFERED :
						       RDMANFS_WRITE_STABLE);
}

TEST(any_size_and_offset_goes_straight_to_the_device)
{
	in_every_way(move_every_size);
}

static void lose_connection_and_adapter(void)
{
	write_and_read_back(1, 0, RDMANFS_WRITE_STABLE);
	for (int removes = 0; removes < 2; removes++) {
		const size_t back = FILER_BYTES;
		struct outcome read;

		write_and_read_back(777, removes, RDMANFS_WRITE_STABLE);
		memset(held + back, 0, 777);
		sim_server_pause(SIM_PAUSE_CALLS);
		assert_int_equal(rdmanfs_read(filer.file, name + back, 777,
					      removes, NULL,
					      outcome_call(&read)),
				 0);
		AWAIT(sim_server_waiting());
		if (removes) {
			world_remove(world.device);
			AWAIT(sim_device_released(world.device));
			world.device = sim_device_add(&sim_mlx5, 1);
		} else {
			sim_hang_up(NULL);
		}
		sim_server_resume();
		AWAIT(read.completions);
		assert_int_equal(read.status, 777);
		assert_memory_equal(held + back, held + removes, 777);
	}
}

TEST(device_memory_outlasts_connections_and_adapters)
{
	in_every_way(lose_connection_and_adapter);
}

static void forget(void *context)
{
	(void)context;
}

static void crash_before_the_commit(void)
{
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .release = forget };

	pattern_fill(held, 100, 1, SEND_DATA);
	assert_int_equal(rdmanfs_write(filer.file, name, 100, 0,
				       RDMANFS_WRITE_UNSTABLE, NULL, &call),
			 100);
	filer_crash();
	assert_int_equal(rdmanfs_sync(filer.file, NULL, NULL), 0);
	assert_true(pattern_holds(filer.disk.data, 100, 1, SEND_DATA));
}

TEST(what_a_server_lost_is_written_again_from_the_device)
{
	in_every_way(crash_before_the_commit);
}

TEST(under_windows_an_address_is_registered_once)
{
	filer_begin("");
	assert_int_equal(register_part(BY_ADDRESS), 0);
	move_every_size();
	assert_int_equal(info(0).registrations, 0);
	assert_int_equal(info(0).reconnects, 0);
	assert_false(sim_exposed(name, PART_BYTES));
	filer_end();
}

TEST(an_adapter_that_cannot_use_it_says_so)
{
	world_begin(&sim_rxe);
	filer_attach("");
	assert_int_equal(register_part(DMABUF_AT_ANY_ADDRESS), -EOPNOTSUPP);
	assert_contains(rpcrdma_last_error(), "cannot use this dma-buf");
	assert_int_equal(register_part(BY_ADDRESS), -EFAULT);
	assert_contains(rpcrdma_last_error(), "cannot use this device memory");
	filer_end();
}

TEST(moving_to_such_an_adapter_fails_the_call_alone)
{
	char byte;

	filer_begin("");
	assert_int_equal(register_part(DMABUF_AT_ANY_ADDRESS), 0);
	world_remove(world.device);
	world.device = sim_device_add(&sim_rxe, 1);
	assert_int_equal(rdmanfs_read(filer.file, name, 1, 0, NULL, NULL),
			 -EFAULT);
	assert_int_equal(rdmanfs_read(filer.file, &byte, 1, 0, NULL, NULL), 0);
	filer_end();
}

TEST(mistakes_are_refused)
{
	void *address = NULL;

	filer_begin("");
	assert_int_equal(register_part(BY_ADDRESS), 0);
	assert_int_equal(rdmanfs_read(filer.file, name + PART_BYTES - 1, 2, 0,
				      NULL, NULL),
			 -EFAULT);
	assert_int_equal(rdmanfs_write(filer.file, name - 1, 2, 0,
				       RDMANFS_WRITE_BUFFERED, NULL, NULL),
			 -EFAULT);
	assert_int_equal(
		rpcrdma_dmabuf_register(world.client, -1, 0, 1, &address),
		-EBADF);
	assert_int_equal(rpcrdma_dmabuf_register(world.client, gpu->dmabuf, 1,
						 GPU_BYTES, &address),
			 -EINVAL);
	assert_null(address);
	address = gpu->address;
	assert_int_equal(rpcrdma_dmabuf_register(world.client, gpu->dmabuf, 1,
						 1, &address),
			 -EINVAL);
	assert_contains(rpcrdma_last_error(), "within a page");
	filer_end();
}

TEST(arguments_that_are_not_inline_cannot_go_with_it)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world_open();
	assert_int_equal(register_part(BY_ADDRESS), 0);
	job = job_create(PLAN(.send_data = 10, .send_filler = 5000));
	job->request.send_data = name;
	assert_int_equal(job_call(job), -EMSGSIZE);
	assert_int_equal(info(0).reconnects, 0);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(any_size_and_offset_goes_straight_to_the_device),
		WORLD_TEST(device_memory_outlasts_connections_and_adapters),
		WORLD_TEST(what_a_server_lost_is_written_again_from_the_device),
		WORLD_TEST(under_windows_an_address_is_registered_once),
		WORLD_TEST(an_adapter_that_cannot_use_it_says_so),
		WORLD_TEST(moving_to_such_an_adapter_fails_the_call_alone),
		WORLD_TEST(mistakes_are_refused),
		WORLD_TEST(arguments_that_are_not_inline_cannot_go_with_it),
	};

	return RUN_TESTS(tests, argc, argv);
}
