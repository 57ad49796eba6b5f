// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/library/fixture.h"

#include <ftw.h>

struct rdmanfs *fs;
const struct rdmanfs_fh *root;

int attach(const char *suffix, const char *more, unsigned int flags,
	   struct rdmanfs **attached)
{
	struct rdmanfs_options *options;
	struct rdmanfs_target *target;
	char text[RDMANFS_MAX_PATH];
	int rc;

	snprintf(text, sizeof(text), "%s%s", getenv("TEST_TARGET"), suffix);
	assert_ok(rdmanfs_target_parse(text, &target));
	assert_ok(rdmanfs_options_create(0, &options));
	assert_ok(rdmanfs_options_parse(options, getenv("TEST_OPTIONS")));
	assert_ok(rdmanfs_options_parse(options, more));
	rc = rdmanfs_attach(target, options, flags, attached);
	rdmanfs_options_destroy(options);
	rdmanfs_target_destroy(target);
	return rc;
}

struct rdmanfs_info fs_info(void)
{
	struct rdmanfs_info info = { .size = sizeof(info) };

	assert_ok(rdmanfs_info(fs, &info));
	return info;
}

struct rpcrdma_connection_info connection(void)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	assert_ok(rpcrdma_connection_info(rdmanfs_client(fs), 0, &info));
	return info;
}

static uint64_t calls_at(unsigned int index)
{
	struct rpcrdma_op_stats stats = { .size = sizeof(stats) };

	assert_ok(rpcrdma_op_stats(rdmanfs_client(fs), index, &stats));
	return stats.ops;
}

uint64_t calls_of(const char *name)
{
	unsigned int i = 0;

	while (strcmp(rdmanfs_stat_name(fs, i) ?: "", name) != 0)
		assert_true(++i < RPCRDMA_MAX_STATS);
	return calls_at(i);
}

uint64_t calls_but_upkeep(void)
{
	uint64_t sum = 0;

	for (unsigned int i = 0; i < RPCRDMA_MAX_STATS; i++) {
		const char *name = rdmanfs_stat_name(fs, i);

		if (name && strcmp(name, "NULL") != 0 &&
		    strcmp(name, "SEQUENCE") != 0)
			sum += calls_at(i);
	}
	return sum;
}

char *pattern(unsigned int seed, size_t size)
{
	uint64_t *words = malloc(size + sizeof(*words));

	assert_non_null(words);
	for (size_t i = 0; i <= size / sizeof(*words); i++)
		words[i] =
			(i + 1 + ((uint64_t)seed << 32)) * 0x9e3779b97f4a7c15;
	return (char *)words;
}

struct rdmanfs_fh handle_of(const char *path)
{
	RESULT(found);

	if (rdmanfs_resolve(fs, path, &found))
		fail_msg("%s", rdmanfs_last_error());
	return found.fh;
}

struct rdmanfs_file *create_file(const char *name)
{
	struct rdmanfs_file *file;

	assert_ok(rdmanfs_create(fs, root, name, O_RDWR, 0644, &file, NULL,
				 NULL));
	return file;
}

struct rdmanfs_file *open_file(const char *name, int flags)
{
	struct rdmanfs_fh fh = handle_of(name);
	struct rdmanfs_file *file;

	assert_ok(rdmanfs_open(fs, &fh, flags, &file, NULL, NULL));
	return file;
}

void put_file(const char *name, const void *data, size_t size)
{
	int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	assert_int_equal(write(fd, data, size), size);
	assert_ok(close(fd));
}

void assert_file(const char *name, const void *data, size_t size)
{
	int fd = open(name, O_RDONLY | O_CLOEXEC);
	char *found = malloc(MIB);

	assert_non_null(found);
	assert_int_equal(stat_of(name).st_size, size);
	for (size_t at = 0; at < size; at += MIB) {
		size_t count = MIN(size - at, MIB);

		assert_int_equal(read(fd, found, count), count);
		if (memcmp(found, (const char *)data + at, count) != 0)
			fail_msg("%s differs in the MiB at %zu", name, at);
	}
	free(found);
	close(fd);
}

struct stat stat_of(const char *name)
{
	struct stat st;

	assert_ok(lstat(name, &st));
	return st;
}

static int remove_below(const char *path, const struct stat *st, int type,
			struct FTW *place)
{
	(void)st;
	(void)type;
	return place->level ? remove(path) : 0;
}

int set_up(void **state)
{
	const char *scratch = getenv("TEST_SCRATCH");

	(void)state;
	if (!scratch || !getenv("TEST_DIR") || chdir(scratch)) {
		print_error("TEST_SCRATCH is no folder: use tests/run\n");
		return -1;
	}
	assert_ok(nftw(".", remove_below, 8, FTW_DEPTH | FTW_PHYS));
	if (attach("", "", 0, &fs))
		fail_msg("%s", rdmanfs_last_error());
	root = rdmanfs_root(fs);
	return 0;
}

int tear_down(void **state)
{
	(void)state;
	return rdmanfs_detach(fs);
}
