// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/posix/posix.h"

#include <sys/mman.h>

#define BLOCK 4096
#define FAR ((off_t)5 << 30)

TEST(an_open_sees_what_another_client_closed)
{
	make_file("file", "first");
	assert_string_equal(contents(AT_FDCWD, "file"), "first");
	let_time_pass();
	put(server, "file", 0, "again");
	assert_string_equal(contents(AT_FDCWD, "file"), "again");
	put(server, "file", O_TRUNC, "much longer");
	assert_string_equal(contents(AT_FDCWD, "file"), "much longer");
	put(server, "file", O_TRUNC, "end");
	assert_string_equal(contents(AT_FDCWD, "file"), "end");
}

TEST(a_change_that_keeps_size_and_mtime_is_seen)
{
	struct stat st;

	make_file("file", "first");
	assert_string_equal(contents(AT_FDCWD, "file"), "first");
	st = stat_at(server, "file");
	let_time_pass();
	put(server, "file", 0, "again");
	assert_ok(utimensat(server, "file",
			    (struct timespec[]){ st.st_atim, st.st_mtim }, 0));
	assert_string_equal(contents(AT_FDCWD, "file"), "again");
}

TEST(appends_follow_another_clients)
{
	put(AT_FDCWD, "log", O_APPEND, "1");
	put(server, "log", O_APPEND, "22");
	put(AT_FDCWD, "log", O_APPEND, "333");
	assert_string_equal(contents(server, "log"), "122333");
	assert_string_equal(contents(AT_FDCWD, "log"), "122333");
	put(server, "log", O_TRUNC, "4");
	put(AT_FDCWD, "log", O_APPEND, "55");
	assert_string_equal(contents(server, "log"), "455");
	assert_string_equal(contents(AT_FDCWD, "log"), "455");
}

TEST(sync_and_direct_writes_arrive_before_they_return)
{
	static const int flags[] = { O_SYNC, O_DSYNC, O_DIRECT };
	static char block[BLOCK] __attribute__((aligned(BLOCK)));

	for (size_t i = 0; i < sizeof(flags) / sizeof(*flags); i++) {
		int fd = open_ok("file", O_RDWR | O_CREAT | flags[i]);

		block[0] = (char)('a' + i);
		assert_int_equal(write(fd, block, BLOCK), BLOCK);
		assert_string_equal(contents(server, "file"), block);
		assert_ok(close(fd));
	}
}

TEST(direct_reads_come_from_the_server)
{
	int fd;

	make_file("file", "first");
	fd = open_ok("file", O_RDONLY | O_DIRECT);
	assert_string_equal(contents_of(fd), "first");
	put(server, "file", 0, "again");
	assert_string_equal(contents_of(fd), "again");
	close(fd);
}

TEST(direct_and_mapped_io_through_one_descriptor_see_each_other)
{
	static const int kinds[] = { MAP_PRIVATE, MAP_SHARED };

	make_file("file", "....");
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
		int fd = open_ok("file", O_RDWR | O_DIRECT);
		char *map = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, kinds[i],
				 fd, 0);

		assert_true(map != MAP_FAILED);
		assert_int_equal(map[i], '.');
		assert_int_equal(pwrite(fd, "d", 1, i), 1);
		assert_int_equal(map[i], 'd');
		map[3] = 'm';
		assert_string_equal(contents_of(fd), i ? "dd.m" : "d...");
		assert_ok(munmap(map, BLOCK));
		assert_ok(close(fd));
	}
	assert_string_equal(contents(AT_FDCWD, "file"), "dd.m");
	assert_string_equal(contents(server, "file"), "dd.m");
}

TEST(unsent_writes_show_in_reads_and_in_stat)
{
	int fd = open_ok("file", O_RDWR | O_CREAT);
	struct stat before = stat_at(AT_FDCWD, "file"), after;
	char bytes[3];

	let_time_pass();
	assert_int_equal(pwrite(fd, "x", 1, FAR), 1);
	assert_int_equal(lseek(fd, 0, SEEK_END), FAR + 1);
	assert_int_equal(pread(fd, bytes, 3, BLOCK), 3);
	assert_memory_equal(bytes, "\0\0\0", 3);
	assert_int_equal(pread(fd, bytes, 3, FAR - 1), 2);
	assert_memory_equal(bytes, "\0x", 2);
	assert_int_equal(pwrite(fd, "y", 1, 0), 1);
	after = stat_at(AT_FDCWD, "file");
	assert_int_equal(after.st_size, FAR + 1);
	assert_memory_not_equal(&after.st_mtim, &before.st_mtim,
				sizeof(after.st_mtim));
	assert_ok(close(fd));
	before = stat_at(server, "file");
	if (!writeback)
		assert_memory_equal(&after.st_mtim, &before.st_mtim,
				    sizeof(after.st_mtim));
	assert_ok(unlink("file"));
}

TEST(truncation_drops_unsent_writes)
{
	int fd = open_ok("file", O_RDWR | O_CREAT);

	assert_int_equal(write(fd, "abcdef", 6), 6);
	assert_ok(ftruncate(fd, 2));
	assert_ok(ftruncate(fd, 9));
	assert_string_equal(contents_of(fd), "ab");
	assert_int_equal(pwrite(fd, "CD", 2, 2), 2);
	put(AT_FDCWD, "file", O_TRUNC, "z");
	assert_ok(close(fd));
	assert_int_equal(stat_at(server, "file").st_size, 1);
	assert_int_equal(stat_at(AT_FDCWD, "file").st_size, 1);
}

TEST(times_set_on_an_open_file_outlast_its_writes)
{
	const struct timespec times[] = { { 1000, 0 }, { 2000, 0 } };
	int fd = open_ok("file", O_WRONLY | O_CREAT);

	assert_int_equal(write(fd, "data", 4), 4);
	assert_ok(futimens(fd, times));
	assert_ok(close(fd));
	assert_int_equal(stat_at(server, "file").st_mtime, 2000);
}

TEST(mapped_stores_arrive_on_msync_and_after_munmap)
{
	char *map;
	int fd;

	make_file("file", "....");
	fd = open_ok("file", O_RDWR | O_APPEND);
	map = mmap(NULL, BLOCK, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	assert_true(map != MAP_FAILED);
	map[0] = 'a';
	assert_ok(msync(map, BLOCK, MS_SYNC));
	assert_string_equal(contents(server, "file"), "a...");
	assert_ok(close(fd));
	map[1] = 'b';
	assert_ok(munmap(map, BLOCK));
	while (!strcmp(contents(server, "file"), "a..."))
		let_time_pass();
	assert_string_equal(contents(server, "file"), "ab..");
}

int run_data_cases(void)
{
	const struct CMUnitTest cases[] = {
		CASE(an_open_sees_what_another_client_closed),
		CASE(a_change_that_keeps_size_and_mtime_is_seen),
		CASE(appends_follow_another_clients),
		CASE(sync_and_direct_writes_arrive_before_they_return),
		CASE(direct_reads_come_from_the_server),
		CASE(direct_and_mapped_io_through_one_descriptor_see_each_other),
		CASE(unsent_writes_show_in_reads_and_in_stat),
		CASE(truncation_drops_unsent_writes),
		CASE(times_set_on_an_open_file_outlast_its_writes),
		CASE(mapped_stores_arrive_on_msync_and_after_munmap),
	};

	return cmocka_run_group_tests(cases, NULL, NULL);
}
