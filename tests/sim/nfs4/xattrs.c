// SPDX-License-Identifier: BSD-3-Clause
/* Extended attributes, on a server that fails, lacks them or lists slowly. */
#include <sys/xattr.h>

#include "tests/sim/nfs4/fixture.h"

#define ACL_NAME "system.nfs4_acl"

static char text[RDMANFS_MAX_XATTR];

static int get(const struct rdmanfs_call *call)
{
	return rdmanfs_getxattr(fs, rdmanfs_root(fs), "user.a", text,
				sizeof(text), NULL, call);
}

static int list(const struct rdmanfs_call *call)
{
	return rdmanfs_listxattr(fs, rdmanfs_root(fs), text, sizeof(text), NULL,
				 call);
}

static int set(int flags, const struct rdmanfs_call *call)
{
	return rdmanfs_setxattr(fs, rdmanfs_root(fs), "user.a", "value", 5,
				flags, NULL, call);
}

static int remove_it(const struct rdmanfs_call *call)
{
	return rdmanfs_removexattr(fs, rdmanfs_root(fs), "user.a", NULL, call);
}

TEST(a_change_whose_reply_is_lost_runs_once)
{
	struct pending call;

	attach("");
	model.drop_op = OP_SETXATTR;
	assert_int_equal(set(XATTR_CREATE, later(&call)), 0);
	suffer(RECONNECT);
	assert_int_equal(outcome(&call), 0);
	assert_int_equal(set(XATTR_CREATE, NULL), -EEXIST);
	model.drop_op = OP_REMOVEXATTR;
	assert_int_equal(remove_it(later(&call)), 0);
	suffer(RECONNECT);
	assert_int_equal(outcome(&call), 0);
	assert_int_equal(remove_it(NULL), -ENODATA);
	detach_cleanly();
}

TEST(setting_getting_and_listing_outlast_a_reconnect_and_a_crash)
{
	static const char names[] = ACL_NAME "\0user.a\0user.b\0user.c";
	struct pending call;

	model.xattr_names = 3;
	attach("");
	for (enum outage outage = 0; outage < OUTAGES; outage++) {
		model.drop_op = OP_SETXATTR;
		assert_int_equal(set(0, later(&call)), 0);
		suffer(outage);
		assert_int_equal(outcome(&call), 0);

		model.drop_op = OP_GETXATTR;
		assert_int_equal(get(later(&call)), 0);
		suffer(outage);
		assert_int_equal(outcome(&call), 5);
		assert_memory_equal(text, "value", 5);

		model.drop_op = OP_LISTXATTRS;
		assert_int_equal(list(later(&call)), 0);
		suffer(outage);
		assert_int_equal(outcome(&call), sizeof(names));
		assert_memory_equal(text, names, sizeof(names));
	}
	detach_cleanly();
}

TEST(a_list_without_an_end_is_refused)
{
	model.xattr_names = MODEL_FOREVER;
	attach("");
	assert_int_equal(list(NULL), -E2BIG);
	detach_cleanly();
}

TEST(a_value_that_the_server_cannot_take_or_give_is_too_big)
{
	attach("");
	model_fail(OP_SETXATTR, NFS4ERR_XATTR2BIG, 1);
	assert_int_equal(set(0, NULL), -E2BIG);
	model_fail(OP_GETXATTR, NFS4ERR_REP_TOO_BIG, 1);
	assert_int_equal(get(NULL), -E2BIG);
	assert_int_equal(set(0, NULL), 0);
	assert_int_equal(get(NULL), 5);
	detach_cleanly();
}

TEST(a_server_without_them_is_asked_once_and_still_has_acls)
{
	unsigned int calls;

	attach("");
	model_fail(OP_LISTXATTRS, NFS4ERR_NOTSUPP, 1);
	assert_int_equal(list(NULL), sizeof(ACL_NAME));
	calls = model.user_calls;
	assert_int_equal(get(NULL), -EOPNOTSUPP);
	assert_int_equal(set(0, NULL), -EOPNOTSUPP);
	assert_int_equal(remove_it(NULL), -EOPNOTSUPP);
	assert_int_equal(list(NULL), sizeof(ACL_NAME));
	assert_int_equal(model.user_calls, calls);
	detach_cleanly();
}

/* The change may take away the right to write them again. */
TEST(earlier_writes_are_stable_before_an_acl_changes)
{
	const struct rdmanfs_fh fh = { 4, { [3] = 2 } };
	struct rdmanfs_file *file;

	attach("");
	file = open_number(2);
	assert_int_equal(buffer_write(file), 0);
	assert_int_equal(
		rdmanfs_setxattr(fs, &fh, ACL_NAME, "\0\0\0", 4, 0, NULL, NULL),
		0);
	assert_string_equal(model.stable, "data");
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	detach_cleanly();
}

int run_xattr_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_change_whose_reply_is_lost_runs_once),
		CASE(setting_getting_and_listing_outlast_a_reconnect_and_a_crash),
		CASE(a_list_without_an_end_is_refused),
		CASE(a_value_that_the_server_cannot_take_or_give_is_too_big),
		CASE(a_server_without_them_is_asked_once_and_still_has_acls),
		CASE(earlier_writes_are_stable_before_an_acl_changes),
	};

	return cmocka_run_group_tests_name("xattrs", tests, NULL, NULL);
}
