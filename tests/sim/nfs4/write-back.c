// SPDX-License-Identifier: BSD-3-Clause
/* What write-back needs of NFSv4. */
#include "tests/sim/nfs4/fixture.h"

#define WSIZE 4096

static const char data[WSIZE];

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

int run_write_back_tests(void)
{
	static const struct CMUnitTest tests[] = {
		CASE(buffered_writes_outlast_a_delay_while_the_application_is_idle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
