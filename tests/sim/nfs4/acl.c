// SPDX-License-Identifier: BSD-3-Clause
/* NFSv4 ACLs that no POSIX ACL maps to, and servers that have none. */
#include <string.h>

#include "tests/sim/nfs4/fixture.h"

#define ALLOW(mask) 0, 0, mask
#define DENY(mask) 1, 0, mask
#define AUDIT(mask) 2, 0, mask
#define HAND_DOWN(mask) 0, 0xb, mask /* inherit-only */
#define OWNER 6, 0x4f574e45, 0x52400000
#define GROUP 6, 0x47524f55, 0x50400000
#define EVERYONE 9, 0x45564552, 0x594f4e45, 0x40000000
#define NAMED 4, 0x31303030

#define R 0x1
#define W 0x6
#define X 0x20
#define DELETE_CHILD 0x40
#define WRITE_ACL 0x40000
/* The three entries of mode 755 */
#define PLAIN                                                                  \
	ALLOW(R | W | X), OWNER, ALLOW(R | X), GROUP, ALLOW(R | X), EVERYONE

static uint32_t fattr[64];

static int has_acl(void)
{
	return rdmanfs_has_acl(fs, rdmanfs_root(fs), NULL);
}

/* The words are an ACL, beginning with its count, and then the mode. */
static int verdict(const uint32_t *words, size_t size)
{
	fattr[0] = 2;
	fattr[1] = 1 << FATTR4_ACL;
	fattr[2] = 1 << (FATTR4_MODE - 32);
	fattr[3] = size;
	memcpy(fattr + 4, words, size);
	model.acl_fattr = fattr;
	return has_acl();
}

#define VERDICT(...)                                                           \
	verdict((const uint32_t[]){ __VA_ARGS__ },                             \
		sizeof((const uint32_t[]){ __VA_ARGS__ }))

TEST(lists_that_come_to_the_mode_are_no_acl)
{
	attach("");
	assert_int_equal(VERDICT(3, PLAIN, 0755), 0);
	assert_int_equal(VERDICT(2, ALLOW(W | WRITE_ACL), OWNER, ALLOW(R | X),
				 EVERYONE, 02755),
			 0);
	assert_int_equal(VERDICT(4, PLAIN, DENY(W | X), EVERYONE, 0755), 0);
	assert_int_equal(VERDICT(4, HAND_DOWN(W), NAMED, PLAIN, 0755), 0);
	assert_int_equal(VERDICT(4, AUDIT(W), NAMED, PLAIN, 0755), 0);
}

TEST(lists_that_say_more_than_the_mode_are_an_acl)
{
	attach("");
	assert_int_equal(VERDICT(4, PLAIN, ALLOW(R), NAMED, 0755), 1);
	assert_int_equal(VERDICT(4, DENY(X), EVERYONE, PLAIN, 0755), 1);
	assert_int_equal(VERDICT(3, PLAIN, 0750), 1);
	assert_int_equal(VERDICT(4, DENY(DELETE_CHILD), OWNER, PLAIN, 0755), 1);
	assert_int_equal(VERDICT(4, PLAIN, ALLOW(WRITE_ACL), GROUP, 0755), 1);
	/* An owner who is in the group may search, against the mode. */
	assert_int_equal(VERDICT(1, ALLOW(X), GROUP, 0010), 1);
	assert_int_equal(VERDICT(0, 0755), 1);
}

TEST(a_list_of_the_wrong_length_is_refused)
{
	attach("");
	assert_int_equal(VERDICT(UINT32_MAX, PLAIN, 0755), -EBADMSG);
	assert_int_equal(VERDICT(2, PLAIN, 0755), -EBADMSG);
	assert_int_equal(VERDICT(1, ALLOW(R), UINT32_MAX, 0755), -EBADMSG);
}

TEST(a_list_too_long_for_the_session_is_an_acl)
{
	attach("");
	model_fail(OP_GETATTR, NFS4ERR_REP_TOO_BIG, 1);
	assert_int_equal(has_acl(), 1);
}

TEST(a_file_system_without_acls_speaks_only_for_itself)
{
	/* No supported attributes, and an fsid that no other object has */
	static const uint32_t lacking[] = { 2, 0x101, 0, 20, 0, 0, 2, 0, 0 };
	unsigned int before;

	attach("");
	model.acl_fattr = lacking;
	before = model.ran[OP_GETATTR];
	assert_int_equal(has_acl(), -EOPNOTSUPP);
	assert_int_equal(has_acl(), -EOPNOTSUPP);
	assert_int_equal(model.ran[OP_GETATTR], before + 1);

	assert_int_equal(
		rdmanfs_lookup(fs, rdmanfs_root(fs), "dir", NULL, NULL), 0);
	assert_int_equal(VERDICT(4, PLAIN, ALLOW(R), NAMED, 0755), 1);
}

int run_acl_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(lists_that_come_to_the_mode_are_no_acl),
		CASE(lists_that_say_more_than_the_mode_are_an_acl),
		CASE(a_list_of_the_wrong_length_is_refused),
		CASE(a_list_too_long_for_the_session_is_an_acl),
		CASE(a_file_system_without_acls_speaks_only_for_itself),
	};

	return cmocka_run_group_tests_name("acl", tests, NULL, NULL);
}
