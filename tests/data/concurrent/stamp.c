// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/stamp.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tests/data/concurrent/run.h"

uint64_t stamp_key(const char *name)
{
	uint64_t key = run.round;

	while (*name)
		key = scramble(key + *name++);
	return key;
}

static uint64_t stamp(uint64_t key, uint32_t write, size_t offset)
{
	return scramble(key + ((uint64_t)write << 32) + offset) << 32 | write;
}

void stamp_fill(char *data, uint64_t key, uint32_t write, size_t offset,
		size_t length)
{
	while (length) {
		size_t skip = offset % WORD;
		size_t count = smaller(WORD - skip, length);
		uint64_t word = stamp(key, write, offset - skip);

		if (count == WORD)
			memcpy(data, &word, WORD);
		else
			memcpy(data, (char *)&word + skip, count);
		data += count;
		offset += count;
		length -= count;
	}
}

static uint64_t nonzero_bytes(uint64_t word)
{
	uint64_t mask = 0;

	for (uint64_t byte = 0xff; byte; byte <<= 8) {
		if (word & byte)
			mask |= byte;
	}
	return mask;
}

/* A read that meets a write may get some bytes of each. */
static bool is_torn(uint64_t word, uint64_t key, size_t offset, uint32_t oldest,
		    uint32_t newest, bool punched)
{
	uint64_t unexplained = punched ? nonzero_bytes(word) : UINT64_MAX;

	for (uint32_t write = oldest; write <= newest && unexplained; write++)
		unexplained &= nonzero_bytes(word ^ stamp(key, write, offset));
	return !unexplained;
}

bool stamp_is_within(const char *word, uint64_t key, size_t offset,
		     uint32_t oldest, uint32_t newest, bool punched)
{
	uint64_t value;
	uint32_t write;

	memcpy(&value, word, WORD);
	write = value;
	if (value == stamp(key, write, offset))
		return write >= oldest && write <= newest;
	return value ? is_torn(value, key, offset, oldest, newest, punched) :
		       punched;
}

struct description stamp_describe(const char *word, uint64_t key, size_t offset)
{
	struct description description = { "zeros" };
	uint64_t value;

	memcpy(&value, word, WORD);
	if (value == stamp(key, value, offset))
		sprintf(description.text, "write #%" PRIu32, (uint32_t)value);
	else if (value)
		sprintf(description.text, "the bytes %016" PRIx64,
			__builtin_bswap64(value));
	return description;
}
