/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_RUN_H
#define TESTS_DATA_CONCURRENT_RUN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MOUNTS 2
#define WORKERS 8
/* Workers are numbered from 1, so that 0 can also mean "nobody". */
#define COORDINATOR 0

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* What a round allows. An operation runs only if its needs are met. */
enum condition {
	HAS_LOCKS = 1,
	HAS_SPACE = 2,
	DISK_FILLS = 4,
	/* No call is sent again after it ran, which could make it fail. */
	CALLS_RUN_ONCE = 8,
	SERVER_CRASHES = 16,
	DIRECT_PASSES_STORES = 32,
	PLACES_HOLD = 64,
	DAEMONS_DIE = 128,
	DAEMONS_UPGRADE = 256,
	KERNEL_WRITES_BACK = 512,
	CALLS_OUTLIVE_DAEMONS = 1024,
	HAS_HOLES = 2048, /* fallocate(2) makes them and fills them */
	HAS_XATTRS = 4096,
	HAS_ACLS = 8192,
	SERVER_RESTARTS = 16384,
};

/* Each process has its own copy, from the fork that made it. */
struct run {
	const char *mounts[MOUNTS];
	const char *backing;
	unsigned long seed;
	unsigned int round;
	unsigned int conditions;
	unsigned int lacks[MOUNTS]; /* of those conditions */
	const char *acl_name; /* the extended attribute that holds an ACL */
	const char *fault;

	int worker;
	int mount; /* the one that this worker uses */
	const char *operation;
};

extern struct run run;

/* Zeroed memory that later children share. Frees what "old" was given. */
void *shared_renew(void *old, size_t size);

int64_t now_us(void);
void nap_ms(unsigned int ms);

/* Gives this process its own sequence, from the seed, round and worker. */
void draw_reseed(unsigned int child);
/* From 0 to bound - 1. */
size_t draw(size_t bound);
/* From 1 to limit, and mostly small. */
size_t draw_length(size_t limit);
uint64_t scramble(uint64_t value);

static inline bool one_in(size_t count)
{
	return draw(count) == 0;
}

static inline size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

#endif
