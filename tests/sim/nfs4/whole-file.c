// SPDX-License-Identifier: BSD-3-Clause
/* A whole file by its path: one compound, and what happens if that stops. */
#include <string.h>

#include "rpc/nfs/calls/whole-file.h"
#include "tests/sim/nfs4/fixture.h"

#define FOUR "dir/dir/dir/dir/"
#define DEEP FOUR FOUR FOUR "file"
#define TEXT "0123456789"
#define TEXT_SIZE (sizeof(TEXT) - 1)
#define NFS4ERR_NOSPC 28
#define NFS4ERR_NOTSUPP 10004

static struct rdmanfs_result result = { .size = sizeof(result) };
static struct nfs_whole_walk walk;
static char buffer[128 << 10];

static int read_whole(const char *path, size_t size)
{
	return nfs_read_whole(fs, rdmanfs_root(fs), path, buffer, size, &result,
			      &walk, NULL);
}

static int start_write(const char *path, int flags,
		       const struct rdmanfs_call *call)
{
	return nfs_write_whole(fs, rdmanfs_root(fs), path, TEXT, TEXT_SIZE,
			       flags, 0444, &result, &walk, call);
}

static int write_whole(const char *path, int flags)
{
	return start_write(path, flags, NULL);
}

static int write_size(size_t size)
{
	return nfs_write_whole(fs, rdmanfs_root(fs), "file", buffer, size, 0,
			       0600, NULL, NULL, NULL);
}

static void assert_stable_and_closed(void)
{
	assert_string_equal(model.stable, TEXT);
	IDLE_UNTIL(!model_count(MODEL_OPEN));
}

TEST(a_deep_file_is_read_in_one_round_trip)
{
	unsigned int before;

	attach("");
	model.size = 4;
	before = model.user_calls;
	assert_int_equal(read_whole(DEEP, sizeof(buffer)), 4);
	assert_int_equal(model.user_calls, before + 1);
	assert_string_equal(buffer, "data");
	assert_true(result.eof);
	assert_int_equal(result.fh.len, 4);
	assert_int_equal(result.object.attr.size, 4);

	assert_int_equal(read_whole(DEEP, 3), 3);
	assert_false(result.eof);
	assert_int_equal(read_whole(DEEP, 0), 0);
	assert_false(result.eof);
	detach_cleanly();
}

TEST(a_deep_file_is_written_in_one_round_trip)
{
	unsigned int before;

	attach("");
	before = model.user_calls;
	assert_int_equal(write_whole(DEEP, 0), 0);
	assert_string_equal(model.stable, TEXT);
	assert_true(S_ISREG(result.object.attr.mode));
	assert_true(S_ISDIR(result.dir.attr.mode));
	assert_int_equal(result.dir.change_before, 1);
	assert_memory_not_equal(walk.parent.data, result.fh.data, 4);

	assert_int_equal(write_size(0), 0);
	assert_string_equal(model.stable, "");
	assert_int_equal(write_size(info().wsize), 0);
	assert_int_equal(model.user_calls, before + 3);
	assert_int_equal(model_count(MODEL_OPEN), 0);
	detach_cleanly();
}

TEST(errors_name_the_part_of_the_path)
{
	static const struct {
		const char *path;
		int error;
		const char *blamed;
	} cases[] = {
		{ "no/dir/file", -ENOENT, "no" },
		{ "dir/no/file", -ENOENT, "dir/no" },
		{ "dir/file/dir/file", -ENOTDIR, "dir/file" },
		{ "dir/shut/dir/file", -EACCES, "dir/shut" },
		{ "dir/dir", -EISDIR, "dir/dir" },
		{ "dir/../file", -EINVAL, "dir/../file" },
		{ "dir//file", -EINVAL, "dir//file" },
		{ "dir/", -EINVAL, "dir/" },
	};

	attach("");
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		assert_int_equal(read_whole(cases[i].path, 4), cases[i].error);
		assert_int_equal(walk.blamed, strlen(cases[i].blamed));
		assert_int_equal(write_whole(cases[i].path, 0), cases[i].error);
		assert_int_equal(walk.blamed, strlen(cases[i].blamed));
	}
	assert_int_equal(write_whole("dir", O_EXCL), -EEXIST);
	detach_cleanly();
}

static void assert_declined(const char *path)
{
	assert_int_equal(read_whole(path, 4), -EOPNOTSUPP);
	assert_int_equal(write_whole(path, 0), -EOPNOTSUPP);
}

TEST(what_one_compound_cannot_do_is_declined)
{
	char long_path[300] = "dir/";

	attach("");
	assert_declined("link");
	assert_declined("link/file");
	assert_declined("dir/link/dir/file");
	assert_declined(FOUR FOUR FOUR FOUR DEEP);
	memset(long_path + 4, 'x', RDMANFS_MAX_NAME);
	assert_declined(long_path);
	assert_int_equal(write_size(info().wsize + 1), -EOPNOTSUPP);
	model_fail(OP_LOOKUP, NFS4ERR_RESOURCE, 2);
	assert_declined("dir/file");
	assert_int_equal(model.ran[OP_OPEN], 0);

	/* Short, and not at the end */
	assert_int_equal(read_whole("file", sizeof(buffer)), -EOPNOTSUPP);
	detach_cleanly();
}

TEST(a_small_session_declines_what_it_cannot_hold)
{
	model.max_ops = 8;
	attach("");
	assert_int_equal(read_whole("dir/file", 4), 4);
	assert_declined("dir/dir/file");
	detach_cleanly();

	model.max_ops = 32;
	model.max_cached = 256;
	attach("");
	assert_int_equal(write_whole("file", 0), -EOPNOTSUPP);
	detach_cleanly();
}

TEST(unstable_writes_are_not_overtaken)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_file(O_RDWR);
	model_fail(OP_COMMIT, NFS4ERR_DELAY, MODEL_FOREVER);
	assert_int_equal(buffer_write(file), 0);
	assert_declined("file");
	model_fail(0, 0, 0);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	assert_int_equal(write_whole("file", 0), 0);
	detach_cleanly();
}

TEST(a_file_that_may_only_be_executed_is_not_read)
{
	attach("");
	model.denied = RDMANFS_ACCESS_READ;
	assert_int_equal(read_whole("file", 4), -EACCES);
	assert_int_equal(model.ran[OP_READ], 1);
	assert_memory_equal(buffer, "\0\0\0", 4);
	detach_cleanly();
}

TEST(many_writes_close_only_their_own_opens)
{
	struct rdmanfs_file *file;
	struct pending writes[40];

	attach("");
	file = open_file(O_RDWR);
	model.delegation = OPEN_DELEGATE_WRITE;
	for (int i = 0; i < 40; i++)
		assert_int_equal(nfs_write_whole(fs, rdmanfs_root(fs), "file",
						 TEXT, TEXT_SIZE, 0, 0600, NULL,
						 NULL, later(&writes[i])),
				 0);
	for (int i = 0; i < 40; i++)
		assert_int_equal(outcome(&writes[i]), 0);
	assert_int_equal(model_count(MODEL_OPEN), 1);
	IDLE_UNTIL(model.ran[OP_DELEGRETURN] == 40);
	assert_int_equal(write_file(file), 0);
	assert_int_equal(model.ran[OP_OPEN], 41);
	detach_cleanly();
}

TEST(a_write_that_stops_anywhere_is_finished_with_one_open)
{
	static const uint32_t mishaps[][2] = {
		{ OP_LOOKUP, NFS4ERR_DELAY },
		{ OP_OPEN, NFS4ERR_GRACE },
		{ OP_OPEN, NFS4ERR_BAD_STATEID },
		{ OP_WRITE, NFS4ERR_DELAY },
		{ OP_WRITE, NFS4ERR_BAD_STATEID },
		{ OP_CLOSE, NFS4ERR_DELAY },
		{ OP_GETATTR, NFS4ERR_REP_TOO_BIG_TO_CACHE },
	};

	attach("");
	for (size_t i = 0; i < sizeof(mishaps) / sizeof(*mishaps); i++) {
		model_fail(mishaps[i][0], mishaps[i][1], 2);
		assert_int_equal(write_whole(DEEP, O_EXCL), 0);
		assert_stable_and_closed();
		assert_int_equal(model.ran[OP_OPEN], i + 1);
	}
	detach_cleanly();
}

TEST(a_failed_write_is_reported_and_closed)
{
	attach("");
	model_fail(OP_WRITE, NFS4ERR_NOSPC, 1);
	assert_int_equal(write_whole(DEEP, 0), -ENOSPC);
	assert_int_equal(result.fh.len, 4);
	model_fail(OP_WRITE, NFS4ERR_NOTSUPP, 1);
	assert_int_equal(write_whole(DEEP, 0), -EIO);
	detach_cleanly();
}

TEST(short_and_unstable_writes_are_made_whole)
{
	attach("");
	model.write_max = 3;
	assert_int_equal(write_whole(DEEP, O_EXCL), 0);
	assert_stable_and_closed();
	model.never_syncs = true;
	assert_int_equal(write_whole(DEEP, O_EXCL), 0);
	assert_stable_and_closed();
	assert_true(S_ISREG(result.object.attr.mode));

	model.loses_writes = true;
	assert_int_equal(write_whole(DEEP, 0), -EIO);
	model.never_syncs = false;
	model.write_max = 0;
	assert_int_equal(write_whole(DEEP, 0), -EIO);
	detach_cleanly();
}

static void lose_reply(struct pending *writing, int flags)
{
	model.drop_op = OP_OPEN;
	assert_int_equal(start_write(DEEP, flags, later(writing)), 0);
	IDLE_UNTIL(!model.drop_op);
}

TEST(an_exclusive_write_whose_reply_is_lost_runs_once)
{
	struct pending writing;

	attach("");
	lose_reply(&writing, O_EXCL);
	sim_hang_up(NULL);
	assert_int_equal(outcome(&writing), 0);
	assert_int_equal(model.ran[OP_OPEN], 1);
	assert_stable_and_closed();
	detach_cleanly();
}

TEST(a_write_outlives_its_session_and_a_restart)
{
	struct pending writing;

	attach("");
	for (int restart = 0; restart < 2; restart++) {
		model_fail(OP_WRITE, NFS4ERR_DELAY, 1);
		lose_reply(&writing, 0);
		if (restart)
			model_restart();
		else
			model_destroy_sessions();
		sim_hang_up(NULL);
		assert_int_equal(outcome(&writing), 0);
		assert_stable_and_closed();
	}
	detach_cleanly();
}

TEST(an_open_that_was_never_seen_is_closed_by_its_path)
{
	unsigned int lookups;

	attach("");
	lookups = model.ran[OP_LOOKUP];
	model_fail(OP_WRITE, NFS4ERR_DELAY, 1);
	model_corrupt(OP_OPEN, 0, MODEL_TRUNCATE);
	assert_int_equal(write_whole(DEEP, 0), -EBADMSG);
	IDLE_UNTIL(!model_count(MODEL_OPEN));
	assert_int_equal(model.ran[OP_LOOKUP], lookups + 2 * 12);
	detach_cleanly();
}

TEST(cancelled_calls_leave_nothing_open)
{
	struct pending pending;

	attach("");
	model.hold_op = OP_READ;
	assert_int_equal(nfs_read_whole(fs, rdmanfs_root(fs), DEEP, buffer, 4,
					NULL, NULL, later(&pending)),
			 0);
	IDLE_UNTIL(sim_server_waiting());
	rdmanfs_cancel(fs, &pending);
	sim_server_resume();
	assert_int_equal(outcome(&pending), -ECANCELED);

	model_fail(OP_WRITE, NFS4ERR_DELAY, MODEL_FOREVER);
	assert_int_equal(start_write(DEEP, 0, later(&pending)), 0);
	PROGRESS_UNTIL(model.ran[OP_OPEN]);
	rdmanfs_cancel(fs, &pending);
	assert_int_equal(outcome(&pending), -ECANCELED);
	detach_cleanly();
}

int run_whole_file_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_deep_file_is_read_in_one_round_trip),
		CASE(a_deep_file_is_written_in_one_round_trip),
		CASE(errors_name_the_part_of_the_path),
		CASE(what_one_compound_cannot_do_is_declined),
		CASE(a_small_session_declines_what_it_cannot_hold),
		CASE(unstable_writes_are_not_overtaken),
		CASE(a_file_that_may_only_be_executed_is_not_read),
		CASE(many_writes_close_only_their_own_opens),
		CASE(a_write_that_stops_anywhere_is_finished_with_one_open),
		CASE(a_failed_write_is_reported_and_closed),
		CASE(short_and_unstable_writes_are_made_whole),
		CASE(an_exclusive_write_whose_reply_is_lost_runs_once),
		CASE(a_write_outlives_its_session_and_a_restart),
		CASE(an_open_that_was_never_seen_is_closed_by_its_path),
		CASE(cancelled_calls_leave_nothing_open),
	};

	return cmocka_run_group_tests_name("whole file", tests, NULL, NULL);
}
