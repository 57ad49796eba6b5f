// SPDX-License-Identifier: BSD-3-Clause
/* An open file outlives its name. */
#include "rpc/fs/namespace.h"
#include "tests/sim/fs/fixture.h"

static struct fs_file *begin(void)
{
	struct fs_file *file;

	tree_write("file", "one");
	tree_write("other", "two");
	attach("");
	assert_ok(user_access(&alice, "", X_OK));
	assert_ok(user_lookup(&alice, "other"));
	file = open_file(&alice, "file", O_RDWR);
	take_calls();
	return file;
}

static unsigned int silly_names(void)
{
	return tree_count("", ".nfs");
}

static void close_fully(struct fs_file *file)
{
	assert_ok(file_close(file));
	await_closes();
}

TEST(an_unlinked_file_stays_until_its_last_close)
{
	struct fs_file *file = begin();
	struct fs_file *second = open_file(&alice, "file", O_RDONLY);
	struct stat st;

	assert_ok(user_unlink(&bob, "file"));
	assert_int_equal(tree_stat("file").mode, 0);
	assert_int_equal(user_lookup(&alice, "file"), -ENOENT);
	assert_ok(file_write(file, 3, " more"));
	assert_ok(file_stat(file, &st));
	assert_int_equal(st.st_nlink, 0);
	close_fully(file);
	assert_stable(tree_first(".nfs"), "one more");
	assert_text(second, "one more");
	assert_int_equal(take_calls().remove, 0);

	close_fully(second);
	assert_calls(.remove = 1);
	assert_int_equal(server.last_uid[NFSPROC3_REMOVE], BOB);
	assert_int_equal(tree_count("", ""), 1);
}

TEST(a_file_that_is_not_open_is_just_removed)
{
	fs_file_release(begin());
	assert_ok(user_unlink(&alice, "file"));
	assert_calls(.remove = 1);
	assert_int_equal(tree_count("", ""), 1);
}

TEST(a_replaced_file_stays_until_its_last_close)
{
	struct fs_file *file = begin(), *new_file;

	assert_ok(user_rename(&alice, "other", "file"));
	assert_calls(.rename = 2);
	assert_stable("file", "two");
	assert_text(file, "one");
	new_file = open_file(&alice, "file", O_RDONLY);
	assert_text(new_file, "two");
	close_fully(file);
	assert_int_equal(tree_count("", ""), 1);
}

TEST(a_rename_that_fails_gives_the_name_back)
{
	struct fs_file *file = begin();

	server_fail(NFSPROC3_RENAME, EACCES, 1, 1);
	assert_int_equal(user_rename(&alice, "other", "file"), -EACCES);
	assert_ptr_equal(inode_at(&alice, "file"), file->inode);
	close_fully(file);
	assert_stable("file", "one");
	assert_stable("other", "two");
	assert_int_equal(silly_names(), 0);
}

TEST(no_silly_name_stays_if_the_file_has_its_name_again)
{
	struct fs_file *file = begin();
	struct request *rename;

	server_fail(NFSPROC3_RENAME, EACCES, 1, 1);
	rename = HELD(RENAME, start_rename(&alice, "other", "file"));
	tree_link(tree_first(".nfs"), "file");
	sim_server_resume();
	assert_int_equal(request_end(rename), -EACCES);
	close_fully(file);
	assert_stable("file", "one");
	assert_int_equal(silly_names(), 0);
}

TEST(a_file_that_cannot_be_given_back_is_not_removed)
{
	struct fs_file *file = begin();

	server_fail(NFSPROC3_RENAME, EIO, 1, 2);
	assert_int_equal(user_rename(&alice, "other", "file"), -EIO);
	close_fully(file);
	assert_stable(tree_first(".nfs"), "one");
}

TEST(a_refusal_to_hide_it_fails_the_call)
{
	struct fs_file *file = begin();

	server_fail(NFSPROC3_RENAME, EACCES, 0, 2);
	assert_int_equal(user_unlink(&alice, "file"), -EACCES);
	assert_int_equal(user_rename(&alice, "other", "file"), -EACCES);
	close_fully(file);
	assert_stable("file", "one");
	assert_int_equal(tree_count("", ""), 2);
}

TEST(a_silly_name_is_busy)
{
	const char *name;

	begin();
	assert_ok(user_unlink(&alice, "file"));
	name = tree_first(".nfs");
	assert_int_equal(user_unlink(&alice, name), -EBUSY);
	assert_int_equal(user_rename(&alice, name, "new"), -EBUSY);
	assert_int_equal(user_rename(&alice, "other", name), -EBUSY);
	assert_stable(name, "one");
}

TEST(one_silly_name_serves_for_all_links)
{
	struct fs_file *file = begin();
	struct request *slow;

	assert_ok(user_link(&alice, "file", "second"));
	assert_ok(user_link(&alice, "file", "third"));
	slow = HELD(RENAME, start_on_name(&alice, "file", fs_unlink));
	assert_ok(user_unlink(&alice, "second"));
	sim_server_resume();
	assert_ok(request_end(slow));
	assert_ok(user_unlink(&alice, "third"));
	await_closes();
	assert_int_equal(silly_names(), 1);
	assert_text(file, "one");
	close_fully(file);
	assert_int_equal(tree_count("", ""), 1);
}

TEST(a_close_may_overtake_the_hiding)
{
	struct fs_file *file = begin();
	struct request *slow;

	slow = HELD(RENAME, start_on_name(&alice, "file", fs_unlink));
	assert_ok(file_close(file));
	assert_waits(slow);
	sim_server_resume();
	assert_ok(request_end(slow));
	await_closes();
	assert_int_equal(tree_count("", ""), 1);
}

TEST(what_follows_the_last_close_finds_no_silly_name)
{
	struct fs_file *file;

	tree_make("dir", S_IFDIR | 0777);
	attach("");
	for (int i = 0; i < 2; i++) {
		file = open_file(&alice, "dir/file", O_CREAT | O_RDWR);
		assert_ok(user_unlink(&alice, "dir/file"));
		assert_int_equal(user_rmdir(&alice, "dir"), -ENOTEMPTY);
		assert_ok(file_write(file, 0, "slows the close"));
		fs_file_release(file);
		assert_ok(i ? user_rmdir(&alice, "dir") :
			      user_list(&alice, "dir"));
	}
	assert_int_equal(tree_count("", ""), 0);
}

/* Makes the last close, and holds back the reply to its REMOVE. */
static void hold_silly_removal(struct fs_file *file)
{
	hold_next(NFSPROC3_REMOVE);
	fs_file_release(file);
	AWAIT(sim_server_waiting());
}

static struct fs_file *hide_one_of_two_links(void)
{
	struct fs_file *file = begin();

	assert_ok(user_link(&alice, "file", "link"));
	assert_ok(user_unlink(&alice, "file"));
	return file;
}

TEST(a_silly_name_that_is_going_is_not_counted_as_a_link)
{
	struct fs_file *file = hide_one_of_two_links();
	struct fs_inode *inode = inode_at(&alice, "link");
	struct request *request;
	struct stat st;

	assert_ok(user_stat(&alice, "link", &st));
	hold_silly_removal(file);
	request = start_getattr(&alice, inode);
	assert_waits(request);
	sim_server_resume();
	assert_ok(end_stat(request, &st));
	assert_int_equal(st.st_nlink, 1);
}

TEST(nor_by_an_answer_that_its_removal_overtook)
{
	struct fs_file *file = hide_one_of_two_links();
	struct fs_inode *inode = inode_at(&alice, "link");
	struct request *request = HELD(GETATTR, start_getattr(&alice, inode));
	struct stat st;

	fs_file_release(file);
	AWAIT(!inode->cache->nr_silly_names);
	sim_server_resume();
	assert_ok(end_stat(request, &st));
	assert_int_equal(st.st_nlink, 1);
}

/* Or the removal would undo a change of the directory's times. */
TEST(a_directorys_attributes_are_set_after_its_silly_name_has_gone)
{
	struct fs_file *file = hide_one_of_two_links();
	struct fs_inode *root = inode_at(&alice, "");
	struct request *request;

	hold_silly_removal(file);
	take_calls();
	request = start_setattr(&alice, root, RDMANFS_SET_MODE, 0777);
	assert_waits(request);
	assert_int_equal(take_calls().setattr, 0);
	sim_server_resume();
	request_end(request);
	assert_int_equal(take_calls().setattr, 1);
}

TEST(an_open_that_is_under_way_spares_the_file)
{
	struct request *slow;
	struct fs_file *file;

	begin();
	slow = HELD(ACCESS, start_open(&alice, inode_at(&alice, "other"), NULL,
				       O_RDONLY));
	assert_ok(user_unlink(&alice, "other"));
	sim_server_resume();
	assert_ok(end_open(slow, &file));
	assert_text(file, "two");
}

TEST(an_open_that_comes_after_the_removal_fails)
{
	struct request *removal, *open;
	struct fs_inode *inode;

	tree_write("file", "one");
	attach("nocto");
	assert_ok(user_access(&alice, "file", R_OK));
	inode = inode_at(&alice, "file");
	removal = HELD(REMOVE, start_on_name(&alice, "file", fs_unlink));
	open = start_open(&alice, inode, NULL, O_RDONLY);
	assert_waits(open);
	sim_server_resume();
	assert_ok(request_end(removal));
	assert_int_equal(request_end(open), -ESTALE);
}

/* "file" is closing, slowly, so that whatever would remove it has to wait. */
static void close_slowly(struct fs_file *file)
{
	hold_next(NFSPROC3_WRITE);
	assert_ok(file_write(file, 0, "slow"));
	fs_file_release(file);
	await_held(NULL);
}

TEST(a_file_that_takes_the_name_during_a_wait_is_spared)
{
	for (int by_rename = 0; by_rename < 2; by_rename++) {
		struct fs_file *file;
		struct request *slow;

		if (!by_rename)
			attach("");
		tree_write("file", "one");
		tree_write("other", "two");
		pass_seconds(60);
		assert_ok(user_lookup(&alice, "other"));
		close_slowly(open_file(&alice, "file", O_RDWR));
		slow = by_rename ? start_rename(&alice, "other", "file") :
				   start_on_name(&alice, "file", fs_unlink);
		assert_waits(slow);
		tree_remove("file");
		assert_ok(end_open(start_open(&alice, alice.cache->root, "file",
					      O_CREAT | O_RDWR),
				   &file));
		sim_server_resume();
		assert_ok(request_end(slow));
		assert_text(file, "");
		close_fully(file);
		assert_int_equal(silly_names(), 0);
	}
}

int run_silly_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(an_unlinked_file_stays_until_its_last_close),
		CASE(a_file_that_is_not_open_is_just_removed),
		CASE(a_replaced_file_stays_until_its_last_close),
		CASE(a_rename_that_fails_gives_the_name_back),
		CASE(no_silly_name_stays_if_the_file_has_its_name_again),
		CASE(a_file_that_cannot_be_given_back_is_not_removed),
		CASE(a_refusal_to_hide_it_fails_the_call),
		CASE(a_silly_name_is_busy),
		CASE(one_silly_name_serves_for_all_links),
		CASE(a_close_may_overtake_the_hiding),
		CASE(what_follows_the_last_close_finds_no_silly_name),
		CASE(a_silly_name_that_is_going_is_not_counted_as_a_link),
		CASE(nor_by_an_answer_that_its_removal_overtook),
		CASE(a_directorys_attributes_are_set_after_its_silly_name_has_gone),
		CASE(an_open_that_is_under_way_spares_the_file),
		CASE(an_open_that_comes_after_the_removal_fails),
		CASE(a_file_that_takes_the_name_during_a_wait_is_spared),
	};

	return cmocka_run_group_tests_name("silly", tests, NULL, NULL);
}
