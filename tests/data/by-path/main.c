// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/by-path/fixture.h"

struct rdmanfs_fs *nfs;
const struct rdmanfs_fs_call as_user = {
	.size = sizeof(as_user),
	.cred = &(const struct rdmanfs_fs_cred){ .uid = USER, .gid = USER },
};

static int disconnect(void **state)
{
	int rc = rdmanfs_fs_disconnect(nfs);

	(void)state;
	nfs = NULL;
	return rc;
}

void reconnect(const char *more)
{
	char options[512];

	assert_ok(disconnect(NULL));
	snprintf(options, sizeof(options), "%s,%s", getenv("TEST_OPTIONS"),
		 more);
	if (rdmanfs_fs_connect(getenv("TEST_TARGET"), options, 0, &nfs))
		fail_msg("%s", rdmanfs_last_error());
	fs = rdmanfs_fs_attachment(nfs);
}

struct rdmanfs_fs_file *must_open(const char *path, int flags)
{
	struct rdmanfs_fs_file *file;

	if (rdmanfs_fs_open(nfs, path, flags, 0644, &file, NULL))
		fail_msg("%s", rdmanfs_last_error());
	return file;
}

void note_status(void *context, int status)
{
	*(int *)context = status;
}

/* Nothing expires by itself, so that round trips can be counted. */
static int connect_anew(void **state)
{
	if (set_up(state) || tear_down(state))
		return -1;
	umask(0);
	reconnect("actimeo=3600");
	return 0;
}

#define LIST_TEST(name)                                                        \
	cmocka_unit_test_setup_teardown(name, connect_anew, disconnect),

/* The argument is a pattern for the tests to run. */
int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = { PATH_TESTS(LIST_TEST) };

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
