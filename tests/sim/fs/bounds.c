// SPDX-License-Identifier: BSD-3-Clause
/* The caches stay within their limits, and true as they evict. */
#include "tests/sim/fs/fixture.h"

#define MAX_NAMES 131072
#define MAX_LISTING_BYTES (24 * MIB)
#define MAX_CREDENTIALS 256

/* Both more names and more bytes of listing than are kept. */
#define FILES (MAX_NAMES + 5000)
#define NAME_LENGTH 160

/* A batch at a time, which is much faster. */
static size_t count_names(const char *path)
{
	struct reader reader;
	size_t count = 0;

	assert_ok(reader_open(&alice, path, &reader));
	while (reader_next(&reader) > 0) {
		const struct fs_batch *batch = reader.dir->batch;

		count += batch->count;
		reader.cookie = batch->end.cookie;
		assert_in_range(alice.cache->nr_names, 1, MAX_NAMES);
		assert_in_range(alice.cache->listing_bytes, 1,
				MAX_LISTING_BYTES);
	}
	fs_dir_close(reader.dir);
	return count;
}

TEST(names_inodes_and_listings_are_bounded)
{
	struct fs_file *file;

	tree_make("dir", S_IFDIR | 0777);
	tree_fill("dir", FILES, NAME_LENGTH);
	tree_write("file", "one");
	attach("");
	file = open_file(&alice, "file", O_RDONLY);
	assert_int_equal(user_list(&alice, ""), 2);
	assert_int_equal(count_names("dir"), FILES);
	assert_int_not_equal(heard.names_evicted, 0);
	assert_in_range(alice.cache->nr_inodes, 1, MAX_NAMES + 3);

	/* The open file's name has gone from the cache, and comes back. */
	take_calls();
	assert_ok(user_unlink(&alice, "file"));
	assert_calls(.lookup = 1, .rename = 1);
	assert_text(file, "one");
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
		CASE(names_inodes_and_listings_are_bounded),
		CASE(the_rights_of_one_inode_are_bounded),
		CASE(an_inode_goes_with_its_last_name),
	};

	return cmocka_run_group_tests_name("bounds", tests, NULL, NULL);
}
