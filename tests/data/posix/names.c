// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/posix/posix.h"

#include <dirent.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#define NR_NAMES 300

TEST(links_share_one_inode)
{
	char text[16] = "";

	make_file("a", "data");
	assert_ok(link("a", "b"));
	assert_int_equal(stat_at(AT_FDCWD, "a").st_nlink, 2);
	assert_int_equal(stat_at(AT_FDCWD, "b").st_ino,
			 stat_at(server, "a").st_ino);
	assert_ok(unlink("a"));
	assert_int_equal(stat_at(AT_FDCWD, "b").st_nlink, 1);

	assert_ok(symlink("b", "s"));
	assert_int_equal(readlinkat(server, "s", text, sizeof(text)), 1);
	assert_string_equal(text, "b");
	assert_string_equal(contents(AT_FDCWD, "s"), "data");
}

TEST(special_files_keep_their_type_and_numbers)
{
	static const mode_t types[] = { S_IFCHR, S_IFBLK, S_IFIFO, S_IFSOCK,
					S_IFREG };

	for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++) {
		dev_t device = i < 2 ? makedev(4000, 70000) : 0;

		assert_ok(mknod("node", types[i] | 0640, device));
		assert_int_equal(stat_at(server, "node").st_mode,
				 types[i] | 0640);
		assert_int_equal(stat_at(server, "node").st_rdev, device);
		assert_int_equal(stat_at(AT_FDCWD, "node").st_rdev, device);
		assert_ok(unlink("node"));
	}
}

TEST(failures_have_their_errno)
{
	char name[NAME_MAX + 2] = "";

	make_file("file", "");
	assert_ok(mkdir("full", 0755));
	assert_ok(mkdir("full/empty", 0755));
	assert_ok(mkdir("dir", 0755));
	assert_ok(symlink("loop", "loop"));
	assert_errno(open("none", O_RDONLY), ENOENT);
	assert_errno(open("file", O_CREAT | O_EXCL, 0644), EEXIST);
	assert_errno(open("file/x", O_RDONLY), ENOTDIR);
	assert_errno(open("dir", O_WRONLY), EISDIR);
	assert_errno(open("loop", O_RDONLY), ELOOP);
	assert_errno(rmdir("full"), ENOTEMPTY);
	assert_errno(rename("dir", "full"), ENOTEMPTY);
	assert_errno(rename("full", "full/empty/x"), EINVAL);
	assert_errno(link("dir", "x"), EPERM);
	assert_errno(
		renameat2(AT_FDCWD, "file", AT_FDCWD, "dir", RENAME_EXCHANGE),
		EINVAL);

	memset(name, 'n', NAME_MAX);
	make_file(name, "");
	name[NAME_MAX] = 'n';
	assert_errno(mkdir(name, 0755), ENAMETOOLONG);
	assert_errno(rename("file", name), ENAMETOOLONG);
}

TEST(exclusive_create_sees_a_file_made_since_the_look_up)
{
	assert_errno(access("lock", F_OK), ENOENT);
	put(server, "lock", O_EXCL, "theirs");
	assert_errno(open("lock", O_WRONLY | O_CREAT | O_EXCL, 0644), EEXIST);
	assert_string_equal(contents(AT_FDCWD, "lock"), "theirs");
}

enum maker {
	BY_MKDIR,
	BY_MKNOD,
	BY_SYMLINK,
	BY_LINK,
	BY_EXCLUSIVE_OPEN,
	NR_MAKERS
};

static int make_name(enum maker maker)
{
	int fd;

	switch (maker) {
	case BY_MKDIR:
		return mkdir("dir/name", 0755);
	case BY_MKNOD:
		return mkfifo("dir/name", 0644);
	case BY_SYMLINK:
		return symlink("text", "dir/name");
	case BY_LINK:
		return link("file", "dir/name");
	default:
		fd = open("dir/name", O_WRONLY | O_CREAT | O_EXCL, 0644);
		return fd < 0 ? fd : close(fd);
	}
}

/* The kernel caches the names in one kind of folder, and we in the other. */
TEST(making_a_name_asks_the_server)
{
	make_file("file", "");
	assert_ok(mkdir("dir", 0755));
	for (int turn = 0; turn < 4 * NR_MAKERS; turn++) {
		enum maker maker = turn / 4;

		assert_ok(chmod("dir", turn & 1 ? 0700 : 0755));
		assert_ok(make_name(maker));
		assert_errno(make_name(maker), EEXIST);
		if (turn & 2) {
			int dir = open_ok("dir", O_PATH);

			assert_int_equal(count_names(dir, "name"), 1);
			close(dir);
		}
		stat_at(AT_FDCWD, "dir/name");
		assert_ok(renameat(server, "dir/name", server, "moved"));
		assert_ok(make_name(maker));
		stat_at(server, "dir/name");
		assert_ok(remove("dir/name"));
		assert_ok(unlinkat(server, "moved",
				   maker == BY_MKDIR ? AT_REMOVEDIR : 0));
	}
}

static void assert_moved_file_is_kept(void)
{
	assert_ok(renameat(server, "file", server, "moved"));
	put(AT_FDCWD, "file", O_TRUNC, "new");
	assert_string_equal(contents(server, "moved"), "kept");
	assert_string_equal(contents(server, "file"), "new");
}

TEST(a_file_that_was_moved_elsewhere_is_not_written_over)
{
	make_file("file", "kept");
	assert_string_equal(contents(AT_FDCWD, "file"), "kept");
	assert_moved_file_is_kept();
}

TEST(nor_is_one_that_has_another_link)
{
	make_file("file", "kept");
	assert_ok(link("file", "link"));
	assert_moved_file_is_kept();
}

TEST(nor_is_one_after_an_open_that_found_a_stale_file)
{
	assert_ok(mkdir("dir", 0755));
	make_file("dir/gone", "");
	make_file("file", "kept");
	assert_ok(unlinkat(server, "dir/gone", 0));
	assert_errno(open("dir/gone", O_WRONLY), ENOENT);
	assert_moved_file_is_kept();
}

TEST(creating_truncates_a_file_that_was_moved_there_while_we_wrote)
{
	int fd = open_ok("file", O_WRONLY | O_CREAT);

	assert_errno(access("moved", F_OK), ENOENT);
	assert_int_equal(write(fd, "never synced", 12), 12);
	assert_ok(renameat(server, "file", server, "moved"));
	put(AT_FDCWD, "moved", O_TRUNC | O_APPEND, "new");
	assert_ok(close(fd));
	assert_string_equal(contents(server, "moved"), "new");
}

TEST(what_follows_a_listing_agrees_with_it)
{
	make_file("file", "old");
	assert_int_equal(stat_at(AT_FDCWD, "file").st_size, 3);
	let_time_pass();
	assert_ok(renameat(server, "file", server, "moved"));
	assert_int_equal(count_names(AT_FDCWD, "moved"), 1);
	assert_errno(access("file", F_OK), ENOENT);
}

TEST(times_are_exact_and_changes_move_them)
{
	const struct timespec times[] = { { 1000000000, 123456789 },
					  { 2000000000, 987654321 } };
	struct stat before, after;

	make_file("file", "");
	assert_ok(utimensat(AT_FDCWD, "file", times, 0));
	after = stat_at(server, "file");
	before = stat_at(AT_FDCWD, "file");
	assert_memory_equal(&after.st_atim, &times[0], sizeof(times[0]));
	assert_memory_equal(&after.st_mtim, &times[1], sizeof(times[1]));
	assert_memory_equal(&before.st_mtim, &times[1], sizeof(times[1]));

	for (int step = 0; step < 5; step++, before = after) {
		let_time_pass();
		assert_ok(step == 0 ? chmod("file", 0600) :
			  step == 1 ? link("file", "link") :
			  step == 2 ? rename("link", "moved") :
			  step == 3 ? unlink("moved") :
				      close(open("file", O_WRONLY | O_TRUNC)));
		after = stat_at(AT_FDCWD, "file");
		assert_memory_not_equal(&after.st_ctim, &before.st_ctim,
					sizeof(after.st_ctim));
	}
	assert_int_not_equal(after.st_mtime, times[1].tv_sec);
}

static const char *contents_from_the_server(int fd)
{
	assert_ok(fcntl(fd, F_SETFL, O_DIRECT));
	return contents_of(fd);
}

/* Until it ends, read-ahead holds a file open in the kernel. */
TEST(a_file_that_was_being_read_ahead_is_gone_after_its_close)
{
	static char block[1 << 16];

	for (int round = 0; round < 10; round++) {
		int fd;

		assert_ok(mkdir("dir", 0755));
		fd = open_ok("dir/file", O_RDONLY | O_CREAT);
		assert_ok(truncate("dir/file", 1 << 22));
		assert_ok(unlink("dir/file"));
		assert_int_equal(read(fd, block, sizeof(block)), sizeof(block));
		assert_ok(posix_fadvise(fd, 0, 0, POSIX_FADV_WILLNEED));
		assert_ok(close(fd));
		assert_ok(rmdir("dir"));
	}
}

TEST(an_unlinked_file_lives_until_it_is_closed)
{
	struct stat st;
	int fd;

	assert_ok(mkdir("dir", 0755));
	fd = open_ok("dir/file", O_RDWR | O_CREAT);
	assert_ok(unlink("dir/file"));
	assert_errno(access("dir/file", F_OK), ENOENT);
	assert_int_equal(write(fd, "alive", 5), 5);
	assert_ok(fsync(fd));
	assert_ok(fstat(fd, &st));
	assert_int_equal(st.st_size, 5);
	assert_string_equal(contents_from_the_server(fd), "alive");
	assert_errno(rmdir("dir"), ENOTEMPTY);
	assert_ok(close(fd));
	assert_ok(rmdir("dir"));
}

TEST(a_replaced_file_lives_until_it_is_closed)
{
	int fd;

	make_file("file", "old");
	make_file("next", "new");
	fd = open_ok("file", O_RDONLY);
	assert_ok(rename("next", "file"));
	assert_int_equal(count_names(server, ".nfs"), 1);
	assert_string_equal(contents_from_the_server(fd), "old");
	assert_string_equal(contents(AT_FDCWD, "file"), "new");
	assert_ok(close(fd));
	assert_int_equal(count_names(AT_FDCWD, ""), 1);
	assert_int_equal(count_names(server, ""), 1);
}

TEST(a_failed_rename_leaves_its_open_target)
{
	int fd;

	assert_ok(mkdir("fixed", 0755));
	make_file("fixed/source", "new");
	make_file("target", "old");
	become(ALICE, 0);
	fd = open_ok("target", O_RDONLY);
	assert_errno(rename("fixed/source", "target"), EACCES);
	assert_ok(close(fd));
	assert_int_equal(count_names(AT_FDCWD, ".nfs"), 0);
	assert_string_equal(contents(server, "target"), "old");
}

TEST(a_path_that_was_replaced_is_looked_up_again)
{
	assert_ok(mkdir("dir", 0755));
	make_file("dir/file", "old");
	assert_string_equal(contents(AT_FDCWD, "dir/file"), "old");
	assert_ok(unlinkat(server, "dir/file", 0));
	assert_ok(unlinkat(server, "dir", AT_REMOVEDIR));
	assert_ok(mkdirat(server, "dir", 0755));
	put(server, "dir/file", O_EXCL, "newer");
	assert_string_equal(contents(AT_FDCWD, "dir/file"), "newer");
}

TEST(a_folder_removed_by_another_client_is_stale)
{
	int dir;

	assert_ok(mkdirat(server, "dir", 0755));
	dir = open_ok("dir", O_PATH);
	assert_ok(unlinkat(server, "dir", AT_REMOVEDIR));
	assert_errno(mkdirat(dir, "x", 0755), ESTALE);
	assert_errno(access("dir", F_OK), ENOENT);
	close(dir);
}

static const struct dirent *next_entry(DIR *dir)
{
	/* cppcheck-suppress readdirCalled */
	return readdir(dir);
}

static bool kernel_is_at_least(const char *release)
{
	struct utsname system;

	assert_ok(uname(&system));
	return strverscmp(system.release, release) >= 0;
}

/* Before Linux 6.6 a place in a tmpfs is the number of entries ahead of it. */
static bool server_keeps_places(void)
{
	struct statfs backing;

	assert_ok(fstatfs(server, &backing));
	return backing.f_type != TMPFS_MAGIC || kernel_is_at_least("6.6");
}

TEST(seekdir_returns_to_each_place)
{
	static char names[NR_NAMES + 2][NAME_MAX + 1];
	long places[NR_NAMES + 2];
	const struct dirent *entry;
	int count = 0;
	DIR *dir;

	for (int i = 0; i < NR_NAMES; i++) {
		(void)snprintf(names[0], sizeof(names[0]), "%0250d", i);
		assert_ok(mknodat(server, names[0], S_IFREG | 0644, 0));
	}
	dir = opendir(".");
	assert_non_null(dir);
	for (; count < NR_NAMES + 2; count++) {
		places[count] = telldir(dir);
		entry = next_entry(dir);
		assert_non_null(entry);
		assert_int_equal(entry->d_ino,
				 stat_at(server, entry->d_name).st_ino);
		(void)snprintf(names[count], sizeof(names[0]), "%s",
			       entry->d_name);
	}
	assert_null(next_entry(dir));

	/* The places after an entry that goes must not move. */
	assert_ok(unlink(names[server_keeps_places() ? 5 : count - 1]));
	while ((count -= 29) > 5) {
		seekdir(dir, places[count]);
		entry = next_entry(dir);
		assert_non_null(entry);
		assert_string_equal(entry->d_name, names[count]);
	}
	rewinddir(dir);
	for (count = 0; next_entry(dir);)
		count++;
	assert_int_equal(count, NR_NAMES + 1);
	closedir(dir);
}

TEST(statfs_shows_the_server)
{
	struct statvfs ours, theirs;

	assert_ok(statvfs(".", &ours));
	assert_ok(fstatvfs(server, &theirs));
	/* Each rounds up to its own blocks, as the kernel's client does too. */
	assert_true(ours.f_blocks * ours.f_frsize >
		    (theirs.f_blocks - 1) * theirs.f_frsize);
	assert_true(theirs.f_blocks * theirs.f_frsize >
		    (ours.f_blocks - 1) * ours.f_frsize);
	assert_int_equal(ours.f_namemax, NAME_MAX);
}

int run_name_cases(void)
{
	const struct CMUnitTest cases[] = {
		CASE(links_share_one_inode),
		CASE(special_files_keep_their_type_and_numbers),
		CASE(failures_have_their_errno),
		CASE(exclusive_create_sees_a_file_made_since_the_look_up),
		CASE(making_a_name_asks_the_server),
		CASE(a_file_that_was_moved_elsewhere_is_not_written_over),
		CASE(nor_is_one_that_has_another_link),
		CASE(nor_is_one_after_an_open_that_found_a_stale_file),
		CASE(creating_truncates_a_file_that_was_moved_there_while_we_wrote),
		CASE(what_follows_a_listing_agrees_with_it),
		CASE(times_are_exact_and_changes_move_them),
		CASE(a_file_that_was_being_read_ahead_is_gone_after_its_close),
		CASE(an_unlinked_file_lives_until_it_is_closed),
		CASE(a_replaced_file_lives_until_it_is_closed),
		CASE(a_failed_rename_leaves_its_open_target),
		CASE(a_path_that_was_replaced_is_looked_up_again),
		CASE(a_folder_removed_by_another_client_is_stale),
		CASE(seekdir_returns_to_each_place),
		CASE(statfs_shows_the_server),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
