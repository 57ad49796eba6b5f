// SPDX-License-Identifier: BSD-3-Clause
/* A file that several processes and another client use at once. */
#include "tests/data/posix/posix.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

#define MIB (1 << 20)
#define OPENERS 4
#define NO_APPEND 0x20 /* RWF_NOAPPEND, since Linux 6.9 */

static void open_after_each_resize(void)
{
	static const off_t sizes[] = { 20000, 300, 4097, 70000, 8192 };

	for (int route = 0; route < NR_ROUTES; route++) {
		for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
			int fd;

			contents(AT_FDCWD, "file");
			resize_elsewhere(sizes[i]);
			fd = open_ok("file", O_RDWR | O_APPEND);
			assert_ends_at(fd, route, sizes[i], 'z');
			assert_ok(close(fd));
		}
	}
}

TEST(an_open_sees_the_size_by_every_route)
{
	make_file("file", "first");
	open_after_each_resize();
}

TEST(so_it_does_beside_a_reader_and_beside_a_writer)
{
	make_file("file", "first");
	for (int flags = O_RDONLY; flags <= O_WRONLY; flags++) {
		int fd = open_ok("file", flags);

		open_after_each_resize();
		assert_ok(close(fd));
	}
}

static void await_success(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static pid_t start_opener(int gate[2], off_t offset, char expected)
{
	pid_t child = fork();
	char byte;
	int fd;

	assert_ok(child);
	if (child)
		return child;
	close(gate[1]);
	fd = read(gate[0], &byte, 1) == 0 ? open("file", O_RDONLY) : -1;
	if (fd < 0 || pread(fd, &byte, 1, offset) != 1 || byte != expected)
		_exit(EXIT_FAILURE);
	_exit(EXIT_SUCCESS);
}

/* The file is large so that dropping its pages takes a while. */
TEST(each_of_several_openers_sees_the_change)
{
	static char block[MIB];
	const off_t size = 24 * MIB;
	int theirs = openat(server, "file", O_RDWR | O_CREAT, 0644);

	assert_ok(ftruncate(theirs, size));
	for (char turn = 1; turn <= 3; turn++) {
		int fd = open_ok("file", O_RDONLY), gate[2];
		pid_t openers[OPENERS];

		while (read(fd, block, sizeof(block)) > 0)
			;
		assert_ok(close(fd));
		let_time_pass();
		assert_int_equal(pwrite(theirs, &turn, 1, size - 1), 1);
		assert_ok(pipe(gate));
		for (int i = 0; i < OPENERS; i++)
			openers[i] = start_opener(gate, size - 1, turn);
		close(gate[0]);
		close(gate[1]);
		for (int i = 0; i < OPENERS; i++)
			await_success(openers[i]);
	}
	close(theirs);
}

/* Each open, and each new mtime, may take the pages from under the writer. */
static pid_t start_watcher(void)
{
	pid_t child = fork();
	struct stat st;
	char bytes[16];

	assert_ok(child);
	while (!child) {
		int fd = open("file", O_RDONLY);

		for (int i = 0; i < 8; i++)
			if (fstat(fd, &st) || pread(fd, bytes, 16, 0) < 0)
				_exit(1);
		close(fd);
	}
	return child;
}

TEST(a_writer_reads_back_its_writes_among_readers)
{
	pid_t watchers[OPENERS];
	time_t end = time(NULL) + 4;
	int count = 0, seen = 0, fd;

	make_file("file", "");
	assert_ok(truncate("file", 8192));
	for (int i = 0; i < OPENERS; i++)
		watchers[i] = start_watcher();
	fd = open_ok("file", O_RDWR);
	while (seen == count && (count < 100 || time(NULL) < end)) {
		count++;
		if (pwrite(fd, &count, sizeof(count), 8) < 0 ||
		    pread(fd, &seen, sizeof(seen), 8) < 0)
			break;
	}
	for (int i = 0; i < OPENERS; i++) {
		kill(watchers[i], SIGKILL);
		waitpid(watchers[i], NULL, 0);
	}
	assert_int_equal(seen, count);
	assert_ok(close(fd));
}

TEST(a_log_that_was_truncated_elsewhere_starts_anew)
{
	int fd = open_ok("log", O_WRONLY | O_CREAT | O_APPEND);

	if (writeback) /* such a descriptor goes stale */
		skip();
	assert_int_equal(write(fd, "never synced", 12), 12);
	while (stat_at(server, "log").st_size != 12)
		let_time_pass();
	put(server, "log", O_TRUNC, "");
	put(AT_FDCWD, "log", O_APPEND, "new");
	assert_int_equal(write(fd, "er", 2), 2);
	assert_ok(close(fd));
	assert_string_equal(contents(server, "log"), "newer");
}

TEST(the_pieces_of_a_direct_append_stay_in_order)
{
	static char data[4 * MIB] __attribute__((aligned(4096)));
	static char found[sizeof(data)];
	int fd = open_ok("file", O_WRONLY | O_CREAT | O_APPEND | O_DIRECT);
	int theirs = openat(server, "file", O_RDWR | O_APPEND);

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = (char)(i >> 16);
	for (int round = 0; round < 3; round++) {
		off_t start;

		assert_int_equal(write(theirs, "theirs", 6), 6);
		start = stat_at(server, "file").st_size;
		/* The daemon learns of it, and the kernel may not. */
		assert_ok(close(open_ok("file", O_RDONLY)));
		assert_int_equal(write(fd, data, sizeof(data)), sizeof(data));
		assert_int_equal(pread(theirs, found, sizeof(found), start),
				 sizeof(found));
		assert_int_equal(memcmp(found, data, sizeof(data)), 0);
	}
	close(theirs);
	assert_ok(close(fd));
}

/* The kernel follows it with a truncation to the size that it knows. */
static void write_from_a_bad_address(int fd)
{
	// cppcheck-suppress invalidFunctionArg ; anonymous memory has no file
	void *bad = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);

	put(server, "file", 0, "theirs");
	for (int round = 0; round < 2; round++) {
		assert_errno(pwrite(fd, bad, 4096, 4096), EFAULT);
		assert_string_equal(contents(server, "file"), "theirs");
	}
	assert_ok(munmap(bad, 4096));
}

TEST(a_direct_write_from_a_bad_address_truncates_nothing)
{
	int fd = open_ok("file", O_WRONLY | O_CREAT | O_DIRECT);

	write_from_a_bad_address(fd);
	assert_ok(ftruncate(fd, 3));
	assert_ok(ftruncate(fd, 3));
	assert_string_equal(contents(server, "file"), "the");
	assert_ok(close(fd));
}

TEST(nor_does_it_when_fcntl_made_the_descriptor_direct)
{
	int fd = open_ok("file", O_WRONLY | O_CREAT);

	assert_ok(fcntl(fd, F_SETFL, O_DIRECT));
	write_from_a_bad_address(fd);
	assert_ok(close(fd));
}

TEST(a_truncation_to_the_size_last_seen_cuts_what_came_since)
{
	int fd = open_ok("file", O_WRONLY | O_CREAT);

	put(server, "file", 0, "theirs");
	assert_ok(ftruncate(fd, 0));
	assert_string_equal(contents(server, "file"), "");
	assert_ok(close(fd));
}

static void write_in_place(int flags, off_t offset, const char *expected)
{
	struct iovec text = { "MARK", 4 };
	int fd = open_ok("file",
			 O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | flags);

	assert_int_equal(write(fd, "head,", 5), 5);
	assert_ok(fsync(fd));
	let_time_pass();
	put(server, "file", O_APPEND, "theirs,");
	assert_ok(close(open_ok("file", O_RDONLY)));
	if (outcome(pwritev2(fd, &text, 1, offset, NO_APPEND)) == EOPNOTSUPP)
		expected = "head,theirs,ours";
	assert_int_equal(write(fd, "ours", 4), 4);
	assert_ok(close(fd));
	assert_string_equal(contents(server, "file"), expected);
}

TEST(a_write_that_is_told_not_to_append_stays_in_place)
{
	for (int flags = 0; flags <= O_DIRECT; flags += O_DIRECT) {
		write_in_place(flags, 0, "MARK,theirs,ours");
		write_in_place(flags, 5, "head,MARKrs,ours");
		write_in_place(flags, 7, "head,thMARK,ours");
	}
}

int run_sharing_cases(void)
{
	const struct CMUnitTest cases[] = {
		CASE(an_open_sees_the_size_by_every_route),
		CASE(so_it_does_beside_a_reader_and_beside_a_writer),
		CASE(each_of_several_openers_sees_the_change),
		CASE(a_writer_reads_back_its_writes_among_readers),
		CASE(a_log_that_was_truncated_elsewhere_starts_anew),
		CASE(the_pieces_of_a_direct_append_stay_in_order),
		CASE(a_direct_write_from_a_bad_address_truncates_nothing),
		CASE(nor_does_it_when_fcntl_made_the_descriptor_direct),
		CASE(a_truncation_to_the_size_last_seen_cuts_what_came_since),
		CASE(a_write_that_is_told_not_to_append_stays_in_place),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
