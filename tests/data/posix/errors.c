// SPDX-License-Identifier: BSD-3-Clause
/* Writes that fail after they were accepted. The export must be full. */
#include "tests/data/posix/posix.h"

#include <linux/aio_abi.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define SIZE 100000

static char data[SIZE] __attribute__((aligned(4096)));

static int open_and_write(void)
{
	int fd = open_ok("file", O_RDWR | O_CREAT);

	assert_int_equal(write(fd, data, SIZE), SIZE);
	return fd;
}

TEST(an_error_outlives_a_child_and_a_dup)
{
	int fd = open_and_write();
	pid_t child = fork();

	assert_ok(child);
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	assert_errno(close(dup(fd)), ENOSPC);
	assert_errno(write(fd, data, 1), ENOSPC);
	assert_errno(fsync(fd), ENOSPC);
	assert_ok(fsync(fd));
	assert_ok(close(fd));
}

TEST(each_open_file_reports_an_error_once)
{
	int fds[] = { open_ok("file", O_RDONLY | O_CREAT),
		      open_ok("file", O_WRONLY), open_and_write() };

	stat_at(AT_FDCWD, "file"); /* which syncs, and tells nobody */
	for (int round = 0; round < 2; round++)
		for (size_t i = 0; i < sizeof(fds) / sizeof(*fds); i++)
			assert_errno(fsync(fds[i]), round ? 0 : ENOSPC);
	for (size_t i = 0; i < sizeof(fds) / sizeof(*fds); i++)
		assert_ok(close(fds[i]));
}

TEST(an_fsync_covers_the_writes_of_a_closed_file)
{
	assert_errno(close(open_and_write()), ENOSPC);
	for (int round = 0; round < 2; round++) {
		int fd;

		assert_ok(close(open_ok("file", O_WRONLY)));
		fd = open_ok("file", O_RDONLY);
		assert_errno(fsync(fd), round ? 0 : ENOSPC);
		assert_ok(close(fd));
	}
}

TEST(an_unlock_reports_an_error)
{
	int fd = open_and_write();

	assert_errno(lockf(fd, F_ULOCK, 0), ENOSPC);
	assert_errno(close(fd), ENOSPC);
}

TEST(the_error_of_a_store_reaches_every_close)
{
	int fd = open_ok("file", O_RDWR | O_CREAT);
	char *map;

	assert_ok(ftruncate(fd, SIZE));
	map = mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED, fd, 0);
	assert_true(map != MAP_FAILED);
	map[50000] = 'x';
	assert_errno(msync(map, SIZE, MS_SYNC), ENOSPC);
	map[60000] = 'x';
	assert_ok(munmap(map, SIZE));
	assert_errno(close(dup(fd)), ENOSPC);
	assert_errno(close(dup(fd)), ENOSPC);
	assert_errno(fsync(fd), ENOSPC);
	assert_ok(close(fd));
}

TEST(a_failed_direct_write_truncates_nothing)
{
	int fd = open_ok("file", O_WRONLY | O_CREAT | O_DIRECT);
	int theirs = openat(server, "file", O_WRONLY);

	assert_ok(ftruncate(theirs, SIZE));
	assert_errno(pwrite(fd, data, SIZE, SIZE), ENOSPC);
	assert_int_equal(stat_at(server, "file").st_size, SIZE);
	assert_ok(ftruncate(fd, 1));
	assert_int_equal(stat_at(server, "file").st_size, 1);

	/* Within the file the kernel does not try, and this one is ours. */
	assert_ok(ftruncate(fd, SIZE));
	assert_errno(pwrite(fd, data, 4096, 8192), ENOSPC);
	assert_ok(ftruncate(fd, 0));
	assert_int_equal(stat_at(server, "file").st_size, 0);
	close(theirs);
	assert_ok(close(fd));
}

TEST(nor_does_an_asynchronous_one_to_a_file_that_was_not_empty)
{
	int theirs = openat(server, "file", O_WRONLY | O_CREAT, 0644);
	struct iocb block = { .aio_lio_opcode = IOCB_CMD_PWRITE,
			      .aio_buf = (uintptr_t)data,
			      .aio_nbytes = SIZE,
			      .aio_offset = SIZE };
	struct iocb *blocks = &block;
	aio_context_t context = 0;
	struct io_event event;
	int fd;

	assert_ok(ftruncate(theirs, 10));
	block.aio_fildes = fd = open_ok("file", O_WRONLY | O_DIRECT);
	assert_ok(ftruncate(theirs, SIZE));
	assert_ok(syscall(SYS_io_setup, 1, &context));
	assert_ok(syscall(SYS_io_submit, context, 1, &blocks));
	assert_ok(syscall(SYS_io_getevents, context, 1, 1, &event, NULL));
	assert_ok(syscall(SYS_io_destroy, context));
	assert_int_equal(event.res, -ENOSPC);
	assert_int_equal(stat_at(server, "file").st_size, SIZE);

	/* What a program does to clear up must still work. */
	assert_ok(ftruncate(fd, 20));
	assert_errno(pwrite(fd, data, SIZE, SIZE), ENOSPC);
	assert_ok(ftruncate(fd, 20));
	assert_errno(pwrite(fd, data, SIZE, SIZE), ENOSPC);
	assert_ok(ftruncate(fd, 0));
	assert_int_equal(stat_at(server, "file").st_size, 0);
	close(theirs);
	assert_ok(close(fd));
}

int run_error_cases(void)
{
	const struct CMUnitTest cases[] = {
		CASE(an_error_outlives_a_child_and_a_dup),
		CASE(each_open_file_reports_an_error_once),
		CASE(an_fsync_covers_the_writes_of_a_closed_file),
		CASE(an_unlock_reports_an_error),
		CASE(the_error_of_a_store_reaches_every_close),
		CASE(a_failed_direct_write_truncates_nothing),
		CASE(nor_does_an_asynchronous_one_to_a_file_that_was_not_empty),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
