// SPDX-License-Identifier: BSD-3-Clause
/* The list of locked ranges, against a map with an entry for each byte. */
#include <fcntl.h>
#include <stdlib.h>

#include "rpc/nfs/lock/range.h"
#include "tests/unit/unit.h"

#define BYTES 24 /* the last stands for all that follow */

static const struct rdmanfs_file files[2];

static void assert_same(struct cds_list_head *ranges,
			const struct lock_range *map)
{
	const struct lock_range *before = NULL;

	for (uint64_t byte = 0; byte < BYTES; byte++) {
		const struct lock_range *range = lock_ranges_from(ranges, byte);

		if (range && range->first > byte)
			range = NULL;
		assert_int_equal(range ? range->type : F_UNLCK, map[byte].type);
		if (range)
			assert_ptr_equal(range->file, map[byte].file);
		/* Neighbours that are alike have been merged. */
		if (range && before && range != before)
			assert_true(range->type != before->type ||
				    range->file != before->file);
		before = range;
	}
}

TEST(random_requests_agree_with_the_map)
{
	static const int types[] = { F_RDLCK, F_WRLCK, F_UNLCK };
	struct lock_range_reserve reserve = { 0 };
	unsigned short seed[3] = { 4, 1, 2 };
	struct lock_range map[BYTES];
	CDS_LIST_HEAD(ranges);

	for (int byte = 0; byte < BYTES; byte++)
		map[byte].type = F_UNLCK;
	for (int round = 0; round < 20000; round++) {
		uint64_t first = nrand48(seed) % BYTES;
		uint64_t last = first + nrand48(seed) % (BYTES - first);
		const struct lock_range request = {
			.first = first,
			.last = last == BYTES - 1 ? UINT64_MAX : last,
			.type = types[nrand48(seed) % 3],
			.file = &files[nrand48(seed) % 2],
		};

		assert_int_equal(lock_range_reserve_fill(&reserve), 0);
		lock_ranges_apply(&ranges, &request, &reserve);
		while (first <= last)
			map[first++] = request;
		assert_same(&ranges, map);
	}
	lock_ranges_drop(&ranges, &files[0]);
	assert_null(lock_ranges_of(&ranges, &files[0]));
	lock_ranges_drop(&ranges, &files[1]);
	assert_true(cds_list_empty(&ranges));
	lock_range_reserve_free(&reserve);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_requests_agree_with_the_map),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
