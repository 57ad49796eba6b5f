// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/rangemap.h"

#include <stdlib.h>
#include <urcu/compiler.h>

#include "tests/unit/unit.h"

#define FILE_BYTES 200
#define STEPS 400
#define SEEDS 50

static struct cds_list_head idle;
static struct freelist ranges;
static struct range_map map;
static struct range_owner owners[STEPS];

static void begin(void)
{
	CDS_INIT_LIST_HEAD(&idle);
	freelist_init(&ranges, sizeof(struct range), 10);
	range_map_init(&map, &idle, &ranges);
	for (int i = 0; i < STEPS; i++)
		owners[i] = (struct range_owner){ 0 };
}

static void put(int owner, uint64_t start, uint64_t end)
{
	const struct range range = { .bytes = { .start = start, .end = end },
				     .owner = &owners[owner],
				     .commits = owner,
				     .verifier = ~(uint64_t)owner };

	assert_int_equal(range_map_put(&map, &range), 0);
}

static void erase(uint64_t start, uint64_t end)
{
	assert_int_equal(range_map_erase(&map, start, end), 0);
}

static void end_empty(void)
{
	erase(0, UINT64_MAX);
	assert_null(map.tree);
	assert_true(cds_list_empty(&map.order));
	freelist_destroy(&ranges);
}

static int owner_at(uint64_t byte)
{
	const struct range *range = range_map_find(&map, byte, byte + 1);

	return range ? (int)(range->owner - owners) : -1;
}

TEST(newer_bytes_split_older_ones)
{
	begin();
	put(0, 10, 40);
	put(1, 20, 30);
	assert_int_equal(owner_at(19), 0);
	assert_int_equal(owner_at(20), 1);
	assert_int_equal(owner_at(29), 1);
	assert_int_equal(owner_at(30), 0);
	assert_int_equal(owners[0].holds, 2);
	assert_null(range_map_find(&map, 0, 10));
	assert_null(range_map_find(&map, 40, 50));
	assert_null(range_map_find(&map, 25, 25));
	end_empty();
}

TEST(an_owner_is_idle_when_its_last_byte_goes)
{
	begin();
	put(0, 10, 40);
	put(1, 0, 39);
	assert_true(cds_list_empty(&idle));
	erase(39, UINT64_MAX);
	assert_ptr_equal(idle.next, &owners[0].link);
	assert_ptr_equal(idle.prev, &owners[0].link);
	end_empty();
}

static void assert_like(const int *model)
{
	unsigned int holds[STEPS] = { 0 };
	uint64_t bytes = 0, listed = 0, commits = 0;
	const struct range *range;

	for (int byte = 0; byte < FILE_BYTES; byte++) {
		assert_int_equal(owner_at(byte), model[byte]);
		bytes += model[byte] >= 0;
	}
	cds_list_for_each_entry(range, &map.order, link) {
		assert_in_range(range->commits, commits, STEPS - 1);
		commits = range->commits;
		assert_ptr_equal(range->owner, &owners[commits]);
		assert_int_equal(range->verifier, ~commits);
		listed += range->bytes.end - range->bytes.start;
		holds[commits]++;
	}
	assert_int_equal(listed, bytes);
	for (int i = 0; i < STEPS; i++)
		assert_int_equal(owners[i].holds, holds[i]);
}

TEST(random_changes_agree_with_an_array_of_bytes)
{
	for (unsigned short seed = 0; seed < SEEDS; seed++) {
		unsigned short random[3] = { seed };
		int model[FILE_BYTES];

		begin();
		for (int byte = 0; byte < FILE_BYTES; byte++)
			model[byte] = -1;
		for (int step = 0; step < STEPS; step++) {
			long start = nrand48(random) % FILE_BYTES;
			long most = step % 8 ? 12 : FILE_BYTES;
			long length = 1 + nrand48(random) % most;
			long end = caa_min(start + length, FILE_BYTES);
			int owner = nrand48(random) % 4 ? step : -1;

			if (owner < 0)
				erase(start, end);
			else
				put(owner, start, end);
			while (start < end)
				model[start++] = owner;
			assert_like(model);
		}
		end_empty();
	}
}

/* Work that was quadratic would not end in any reasonable time. */
TEST(very_many_ranges_are_no_burden)
{
	const uint64_t count = 300000;

	begin();
	put(0, 0, 2 * count);
	for (uint64_t i = 0; i < count; i++)
		put(1, 2 * i + 1, 2 * i + 2);
	assert_int_equal(owners[0].holds, count);
	assert_int_equal(owners[1].holds, count);
	end_empty();
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(newer_bytes_split_older_ones),
		cmocka_unit_test(an_owner_is_idle_when_its_last_byte_goes),
		cmocka_unit_test(random_changes_agree_with_an_array_of_bytes),
		cmocka_unit_test(very_many_ranges_are_no_burden),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
