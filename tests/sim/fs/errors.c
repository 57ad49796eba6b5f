// SPDX-License-Identifier: BSD-3-Clause
/* An error is not used up. */
#include "tests/sim/fs/fixture.h"

static struct fs_file *begin(void)
{
	tree_write("file", "one");
	attach("");
	return open_file(&alice, "file", O_RDWR);
}

/* The stat makes it fail, and tells nobody. */
static void lose_write(struct fs_file *file, int error)
{
	struct stat st;

	server_fail(NFSPROC3_WRITE, error, 0, 1);
	assert_ok(file_write(file, 3, " lost"));
	assert_ok(file_stat(file, &st));
	assert_int_equal(st.st_size, tree_stat("file").size);
	assert_stable("file", "one");
}

TEST(each_open_file_reports_an_error_once_at_fsync)
{
	struct fs_file *writer = begin();
	struct fs_file *reader = open_file(&bob, "file", O_RDONLY);

	lose_write(writer, ENOSPC);
	assert_int_not_equal(heard.contents_outdated, 0);
	assert_int_equal(file_fsync(reader), -ENOSPC);
	assert_ok(file_fsync(reader));
	assert_int_equal(file_fsync(writer), -ENOSPC);
	assert_ok(file_fsync(writer));

	lose_write(writer, EIO);
	assert_int_equal(file_fsync(writer), -EIO);
	assert_int_equal(file_fsync(reader), -EIO);
	assert_ok(file_close(writer));
	await_closes();
	assert_int_equal(heard.writes_lost, 0);
}

TEST(a_flush_reports_an_error_and_leaves_it)
{
	struct fs_file *file = begin();

	server_fail(NFSPROC3_WRITE, ENOSPC, 0, 1);
	assert_ok(file_write(file, 0, "lost"));
	assert_int_equal(file_flush(file), -ENOSPC);
	assert_int_equal(file_flush(file), -ENOSPC);
	assert_int_equal(file_fsync(file), -ENOSPC);
	assert_ok(file_flush(file));
}

TEST(a_reader_closes_without_error)
{
	struct fs_file *writer = begin();
	struct fs_file *reader = open_file(&alice, "file", O_RDONLY);

	lose_write(writer, ENOSPC);
	assert_ok(file_close(reader));
	await_closes();
	assert_int_equal(file_close(writer), -ENOSPC);
}

TEST(a_write_reports_an_error_once_and_leaves_it)
{
	struct fs_file *file = begin();

	lose_write(file, ENOSPC);
	assert_int_equal(file_write(file, 0, "two"), -ENOSPC);
	assert_ok(file_write(file, 0, "two"));
	assert_int_equal(file_flush(file), -ENOSPC);
	assert_int_equal(file_fsync(file), -ENOSPC);
	assert_stable("file", "two");
}

TEST(a_later_open_reports_it_only_if_no_fsync_has)
{
	struct fs_file *file = begin();

	lose_write(file, ENOSPC);
	assert_int_equal(file_close(file), -ENOSPC);
	await_closes();
	file = open_file(&alice, "file", O_RDWR);
	assert_ok(file_flush(file));
	assert_int_equal(file_fsync(file), -ENOSPC);
	assert_ok(file_fsync(open_file(&alice, "file", O_RDWR)));
}

TEST(an_open_that_truncates_starts_afresh)
{
	struct fs_file *file = begin();

	lose_write(file, ENOSPC);
	assert_ok(file_fsync(open_file(&alice, "file", O_RDWR | O_TRUNC)));
	assert_int_equal(file_fsync(file), -ENOSPC);
}

TEST(a_failed_commit_is_reported)
{
	struct fs_file *file = begin();

	/* A lone write would need no COMMIT. */
	assert_ok(file_write(file, 0, "O"));
	assert_ok(file_write(file, 2, "E"));
	server_fail(NFSPROC3_COMMIT, EIO, 0, UINT32_MAX);
	server_fail(NFSPROC3_WRITE, EIO, 2, UINT32_MAX);
	assert_int_equal(file_fsync(file), -EIO);
	assert_int_not_equal(take_calls().commit, 0);
	assert_stable("file", "one");
}

TEST(an_error_that_no_caller_got_goes_to_the_observer)
{
	struct fs_file *file = begin();

	server_fail(NFSPROC3_WRITE, ENOSPC, 0, 1);
	assert_ok(file_write(file, 0, "lost"));
	fs_file_release(file);
	await_closes();
	assert_int_equal(heard.writes_lost, 1);
}

int run_error_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_open_file_reports_an_error_once_at_fsync),
		CASE(a_flush_reports_an_error_and_leaves_it),
		CASE(a_reader_closes_without_error),
		CASE(a_write_reports_an_error_once_and_leaves_it),
		CASE(a_later_open_reports_it_only_if_no_fsync_has),
		CASE(an_open_that_truncates_starts_afresh),
		CASE(a_failed_commit_is_reported),
		CASE(an_error_that_no_caller_got_goes_to_the_observer),
	};

	return cmocka_run_group_tests_name("errors", tests, NULL, NULL);
}
