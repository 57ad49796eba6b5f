// SPDX-License-Identifier: BSD-3-Clause
/* A listing is whole, or it fails. */
#include "tests/sim/fs/fixture.h"

#define FILES 10
#define BATCH 4
#define BATCHES 3

static unsigned int seen[FILES];

static void begin(const char *options)
{
	tree_fill("", FILES, 1);
	server.batch = BATCH;
	memset(seen, 0, sizeof(seen));
	attach(options);
}

/* Returns the status that stopped it short, or 1. */
static int read_names(struct reader *reader, int count)
{
	int rc = 1;

	while (count-- && (rc = reader_next(reader)) > 0)
		seen[reader->name[0] - '0']++;
	return rc;
}

static void assert_rest_makes_it_whole(struct reader *reader)
{
	assert_ok(read_names(reader, 2 * FILES));
	for (int i = 0; i < FILES; i++)
		assert_int_equal(seen[i], 1);
}

TEST(a_listing_is_cached_for_everyone)
{
	begin("");
	assert_int_equal(user_list(&alice, ""), FILES);
	assert_calls(.access = 1, .readdirplus = BATCHES);
	assert_int_equal(user_list(&alice, ""), FILES);
	assert_calls(.getattr = 1);
	assert_int_equal(user_list(&bob, ""), FILES);
	assert_calls(.access = 1);
}

TEST(a_listing_brings_names_and_attributes)
{
	struct stat st;

	begin("");
	assert_int_equal(user_list(&alice, ""), FILES);
	take_calls();
	assert_ok(user_stat(&alice, "7", &st));
	assert_int_equal(st.st_ino, tree_stat("7").number + 1);
	assert_no_calls();
}

TEST(it_is_read_again_only_if_its_attributes_are_in_demand)
{
	begin("");
	user_list(&alice, "");
	pass_seconds(4);
	user_list(&alice, "");
	assert_int_equal(take_calls().readdirplus, BATCHES);
	assert_ok(user_lookup(&alice, "7"));
	user_list(&alice, "");
	assert_int_not_equal(take_calls().readdirplus, 0);
}

TEST(nordirplus_lists_only_names)
{
	begin("nordirplus");
	assert_int_equal(user_list(&alice, ""), FILES);
	assert_ok(user_lookup(&alice, "7"));
	assert_calls(.access = 1, .readdir = BATCHES, .lookup = 1);
}

TEST(any_change_outdates_a_listing)
{
	begin("");
	assert_int_equal(user_list(&alice, ""), FILES);
	tree_write("theirs", "");
	assert_int_equal(user_list(&alice, ""), FILES + 1);
	assert_ok(user_unlink(&alice, "3"));
	assert_int_equal(user_list(&alice, ""), FILES);
}

TEST(nocto_lists_from_the_cache_until_the_attributes_lapse)
{
	begin("nocto");
	assert_int_equal(user_list(&alice, ""), FILES);
	take_calls();
	tree_write("theirs", "");
	assert_int_equal(user_list(&alice, ""), FILES);
	assert_no_calls();
	pass_seconds(30);
	assert_int_equal(user_list(&alice, ""), FILES + 1);
}

TEST(a_rewind_shows_our_changes)
{
	struct reader reader;

	begin("");
	assert_ok(reader_open(&alice, "", &reader));
	assert_int_equal(reader_next(&reader), 1);
	assert_ok(user_unlink(&alice, "0"));
	reader.cookie = 0;
	assert_int_equal(reader_next(&reader), 1);
	assert_string_equal(reader.name, "1");
}

TEST(a_batch_that_our_change_overtook_is_not_cached)
{
	struct reader reader;
	struct request *slow;

	begin("");
	assert_ok(reader_open(&alice, "", &reader));
	slow = HELD(READDIRPLUS, start_next(&reader));
	assert_ok(user_unlink(&alice, "1"));
	sim_server_resume();
	assert_int_equal(request_end(slow), 1);
	assert_int_equal(user_lookup(&alice, "1"), -ENOENT);
	assert_int_equal(user_list(&alice, ""), FILES - 1);
}

TEST(a_coarse_clock_hides_no_change)
{
	begin("");
	make_clock_coarse();
	assert_int_equal(user_list(&alice, ""), FILES);
	assert_ok(user_unlink(&alice, "3"));
	assert_int_equal(user_list(&alice, ""), FILES - 1);
}

TEST(a_failed_batch_is_not_the_end)
{
	struct reader reader;

	begin("");
	server_fail(NFSPROC3_READDIRPLUS, EIO, 1, 2);
	assert_int_equal(user_list(&alice, ""), -EIO);
	assert_ok(reader_open(&alice, "", &reader));
	assert_int_equal(read_names(&reader, FILES), -EIO);
	assert_rest_makes_it_whole(&reader);
}

TEST(withdrawn_cookies_neither_drop_nor_repeat_a_name)
{
	struct reader reader;

	begin("");
	assert_ok(reader_open(&alice, "", &reader));
	assert_int_equal(read_names(&reader, 3), 1);
	tree_reorder("");
	assert_int_equal(read_names(&reader, 3), 1);
	tree_reorder("");
	assert_rest_makes_it_whole(&reader);
}

TEST(nor_does_a_failure_while_starting_again)
{
	struct reader reader;

	begin("");
	assert_ok(reader_open(&alice, "", &reader));
	assert_int_equal(read_names(&reader, 2 * BATCH), 1);
	/* The new order will begin with a batch that has all been listed. */
	tree_remove("8");
	tree_remove("9");
	tree_reorder("");
	tree_write("8", "");
	tree_write("9", "");
	server_fail(NFSPROC3_READDIRPLUS, EIO, 2, 1);
	assert_int_equal(read_names(&reader, 1), -EIO);
	assert_rest_makes_it_whole(&reader);
}

TEST(a_seek_finds_its_place)
{
	struct reader reader;
	uint64_t cookie;

	begin("");
	assert_ok(reader_open(&alice, "", &reader));
	assert_int_equal(read_names(&reader, 2), 1);
	cookie = reader.cookie;
	assert_ok(read_names(&reader, FILES));
	reader.cookie = cookie;
	assert_int_equal(reader_next(&reader), 1);
	assert_string_equal(reader.name, "2");
}

TEST(a_seek_to_a_place_that_has_gone_fails)
{
	struct reader reader;

	begin("");
	assert_ok(reader_open(&alice, "", &reader));
	assert_ok(read_names(&reader, 2 * FILES));
	tree_reorder("");
	tree_remove("8");
	reader.cookie = 2;
	assert_int_equal(reader_next(&reader), -EIO);
}

TEST(a_server_that_takes_no_cookie_fails_the_listing)
{
	begin("");
	server_fail(NFSPROC3_READDIRPLUS, NFS3ERR_BAD_COOKIE, 1, UINT32_MAX);
	assert_int_equal(user_list(&alice, ""), -EIO);
}

int run_listing_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_listing_is_cached_for_everyone),
		CASE(a_listing_brings_names_and_attributes),
		CASE(it_is_read_again_only_if_its_attributes_are_in_demand),
		CASE(nordirplus_lists_only_names),
		CASE(any_change_outdates_a_listing),
		CASE(nocto_lists_from_the_cache_until_the_attributes_lapse),
		CASE(a_rewind_shows_our_changes),
		CASE(a_batch_that_our_change_overtook_is_not_cached),
		CASE(a_coarse_clock_hides_no_change),
		CASE(a_failed_batch_is_not_the_end),
		CASE(withdrawn_cookies_neither_drop_nor_repeat_a_name),
		CASE(nor_does_a_failure_while_starting_again),
		CASE(a_seek_finds_its_place),
		CASE(a_seek_to_a_place_that_has_gone_fails),
		CASE(a_server_that_takes_no_cookie_fails_the_listing),
	};

	return cmocka_run_group_tests_name("listing", tests, NULL, NULL);
}
