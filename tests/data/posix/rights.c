// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/posix/posix.h"

#include <spawn.h>
#include <sys/wait.h>

#define STAFF 2000

static void make_owned(const char *path, mode_t mode, uid_t user, gid_t group)
{
	if (S_ISDIR(mode))
		assert_ok(mkdir(path, 0));
	else if (S_ISFIFO(mode))
		assert_ok(mkfifo(path, 0));
	else
		make_file(path, "data");
	assert_ok(chown(path, user, group));
	assert_ok(chmod(path, mode & ALLPERMS));
}

TEST(new_files_belong_to_their_maker)
{
	make_owned("shared", S_IFDIR | 02777, 0, STAFF);
	become(ALICE, 0);
	make_file("mine", "");
	make_file("shared/ours", "");
	assert_int_equal(stat_at(server, "mine").st_uid, ALICE);
	assert_int_equal(stat_at(server, "mine").st_gid, ALICE);
	assert_int_equal(stat_at(AT_FDCWD, "shared/ours").st_gid, STAFF);
}

TEST(supplementary_groups_count_from_one_call_to_the_next)
{
	make_owned("dir", S_IFDIR | 0750, 0, STAFF);
	make_owned("dir/file", 0644, 0, 0);
	make_owned("file", 0640, 0, STAFF);
	for (int round = 0; round < 2; round++) {
		become(ALICE, STAFF);
		assert_string_equal(contents(AT_FDCWD, "file"), "data");
		assert_string_equal(contents(AT_FDCWD, "dir/file"), "data");
		become(ALICE, 0);
		assert_errno(open("file", O_RDONLY), EACCES);
		assert_errno(open("dir/file", O_RDONLY), EACCES);
		assert_errno(open("dir", O_RDONLY), EACCES);
	}
}

TEST(groups_count_in_a_folder_that_another_client_has_just_closed)
{
	struct stat st;

	make_owned("dir", S_IFDIR | 0755, 0, STAFF);
	become(ALICE, STAFF);
	assert_errno(stat("dir/none", &st), ENOENT);
	become(0, 0);
	assert_ok(fchmodat(server, "dir", 0750, 0));
	put(server, "dir/file", O_CREAT, "data");
	become(ALICE, STAFF);
	assert_ok(stat("dir/file", &st));
}

TEST(an_owner_is_held_to_the_mode)
{
	make_owned("file", 0444, ALICE, ALICE);
	make_owned("program", 0111, ALICE, ALICE);
	become(ALICE, 0);
	assert_errno(open("file", O_WRONLY), EACCES);
	assert_errno(open("file", O_RDONLY | O_TRUNC), EACCES);
	assert_errno(truncate("file", 0), EACCES);
	assert_errno(open("program", O_RDONLY), EACCES);
	assert_errno(faccessat(AT_FDCWD, "file", W_OK, AT_EACCESS), EACCES);
	assert_ok(chmod("file", 0644));
	assert_ok(truncate("file", 0));
}

TEST(an_open_file_keeps_the_rights_of_its_open)
{
	int fd;

	become(ALICE, 0);
	fd = open("file", O_RDWR | O_CREAT, 0);
	assert_ok(fd);
	become(BOB, 0);
	assert_int_equal(write(fd, "written", 7), 7);
	assert_ok(ftruncate(fd, 4));
	assert_ok(close(fd));
	become(0, 0);
	assert_string_equal(contents(server, "file"), "writ");
}

TEST(creating_a_name_that_has_appeared_needs_the_right_to_it)
{
	assert_errno(access("secret", F_OK), ENOENT);
	put(server, "secret", O_EXCL, "data");
	assert_ok(fchmodat(server, "secret", 0600, 0));
	become(ALICE, 0);
	assert_errno(open("secret", O_RDONLY | O_CREAT, 0600), EACCES);
}

TEST(an_open_sees_another_clients_chmod)
{
	make_owned("file", 0644, ALICE, ALICE);
	for (int round = 0; round < 2; round++) {
		become(BOB, 0);
		assert_string_equal(contents(AT_FDCWD, "file"), "data");
		become(0, 0);
		assert_ok(fchmodat(server, "file", 0600, 0));
		become(BOB, 0);
		assert_errno(open("file", O_RDONLY), EACCES);
		become(0, 0);
		assert_ok(fchmodat(server, "file", 0644, 0));
	}
}

TEST(a_folder_is_closed_when_chmod_returns)
{
	char path[16];

	make_owned("dir", S_IFDIR | 0755, 0, 0);
	for (int i = 0; i < 200; i++) {
		(void)snprintf(path, sizeof(path), "dir/%d", i);
		assert_ok(mkdir(path, 0755));
	}
	become(BOB, 0);
	stat_at(AT_FDCWD, path);
	become(0, 0);
	assert_ok(chmod("dir", 0700));
	become(BOB, 0);
	assert_errno(open(path, O_PATH), EACCES);
}

TEST(only_an_owner_changes_attributes)
{
	const struct timespec times[2] = { 0 };

	make_owned("file", 0666, ALICE, ALICE);
	become(BOB, 0);
	assert_errno(chmod("file", 0777), EPERM);
	assert_errno(chown("file", BOB, BOB), EPERM);
	assert_errno(utimensat(AT_FDCWD, "file", times, 0), EPERM);
	assert_ok(utimensat(AT_FDCWD, "file", NULL, 0));
	become(ALICE, STAFF);
	assert_ok(chown("file", -1, STAFF));
	assert_int_equal(stat_at(server, "file").st_gid, STAFF);
}

TEST(a_sticky_folder_protects_its_files)
{
	make_owned("tmp", S_IFDIR | 01777, 0, 0);
	make_owned("tmp/file", 0666, ALICE, ALICE);
	assert_int_equal(stat_at(AT_FDCWD, "tmp").st_mode, S_IFDIR | 01777);
	become(BOB, 0);
	assert_errno(unlink("tmp/file"), EPERM);
	assert_errno(rename("tmp/file", "tmp/taken"), EPERM);
	become(ALICE, 0);
	assert_ok(unlink("tmp/file"));
}

TEST(writing_and_chown_clear_set_id_bits)
{
	make_owned("written", 06777, ALICE, ALICE);
	make_owned("given", 06755, ALICE, ALICE);
	assert_ok(chown("given", BOB, BOB));
	assert_int_equal(stat_at(AT_FDCWD, "given").st_mode, S_IFREG | 0755);
	become(BOB, 0);
	put(AT_FDCWD, "written", 0, "more");
	assert_int_equal(stat_at(AT_FDCWD, "written").st_mode, S_IFREG | 0777);
}

static int try_to_run(char *path)
{
	pid_t child;
	int error = posix_spawn(&child, path, NULL, NULL,
				(char *[]){ path, NULL }, environ);

	if (!error)
		waitpid(child, NULL, 0);
	return error;
}

TEST(running_needs_the_callers_own_x_bit)
{
	make_owned("program", 0744, ALICE, ALICE);
	become(BOB, 0);
	assert_int_equal(try_to_run("./program"), EACCES);
	become(ALICE, 0);
	assert_int_equal(try_to_run("./program"), ENOEXEC);
}

TEST(a_fifo_is_opened_by_its_mode)
{
	make_owned("fifo", S_IFIFO | 0604, ALICE, ALICE);
	become(BOB, 0);
	assert_errno(open("fifo", O_RDWR), EACCES);
	assert_ok(close(open_ok("fifo", O_RDONLY | O_NONBLOCK)));
	become(ALICE, 0);
	assert_ok(close(open_ok("fifo", O_RDWR)));
}

int run_right_cases(void)
{
	const struct CMUnitTest cases[] = {
		CASE(new_files_belong_to_their_maker),
		CASE(supplementary_groups_count_from_one_call_to_the_next),
		CASE(groups_count_in_a_folder_that_another_client_has_just_closed),
		CASE(an_owner_is_held_to_the_mode),
		CASE(an_open_file_keeps_the_rights_of_its_open),
		CASE(creating_a_name_that_has_appeared_needs_the_right_to_it),
		CASE(an_open_sees_another_clients_chmod),
		CASE(a_folder_is_closed_when_chmod_returns),
		CASE(only_an_owner_changes_attributes),
		CASE(a_sticky_folder_protects_its_files),
		CASE(writing_and_chown_clear_set_id_bits),
		CASE(running_needs_the_callers_own_x_bit),
		CASE(a_fifo_is_opened_by_its_mode),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
