// SPDX-License-Identifier: BSD-3-Clause
/*
 * Device memory on real verbs. Pages stand in for it that are registered and
 * then closed to the CPU; a second mapping shows what they hold.
 */
#include <sys/mman.h>

#include "tests/data/by-path/fixture.h"

#define HALF (MIB + 8192)

static char *name, *held;

static void map_twice(void)
{
	int fd = memfd_create("device", MFD_CLOEXEC);

	assert_ok(ftruncate(fd, 2 * HALF));
	name = mmap(NULL, 2 * HALF, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	held = mmap(NULL, 2 * HALF, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_true(name != MAP_FAILED && held != MAP_FAILED);
	close(fd);
}

static void assert_came_back(const char *data, size_t size)
{
	assert_ok(memcmp(held + HALF + 1, data, size));
	assert_ok(held[HALF] | held[HALF + 1 + size]);
	memset(held + HALF + 1, 0, size);
}

static void move_whole_file(const char *data, size_t size)
{
	assert_int_equal(rdmanfs_fs_write_file(nfs, "whole", name + 3, size, 0,
					       0644, NULL),
			 size);
	assert_file("whole", data, size);
	assert_int_equal(rdmanfs_fs_read_file(nfs, "whole", name + HALF + 1,
					      size, NULL, NULL),
			 size);
	assert_came_back(data, size);
}

/* The first byte is in ordinary memory, so that a copy would be tempting. */
static void move_vector(const char *data, size_t size)
{
	char first = 'x';
	struct iovec out[] = { { &first, 1 }, { name + 3, size } };
	struct iovec in[] = { { &first, 1 }, { name + HALF + 1, size } };
	struct rdmanfs_fs_file *file;
	char *expected = calloc(1, size + 6);

	assert_non_null(expected);
	expected[5] = first;
	memcpy(expected + 6, data, size);
	assert_ok(rdmanfs_fs_open(nfs, "vector", O_RDWR | O_CREAT | O_TRUNC,
				  0644, &file, NULL));
	assert_int_equal(rdmanfs_fs_pwritev(file, out, 2, 5, NULL), size + 1);
	first = 0;
	assert_int_equal(rdmanfs_fs_preadv(file, in, 2, 5, NULL), size + 1);
	assert_int_equal(first, 'x');
	assert_came_back(data, size);
	assert_ok(rdmanfs_fs_close(file, NULL));
	assert_file("vector", expected, size + 6);
	free(expected);
}

static void move_every_size(void)
{
	static const size_t sizes[] = { 1, 2, 3, 4, 1001, 4096, 8193, MIB + 1 };

	assert_ok(rdmanfs_fs_device_buffer_register(nfs, name, 2 * HALF));
	assert_ok(mprotect(name, 2 * HALF, PROT_NONE));
	for (size_t i = 0; i < CAA_ARRAY_SIZE(sizes); i++) {
		char *data = pattern(i, sizes[i]);

		memcpy(held + 3, data, sizes[i]);
		move_whole_file(data, sizes[i]);
		if (i == 4)
			assert_ok(
				rpcrdma_connection_drop(rdmanfs_client(fs), 0));
		move_vector(data, sizes[i]);
		free(data);
	}
	assert_ok(rdmanfs_fs_buffer_release(nfs, name));
}

CASE(device_memory_is_never_touched_and_needs_rdma)
{
	void *any = NULL;

	map_twice();
	if (connection().proto == RPCRDMA_PROTO_RDMA) {
		/* Closed pages cannot be registered again. */
		reconnect("memreg=pool");
		move_every_size();
	} else {
		assert_int_equal(
			rdmanfs_fs_device_buffer_register(nfs, name, HALF),
			-EOPNOTSUPP);
		assert_non_null(strstr(rdmanfs_last_error(), "needs RDMA"));
		assert_int_equal(
			rdmanfs_fs_dmabuf_register(nfs, 0, 0, HALF, &any),
			-EOPNOTSUPP);
	}
	munmap(name, 2 * HALF);
	munmap(held, 2 * HALF);
}
