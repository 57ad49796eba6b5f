/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_STAMP_H
#define TESTS_DATA_CONCURRENT_STAMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Data that says where it came from. Each aligned word holds the number of its
 * write, from 1, and a sum of that number, its offset and its file's key.
 */
#define WORD sizeof(uint64_t)

uint64_t stamp_key(const char *name);
void stamp_fill(char *data, uint64_t key, uint32_t write, size_t offset,
		size_t length);
/*
 * Whether the word at "offset" can come from writes "oldest" to "newest", or
 * from a hole that was "punched" among them.
 */
bool stamp_is_within(const char *word, uint64_t key, size_t offset,
		     uint32_t oldest, uint32_t newest, bool punched);

struct description {
	char text[48];
};

struct description stamp_describe(const char *word, uint64_t key,
				  size_t offset);

#endif
