// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/tcp/record.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_CAPACITY (64UL << 10)

static bool is_crowded(const struct record_reader *reader)
{
	return reader->capacity - reader->end <= reader->capacity / 4;
}

static void compact(struct record_reader *reader)
{
	size_t unread = reader->end - reader->scan;

	memmove(reader->buffer, reader->buffer + reader->start, reader->joined);
	memmove(reader->buffer + reader->joined, reader->buffer + reader->scan,
		unread);
	reader->start = 0;
	reader->scan = reader->joined;
	reader->end = reader->joined + unread;
}

static bool resize(struct record_reader *reader, size_t capacity)
{
	uint8_t *buffer = realloc(reader->buffer, capacity);

	if (!buffer)
		return false;
	reader->buffer = buffer;
	reader->capacity = capacity;
	return true;
}

/* The buffer grows with the bytes that came, never with a length claimed. */
static bool make_room(struct record_reader *reader)
{
	bool drained = !reader->joined && reader->scan == reader->end;

	if (reader->buffer && (drained || is_crowded(reader)))
		compact(reader);
	if (reader->end < reader->capacity / 2 || reader->start ||
	    reader->scan != reader->joined)
		return true;
	return resize(reader,
		      reader->capacity ? 2 * reader->capacity : FIRST_CAPACITY);
}

ssize_t record_reader_space(struct record_reader *reader, uint8_t **space)
{
	if (!reader->to_divert && !make_room(reader))
		return -ENOMEM;
	*space = reader->buffer + reader->end + reader->to_divert;
	return (ssize_t)(reader->capacity - reader->end - reader->to_divert);
}

void record_reader_filled(struct record_reader *reader, size_t count)
{
	size_t diverted = MIN(count, reader->to_divert);

	if (diverted)
		reader->divert_to += diverted;
	reader->to_divert -= diverted;
	reader->end += count;
}

static uint32_t next_mark(const struct record_reader *reader)
{
	uint32_t mark;

	memcpy(&mark, reader->buffer + reader->scan, sizeof(mark));
	return ntohl(mark);
}

bool record_reader_head(const struct record_reader *reader,
			struct record_head *head)
{
	if (reader->joined || reader->end - reader->scan < RECORD_MARK_SIZE ||
	    !(next_mark(reader) & RECORD_LAST_FRAGMENT))
		return false;
	head->bytes = reader->buffer + reader->scan + RECORD_MARK_SIZE;
	head->present = reader->end - reader->scan - RECORD_MARK_SIZE;
	head->length = next_mark(reader) & ~RECORD_LAST_FRAGMENT;
	return true;
}

/*
 * Makes ample room first, so that the gap is never moved. The length is within
 * the limit, and the gap's pages stay untouched.
 */
bool record_reader_divert(struct record_reader *reader, size_t position,
			  size_t length, void *to)
{
	size_t start = RECORD_MARK_SIZE + position, present;
	size_t ample = 2 * (start + length);

	compact(reader);
	if (reader->capacity < ample && !resize(reader, ample))
		return false;
	present = reader->end - start;
	reader->divert_to = mempcpy(to, reader->buffer + start, present);
	reader->to_divert = length - present;
	return true;
}

ssize_t record_reader_next(struct record_reader *reader, const uint8_t **record)
{
	while (reader->end - reader->scan >= RECORD_MARK_SIZE) {
		size_t fragment = reader->scan + RECORD_MARK_SIZE;
		uint32_t mark = next_mark(reader);
		size_t length = mark & ~RECORD_LAST_FRAGMENT;

		if (length > reader->limit - reader->joined)
			return -EMSGSIZE;
		if (length > reader->end - fragment)
			break;

		if (reader->joined)
			memmove(reader->buffer + reader->start + reader->joined,
				reader->buffer + fragment, length);
		else
			reader->start = fragment;
		reader->joined += length;
		reader->scan = fragment + length;
		if (mark & RECORD_LAST_FRAGMENT) {
			*record = reader->buffer + reader->start;
			length = reader->joined;
			reader->joined = 0;
			return (ssize_t)length;
		}
	}
	return -EAGAIN;
}

void record_reader_destroy(struct record_reader *reader)
{
	free(reader->buffer);
}
