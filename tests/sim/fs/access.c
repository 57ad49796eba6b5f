// SPDX-License-Identifier: BSD-3-Clause
/* Rights are each caller's own. */
#include "tests/sim/fs/fixture.h"

static struct fs_inode *begin(uint32_t mode)
{
	struct fs_inode *inode;

	tree_write("file", "one");
	tree_chmod("file", mode, ALICE, STAFF);
	attach("");
	assert_ok(user_access(&alice, "", X_OK));
	assert_ok(user_access(&bob, "", X_OK));
	inode = inode_at(&alice, "file");
	take_calls();
	return inode;
}

TEST(each_credential_asks_once)
{
	struct user bob_in_staff;

	begin(0640);
	bob_in_staff = bob;
	bob_in_staff.cred.groups[bob_in_staff.cred.ngroups++] = STAFF;
	for (int i = 0; i < 2; i++) {
		assert_ok(user_access(&alice, "file", R_OK | W_OK));
		assert_int_equal(user_access(&alice, "file", X_OK), -EACCES);
		assert_int_equal(user_access(&bob, "file", R_OK), -EACCES);
		assert_ok(user_access(&bob_in_staff, "file", R_OK));
		assert_int_equal(user_access(&bob_in_staff, "file", W_OK),
				 -EACCES);
	}
	/* The fourth is to search the root with the new groups. */
	assert_calls(.access = 4);
}

TEST(a_cached_name_is_not_for_one_who_may_not_search)
{
	tree_make("dir", S_IFDIR);
	tree_chmod("dir", 0700, ALICE, ALICE);
	tree_write("dir/file", "secret");
	attach("");
	assert_ok(user_lookup(&alice, "dir/file"));
	assert_int_equal(user_lookup(&alice, "dir/missing"), -ENOENT);
	assert_int_equal(user_list(&alice, "dir"), 1);

	assert_int_equal(user_lookup(&bob, "dir/file"), -EACCES);
	assert_int_equal(user_lookup(&bob, "dir/missing"), -EACCES);
	assert_int_equal(user_lookup(&bob, "dir/other"), -EACCES);
	assert_int_equal(user_list(&bob, "dir"), -EACCES);
	take_calls();
	assert_ok(user_lookup(&alice, "dir/file"));
	assert_no_calls();
}

TEST(rights_lapse_with_the_attributes)
{
	begin(0644);
	assert_ok(user_access(&bob, "file", R_OK));
	tree_chmod("file", 0600, ALICE, STAFF);
	assert_ok(user_access(&bob, "file", R_OK));
	assert_calls(.access = 1);
	pass_seconds(3);
	assert_ok(user_access(&alice, "file", R_OK));
	assert_int_equal(user_access(&bob, "file", R_OK), -EACCES);
	assert_int_equal(heard.rights_changed, 1);
}

TEST(our_own_chmod_takes_effect_at_once)
{
	struct fs_inode *inode = begin(0644);

	assert_ok(user_access(&bob, "file", R_OK));
	assert_ok(request_end(
		start_setattr(&alice, inode, RDMANFS_SET_MODE, 0600)));
	assert_int_equal(user_access(&bob, "file", R_OK), -EACCES);
}

TEST(an_open_is_refused_only_by_the_server)
{
	struct fs_file *file;

	begin(0600);
	assert_int_equal(user_open(&bob, "file", O_RDONLY, &file), -EACCES);
	tree_chmod("file", 0644, ALICE, STAFF);
	assert_text(open_file(&bob, "file", O_RDONLY), "one");
	assert_int_equal(server.last_uid[NFSPROC3_READ], BOB);
	assert_int_equal(user_open(&bob, "file", O_RDONLY | O_TRUNC, &file),
			 -EACCES);
	assert_stable("file", "one");
}

TEST(an_open_sees_a_right_that_was_withdrawn)
{
	struct fs_file *file;

	begin(0644);
	assert_ok(user_access(&bob, "file", R_OK));
	tree_chmod("file", 0600, ALICE, STAFF);
	assert_int_equal(user_open(&bob, "file", O_RDONLY, &file), -EACCES);
}

TEST(an_open_sees_that_though_another_user_is_first_to_ask)
{
	struct fs_inode *inode = begin(0644);
	struct request *slow;

	assert_ok(user_access(&bob, "file", R_OK));
	tree_chmod("file", 0600, ALICE, STAFF);
	slow = HELD(GETATTR, start_open(&bob, inode, NULL, O_RDONLY));
	assert_ok(user_access(&alice, "file", R_OK));
	sim_server_resume();
	assert_int_equal(request_end(slow), -EACCES);
}

TEST(a_late_grant_is_not_kept)
{
	struct fs_inode *inode = begin(0644);
	struct request *slow;

	slow = HELD(ACCESS, start_open(&bob, inode, NULL, O_RDONLY));
	assert_ok(request_end(
		start_setattr(&alice, inode, RDMANFS_SET_MODE, 0600)));
	sim_server_resume();
	request_end(slow);
	assert_int_equal(user_access(&bob, "file", R_OK), -EACCES);
}

TEST(an_owner_may_not_truncate_a_read_only_file)
{
	struct fs_inode *inode = begin(0444);

	assert_int_equal(
		request_end(start_setattr(&alice, inode, RDMANFS_SET_SIZE, 0)),
		-EACCES);
	assert_stable("file", "one");
}

int run_access_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_credential_asks_once),
		CASE(a_cached_name_is_not_for_one_who_may_not_search),
		CASE(rights_lapse_with_the_attributes),
		CASE(our_own_chmod_takes_effect_at_once),
		CASE(an_open_is_refused_only_by_the_server),
		CASE(an_open_sees_a_right_that_was_withdrawn),
		CASE(an_open_sees_that_though_another_user_is_first_to_ask),
		CASE(a_late_grant_is_not_kept),
		CASE(an_owner_may_not_truncate_a_read_only_file),
	};

	return cmocka_run_group_tests_name("access", tests, NULL, NULL);
}
