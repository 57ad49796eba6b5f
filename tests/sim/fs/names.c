// SPDX-License-Identifier: BSD-3-Clause
/* Names that are there and names that are not, and what ends the trust in them.
 */
#include "rpc/fs/lookup.h"
#include "rpc/fs/namespace.h"
#include "tests/sim/fs/fixture.h"

/* Alice has looked up "file" and "missing", and may search the root. */
static void begin(const char *options)
{
	tree_write("file", "one");
	attach(options);
	assert_ok(user_access(&alice, "", X_OK));
	assert_ok(user_lookup(&alice, "file"));
	assert_int_equal(user_lookup(&alice, "missing"), -ENOENT);
	assert_calls(.access = 1, .lookup = 2);
}

static void look_up_both(void)
{
	assert_ok(user_lookup(&alice, "file"));
	assert_int_equal(user_lookup(&alice, "missing"), -ENOENT);
}

/* The reply has the directory's attributes too. */
static void bring_news(void)
{
	assert_ok(request_end(
		start_on_name(&alice, "file", fs_lookup_on_server)));
}

TEST(names_last_while_their_directory_stays_the_same)
{
	begin("");
	look_up_both();
	assert_no_calls();
	pass_seconds(1000);
	look_up_both();
	assert_calls(.access = 1);
}

TEST(names_lapse_once_their_directory_is_seen_to_have_changed)
{
	begin("");
	tree_remove("file");
	tree_write("missing", "here");
	pass_seconds(29);
	look_up_both();
	assert_no_calls();
	pass_seconds(1);
	assert_int_equal(user_lookup(&alice, "file"), -ENOENT);
	assert_ok(user_lookup(&alice, "missing"));
	assert_calls(.access = 1, .lookup = 2);
}

TEST(a_look_up_brings_news_of_its_directory)
{
	begin("");
	tree_write("missing", "here");
	bring_news();
	assert_ok(user_lookup(&alice, "missing"));
	assert_calls(.lookup = 2);
}

TEST(a_rename_onto_an_unknown_link_leaves_both_names)
{
	tree_write("old", "text");
	attach("");
	assert_ok(user_lookup(&alice, "old"));
	assert_int_equal(user_lookup(&alice, "new"), -ENOENT);
	tree_link("old", "new");
	assert_ok(request_end(start_rename(&alice, "old", "new")));
	assert_int_not_equal(tree_stat("old").mode, 0);
	assert_ok(user_lookup(&alice, "old"));
}

TEST(lookupcache_positive_asks_about_missing_names)
{
	begin("lookupcache=positive");
	look_up_both();
	assert_calls(.lookup = 1);
}

TEST(lookupcache_none_asks_about_all)
{
	begin("lookupcache=none");
	look_up_both();
	assert_calls(.lookup = 2);
}

TEST(our_own_changes_keep_the_names_true)
{
	begin("");
	assert_ok(user_make(&alice, "a", S_IFDIR | 0755));
	assert_ok(user_make(&alice, "b", S_IFLNK));
	assert_ok(user_link(&alice, "file", "c"));
	assert_ok(user_rename(&alice, "b", "missing"));
	assert_ok(user_rmdir(&alice, "a"));
	assert_calls(.mkdir = 1, .symlink = 1, .link = 1, .rename = 1,
		     .rmdir = 1);
	assert_int_equal(tree_count("", ""), 3);

	assert_int_equal(user_lookup(&alice, "a"), -ENOENT);
	assert_int_equal(user_lookup(&alice, "b"), -ENOENT);
	assert_ptr_equal(inode_at(&alice, "c"), inode_at(&alice, "file"));
	assert_true(S_ISLNK(inode_at(&alice, "missing")->attr.mode));
	assert_no_calls();
}

TEST(our_own_change_does_not_hide_an_earlier_one)
{
	begin("");
	tree_remove("file");
	assert_ok(user_make(&alice, "dir", S_IFDIR | 0755));
	assert_int_equal(user_lookup(&alice, "file"), -ENOENT);
}

TEST(making_a_name_asks_the_server)
{
	begin("");
	tree_remove("file");
	tree_write("missing", "here");
	assert_int_equal(user_make(&alice, "missing", S_IFREG | 0644), -EEXIST);
	assert_ok(user_lookup(&alice, "missing"));
	assert_ok(user_make(&alice, "file", S_IFREG | 0644));
	assert_int_equal(tree_stat("file").mode, S_IFREG | 0644);
	assert_int_equal(tree_stat("file").uid, ALICE);
}

TEST(a_late_look_up_does_not_undo_our_change)
{
	struct request *slow;

	begin("");
	slow = HELD(LOOKUP, start_on_name(&alice, "new", fs_lookup));
	assert_ok(user_make(&alice, "new", S_IFDIR | 0755));
	sim_server_resume();
	assert_int_equal(request_end(slow), -ENOENT);
	assert_ok(user_lookup(&alice, "new"));

	slow = HELD(LOOKUP, start_on_name(&alice, "new", fs_lookup_on_server));
	assert_ok(user_rmdir(&alice, "new"));
	sim_server_resume();
	assert_ok(request_end(slow));
	assert_int_equal(user_lookup(&alice, "new"), -ENOENT);
}

TEST(a_late_removal_does_not_undo_our_next_change)
{
	struct request *slow;

	begin("");
	slow = HELD(REMOVE, start_on_name(&alice, "file", fs_unlink));
	assert_ok(user_make(&alice, "file", S_IFDIR | 0755));
	sim_server_resume();
	assert_ok(request_end(slow));
	assert_true(S_ISDIR(inode_at(&alice, "file")->attr.mode));
}

TEST(a_late_change_does_not_undo_another_clients)
{
	struct request *slow;

	begin("");
	tree_write("other", "two");
	slow = HELD(REMOVE, start_on_name(&alice, "other", fs_unlink));
	tree_write("other", "again");
	bring_news();
	sim_server_resume();
	assert_ok(request_end(slow));
	pass_seconds(1000);
	assert_ok(user_lookup(&alice, "other"));

	slow = HELD(MKDIR, start_make(&alice, alice.cache->root, "dir",
				      S_IFDIR | 0755));
	tree_remove("dir");
	bring_news();
	sim_server_resume();
	assert_ok(request_end(slow));
	pass_seconds(1000);
	assert_int_equal(user_lookup(&alice, "dir"), -ENOENT);
}

TEST(a_rename_that_has_waited_moves_what_has_the_name_by_then)
{
	struct request *slow;

	begin("");
	assert_ok(user_make(&alice, "dir", S_IFDIR | 0755));
	hold_next(NFSPROC3_WRITE);
	assert_ok(file_write(open_file(&alice, "file", O_RDWR), 0, "slow"));
	slow = await_held(start_rename(&alice, "file", "missing"));
	assert_ok(user_unlink(&alice, "file"));
	assert_ok(user_rename(&alice, "dir", "file"));
	sim_server_resume();
	assert_ok(request_end(slow));
	assert_true(S_ISDIR(tree_stat("missing").mode));
	assert_true(S_ISDIR(inode_at(&alice, "missing")->attr.mode));
}

TEST(a_name_that_is_too_long_needs_no_call)
{
	char name[RDMANFS_MAX_NAME + 2] = "";

	begin("");
	memset(name, 'x', sizeof(name) - 1);
	assert_int_equal(user_lookup(&alice, name), -ENAMETOOLONG);
	assert_no_calls();
}

TEST(a_symbolic_link_is_read_once)
{
	struct fs_inode *link;

	begin("");
	assert_ok(user_make(&alice, "link", S_IFLNK));
	link = inode_at(&alice, "link");
	for (int i = 0; i < 2; i++)
		assert_ok(request_end(request_start(
			request_on(&alice, link, NULL), fs_readlink)));
	assert_string_equal(link->link_text, "target");
	assert_calls(.symlink = 1, .readlink = 1);
}

int run_name_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(names_last_while_their_directory_stays_the_same),
		CASE(names_lapse_once_their_directory_is_seen_to_have_changed),
		CASE(a_look_up_brings_news_of_its_directory),
		CASE(a_rename_onto_an_unknown_link_leaves_both_names),
		CASE(lookupcache_positive_asks_about_missing_names),
		CASE(lookupcache_none_asks_about_all),
		CASE(our_own_changes_keep_the_names_true),
		CASE(our_own_change_does_not_hide_an_earlier_one),
		CASE(making_a_name_asks_the_server),
		CASE(a_late_look_up_does_not_undo_our_change),
		CASE(a_late_removal_does_not_undo_our_next_change),
		CASE(a_late_change_does_not_undo_another_clients),
		CASE(a_rename_that_has_waited_moves_what_has_the_name_by_then),
		CASE(a_name_that_is_too_long_needs_no_call),
		CASE(a_symbolic_link_is_read_once),
	};

	return cmocka_run_group_tests_name("names", tests, NULL, NULL);
}
