// SPDX-License-Identifier: BSD-3-Clause
/* The cache of extended attributes, on the model of NFSv4. */
#include "rpc/fs/xattr.h"
#include "tests/sim/fs/fixture.h"
#include "tests/sim/nfs4/model.h"

static struct fs_inode *inode;

static struct request *start_on_xattr(const struct user *user, const char *name,
				      request_fn start)
{
	static char value[16];
	struct request *request = request_on(user, inode, NULL);

	request->op.xattr_name = name;
	request->op.xattr.value = value;
	request->op.xattr.size = sizeof(value);
	return request_start(request, start);
}

static int get(const struct user *user, const char *name)
{
	return request_end(start_on_xattr(user, name, fs_getxattr));
}

static void begin(void)
{
	attach_model("");
	model.has_xattr = true;
	inode = inode_at(&alice, "#a");
}

TEST(a_value_is_cached_for_each_user_until_the_file_changes)
{
	begin();
	assert_int_equal(get(&alice, "user.a"), 5);
	model_fail(OP_GETXATTR, EACCES, 1);
	assert_int_equal(get(&bob, "user.a"), -EACCES);
	pass_seconds(100);
	assert_int_equal(get(&alice, "user.a"), 5);
	assert_int_equal(model.ran[OP_GETXATTR], 1);

	model.has_xattr = false;
	model.change++;
	pass_seconds(100);
	assert_int_equal(get(&alice, "user.a"), -ENODATA);
	model_fail(OP_GETXATTR, EIO, 1);
	assert_int_equal(get(&alice, "user.a"), -ENODATA);
}

TEST(a_value_that_a_removal_has_overtaken_is_not_cached)
{
	struct request *slow;

	begin();
	model.hold_op = OP_GETXATTR;
	slow = start_on_xattr(&alice, "user.a", fs_getxattr);
	while (!sim_server_waiting())
		rpcrdma_progress(rdmanfs_client(alice.cache->fs), 1);
	assert_ok(request_end(start_on_xattr(&bob, "user.a", fs_removexattr)));
	sim_server_resume();
	assert_int_equal(request_end(slow), 5);
	assert_int_equal(get(&alice, "user.a"), -ENODATA);
}

static size_t bytes_after_new_names(unsigned int count)
{
	static unsigned int serial;
	char name[16];

	while (count--) {
		sprintf(name, "user.%06u", ++serial);
		assert_int_equal(get(&alice, name), 5);
	}
	return alice.cache->bytes;
}

TEST(one_file_caches_only_so_many_names)
{
	size_t bytes;

	begin();
	bytes = bytes_after_new_names(500);
	assert_int_equal(bytes_after_new_names(500), bytes);
}

int run_xattr_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_value_is_cached_for_each_user_until_the_file_changes),
		CASE(a_value_that_a_removal_has_overtaken_is_not_cached),
		CASE(one_file_caches_only_so_many_names),
	};

	return cmocka_run_group_tests_name("xattrs", tests, NULL, NULL);
}
