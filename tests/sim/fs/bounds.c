// SPDX-License-Identifier: BSD-3-Clause
/* The caches stay within their limits, and true as they evict. */
#include "tests/sim/fs/fixture.h"

#define CACHE_OPTIONS "actimeo=3600,namecache=1m"
#define CACHE_BYTES MIB
#define BYTES_PER_NAME 400
#define NAME_LENGTH 10
#define MAX_CREDENTIALS 256

/* Lists a directory, and looks at each entry as it comes. */
static size_t walk(const char *path)
{
	char child[RDMANFS_MAX_PATH];
	struct reader reader;
	size_t count = 0;
	struct stat st;

	assert_ok(reader_open(&alice, path, &reader));
	for (; reader_next(&reader) > 0; count++) {
		(void)snprintf(child, sizeof(child), "%s/%s", path,
			       reader.name);
		assert_ok(user_stat(&alice, child, &st));
		assert_in_range(alice.cache->bytes, 1, CACHE_BYTES);
	}
	fs_dir_close(reader.dir);
	return count;
}

static void make_dir(const char *path, unsigned int files)
{
	tree_make(path, S_IFDIR | 0777);
	tree_fill(path, files, NAME_LENGTH);
}

TEST(a_name_takes_at_most_400_bytes)
{
	make_dir("dir", 2000);
	attach(CACHE_OPTIONS);
	assert_int_equal(walk("dir"), 2000);
	assert_int_equal(alice.cache->evicted_names, 0);
	assert_in_range(alice.cache->bytes, 2000 * sizeof(struct fs_stub),
			2000 * BYTES_PER_NAME);
	take_calls();
	walk("dir");
	assert_calls(.getattr = 1);
}

TEST(a_second_walk_of_more_than_fits_asks_for_no_entry)
{
	struct calls first, second;

	make_dir("one", 2000);
	make_dir("two", 2000);
	attach(CACHE_OPTIONS);
	assert_int_equal(walk("one") + walk("two"), 4000);
	assert_int_not_equal(heard.names_evicted, 0);
	first = take_calls();
	assert_int_equal(walk("one") + walk("two"), 4000);
	second = take_calls();
	assert_in_range(second.readdirplus, 1, first.readdirplus);
	assert_in_range(second.lookup + second.getattr + second.access, 0,
			first.lookup + first.getattr + first.access);
}

TEST(an_open_file_keeps_its_name_through_a_walk)
{
	struct fs_file *file;

	make_dir("dir", 4000);
	tree_write("file", "one");
	attach(CACHE_OPTIONS);
	file = open_file(&alice, "file", O_RDONLY);
	walk("dir");
	assert_int_not_equal(heard.names_evicted, 0);
	take_calls();
	assert_ok(user_lookup(&alice, "file"));
	assert_int_equal(take_calls().lookup, 0);
	assert_text(file, "one");
}

TEST(a_directory_outlasts_a_file_in_it_that_has_data)
{
	char path[32];

	for (int i = 0; i < 600; i++) {
		(void)snprintf(path, sizeof(path), "%d", i);
		tree_make(path, S_IFDIR | 0777);
		(void)snprintf(path, sizeof(path), "%d/file", i);
		tree_write(path, "");
	}
	attach("actimeo=3600,namecache=256k");
	heard.all_have_data = true;
	for (int i = 0; i < 600; i++) {
		(void)snprintf(path, sizeof(path), "%d/file", i);
		assert_ok(user_lookup(&alice, path));
	}
	assert_int_not_equal(heard.names_evicted, 0);
	assert_int_equal(heard.used_names_evicted, 0);
}

TEST(rights_count_towards_the_bound)
{
	char path[32];

	make_dir("dir", 2000);
	attach(CACHE_OPTIONS);
	walk("dir");
	for (int i = 1; i < 2000; i++) {
		(void)snprintf(path, sizeof(path), "dir/%0*d", NAME_LENGTH, i);
		assert_ok(user_access(&alice, path, R_OK));
		assert_in_range(alice.cache->bytes, 1, CACHE_BYTES);
	}
	assert_int_not_equal(alice.cache->evicted_names, 0);
}

TEST(the_rights_of_one_inode_are_bounded)
{
	struct user user = attach("");

	for (user.cred.uid = 1; user.cred.uid <= 2 * MAX_CREDENTIALS;
	     user.cred.uid++) {
		assert_ok(user_access(&user, "", R_OK));
		assert_ok(user_access(&alice, "", R_OK));
	}
	assert_int_equal(alice.cache->nr_access_entries, MAX_CREDENTIALS);
	assert_calls(.access = 2 * MAX_CREDENTIALS + 1);
}

TEST(an_inode_goes_with_its_last_name)
{
	attach("");
	for (int i = 0; i < 100; i++) {
		assert_ok(file_close(open_file(&alice, "x", O_CREAT | O_RDWR)));
		assert_ok(user_access(&alice, "x", R_OK));
		assert_ok(user_unlink(&alice, "x"));
	}
	await_closes();
	assert_int_equal(alice.cache->nr_inodes, 1);
	assert_int_equal(alice.cache->nr_access_entries, 1);
}

int run_bound_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_name_takes_at_most_400_bytes),
		CASE(a_second_walk_of_more_than_fits_asks_for_no_entry),
		CASE(an_open_file_keeps_its_name_through_a_walk),
		CASE(a_directory_outlasts_a_file_in_it_that_has_data),
		CASE(rights_count_towards_the_bound),
		CASE(the_rights_of_one_inode_are_bounded),
		CASE(an_inode_goes_with_its_last_name),
	};

	return cmocka_run_group_tests_name("bounds", tests, NULL, NULL);
}
