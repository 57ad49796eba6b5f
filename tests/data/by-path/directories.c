// SPDX-License-Identifier: BSD-3-Clause
/* Open directories, and the calls that a copy of a tree needs. */
#include <sys/sysmacros.h>

#include "tests/data/by-path/fixture.h"

#define NAMES 1500

static struct rdmanfs_fs_dir *must_open_dir(const char *path)
{
	struct rdmanfs_fs_dir *dir;

	if (rdmanfs_fs_opendir(nfs, path, 0, &dir, NULL))
		fail_msg("%s", rdmanfs_last_error());
	return dir;
}

static void assert_lists_each_once(unsigned int flags)
{
	struct rdmanfs_fs_dir *dir = must_open_dir("many");
	struct rdmanfs_fs_listing *part;
	bool seen[NAMES] = { false };
	int count, total = 0;

	do {
		count = rdmanfs_fs_readdir(dir, flags, &part, NULL);
		assert_in_range(count, 0, NAMES - 1);
		for (int i = 0; i < count; i++) {
			long number =
				strtol(rdmanfs_fs_listing_entry(part, i)->name,
				       NULL, 10);

			assert_in_range(number, 0, NAMES - 1);
			assert_false(seen[number]);
			seen[number] = true;
		}
		assert_null(rdmanfs_fs_listing_entry(part, count));
		rdmanfs_fs_listing_destroy(part);
		total += count;
	} while (count);
	assert_int_equal(total, NAMES);
	assert_ok(rdmanfs_fs_readdir(dir, flags, &part, NULL));
	rdmanfs_fs_listing_destroy(part);
	rdmanfs_fs_closedir(dir);
}

CASE(a_listing_comes_in_parts)
{
	struct rdmanfs_fs_listing *part, *other;
	struct rdmanfs_fs_dir *dir;
	char name[256];
	int status = 0;

	assert_ok(mkdir("many", 0711));
	for (int i = 0; i < NAMES; i++) {
		snprintf(name, sizeof(name), "many/%0200d", i);
		assert_ok(mknod(name, S_IFREG | 0644, 0));
	}
	reconnect("rsize=65536");
	assert_lists_each_once(RDMANFS_FS_UNCACHED);
	assert_lists_each_once(0);

	dir = must_open_dir("many");
	assert_int_equal(rdmanfs_fs_readdir(dir, 0, &part, &as_user), -EACCES);
	assert_int_equal(rdmanfs_fs_readdir(dir, 0, &part, NULL), -EACCES);

	/* That one is left to the disconnect; this one is closed under its
	 * call. */
	dir = must_open_dir("many");
	assert_ok(rdmanfs_fs_readdir(
		dir, RDMANFS_FS_UNCACHED, &part,
		&(struct rdmanfs_fs_call){ .size = sizeof(as_user),
					   .done = note_status,
					   .context = &status }));
	assert_int_equal(rdmanfs_fs_readdir(dir, 0, &other, NULL), -EBUSY);
	rdmanfs_fs_closedir(dir);
	assert_ok(rdmanfs_fs_wait(nfs));
	assert_in_range(status, 1, NAMES);
	rdmanfs_fs_listing_destroy(part);
}

CASE(an_open_directory_is_a_root)
{
	struct rdmanfs_fs_call inside = { .size = sizeof(inside) };
	struct rdmanfs_fs_dir *none;
	char text[PATH_MAX];
	struct stat st;

	assert_ok(mkdir("dir", 0755));
	put_file("outside", "x", 1);
	assert_ok(symlink("dir", "link"));
	assert_ok(symlink("../outside", "dir/up"));
	snprintf(text, sizeof(text), "%s/outside", rdmanfs_fs_root_path(nfs));
	assert_ok(symlink(text, "dir/absolute"));
	assert_int_equal(
		rdmanfs_fs_opendir(nfs, "link", O_NOFOLLOW, &none, NULL),
		-ENOTDIR);
	assert_int_equal(rdmanfs_fs_opendir(nfs, "outside", 0, &none, NULL),
			 -ENOTDIR);
	assert_int_equal(rdmanfs_fs_opendir(nfs, "dir", O_CREAT, &none, NULL),
			 -EINVAL);

	inside.dir = must_open_dir("link");
	assert_ok(rdmanfs_fs_rename(nfs, "dir", "moved", NULL));
	assert_int_equal(rdmanfs_fs_write_file(nfs, "/../new", "abc", 3, 0,
					       0644, &inside),
			 3);
	assert_int_equal(rdmanfs_fs_read_file(nfs, "new", text, sizeof(text),
					      NULL, &inside),
			 3);
	assert_file("moved/new", "abc", 3);
	assert_int_equal(rdmanfs_fs_stat(nfs, "up", &st, &inside), -EXDEV);
	assert_int_equal(
		rdmanfs_fs_write_file(nfs, "absolute", "", 0, 0, 0644, &inside),
		-EXDEV);
	assert_file("outside", "x", 1);
	rdmanfs_fs_closedir(inside.dir);
}

CASE(a_replacement_takes_one_round_trip)
{
	uint64_t before;

	put_file("new", "new", 3);
	put_file("old", "o", 1);
	before = calls_but_upkeep();
	assert_ok(rdmanfs_fs_replace(nfs, "new", "old", NULL));
	assert_int_equal(calls_but_upkeep() - before, 1);
	assert_file("old", "new", 3);
	assert_int_equal(rdmanfs_fs_replace(nfs, "new", "old", NULL), -ENOENT);
	assert_int_equal(rdmanfs_fs_replace(nfs, "old", "new/", NULL),
			 -ENOTDIR);
	assert_int_equal(rdmanfs_fs_replace(nfs, "old", "..", NULL), -EBUSY);
}

CASE(nodes_are_made_and_given_attributes)
{
	const struct stat wanted = { .st_mode = 0604,
				     .st_uid = USER,
				     .st_gid = USER + 1,
				     .st_atim = { 5, 6 },
				     .st_mtim = { 7, 8 } };
	struct stat st;

	assert_ok(rdmanfs_fs_mknod(nfs, "null", S_IFCHR | 0640, makedev(1, 3),
				   NULL));
	assert_int_equal(stat_of("null").st_rdev, makedev(1, 3));
	assert_ok(rdmanfs_fs_mknod(nfs, "file", 0600, 0, NULL));
	assert_int_equal(stat_of("file").st_mode, S_IFREG | 0600);
	assert_int_equal(rdmanfs_fs_mknod(nfs, "file", S_IFIFO, 0, NULL),
			 -EEXIST);
	assert_int_equal(rdmanfs_fs_mknod(nfs, "dir", S_IFDIR, 0, NULL),
			 -EPERM);

	assert_ok(symlink("file", "link"));
	assert_int_equal(rdmanfs_fs_setattr(nfs, "link", &wanted,
					    RDMANFS_FS_SET_MODE, NULL),
			 -EOPNOTSUPP);
	assert_int_equal(rdmanfs_fs_setattr(nfs, "link", &wanted, 1 << 5, NULL),
			 -EINVAL);
	assert_ok(rdmanfs_fs_setattr(nfs, "link", &wanted, RDMANFS_FS_SET_UID,
				     NULL));
	assert_ok(lstat("link", &st));
	assert_int_equal(st.st_uid, USER);

	assert_ok(rdmanfs_fs_setattr(nfs, "file", &wanted,
				     RDMANFS_FS_SET_MODE | RDMANFS_FS_SET_GID |
					     RDMANFS_FS_SET_ATIME |
					     RDMANFS_FS_SET_MTIME,
				     NULL));
	st = stat_of("file");
	assert_int_equal(st.st_mode, S_IFREG | 0604);
	assert_int_equal(st.st_uid, 0);
	assert_int_equal(st.st_gid, USER + 1);
	assert_memory_equal(&st.st_atim, &wanted.st_atim, sizeof(st.st_atim));
	assert_memory_equal(&st.st_mtim, &wanted.st_mtim, sizeof(st.st_mtim));
}
