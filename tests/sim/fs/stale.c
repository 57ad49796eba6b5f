// SPDX-License-Identifier: BSD-3-Clause
/* Handles that the server no longer knows, or has given to something else. */
#include "rpc/fs/lookup.h"
#include "tests/sim/fs/fixture.h"

static void begin(void)
{
	tree_make("dir", S_IFDIR | 0777);
	tree_write("dir/file", "one");
	attach("");
	assert_ok(user_access(&alice, "dir/file", R_OK));
	assert_ok(user_access(&alice, "dir/file", R_OK));
	take_calls();
}

TEST(a_second_walk_finds_the_file_that_replaced_it)
{
	struct fs_file *file;

	begin();
	tree_remove("dir/file");
	tree_write("dir/file", "two");
	assert_int_equal(user_open(&alice, "dir/file", O_RDONLY, &file),
			 -ESTALE);
	assert_text(open_file(&alice, "dir/file", O_RDONLY), "two");
}

TEST(a_second_walk_asks_at_every_name)
{
	struct fs_file *file;

	begin();
	tree_remove("dir/file");
	tree_remove("dir");
	tree_make("dir", S_IFDIR | 0777);
	tree_write("dir/file", "two");
	assert_int_equal(user_open(&alice, "dir/file", O_RDONLY, &file),
			 -ESTALE);
	take_calls();
	assert_text(open_file(&alice, "dir/file", O_RDONLY), "two");
	assert_int_equal(take_calls().lookup, 2);
}

TEST(an_open_file_that_another_client_removes_is_stale)
{
	char text[TREE_FILE_BYTES + 1];
	struct fs_file *file;
	struct stat st;

	begin();
	file = open_file(&alice, "dir/file", O_RDWR);
	tree_remove("dir/file");
	assert_ok(file_write(file, 0, "lost"));
	assert_int_equal(file_fsync(file), -ESTALE);
	assert_int_equal(file_read(file, text), -ESTALE);
	assert_int_equal(file_stat(file, &st), -ESTALE);
	assert_int_equal(user_lookup(&alice, "dir/file"), -ENOENT);
}

TEST(a_handle_may_come_back)
{
	struct stat st;

	begin();
	pass_seconds(3);
	server_fail(NFSPROC3_GETATTR, NFS3ERR_STALE, 0, 1);
	assert_int_equal(user_stat(&alice, "dir/file", &st), -ESTALE);
	assert_ok(user_stat(&alice, "dir/file", &st));
	take_calls();
	assert_ok(user_stat(&alice, "dir/file", &st));
	assert_no_calls();
}

TEST(a_handle_that_changes_its_type_is_stale)
{
	struct fs_inode *old;
	struct fs_file *file;
	struct stat st;

	begin();
	old = inode_at(&alice, "dir/file");
	tree_chmod("dir/file", S_IFDIR | 0777, 0, 0);
	assert_int_equal(user_open(&alice, "dir/file", O_RDONLY, &file),
			 -ESTALE);
	assert_int_equal(end_stat(start_getattr(&alice, old), &st), -ESTALE);
	assert_int_equal(end_open(start_open(&bob, old, NULL, O_RDONLY), &file),
			 -ESTALE);
	assert_ok(user_stat(&alice, "dir/file", &st));
	assert_true(S_ISDIR(st.st_mode));
	assert_ptr_not_equal(inode_at(&alice, "dir/file"), old);
}

TEST(a_name_that_leads_to_its_own_directory_is_a_loop)
{
	begin();
	tree_link("dir", "dir/self");
	tree_link("", "dir/top");
	assert_int_equal(user_lookup(&alice, "dir/self"), -ELOOP);
	assert_int_equal(user_list(&alice, "dir"), 3);
	assert_int_equal(user_lookup(&alice, "dir/top"), -ELOOP);
}

static void confirm(struct fs_op *op, fs_step_fn next)
{
	fs_confirm_name(op, op->name, next);
}

static int confirm_name(struct fs_inode *dir, struct fs_inode *inode)
{
	struct request *request = request_on(&alice, inode, "file");

	request->op.other = fs_inode_get(dir);
	return request_end(request_start(request, confirm));
}

TEST(a_name_is_confirmed_only_while_it_leads_to_the_inode)
{
	struct fs_inode *dir, *inode;

	begin();
	dir = inode_at(&alice, "dir");
	inode = inode_at(&alice, "dir/file");
	assert_ok(confirm_name(dir, inode));
	tree_link("dir/file", "kept");
	tree_remove("dir/file");
	assert_int_equal(confirm_name(dir, inode), -ESTALE);
	tree_write("dir/file", "two");
	assert_int_equal(confirm_name(dir, inode), -ESTALE);
}

int run_stale_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_second_walk_finds_the_file_that_replaced_it),
		CASE(a_second_walk_asks_at_every_name),
		CASE(an_open_file_that_another_client_removes_is_stale),
		CASE(a_handle_may_come_back),
		CASE(a_handle_that_changes_its_type_is_stale),
		CASE(a_name_that_leads_to_its_own_directory_is_a_loop),
		CASE(a_name_is_confirmed_only_while_it_leads_to_the_inode),
	};

	return cmocka_run_group_tests_name("stale", tests, NULL, NULL);
}
