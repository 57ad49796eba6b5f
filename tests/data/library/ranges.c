// SPDX-License-Identifier: BSD-3-Clause
/* NFSv4.2's copies, holes and extended attributes, on Linux's server. */
#include <sys/xattr.h>

#include "tests/data/library/fixture.h"

/* Long enough to be offloaded, where the server does that. */
CASE(the_server_copies_a_large_file)
{
	const size_t size = 17 * MIB + 5;
	char *data = pattern(1, size);
	struct rdmanfs_file *from, *to = create_file("to");

	put_file("from", data, size);
	from = open_file("from", O_RDONLY);
	for (size_t at = 0; at < size;) {
		RESULT(result);
		int count = rdmanfs_copy(from, at, to, at, size - at, &result,
					 NULL);

		assert_in_range(count, 1, size - at);
		at += count;
		assert_int_equal(result.object.attr.size, at);
	}
	assert_file("to", data, size);
	assert_int_equal(calls_of("READ") + calls_of("WRITE"), 0);
	assert_int_equal(rdmanfs_copy(to, 0, from, 0, 1, NULL, NULL), -EBADF);
	assert_ok(rdmanfs_close(from, NULL));
	assert_ok(rdmanfs_close(to, NULL));
	free(data);
}

CASE(a_hole_is_punched_in_buffered_data)
{
	char *data = pattern(2, 3 * MIB);
	struct rdmanfs_file *file = create_file("file");
	uint64_t found;

	assert_int_equal(rdmanfs_write(file, data, 3 * MIB, 0,
				       RDMANFS_WRITE_BUFFERED, NULL, NULL),
			 3 * MIB);
	assert_ok(rdmanfs_deallocate(file, MIB, MIB, NULL, NULL));
	assert_ok(rdmanfs_seek(file, 0, SEEK_HOLE, &found, NULL));
	assert_int_equal(found, MIB);
	assert_ok(rdmanfs_seek(file, MIB, SEEK_DATA, &found, NULL));
	assert_int_equal(found, 2 * MIB);
	assert_ok(rdmanfs_close(file, NULL));
	memset(data + MIB, 0, MIB);
	assert_file("file", data, 3 * MIB);
	free(data);
}

CASE(the_longest_attribute_goes_both_ways)
{
	char *value = pattern(3, RDMANFS_MAX_XATTR);
	static char got[RDMANFS_MAX_XATTR];

	assert_ok(rdmanfs_setxattr(fs, root, "user.long", value, sizeof(got), 0,
				   NULL, NULL));
	assert_int_equal(getxattr(".", "user.long", got, sizeof(got)),
			 sizeof(got));
	assert_memory_equal(got, value, sizeof(got));
	memset(got, 0, sizeof(got));
	assert_int_equal(rdmanfs_getxattr(fs, root, "user.long", got,
					  sizeof(got), NULL, NULL),
			 sizeof(got));
	assert_memory_equal(got, value, sizeof(got));
	assert_int_equal(
		rdmanfs_getxattr(fs, root, "user.long", got, 1, NULL, NULL),
		-ERANGE);
	assert_ok(rdmanfs_removexattr(fs, root, "user.long", NULL, NULL));
	assert_int_equal(getxattr(".", "user.long", NULL, 0), -1);
	free(value);
}
