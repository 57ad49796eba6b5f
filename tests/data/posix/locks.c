// SPDX-License-Identifier: BSD-3-Clause
/* A lock on an open file description stands in for another process's. */
#include "tests/data/posix/posix.h"

#include <signal.h>
#include <sys/file.h>
#include <sys/time.h>
#include <sys/wait.h>

static int lock(int fd, int command, short type, off_t start, off_t length)
{
	struct flock range = { .l_type = type,
			       .l_start = start,
			       .l_len = length };

	return fcntl(fd, command, &range);
}

static int open_file(void)
{
	return open_ok("file", O_RDWR | O_CREAT);
}

TEST(ranges_conflict_where_they_overlap)
{
	struct flock found = { .l_type = F_RDLCK };
	int ours = open_file(), theirs = open_file();

	if (writeback) {
		assert_errno(lock(ours, F_SETLK, F_WRLCK, 10, 10), ENOLCK);
		assert_ok(lock(ours, F_SETLK, F_WRLCK, 0, getpagesize()));
		close(ours);
		close(theirs);
		return;
	}
	assert_ok(lock(ours, F_SETLK, F_WRLCK, 10, 10));
	assert_errno(lock(theirs, F_OFD_SETLK, F_RDLCK, 19, 0), EAGAIN);
	assert_ok(lock(theirs, F_OFD_SETLK, F_WRLCK, 20, 0));
	assert_ok(fcntl(theirs, F_OFD_GETLK, &found));
	assert_int_equal(found.l_type, F_WRLCK);
	assert_int_equal(found.l_start, 10);
	assert_int_equal(found.l_len, 10);
	assert_ok(lock(ours, F_SETLK, F_UNLCK, 15, 5));
	assert_ok(lock(theirs, F_OFD_SETLK, F_RDLCK, 15, 5));
	close(ours);
	close(theirs);
}

TEST(closing_any_descriptor_ends_a_processs_locks)
{
	int ours = open_file(), theirs = open_file();

	assert_ok(lock(ours, F_SETLK, F_WRLCK, 0, 0));
	assert_ok(close(open_ok("file", O_RDONLY)));
	assert_ok(lock(theirs, F_OFD_SETLK, F_WRLCK, 0, 0));
	close(ours);
	close(theirs);
}

TEST(a_flock_ends_with_its_last_descriptor)
{
	for (int round = 0; round < 10; round++) {
		int ours = open_file(), copy = dup(ours), theirs = open_file();

		assert_ok(flock(ours, LOCK_EX));
		assert_ok(close(ours));
		assert_errno(flock(theirs, LOCK_SH | LOCK_NB), EWOULDBLOCK);
		assert_ok(close(copy));
		assert_ok(flock(theirs, LOCK_EX | LOCK_NB));
		assert_ok(close(theirs));
	}
}

TEST(locks_are_points_of_coherence)
{
	int fd;

	make_file("file", "first");
	fd = open_ok("file", O_RDWR | O_APPEND);
	assert_string_equal(contents_of(fd), "first");
	put(server, "file", 0, "theirs");
	assert_ok(lock(fd, F_SETLKW, F_WRLCK, 0, 0));
	assert_int_equal(write(fd, "+ours", 5), 5);
	assert_ok(lock(fd, F_SETLK, F_UNLCK, 0, 0));
	assert_string_equal(contents(server, "file"), "theirs+ours");
	assert_string_equal(contents_of(fd), "theirs+ours");

	put(server, "file", 0, "THEIRS");
	assert_ok(flock(fd, LOCK_SH));
	assert_string_equal(contents_of(fd), "THEIRS+ours");
	close(fd);
}

/* The lock may be on one byte that stands for the whole. */
TEST(a_lock_sees_the_size_by_every_route)
{
	static const off_t sizes[] = { 20000, 300, 4097, 70000, 8192 };
	int fd;

	if (writeback) /* an open file cannot shrink */
		skip();
	fd = open_ok("file", O_RDWR | O_CREAT | O_APPEND);
	for (int turn = 0; turn < 2 * NR_ROUTES; turn++) {
		for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
			contents_of(fd);
			resize_elsewhere(sizes[i]);
			assert_ok(lock(fd, F_SETLK, F_WRLCK, 0, turn % 2));
			assert_ends_at(fd, turn / 2, sizes[i], 'z');
			assert_ok(lock(fd, F_SETLK, F_UNLCK, 0, 0));
		}
	}
	assert_ok(close(fd));
}

static void ignore(int number)
{
	(void)number;
}

TEST(a_wait_ends_by_a_signal_or_when_the_holder_dies)
{
	struct itimerval often = { { 0, 50000 }, { 0, 50000 } };
	int fd = open_file(), ready[2];
	pid_t holder;
	char byte;

	assert_ok(pipe(ready));
	holder = fork();
	assert_ok(holder);
	if (!holder) {
		if (!lock(fd, F_SETLK, F_WRLCK, 0, 0) &&
		    write(ready[1], "", 1) == 1)
			pause();
		_exit(1);
	}
	close(ready[1]);
	assert_int_equal(read(ready[0], &byte, 1), 1);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	assert_errno(lock(fd, F_SETLKW, F_WRLCK, 0, 0), EINTR);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	kill(holder, SIGKILL);
	assert_ok(lock(fd, F_SETLKW, F_WRLCK, 0, 0));
	waitpid(holder, NULL, 0);
	close(ready[0]);
	close(fd);
}

int run_lock_cases(void)
{
	const struct CMUnitTest cases[] = {
		CASE(ranges_conflict_where_they_overlap),
		CASE(closing_any_descriptor_ends_a_processs_locks),
		CASE(a_flock_ends_with_its_last_descriptor),
		CASE(locks_are_points_of_coherence),
		CASE(a_lock_sees_the_size_by_every_route),
		CASE(a_wait_ends_by_a_signal_or_when_the_holder_dies),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
