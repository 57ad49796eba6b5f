// SPDX-License-Identifier: BSD-3-Clause
/* A whole file by its path, on an NFSv4 server. */
#include "rpc/nfs/calls/whole-file.h"
#include "tests/data/library/fixture.h"

#define FIVE_DEEP "a/b/c/d/e/file"
#define USER 4242
#define WITH_FIXTURE(name)                                                     \
	cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static RESULT(result);
static struct nfs_whole_walk walk;
static char buffer[MIB + 1];

static void make_folders(const char *path)
{
	char part[RDMANFS_MAX_PATH];

	for (const char *end = path; (end = strchr(end, '/')); end++) {
		snprintf(part, sizeof(part), "%.*s", (int)(end - path), path);
		assert_true(!mkdir(part, 0755) || errno == EEXIST);
	}
}

static int read_whole(const char *path, const struct rdmanfs_call *call)
{
	return nfs_read_whole(fs, root, path, buffer, sizeof(buffer), &result,
			      &walk, call);
}

static int write_whole(const char *path, const char *data, size_t size,
		       int flags)
{
	return nfs_write_whole(fs, root, path, data, size, flags, 0640, &result,
			       &walk, NULL);
}

static void assert_round_trip(const char *path, size_t size)
{
	uint64_t before = calls_but_upkeep();
	char *data = pattern(size, size);

	assert_ok(write_whole(path, data, size, 0));
	assert_file(path, data, size);
	assert_int_equal(read_whole(path, NULL), size);
	assert_memory_equal(buffer, data, size);
	assert_true(result.eof);
	assert_int_equal(calls_but_upkeep(), before + 2);
	free(data);
}

static CASE(each_size_takes_one_call_each_way)
{
	const size_t largest = MIN(fs_info().rsize, fs_info().wsize);
	const size_t sizes[] = { 5, 0, 4096, 4097, 70001, largest, 1 };

	make_folders(FIVE_DEEP);
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++)
		assert_round_trip(FIVE_DEEP, sizes[i]);
	assert_int_equal(stat_of(FIVE_DEEP).st_mode, S_IFREG | 0640);

	assert_ok(write_whole(FIVE_DEEP, "ab", 2, 0));
	assert_int_equal(result.object.attr.size, 2);
	assert_int_equal(result.dir.attr.fileid, stat_of("a/b/c/d/e").st_ino);
	assert_int_equal(write_whole(FIVE_DEEP, "c", 1, O_EXCL), -EEXIST);
	assert_file(FIVE_DEEP, "ab", 2);
}

static CASE(a_path_is_served_whole_until_it_is_declined)
{
	char path[RDMANFS_MAX_NAME] = "file";
	size_t depth = 0;

	for (; write_whole(path, "", 0, O_EXCL) != -EOPNOTSUPP; depth++) {
		assert_int_equal(stat_of(path).st_size, 0);
		assert_round_trip(path, 100);
		snprintf(path + 2 * depth, sizeof(path) - 2 * depth, "d/file");
		make_folders(path);
	}
	print_message("declined at %zu folders\n", depth);
	assert_true(depth > 5);
	assert_int_equal(access(path, F_OK), -1);
}

static void assert_refused(const char *path, int error, const char *blamed)
{
	assert_int_equal(read_whole(path, NULL), error);
	assert_int_equal(walk.blamed, strlen(blamed));
	assert_int_equal(write_whole(path, "new", 3, 0), error);
	assert_int_equal(walk.blamed, strlen(blamed));
}

static CASE(bad_paths_are_blamed_and_links_are_declined)
{
	make_folders("a/b/");
	put_file("a/file", "old", 3);
	assert_ok(symlink("file", "a/link"));
	assert_ok(symlink("a", "way"));
	assert_ok(mkfifo("fifo", 0644));

	assert_refused("a/no/file", -ENOENT, "a/no");
	assert_refused("a/file/b/file", -ENOTDIR, "a/file");
	assert_refused("a/b", -EISDIR, "a/b");
	assert_refused("a/link", -EOPNOTSUPP, "a/link");
	assert_refused("way/file", -EOPNOTSUPP, "way/file");
	assert_refused("fifo", -EOPNOTSUPP, "fifo");
	assert_int_equal(read_whole("a/no", NULL), -ENOENT);
	assert_file("a/file", "old", 3);
}

static CASE(rights_are_those_of_open)
{
	const struct rpcrdma_cred user = { .uid = USER, .gid = USER };
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .cred = &user };

	assert_ok(chmod(".", 0777));
	put_file("program", "text", 4);
	assert_ok(chmod("program", 0711));
	assert_int_equal(read_whole("program", &call), -EACCES);
	assert_int_equal(nfs_write_whole(fs, root, "program", "x", 1, 0, 0644,
					 NULL, NULL, &call),
			 -EACCES);
	assert_file("program", "text", 4);

	assert_ok(nfs_write_whole(fs, root, "own", "x", 1, O_EXCL, 0400, NULL,
				  NULL, &call));
	assert_file("own", "x", 1);
	assert_int_equal(stat_of("own").st_uid, USER);
	assert_int_equal(read_whole("own", &call), 1);
}

static CASE(another_open_keeps_its_state_and_its_lock)
{
	struct rdmanfs_lock lock = { 1, 0, 10, F_WRLCK };
	struct rdmanfs_file *file = create_file("file");
	uint64_t opens = calls_of("OPEN");

	assert_ok(rdmanfs_lock(file, &lock, 0, NULL));
	assert_round_trip("file", 4);
	assert_int_equal(rdmanfs_read(file, buffer, 10, 0, NULL, NULL), 4);
	assert_int_equal(calls_of("OPEN"), opens);
	lock.owner = 2;
	assert_int_equal(rdmanfs_lock(file, &lock, 0, NULL), -EAGAIN);
	assert_ok(rdmanfs_close(file, NULL));
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		WITH_FIXTURE(each_size_takes_one_call_each_way),
		WITH_FIXTURE(a_path_is_served_whole_until_it_is_declined),
		WITH_FIXTURE(bad_paths_are_blamed_and_links_are_declined),
		WITH_FIXTURE(rights_are_those_of_open),
		WITH_FIXTURE(another_open_keeps_its_state_and_its_lock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
