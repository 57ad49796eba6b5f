// SPDX-License-Identifier: BSD-3-Clause
/* How long attributes are trusted, and which of two answers is believed. */
#include "tests/sim/fs/fixture.h"

/* Returns after how many seconds a stat first goes to the server. */
static unsigned int lifetime_of(struct fs_inode *inode)
{
	unsigned int seconds = 0;

	take_calls();
	do {
		pass_seconds(1);
		stat_of(&alice, inode);
	} while (++seconds < 1000 && !take_calls().getattr);
	return seconds;
}

static struct fs_inode *begin_with_file(const char *options)
{
	struct fs_inode *inode;

	tree_write("file", "one");
	attach(options);
	inode = inode_at(&alice, "file");
	assert_calls(.lookup = 1);
	return inode;
}

TEST(a_change_is_seen_only_when_the_attributes_lapse)
{
	struct fs_inode *inode = begin_with_file("");

	tree_write("file", "longer");
	pass_seconds(2);
	assert_int_equal(stat_of(&alice, inode).st_size, 3);
	assert_no_calls();
	assert_int_equal(heard.contents_outdated, 0);
	pass_seconds(1);
	assert_int_equal(stat_of(&alice, inode).st_size, 6);
	assert_calls(.getattr = 1);
	assert_int_equal(heard.contents_outdated, 1);
}

TEST(a_lifetime_doubles_up_to_acregmax_until_the_file_changes)
{
	struct fs_inode *inode = begin_with_file("acregmin=2,acregmax=11");

	assert_int_equal(lifetime_of(inode), 2);
	assert_int_equal(lifetime_of(inode), 4);
	assert_int_equal(lifetime_of(inode), 8);
	assert_int_equal(lifetime_of(inode), 11);
	tree_write("file", "two");
	assert_int_equal(lifetime_of(inode), 11);
	assert_int_equal(lifetime_of(inode), 2);
}

TEST(directories_have_lifetimes_of_their_own)
{
	attach("acdirmin=5,acdirmax=7");
	assert_int_equal(lifetime_of(alice.cache->root), 5);
	assert_int_equal(lifetime_of(alice.cache->root), 7);
}

TEST(noac_asks_at_every_stat)
{
	struct fs_inode *inode = begin_with_file("noac");

	assert_int_equal(stat_of(&alice, inode).st_size, 3);
	tree_write("file", "longer");
	assert_int_equal(stat_of(&alice, inode).st_size, 6);
	assert_calls(.getattr = 2);
}

TEST(a_lifetime_runs_from_when_the_call_was_sent)
{
	struct fs_inode *inode = begin_with_file("actimeo=10");
	struct request *slow;

	pass_seconds(10);
	slow = HELD(GETATTR, start_getattr(&alice, inode));
	pass_seconds(7);
	sim_server_resume();
	assert_ok(request_end(slow));
	assert_int_equal(lifetime_of(inode), 3);
}

TEST(an_answer_that_was_overtaken_is_not_believed)
{
	struct fs_inode *inode = begin_with_file("");
	struct request *slow;

	pass_seconds(3);
	slow = HELD(GETATTR, start_getattr(&alice, inode));
	tree_write("file", "2");
	assert_int_equal(stat_of(&alice, inode).st_size, 1);
	sim_server_resume();
	assert_ok(request_end(slow));
	assert_int_equal(stat_of(&alice, inode).st_size, 1);
	assert_calls(.getattr = 2);
}

TEST(a_late_answer_does_not_shrink_what_we_have_written)
{
	struct fs_inode *inode = begin_with_file("");
	struct fs_file *file = open_file(&alice, "file", O_RDWR);
	struct request *slow, *write;
	struct stat st;

	pass_seconds(60);
	slow = HELD(GETATTR, start_getattr(&alice, inode));
	write = HELD(WRITE,
		     start_write(file, 3, " more", RDMANFS_WRITE_STABLE));
	sim_server_release(0);
	assert_ok(end_stat(slow, &st));
	assert_int_equal(st.st_size, 8);
	sim_server_resume();
	assert_ok(request_end(write));
	assert_stable("file", "one more");
}

TEST(stat_shows_the_times_that_our_writes_leave)
{
	struct fs_inode *inode = begin_with_file("");
	struct fs_file *file = open_file(&alice, "file", O_RDWR);
	struct stat st;

	assert_ok(file_write(file, 3, " more"));
	st = stat_of(&alice, inode);
	assert_int_equal(st.st_size, 8);
	assert_int_equal(st.st_mtime, tree_stat("file").mtime);
	assert_stable("file", "one more");
	assert_int_equal(heard.contents_outdated, 0);
}

TEST(our_own_change_needs_no_second_call)
{
	struct fs_inode *inode = begin_with_file("");
	struct stat st;

	assert_ok(end_stat(start_setattr(&alice, inode, RDMANFS_SET_MODE, 0640),
			   &st));
	assert_int_equal(st.st_mode, S_IFREG | 0640);
	assert_int_equal(tree_stat("file").mode, S_IFREG | 0640);
	assert_int_equal(stat_of(&alice, inode).st_mode, S_IFREG | 0640);
	assert_calls(.setattr = 1);
	assert_int_equal(heard.rights_changed, 1);
	assert_int_equal(heard.contents_outdated, 0);
}

TEST(a_truncation_comes_after_earlier_writes)
{
	struct fs_inode *inode = begin_with_file("");
	struct fs_file *file = open_file(&alice, "file", O_RDWR);
	struct stat st;

	assert_ok(file_write(file, 0, "a long text"));
	assert_ok(end_stat(start_setattr(&alice, inode, RDMANFS_SET_SIZE, 6),
			   &st));
	assert_int_equal(st.st_size, 6);
	assert_ok(file_close(file));
	assert_stable("file", "a long");
}

int run_attr_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_change_is_seen_only_when_the_attributes_lapse),
		CASE(a_lifetime_doubles_up_to_acregmax_until_the_file_changes),
		CASE(directories_have_lifetimes_of_their_own),
		CASE(noac_asks_at_every_stat),
		CASE(a_lifetime_runs_from_when_the_call_was_sent),
		CASE(an_answer_that_was_overtaken_is_not_believed),
		CASE(a_late_answer_does_not_shrink_what_we_have_written),
		CASE(stat_shows_the_times_that_our_writes_leave),
		CASE(our_own_change_needs_no_second_call),
		CASE(a_truncation_comes_after_earlier_writes),
	};

	return cmocka_run_group_tests_name("attr", tests, NULL, NULL);
}
