// SPDX-License-Identifier: BSD-3-Clause
/* A mount with "writeback", whose kernel keeps sizes and times by itself. */
#include <sys/file.h>

#include "tests/data/posix/posix.h"

static void assert_same_mtime(struct stat a, struct stat b)
{
	assert_memory_equal(&a.st_mtim, &b.st_mtim, sizeof(a.st_mtim));
}

TEST(an_open_sees_the_times_that_another_client_left)
{
	int fd;

	make_file("file", "first");
	let_time_pass();
	put(server, "file", 0, "again");
	fd = open_ok("file", O_RDONLY);
	assert_same_mtime(stat_at(AT_FDCWD, "file"), stat_at(server, "file"));
	assert_ok(close(fd));
}

TEST(an_open_file_grows_with_what_another_client_closed)
{
	int fd = open_ok("file", O_RDWR | O_CREAT | O_APPEND);

	assert_int_equal(write(fd, "1", 1), 1);
	assert_ok(fsync(fd));
	put(server, "file", O_APPEND, "22");
	put(AT_FDCWD, "file", O_APPEND, "333");
	assert_int_equal(write(fd, "4", 1), 1);
	assert_string_equal(contents_of(fd), "1223334");
	assert_ok(close(fd));
	assert_string_equal(contents(server, "file"), "1223334");
}

TEST(a_descriptor_of_a_file_that_shrank_elsewhere_fails_loudly)
{
	int fd = open_ok("file", O_RDWR | O_CREAT | O_APPEND);
	static char page[4096];

	assert_int_equal(write(fd, page, sizeof(page)), sizeof(page));
	assert_ok(fsync(fd));
	put(server, "file", O_TRUNC, "new");
	assert_string_equal(contents(AT_FDCWD, "file"), "new");
	assert_int_equal(pread(fd, page, 10, 0), -1);
	assert_int_equal(write(fd, "lost", 4), 4);
	put(AT_FDCWD, "file", O_APPEND, "er");
	assert_errno(fsync(fd), ESTALE);
	assert_errno(close(fd), ESTALE);
	assert_string_equal(contents(server, "file"), "newer");
}

/* Leaves "new" in the file. */
static void make_stale(void)
{
	put(server, "file", O_TRUNC, "new");
	assert_string_equal(contents(AT_FDCWD, "file"), "new");
}

TEST(an_unlock_reports_the_writes_of_a_stale_descriptor)
{
	static char page[4096];
	int fd;

	if (!strcmp(getenv("TEST_VERS") ?: "", "3")) /* no locks */
		skip();
	fd = open_ok("file", O_RDWR | O_CREAT | O_APPEND);
	assert_int_equal(write(fd, page, sizeof(page)), sizeof(page));
	assert_ok(fsync(fd));
	assert_ok(flock(fd, LOCK_EX));
	make_stale();
	assert_int_equal(write(fd, "lost", 4), 4);
	assert_errno(flock(fd, LOCK_UN), ESTALE);
	assert_errno(close(fd), ESTALE);
}

TEST(an_open_that_fails_as_stale_truncates_nothing)
{
	char path[32];
	int fd;

	make_file("file", "longer");
	fd = open_ok("file", O_RDONLY);
	make_stale();
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_errno(open(path, O_WRONLY | O_TRUNC), ESTALE);
	assert_string_equal(contents(server, "file"), "new");
	assert_ok(close(fd));
}

TEST(no_zeros_are_read_past_an_end_that_nobody_has_noticed)
{
	char bytes[10];
	int fd;

	put(server, "file", 0, "much longer");
	fd = open_ok("file", O_RDONLY);
	put(server, "file", O_TRUNC, "end");
	assert_int_equal(read(fd, bytes, sizeof(bytes)), -1);
	assert_ok(close(fd));
	assert_string_equal(contents(AT_FDCWD, "file"), "end");
}

TEST(a_part_of_a_page_is_written_with_or_without_the_right_to_read)
{
	static const mode_t modes[] = { 0666, 0622 };

	for (size_t i = 0; i < sizeof(modes) / sizeof(*modes); i++) {
		const char *name = i ? "secret" : "open";

		put(server, name, 0, "theirs");
		assert_ok(fchmodat(server, name, modes[i], 0));
		become(ALICE, 0);
		put(AT_FDCWD, name, 0, "OU");
		put(AT_FDCWD, name, O_APPEND, "!");
		become(0, 0);
		assert_string_equal(contents(server, name), "OUeirs!");
		assert_string_equal(contents(AT_FDCWD, name), "OUeirs!");
	}
}

TEST(a_writer_need_not_own_the_file_to_touch_or_truncate_it)
{
	const struct timespec now[] = { { 0, UTIME_NOW }, { 0, UTIME_NOW } };
	const struct timespec old[] = { { 0, UTIME_OMIT }, { 2000, 0 } };

	make_file("file", "first");
	assert_ok(chmod("file", 0666));
	become(ALICE, 0);
	assert_ok(utimensat(AT_FDCWD, "file", now, 0));
	assert_errno(utimensat(AT_FDCWD, "file", old, 0), EPERM);
	assert_ok(truncate("file", 2));
	assert_ok(rename("file", "moved"));
	put(AT_FDCWD, "moved", O_APPEND, "n");
	become(0, 0);
	assert_string_equal(contents(server, "moved"), "fin");
	assert_ok(utimensat(AT_FDCWD, "moved", old, 0));
	assert_int_equal(stat_at(server, "moved").st_mtime, 2000);
}

TEST(a_rename_does_not_put_back_an_old_mtime)
{
	struct stat theirs;

	make_file("file", "first");
	let_time_pass();
	put(server, "file", 0, "again");
	theirs = stat_at(server, "file");
	assert_ok(link("file", "other"));
	assert_ok(rename("file", "moved"));
	assert_ok(unlink("other"));
	assert_string_equal(contents(AT_FDCWD, "moved"), "again");
	assert_same_mtime(stat_at(server, "moved"), theirs);
}

TEST(a_truncating_open_passes_dirty_pages_that_are_in_doubt)
{
	int fd = open_ok("file", O_WRONLY | O_CREAT);

	assert_int_equal(write(fd, "dirty", 5), 5);
	put(server, "file", 0, "theirs, longer");
	put(AT_FDCWD, "file", O_TRUNC, "new");
	assert_ok(close(fd));
	assert_string_equal(contents(server, "file"), "new");
}

int run_writeback_cases(void)
{
	const struct CMUnitTest cases[] = {
		CASE(an_open_sees_the_times_that_another_client_left),
		CASE(an_open_file_grows_with_what_another_client_closed),
		CASE(a_descriptor_of_a_file_that_shrank_elsewhere_fails_loudly),
		CASE(an_unlock_reports_the_writes_of_a_stale_descriptor),
		CASE(an_open_that_fails_as_stale_truncates_nothing),
		CASE(no_zeros_are_read_past_an_end_that_nobody_has_noticed),
		CASE(a_part_of_a_page_is_written_with_or_without_the_right_to_read),
		CASE(a_writer_need_not_own_the_file_to_touch_or_truncate_it),
		CASE(a_rename_does_not_put_back_an_old_mtime),
		CASE(a_truncating_open_passes_dirty_pages_that_are_in_doubt),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
