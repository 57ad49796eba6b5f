// SPDX-License-Identifier: BSD-3-Clause
/* rdmanfs_has_acl(), with POSIX ACLs set on the server's own file system. */
#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include "tests/data/library/fixture.h"

#define ACCESS "system.posix_acl_access"
#define DEFAULT "system.posix_acl_default"
#define MOST_NAMED 4000

/* The owner has rwx, and the others and those who are named r-x. */
struct acl {
	unsigned int users;
	unsigned int groups;
	unsigned int group;
	unsigned int mask;
};

static struct posix_acl_xattr_entry entry(int tag, unsigned int rights,
					  uint32_t id)
{
	return (struct posix_acl_xattr_entry){ htole16(tag), htole16(rights),
					       htole32(id) };
}

static void set_acl(const char *name, const char *kind, struct acl acl)
{
	static struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[MOST_NAMED + 4];
	} value;
	struct posix_acl_xattr_entry *next = value.entries;

	value.header.a_version = htole32(POSIX_ACL_XATTR_VERSION);
	*next++ = entry(ACL_USER_OBJ, 7, 0);
	for (unsigned int i = 0; i < acl.users; i++)
		*next++ = entry(ACL_USER, 5, 10000 + i);
	*next++ = entry(ACL_GROUP_OBJ, acl.group, 0);
	for (unsigned int i = 0; i < acl.groups; i++)
		*next++ = entry(ACL_GROUP, 5, 10000 + i);
	*next++ = entry(ACL_MASK, acl.mask, 0);
	*next++ = entry(ACL_OTHER, 5, 0);
	assert_ok(
		setxattr(name, kind, &value, (char *)next - (char *)&value, 0));
}

static int has_acl(const char *name)
{
	struct rdmanfs_fh fh = handle_of(name);

	return rdmanfs_has_acl(fs, &fh, NULL);
}

/* Asks about a new directory that has only this. */
static int verdict_on(const char *kind, struct acl acl)
{
	char name[] = "XXXXXX";

	assert_non_null(mkdtemp(name));
	set_acl(name, kind, acl);
	return has_acl(name);
}

CASE(acls_beyond_the_mode_are_found)
{
	struct rdmanfs_fh gone;

	assert_ok(mkdir("dir", 0));
	put_file("file", "", 0);
	/* Each class with more than, less than and other than the next. */
	for (mode_t mode = 0; mode <= ACCESSPERMS; mode += 11) {
		assert_ok(chmod("dir", mode));
		assert_ok(chmod("file", mode));
		assert_int_equal(has_acl("dir"), 0);
		assert_int_equal(has_acl("file"), 0);
	}
	assert_int_equal(verdict_on(DEFAULT, (struct acl){ 1, 1, 5, 5 }), 0);
	assert_int_equal(verdict_on(ACCESS, (struct acl){ 1, 0, 5, 5 }), 1);
	assert_int_equal(verdict_on(ACCESS, (struct acl){ 0, 1, 5, 5 }), 1);
	/* The mode shows the mask, which is right only if the group has it. */
	assert_int_equal(verdict_on(ACCESS, (struct acl){ 0, 0, 7, 5 }), 0);
	assert_int_equal(verdict_on(ACCESS, (struct acl){ 0, 0, 4, 5 }), 1);

	gone = handle_of("dir");
	assert_ok(rdmanfs_rmdir(fs, root, "dir", NULL, NULL));
	assert_int_equal(rdmanfs_has_acl(fs, &gone, NULL), -ESTALE);
}

/* Around a page, NFSACL's limit and the Reply chunk, and far beyond them. */
CASE(a_long_acl_keeps_the_connection)
{
	static const unsigned int lengths[] = {
		100, 330, 400, 800, 1020, 1021
	};
	struct acl acl = { .group = 5, .mask = 5 };

	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++) {
		acl.users = lengths[i];
		assert_int_equal(verdict_on(ACCESS, acl), 1);
	}
	acl.users = MOST_NAMED;
	assert_int_equal(verdict_on(ACCESS, acl), 1);
	assert_int_equal(rdmanfs_has_acl(fs, root, NULL), 0);
	assert_int_equal(connection().reconnects, 0);
	assert_int_equal(fs_info().state_recoveries, 0);
}

/* Ganesha's VFS: an empty list on NFSv3, and no acl attribute on NFSv4. */
CASE(a_server_that_hides_acls_cannot_tell)
{
	assert_int_equal(rdmanfs_has_acl(fs, root, NULL), -EOPNOTSUPP);
	assert_int_equal(verdict_on(ACCESS, (struct acl){ 1, 0, 5, 5 }),
			 -EOPNOTSUPP);
	assert_int_equal(calls_of("GETACL"), fs_info().version == 3 ? 2 : 1);
	assert_int_equal(connection().reconnects, 0);
}
