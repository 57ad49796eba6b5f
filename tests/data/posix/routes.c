// SPDX-License-Identifier: BSD-3-Clause
/* Ways to find a file's end, none of which begins by asking for its size. */
#include "tests/data/posix/posix.h"

#include <sys/mman.h>
#include <sys/sendfile.h>

#define ENOUGH (1 << 20)

static void assert_copy_ends_at(int fd, enum route route, off_t size, char last)
{
	int copy = route == BY_COPY ?
			   open_ok("copy", O_RDWR | O_CREAT | O_TRUNC) :
			   memfd_create("copy", 0);
	off_t offset = 0;
	char byte;

	while (route == BY_COPY ?
		       copy_file_range(fd, &offset, copy, NULL, ENOUGH, 0) > 0 :
		       sendfile(copy, fd, &offset, ENOUGH) > 0)
		;
	assert_int_equal(offset, size);
	assert_int_equal(pread(copy, &byte, 1, size - 1), 1);
	assert_int_equal(byte, last);
	assert_ok(close(copy));
}

void assert_ends_at(int fd, enum route route, off_t size, char last)
{
	char bytes[2], *map;

	switch (route) {
	case BY_DIRECT_READ:
		assert_ok(fcntl(fd, F_SETFL, O_APPEND | O_DIRECT));
		assert_ends_at(fd, BY_READ, size, last);
		assert_ok(fcntl(fd, F_SETFL, O_APPEND));
		break;
	case BY_READ:
		assert_int_equal(pread(fd, bytes, 2, size - 1), 1);
		assert_int_equal(bytes[0], last);
		break;
	case BY_MAPPING:
		map = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
		assert_true(map != MAP_FAILED);
		assert_int_equal(map[size - 1], last);
		assert_ok(munmap(map, size));
		break;
	case BY_APPEND:
		assert_int_equal(write(fd, "+", 1), 1);
		assert_int_equal(lseek(fd, 0, SEEK_CUR), size + 1);
		assert_ends_at(fd, BY_READ, size + 1, '+');
		break;
	default:
		assert_copy_ends_at(fd, route, size, last);
	}
}

void resize_elsewhere(off_t size)
{
	int fd = openat(server, "file", O_WRONLY);

	assert_ok(fd);
	assert_ok(ftruncate(fd, size - 1));
	assert_int_equal(pwrite(fd, "z", 1, size - 1), 1);
	assert_ok(close(fd));
}
