// SPDX-License-Identifier: BSD-3-Clause
/* Operations whose callers have gone: each ends, and harms no other. */
#include "rpc/fs/io.h"
#include "rpc/fs/lookup.h"
#include "rpc/fs/namespace.h"
#include "tests/sim/fs/fixture.h"

static struct fs_file *begin(void)
{
	tree_write("file", "one");
	tree_write("other", "two");
	attach("");
	assert_ok(user_lookup(&alice, "other"));
	return open_file(&alice, "file", O_RDWR);
}

/* A call that is on the wire ends only with its reply. */
static void assert_cancelled(struct request *request)
{
	request_abandon(request);
	sim_server_resume();
	assert_int_equal(request_end(request), -ECANCELED);
}

static void assert_leaves_at_once(struct request *request)
{
	request_abandon(request);
	assert_int_equal(request_end(request), -ECANCELED);
}

static struct request *start_fsync(struct fs_file *file)
{
	return request_start(request_on_file(file), fs_fsync);
}

static struct request *start_slow_fsync(struct fs_file *file)
{
	hold_next(NFSPROC3_WRITE);
	assert_ok(file_write(file, 0, "slow"));
	return await_held(start_fsync(file));
}

TEST(a_call_in_flight_is_cancelled)
{
	struct fs_file *file = begin();

	pass_seconds(60);
	assert_cancelled(HELD(GETATTR, start_getattr(&alice, file->inode)));
	assert_cancelled(HELD(LOOKUP, start_on_name(&alice, "x", fs_lookup)));
	assert_cancelled(
		HELD(ACCESS, start_open(&bob, file->inode, NULL, O_RDONLY)));
	assert_int_equal(file->inode->opens, 1);
	assert_text(file, "one");
}

TEST(a_cancelled_open_leaves_nothing_open)
{
	struct fs_file *file = begin();
	struct fs_inode *inode = inode_at(&alice, "file");

	assert_ok(file_close(file));
	assert_cancelled(
		HELD(GETATTR, start_open(&alice, inode, NULL, O_RDONLY)));
	take_calls();
	assert_ok(user_unlink(&alice, "file"));
	assert_calls(.remove = 1);
}

TEST(a_cancelled_change_may_have_happened)
{
	struct fs_inode *inode = begin()->inode;

	assert_int_equal(user_lookup(&alice, "dir"), -ENOENT);
	assert_cancelled(HELD(MKDIR, start_make(&alice, alice.cache->root,
						"dir", S_IFDIR | 0755)));
	assert_ok(user_lookup(&alice, "dir"));
	assert_ok(user_lookup(&alice, "other"));
	assert_cancelled(
		HELD(REMOVE, start_on_name(&alice, "other", fs_unlink)));
	assert_int_equal(user_lookup(&alice, "other"), -ENOENT);
	assert_cancelled(HELD(
		SETATTR, start_setattr(&alice, inode, RDMANFS_SET_SIZE, 1)));
	assert_int_equal(stat_of(&alice, inode).st_size, 1);
}

TEST(a_sync_goes_on_for_those_who_wait_for_it)
{
	struct fs_file *file = begin();
	struct request *leader = start_slow_fsync(file);
	struct request *leaver = start_fsync(file);
	struct request *stayer = start_fsync(file);

	assert_leaves_at_once(leaver);
	request_abandon(leader);
	assert_waits(stayer);
	sim_server_resume();
	assert_ok(request_end(stayer));
	assert_stable("file", "slow");
	assert_int_equal(request_end(leader), -ECANCELED);
}

TEST(an_abandoned_fsync_does_not_use_up_an_error)
{
	struct fs_file *file = begin();
	struct request *request;

	server_fail(NFSPROC3_WRITE, ENOSPC, 0, 1);
	request = start_slow_fsync(file);
	request_abandon(request);
	sim_server_resume();
	assert_int_equal(request_end(request), -ECANCELED);
	assert_int_equal(file_fsync(file), -ENOSPC);
}

TEST(a_removal_that_waits_for_a_close_is_not_sent)
{
	struct fs_file *file = begin();
	struct request *slow = start_slow_fsync(file);

	fs_file_release(file);
	assert_leaves_at_once(start_on_name(&alice, "file", fs_unlink));
	sim_server_resume();
	assert_ok(request_end(slow));
	await_closes();
	assert_stable("file", "slow");
}

TEST(a_rename_that_has_hidden_its_victim_goes_on)
{
	struct fs_file *file = begin();
	struct request *slow;

	slow = HELD(RENAME, start_rename(&alice, "other", "file"));
	request_abandon(slow);
	assert_waits(slow);
	sim_server_resume();
	assert_ok(request_end(slow));
	assert_stable("file", "two");
	assert_ok(file_close(file));
	await_closes();
	assert_int_equal(tree_count("", ""), 1);
}

TEST(the_directory_of_an_abandoned_read_may_be_closed)
{
	struct reader reader;
	struct request *slow;

	begin();
	assert_ok(reader_open(&alice, "", &reader));
	slow = HELD(READDIRPLUS, start_next(&reader));
	request_abandon(slow);
	fs_dir_close(reader.dir);
	sim_server_resume();
	assert_int_equal(request_end(slow), -ECANCELED);
	assert_int_equal(user_list(&alice, ""), 2);
}

int run_abandon_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_call_in_flight_is_cancelled),
		CASE(a_cancelled_open_leaves_nothing_open),
		CASE(a_cancelled_change_may_have_happened),
		CASE(a_sync_goes_on_for_those_who_wait_for_it),
		CASE(an_abandoned_fsync_does_not_use_up_an_error),
		CASE(a_removal_that_waits_for_a_close_is_not_sent),
		CASE(a_rename_that_has_hidden_its_victim_goes_on),
		CASE(the_directory_of_an_abandoned_read_may_be_closed),
	};

	return cmocka_run_group_tests_name("abandon", tests, NULL, NULL);
}
