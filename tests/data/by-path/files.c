// SPDX-License-Identifier: BSD-3-Clause
/* Data, attributes and listings, and what they cost in round trips. */
#include <pthread.h>

#include "tests/data/by-path/fixture.h"

#define DEEP "a/b/c/d/e/"

static void make_deep_folders(void)
{
	char path[] = DEEP;

	for (size_t i = 1; i < sizeof(path); i += 2) {
		path[i] = '\0';
		assert_ok(mkdir(path, 0755));
		path[i] = '/';
	}
}

static int write_text(const char *path, const char *text)
{
	return rdmanfs_fs_write_file(nfs, path, text, strlen(text), 0, 0644,
				     NULL);
}

static off_t size_of(const char *path)
{
	struct stat st;

	return rdmanfs_fs_stat(nfs, path, &st, NULL) ?: st.st_size;
}

static void assert_opens_as(const char *path, const char *text)
{
	struct rdmanfs_fs_file *file = must_open(path, O_RDONLY);
	char found[64] = "";
	struct stat st;

	assert_ok(rdmanfs_fs_fstat(file, &st, NULL));
	assert_int_equal(st.st_size, strlen(text));
	assert_int_equal(rdmanfs_fs_pread(file, found, sizeof(found), 0, NULL),
			 strlen(text));
	assert_memory_equal(found, text, strlen(text));
	assert_ok(rdmanfs_fs_close(file, NULL));
}

CASE(whole_files_are_exact)
{
	static const size_t sizes[] = { 3 * MIB + 1, 0, 1, 4097, MIB, MIB + 1 };
	void *found;

	assert_ok(rdmanfs_fs_buffer_alloc(nfs, 4 * MIB, &found));
	for (unsigned int i = 0; i < CAA_ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i];
		char *data = pattern(i, size);
		struct stat st;

		assert_int_equal(rdmanfs_fs_write_file(nfs, "file", data, size,
						       0, 0600, NULL),
				 size);
		assert_file("file", data, size);
		assert_int_equal(rdmanfs_fs_read_file(nfs, "file", found,
						      size / 2, &st, NULL),
				 size / 2);
		assert_int_equal(st.st_size, size);
		assert_int_equal(rdmanfs_fs_read_file(nfs, "file", found,
						      4 * MIB, NULL, NULL),
				 size);
		assert_memory_equal(found, data, size);
		free(data);
	}
	assert_ok(rdmanfs_fs_buffer_release(nfs, found));
}

static void store_status(void *context, int status)
{
	*(int *)context = status;
}

CASE(a_small_file_takes_one_round_trip)
{
	enum {
		FILES = 100
	};
	static char names[FILES][32], found[FILES][32];
	struct rdmanfs_fs_call call = { sizeof(call), .done = store_status };
	uint64_t before = calls_but_upkeep();
	int statuses[2][FILES];

	make_deep_folders();
	rdmanfs_fs_batch_begin(nfs);
	for (int i = 0; i < FILES; i++) {
		snprintf(names[i], sizeof(*names), DEEP "%03d", i);
		call.context = &statuses[0][i];
		assert_ok(rdmanfs_fs_write_file(nfs, names[i], names[i], 13,
						O_EXCL, 0644, &call));
	}
	rdmanfs_fs_batch_end(nfs);
	assert_ok(rdmanfs_fs_wait(nfs));
	for (int i = 0; i < FILES; i++) {
		call.context = &statuses[1][i];
		assert_ok(rdmanfs_fs_read_file(nfs, names[i], found[i],
					       sizeof(*found), NULL, &call));
	}
	assert_ok(rdmanfs_fs_wait(nfs));
	for (int i = 0; i < FILES; i++) {
		assert_int_equal(statuses[0][i], 13);
		assert_int_equal(statuses[1][i], 13);
		assert_file(names[i], names[i], 13);
		assert_memory_equal(found[i], names[i], 13);
	}
	if (fs_info().version == 4)
		assert_int_equal(calls_but_upkeep() - before, 2 * FILES);
}

static int count_names(const char *path)
{
	struct rdmanfs_fs_listing *listing = NULL;
	int count = rdmanfs_fs_list(nfs, path, 0, &listing, NULL);

	rdmanfs_fs_listing_destroy(listing);
	return count;
}

CASE(whole_files_keep_the_caches_true)
{
	struct rdmanfs_fs_file *file;
	char found[16];

	reconnect("actimeo=3600,nocto");
	make_deep_folders();
	assert_int_equal(size_of(DEEP "file"), -ENOENT);
	assert_int_equal(count_names(DEEP), 0);
	assert_int_equal(write_text(DEEP "file", "three"), 5);
	assert_int_equal(size_of(DEEP "file"), 5);
	assert_int_equal(count_names(DEEP), 1);
	assert_ok(rdmanfs_fs_link(nfs, DEEP "file", "alias", NULL));
	assert_int_equal(size_of("alias"), 5);
	assert_int_equal(write_text(DEEP "file", "ab"), 2);
	assert_int_equal(size_of("alias"), 2);

	/* They come after writes that have only been copied. */
	file = must_open("alias", O_WRONLY);
	assert_int_equal(rdmanfs_fs_pwrite(file, "cd", 2, 2, NULL), 2);
	assert_int_equal(rdmanfs_fs_read_file(nfs, DEEP "file", found,
					      sizeof(found), NULL, NULL),
			 4);
	assert_memory_equal(found, "abcd", 4);
	assert_int_equal(rdmanfs_fs_pwrite(file, "ef", 2, 4, NULL), 2);
	assert_int_equal(write_text(DEEP "file", "z"), 1);
	assert_ok(rdmanfs_fs_close(file, NULL));
	assert_file("alias", "z", 1);
}

CASE(a_read_without_attributes_is_inline_and_true)
{
	static char data[3500], found[sizeof(data)];
	uint64_t before;

	memset(data, 'x', sizeof(data));
	put_file("file", data, 1);
	reconnect("actimeo=3600");
	assert_int_equal(size_of("file"), 1);
	put_file("file", data, sizeof(data));
	before = connection().write_chunks;
	assert_int_equal(rdmanfs_fs_read_file(nfs, "file", found, sizeof(found),
					      NULL, NULL),
			 sizeof(found));
	assert_memory_equal(found, data, sizeof(data));
	if (connection().inline_recv >= 4096)
		assert_int_equal(connection().write_chunks, before);
	assert_int_equal(size_of("file"), sizeof(data));
}

CASE(a_repeated_open_uses_the_caches)
{
	struct rdmanfs_fs_file *file;
	uint64_t before;

	make_deep_folders();
	put_file(DEEP "file", "text", 4);
	reconnect("actimeo=3600,delegations=0");
	assert_opens_as(DEEP "file", "text");
	before = calls_but_upkeep();
	assert_int_equal(size_of(DEEP "file"), 4);
	assert_int_equal(calls_but_upkeep() - before, 0);
	/* With no delegation, close-to-open takes a GETATTR, or the OPEN. */
	file = must_open(DEEP "file", O_RDONLY);
	assert_int_equal(calls_but_upkeep() - before, 1);
	assert_ok(rdmanfs_fs_close(file, NULL));

	reconnect("lookupcache=none");
	assert_opens_as(DEEP "file", "text");
	before = calls_of("LOOKUP");
	assert_opens_as(DEEP "file", "text");
	assert_int_equal(calls_of("LOOKUP") - before, 6);
}

CASE(an_open_sees_what_others_did)
{
	struct rdmanfs_fs *ours = nfs, *theirs;

	assert_ok(rdmanfs_fs_connect(getenv("TEST_TARGET"),
				     getenv("TEST_OPTIONS"), 0, &theirs));
	assert_ok(mkdir("dir", 0755));
	put_file("dir/file", "one", 3);
	assert_opens_as("dir/file", "one");
	nfs = theirs;
	assert_int_equal(write_text("dir/file", "longer"), 6);
	nfs = ours;
	assert_opens_as("dir/file", "longer");

	/* Both handles that we have cached go stale. */
	nfs = theirs;
	assert_ok(rdmanfs_fs_unlink(nfs, "dir/file", NULL));
	assert_ok(rdmanfs_fs_rmdir(nfs, "dir", NULL));
	assert_ok(rdmanfs_fs_mkdir(nfs, "dir", 0755, NULL));
	assert_int_equal(write_text("dir/file", "new"), 3);
	nfs = ours;
	assert_opens_as("dir/file", "new");
	assert_ok(rdmanfs_fs_disconnect(theirs));
}

/* Lays segments of these lengths, in reverse, over the memory. */
static int lay_out(struct iovec *iov, char *end)
{
	static const size_t lengths[] = { 0,	   1, 700000, 0, 700000,
					  3 * MIB, 5, 0,      9, 0 };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(lengths); i++) {
		end -= lengths[i];
		iov[i].iov_base = end;
		iov[i].iov_len = lengths[i];
	}
	return CAA_ARRAY_SIZE(lengths);
}

CASE(vectors_are_exact)
{
	const size_t size = 3 * MIB + 1400015;
	char *data = pattern(1, size), *found = calloc(1, size);
	char *flat = calloc(1, size + 7), *end = flat + 7;
	struct iovec out[16], in[16];
	int count = lay_out(out, data + size);
	struct rdmanfs_fs_file *file = must_open("file", O_RDWR | O_CREAT);

	for (int i = 0; i < count; i++)
		end = mempcpy(end, out[i].iov_base, out[i].iov_len);
	lay_out(in, found + size);
	assert_int_equal(rdmanfs_fs_pwritev(file, out, count, 7, NULL), size);
	assert_int_equal(rdmanfs_fs_preadv(file, in, count, 7, NULL), size);
	assert_memory_equal(found, data, size);
	assert_ok(rdmanfs_fs_fsync(file, NULL));
	assert_file("file", flat, size + 7);

	assert_int_equal(rdmanfs_fs_preadv(file, in, count, size, NULL), 7);
	assert_memory_equal(in[2].iov_base, flat + size + 1, 6);
	assert_int_equal(rdmanfs_fs_preadv(file, in, 0, 0, NULL), 0);
	assert_int_equal(rdmanfs_fs_preadv(file, in, -1, 0, NULL), -EINVAL);
	assert_int_equal(rdmanfs_fs_pwrite(file, data, 2, INT64_MAX, NULL),
			 -EFBIG);
	assert_ok(rdmanfs_fs_close(file, NULL));

	file = must_open("file", O_WRONLY | O_TRUNC | O_SYNC);
	assert_int_equal(rdmanfs_fs_pwrite(file, "now", 3, 0, NULL), 3);
	assert_file("file", "now", 3);
	assert_int_equal(rdmanfs_fs_pread(file, found, 1, 0, NULL), -EBADF);
	assert_ok(rdmanfs_fs_close(file, NULL));
	free(flat);
	free(found);
	free(data);
}

CASE(attributes_reach_the_server)
{
	const struct timespec times[] = { { 1000, 1 }, { 2000, 2 } };
	const struct timespec later[] = { { 0, UTIME_OMIT }, { 3000, 3 } };
	struct rdmanfs_fs_file *file = must_open("file", O_WRONLY | O_CREAT);
	struct stat ours, theirs;

	assert_int_equal(rdmanfs_fs_pwrite(file, "abcdef", 6, 0, NULL), 6);
	assert_ok(rdmanfs_fs_ftruncate(file, 4, NULL));
	assert_ok(rdmanfs_fs_close(file, NULL));
	assert_file("file", "abcd", 4);
	assert_ok(rdmanfs_fs_chown(nfs, "file", 7, 8, NULL));
	assert_ok(rdmanfs_fs_chown(nfs, "file", UINT32_MAX, 9, NULL));
	assert_ok(rdmanfs_fs_utimens(nfs, "file", times, NULL));
	assert_ok(rdmanfs_fs_utimens(nfs, "file", later, NULL));
	assert_ok(rdmanfs_fs_stat(nfs, "file", &ours, NULL));
	theirs = stat_of("file");
	assert_true(theirs.st_uid == 7 && theirs.st_gid == 9);
	assert_true(ours.st_uid == 7 && ours.st_gid == 9);
	assert_memory_equal(&theirs.st_atim, &times[0], sizeof(*times));
	assert_memory_equal(&theirs.st_mtim, &later[1], sizeof(*times));
	assert_memory_equal(&ours.st_mtim, &later[1], sizeof(*times));
	assert_int_equal(ours.st_ino, theirs.st_ino);
	assert_ok(rdmanfs_fs_utimens(nfs, "file", NULL, NULL));
	assert_true(stat_of("file").st_mtime > 3000);
}

#define NAMES 2000

/* Each file's name is its size. */
static void assert_listed(unsigned int flags)
{
	const struct rdmanfs_fs_entry *entry;
	struct rdmanfs_fs_listing *listing;
	bool seen[NAMES] = { false };

	assert_int_equal(rdmanfs_fs_list(nfs, "/", flags, &listing, NULL),
			 NAMES);
	for (size_t i = 0; (entry = rdmanfs_fs_listing_entry(listing, i));
	     i++) {
		long number = strtol(entry->name, NULL, 10);

		assert_in_range(number, 0, NAMES - 1);
		assert_false(seen[number]);
		seen[number] = true;
		assert_non_null(entry->st);
		assert_int_equal(entry->st->st_size, number);
	}
	assert_null(memchr(seen, 0, sizeof(seen)));
	rdmanfs_fs_listing_destroy(listing);
}

CASE(a_listing_is_whole)
{
	static const char zeros[NAMES];
	uint64_t before;
	char name[16];

	for (int i = 0; i < NAMES; i++) {
		snprintf(name, sizeof(name), "%d", i);
		put_file(name, zeros, (size_t)i);
	}
	assert_listed(RDMANFS_FS_UNCACHED);
	before = calls_but_upkeep();
	assert_int_equal(size_of("7"), 7);
	assert_int_equal(calls_but_upkeep() - before, 1);
	assert_listed(0);
	before = calls_but_upkeep();
	assert_int_equal(size_of("8"), 8);
	assert_int_equal(calls_but_upkeep() - before, 0);
	assert_listed(RDMANFS_FS_UNCACHED);
}

CASE(an_open_file_outlives_its_name)
{
	struct rdmanfs_fs_file *file;
	char found[4];

	assert_ok(mkdir("dir", 0755));
	file = must_open("dir/file", O_RDWR | O_CREAT);
	assert_ok(rdmanfs_fs_unlink(nfs, "dir/file", NULL));
	assert_int_equal(access("dir/file", F_OK), -1);
	assert_int_equal(rdmanfs_fs_pwrite(file, "text", 4, 0, NULL), 4);
	assert_ok(rdmanfs_fs_fsync(file, NULL));
	assert_int_equal(rdmanfs_fs_pread(file, found, 4, 0, NULL), 4);
	assert_memory_equal(found, "text", 4);
	assert_ok(rdmanfs_fs_close(file, NULL));
	assert_ok(rdmanfs_fs_rmdir(nfs, "dir", NULL));

	/* A disconnect closes, and so commits and removes. */
	must_open("gone", O_RDWR | O_CREAT);
	assert_ok(rdmanfs_fs_unlink(nfs, "gone", NULL));
	file = must_open("kept", O_RDWR | O_CREAT);
	assert_int_equal(rdmanfs_fs_pwrite(file, "text", 4, 0, NULL), 4);
	reconnect("");
	assert_file("kept", "text", 4);
	assert_int_equal(count_names("."), 1);
}

CASE(rights_are_each_callers_own)
{
	const struct rdmanfs_fs_cred member = { USER, USER, 2, { 5, 77 } };
	const struct rdmanfs_fs_call in_group = { sizeof(in_group),
						  .cred = &member };
	struct rdmanfs_fs_listing *listing;
	struct stat st;

	assert_ok(mkdir("dir", 0774) | chown("dir", 0, 77));
	put_file("dir/file", "text", 4);
	assert_int_equal(size_of("dir/file"), 4);
	assert_int_equal(count_names("dir"), 1);
	assert_ok(rdmanfs_fs_stat(nfs, "dir/file", &st, &in_group));
	assert_int_equal(rdmanfs_fs_stat(nfs, "dir/file", &st, &as_user),
			 -EACCES);
	assert_int_equal(rdmanfs_fs_list(nfs, "dir", 0, &listing, &as_user), 1);
	assert_null(rdmanfs_fs_listing_entry(listing, 0)->st);
	rdmanfs_fs_listing_destroy(listing);
	assert_int_equal(rdmanfs_fs_write_file(nfs, "dir/new", "x", 1, 0, 0600,
					       &in_group),
			 1);
	assert_int_equal(stat_of("dir/new").st_uid, USER);
}

/*
 * Returns NULL, or what went wrong. It lists the folder above, since Ganesha
 * fails a READDIR during which a name goes away.
 */
static void *work(void *name)
{
	char draft[32], final[32], found[32];
	struct rdmanfs_fs_file *file;
	int size = snprintf(draft, sizeof(draft), DEEP "%s.new", (char *)name);

	snprintf(final, sizeof(final), DEEP "%s", (char *)name);
	for (int round = 0; round < 50; round++) {
		if (write_text(draft, draft) != size ||
		    rdmanfs_fs_open(nfs, draft, O_WRONLY, 0, &file, NULL) ||
		    rdmanfs_fs_rename(nfs, draft, final, NULL) ||
		    rdmanfs_fs_pwrite(file, &round, 1, size, NULL) != 1 ||
		    rdmanfs_fs_close(file, NULL) ||
		    count_names("a/b/c/d") != 1 ||
		    rdmanfs_fs_read_file(nfs, final, found, 32, NULL, NULL) < 0)
			return strdup(rdmanfs_last_error());
		if (size_of(final) != size + 1 || size_of(draft) != -ENOENT ||
		    memcmp(found + size, &round, 1) != 0)
			return strdup("it does not see what it wrote");
	}
	return NULL;
}

CASE(threads_share_a_connection)
{
	static char names[][2] = { "0", "1", "2", "3" };
	pthread_t threads[CAA_ARRAY_SIZE(names)];
	void *troubles[CAA_ARRAY_SIZE(names)];

	reconnect("nconnect=2");
	make_deep_folders();
	for (size_t i = 0; i < CAA_ARRAY_SIZE(names); i++)
		assert_ok(pthread_create(&threads[i], NULL, work, names[i]));
	for (size_t i = 0; i < CAA_ARRAY_SIZE(names); i++)
		assert_ok(pthread_join(threads[i], &troubles[i]));
	for (size_t i = 0; i < CAA_ARRAY_SIZE(names); i++)
		assert_string_equal(troubles[i] ?: "", "");
	assert_file(DEEP "3", DEEP "3.new\61", 16);
}
