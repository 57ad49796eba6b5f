// SPDX-License-Identifier: BSD-3-Clause
/* Space, holes, copies and extended attributes, as far as the server has them.
 */
#include <sys/xattr.h>

#include "tests/data/by-path/fixture.h"

#define PUNCH (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)

static bool is_v42(void)
{
	return fs_info().minor_version == 2;
}

static bool in_lab(void)
{
	return !strcmp(getenv("TEST_FIXTURE") ?: "", "lab");
}

static uint64_t seek(struct rdmanfs_fs_file *file, uint64_t offset, int whence)
{
	uint64_t found;

	assert_ok(rdmanfs_fs_lseek(file, offset, whence, &found, NULL));
	return found;
}

CASE(space_is_reserved_freed_and_found)
{
	char *data = pattern(1, 3 * MIB / 16);
	struct rdmanfs_fs_file *file = must_open("file", O_RDWR | O_CREAT);
	const size_t part = MIB / 16;
	uint64_t found;
	int rc;

	assert_int_equal(rdmanfs_fs_pwrite(file, data, 3 * part, 0, NULL),
			 3 * part);
	assert_int_equal(rdmanfs_fs_fallocate(file, 0, 0, 0, NULL), -EINVAL);
	assert_int_equal(
		rdmanfs_fs_fallocate(file, 0, INT64_MAX, INT64_MAX, NULL),
		-EFBIG);
	assert_int_equal(
		rdmanfs_fs_fallocate(file, FALLOC_FL_ZERO_RANGE, 0, 1, NULL),
		-EOPNOTSUPP);
	assert_int_equal(rdmanfs_fs_lseek(file, 0, SEEK_END, &found, NULL),
			 -EINVAL);
	assert_int_equal(
		rdmanfs_fs_lseek(file, 3 * part, SEEK_DATA, &found, NULL),
		-ENXIO);

	rc = rdmanfs_fs_fallocate(file, PUNCH, part, part, NULL);
	assert_int_equal(rc, is_v42() ? 0 : -EOPNOTSUPP);
	assert_int_equal(seek(file, 0, SEEK_HOLE), rc ? 3 * part : part);
	assert_int_equal(seek(file, part, SEEK_DATA), rc ? part : 2 * part);
	assert_ok(rdmanfs_fs_fsync(file, NULL));
	if (!rc)
		memset(data + part, 0, part);
	assert_file("file", data, 3 * part);

	assert_int_equal(rdmanfs_fs_fallocate(file, 0, 0, MIB, NULL), rc);
	assert_int_equal(stat_of("file").st_size, rc ? 3 * part : MIB);
	assert_ok(rdmanfs_fs_close(file, NULL));
	free(data);
}

CASE(the_server_copies_a_range)
{
	struct rdmanfs_fs_file *from = must_open("from", O_RDWR | O_CREAT);
	struct rdmanfs_fs_file *to = must_open("to", O_WRONLY | O_CREAT);
	int count = 0;

	assert_int_equal(rdmanfs_fs_pwrite(from, "abcdef", 6, 0, NULL), 6);
	assert_int_equal(rdmanfs_fs_copy_file_range(to, 0, from, 0, 1, NULL),
			 -EBADF);
	assert_int_equal(rdmanfs_fs_copy_file_range(NULL, 0, to, 0, 1, NULL),
			 -EBADF);
	assert_ok(rdmanfs_fs_copy_file_range(from, 6, to, 0, 1, NULL));

	/* The close of the source waits for it. */
	assert_ok(rdmanfs_fs_copy_file_range(
		from, 2, to, 1, SIZE_MAX,
		&(struct rdmanfs_fs_call){ .size = sizeof(as_user),
					   .done = note_status,
					   .context = &count }));
	assert_ok(rdmanfs_fs_close(from, NULL));
	assert_ok(rdmanfs_fs_close(to, NULL));
	if (count == -EOPNOTSUPP && !(is_v42() && in_lab())) {
		assert_file("to", "", 0);
		return;
	}
	assert_int_equal(count, 4);
	assert_file("to", "\0cdef", 5);
}

CASE(extended_attributes_reach_the_server)
{
	char value[64] = "";
	int rc;

	put_file("file", "", 0);
	assert_ok(symlink("file", "link"));
	assert_int_equal(
		rdmanfs_fs_getxattr(nfs, "none", "user.a", NULL, 0, NULL),
		-ENOENT);
	assert_int_equal(rdmanfs_fs_getxattr(nfs, "file", NULL, NULL, 0, NULL),
			 -EFAULT);
	assert_int_equal(
		rdmanfs_fs_setxattr(nfs, "file", "trusted.a", "", 0, 0, NULL),
		-EOPNOTSUPP);
	rc = rdmanfs_fs_setxattr(nfs, "link", "user.a", "abc", 3, XATTR_CREATE,
				 NULL);
	if (rc == -EOPNOTSUPP && !(is_v42() && in_lab()))
		return;
	assert_ok(rc);
	assert_int_equal(getxattr("file", "user.a", value, sizeof(value)), 3);
	assert_string_equal(value, "abc");
	assert_int_equal(rdmanfs_fs_setxattr(nfs, "file", "user.a", "", 0,
					     XATTR_CREATE, NULL),
			 -EEXIST);
	assert_int_equal(
		rdmanfs_fs_getxattr(nfs, "file", "user.a", NULL, 0, NULL), 3);
	assert_int_equal(
		rdmanfs_fs_getxattr(nfs, "file", "user.a", value, 2, NULL),
		-ERANGE);
	rc = rdmanfs_fs_listxattr(nfs, "file", value, sizeof(value), NULL);
	assert_in_range(rc, 1, sizeof(value));
	assert_non_null(memmem(value, rc, "user.a", sizeof("user.a")));
	assert_ok(rdmanfs_fs_removexattr(nfs, "file", "user.a", NULL));
	assert_int_equal(
		rdmanfs_fs_getxattr(nfs, "file", "user.a", NULL, 0, NULL),
		-ENODATA);
	assert_int_equal(getxattr("file", "user.a", NULL, 0), -1);
}
