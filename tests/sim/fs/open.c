// SPDX-License-Identifier: BSD-3-Clause
/* An open sees what another client closed. */
#include "rpc/fs/io.h"
#include "tests/sim/fs/fixture.h"

static struct user remote;

static void begin(const char *options)
{
	tree_write("file", "one");
	attach(options);
	remote = attach("");
	assert_ok(user_access(&alice, "", X_OK));
	assert_ok(user_access(&alice, "file", R_OK));
	take_calls();
}

static void remote_writes(const char *text)
{
	struct fs_file *file = open_file(&remote, "file", O_WRONLY | O_TRUNC);

	assert_ok(file_write(file, 0, text));
	assert_ok(file_close(file));
	assert_stable("file", text);
	take_calls();
}

/* As the kernel would be told it, with no further call. */
static off_t size_at_open(const char *path, int flags)
{
	struct fs_file *file = open_file(&alice, path, flags);

	return (off_t)file->inode->attr.size;
}

TEST(each_open_asks_once)
{
	begin("");
	open_file(&alice, "file", O_RDONLY);
	open_file(&alice, "file", O_RDWR);
	assert_calls(.getattr = 2);
	assert_int_equal(heard.contents_outdated, 0);
}

TEST(an_open_sees_what_another_client_closed)
{
	struct fs_file *first;
	uint32_t generation;

	begin("");
	first = open_file(&alice, "file", O_RDONLY);
	remote_writes("longer");
	assert_int_equal(size_at_open("file", O_RDONLY), 6);
	remote_writes("2");
	assert_int_equal(size_at_open("file", O_RDONLY), 1);

	generation = first->inode->generation;
	remote_writes("3");
	assert_text(open_file(&alice, "file", O_RDONLY), "3");
	assert_int_not_equal(first->inode->generation, generation);
}

TEST(an_open_sees_a_shorter_file_though_we_have_written)
{
	struct fs_file *writer;

	begin("");
	writer = open_file(&alice, "file", O_WRONLY);
	assert_ok(file_write(writer, 0, "a long text"));
	assert_ok(file_flush(writer));
	remote_writes("short");
	assert_ok(file_write(writer, 0, "S"));
	assert_int_equal(size_at_open("file", O_RDONLY), 5);
	assert_stable("file", "Short");
}

TEST(our_own_writes_keep_the_cached_data)
{
	struct fs_file *file;
	uint32_t generation;

	begin("");
	file = open_file(&alice, "file", O_RDWR);
	generation = file->inode->generation;
	assert_ok(file_write(file, 3, " more"));
	assert_ok(file_close(file));
	assert_stable("file", "one more");
	file = open_file(&alice, "file", O_RDONLY);
	assert_int_equal(file->inode->generation, generation);
}

TEST(our_own_writes_do_not_hide_another_clients)
{
	struct fs_file *file;
	uint32_t generation;

	begin("");
	file = open_file(&alice, "file", O_RDWR);
	generation = file->inode->generation;
	remote_writes("two");
	assert_ok(file_write(file, 0, "T"));
	assert_ok(file_close(file));
	file = open_file(&alice, "file", O_RDONLY);
	assert_int_not_equal(file->inode->generation, generation);
	assert_text(file, "Two");
}

TEST(nocto_opens_from_the_cache_until_the_attributes_lapse)
{
	struct fs_file *file;

	begin("nocto");
	remote_writes("longer");
	assert_int_equal(size_at_open("file", O_RDONLY), 3);
	assert_no_calls();
	pass_seconds(3);
	assert_int_equal(size_at_open("file", O_RDONLY), 6);

	file = open_file(&alice, "file", O_WRONLY);
	assert_ok(file_write(file, 0, "LONG"));
	assert_ok(file_close(file));
	assert_stable("file", "LONGer");
}

TEST(a_new_file_takes_one_call_to_open)
{
	struct fs_file *file;

	begin("");
	file = open_file(&alice, "new", O_CREAT | O_WRONLY | O_TRUNC);
	assert_calls(.lookup = 1, .create = 1);
	assert_ok(file_write(file, 0, "text"));
	assert_ok(file_close(file));
	assert_stable("new", "text");
}

TEST(a_create_may_find_what_another_client_has_made)
{
	const int flags = O_CREAT | O_WRONLY | O_TRUNC;
	struct fs_file *file;

	begin("");
	assert_int_equal(user_lookup(&alice, "ours"), -ENOENT);
	assert_int_equal(user_lookup(&alice, "theirs"), -ENOENT);
	tree_write("ours", "text");
	tree_write("theirs", "text");
	tree_chmod("theirs", 0644, BOB, BOB);
	assert_int_equal(user_open(&alice, "theirs", flags, &file), -EACCES);
	assert_stable("theirs", "text");
	assert_ok(end_open(start_open(&alice, alice.cache->root, "ours", flags),
			   &file));
	assert_int_equal(file->inode->attr.size, 0);
	assert_stable("ours", "");
}

TEST(a_new_name_leads_to_all_the_data)
{
	struct fs_file *file;

	begin("");
	file = open_file(&alice, "file", O_WRONLY);
	assert_ok(file_write(file, 0, "linked"));
	assert_ok(user_link(&alice, "file", "link"));
	assert_stable("link", "linked");
	assert_ok(file_write(file, 0, "renamed"));
	assert_ok(user_rename(&alice, "file", "moved"));
	assert_stable("moved", "renamed");
}

TEST(fsync_covers_the_writes_of_every_open)
{
	struct fs_file *reader, *writer;

	begin("");
	reader = open_file(&alice, "file", O_RDONLY);
	writer = open_file(&bob, "file", O_WRONLY);
	assert_ok(file_write(writer, 0, "bob's"));
	assert_ok(file_fsync(reader));
	assert_stable("file", "bob's");
	assert_int_equal(server.last_uid[NFSPROC3_WRITE], BOB);
	take_calls();
	assert_ok(file_fsync(writer));
	assert_no_calls();
}

TEST(fsync_is_not_served_by_a_sync_that_began_earlier)
{
	struct request *first, *second;
	struct fs_file *file;

	begin("");
	file = open_file(&alice, "file", O_WRONLY);
	hold_next(NFSPROC3_WRITE);
	assert_ok(file_write(file, 0, "first"));
	first = await_held(request_start(request_on_file(file), fs_fsync));
	assert_ok(file_write(file, 5, " second"));
	second = request_start(request_on_file(file), fs_fsync);
	assert_waits(second);
	sim_server_resume();
	assert_ok(request_end(second));
	assert_stable("file", "first second");
	assert_ok(request_end(first));
}

TEST(a_coarse_clock_skips_no_sync)
{
	struct fs_file *file;

	begin("");
	file = open_file(&alice, "file", O_WRONLY);
	make_clock_coarse();
	assert_ok(file_write(file, 0, "first"));
	assert_ok(file_fsync(file));
	assert_ok(file_write(file, 0, "second"));
	assert_ok(file_fsync(file));
	assert_stable("file", "second");
}

TEST(teardown_closes_what_is_open)
{
	struct reader reader;

	begin("");
	tree_write("doomed", "");
	assert_ok(file_write(open_file(&alice, "file", O_WRONLY), 0, "last"));
	open_file(&alice, "doomed", O_RDONLY);
	assert_ok(user_unlink(&alice, "doomed"));
	assert_ok(reader_open(&alice, "", &reader));
	assert_int_equal(reader_next(&reader), 1);
	detach_all();
	assert_stable("file", "last");
	assert_int_equal(tree_count("", ""), 1);
}

int run_open_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_open_asks_once),
		CASE(an_open_sees_what_another_client_closed),
		CASE(an_open_sees_a_shorter_file_though_we_have_written),
		CASE(our_own_writes_keep_the_cached_data),
		CASE(our_own_writes_do_not_hide_another_clients),
		CASE(nocto_opens_from_the_cache_until_the_attributes_lapse),
		CASE(a_new_file_takes_one_call_to_open),
		CASE(a_create_may_find_what_another_client_has_made),
		CASE(a_new_name_leads_to_all_the_data),
		CASE(fsync_covers_the_writes_of_every_open),
		CASE(fsync_is_not_served_by_a_sync_that_began_earlier),
		CASE(a_coarse_clock_skips_no_sync),
		CASE(teardown_closes_what_is_open),
	};

	return cmocka_run_group_tests_name("open", tests, NULL, NULL);
}
