// SPDX-License-Identifier: BSD-3-Clause
/* What write-back needs of NFSv4. */
#include "tests/sim/allocations.h"
#include "tests/sim/nfs4/fixture.h"

#define WSIZE 4096
#define DEPTH 8

static char data[WSIZE];

/* Each write waits for the answer to the one before. */
TEST(buffered_writes_outlast_a_delay_while_the_application_is_idle)
{
	struct pending writes[3];
	struct rdmanfs_file *file;

	attach("wsize=4096");
	file = open_file(O_RDWR);
	model_fail(OP_WRITE, NFS4ERR_DELAY, 2);
	for (int i = 0; i < 3; i++)
		assert_int_equal(rdmanfs_write(file, data, WSIZE, 0,
					       RDMANFS_WRITE_BUFFERED, NULL,
					       later(&writes[i])),
				 0);
	IDLE_UNTIL(model.ran[OP_WRITE] == 3);
	for (int i = 0; i < 3; i++)
		assert_int_equal(writes[i].done, 0);
	assert_int_equal(outcome(&writes[2]), WSIZE);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	detach_cleanly();
}

/* They are all in flight together, since the replies wait for a poll. */
static void write_and_sync(struct rdmanfs_file *file, unsigned int count)
{
	struct pending writes[DEPTH];

	for (uint64_t i = 0; i < count; i++)
		assert_int_equal(rdmanfs_write(file, data, WSIZE, i * WSIZE,
					       i % 2 ? RDMANFS_WRITE_STABLE :
						       RDMANFS_WRITE_BUFFERED,
					       NULL, later(&writes[i])),
				 0);
	assert_int_equal(rdmanfs_sync(file, NULL, NULL), 0);
	for (unsigned int i = 0; i < count; i++)
		assert_int_equal(outcome(&writes[i]), WSIZE);
}

TEST(writes_and_commits_allocate_nothing_once_warm)
{
	struct rdmanfs_file *file;

	attach("wsize=4096");
	model.group =
		'g' << 24 | '7' << 16 | '9' << 8; /* a name, not a number */
	file = open_file(O_RDWR);
	allocations = 0;
	for (int round = 0; round < 3; round++)
		write_and_sync(file, DEPTH);
	assert_int_not_equal(allocations, 0);

	allocations = 0;
	for (int round = 0; round < 50; round++)
		write_and_sync(file, 2);
	assert_int_equal(allocations, 0);
	assert_true(model.ran[OP_COMMIT] >= 50);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	detach_cleanly();
}

int run_write_back_tests(void)
{
	static const struct CMUnitTest tests[] = {
		CASE(buffered_writes_outlast_a_delay_while_the_application_is_idle),
		CASE(writes_and_commits_allocate_nothing_once_warm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
