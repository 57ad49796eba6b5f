// SPDX-License-Identifier: BSD-3-Clause
/*
 * TCP records must be the same however the stream is cut into reads, and
 * whatever part of them is diverted.
 */
#include "xprt/tcp/record.h"

#include <arpa/inet.h>
#include <errno.h>
#include <sys/param.h>

#include "tests/fuzz/fuzz.h"

/* So small that short inputs make the reader compact its buffer, and grow it.
 */
#define FIRST_CAPACITY 32
#define LIMIT 96

struct stream {
	const uint8_t *bytes;
	size_t size;
	size_t fed; /* to the reader */
	size_t checked; /* by the model */
	/* Of the record that is coming; exactly as long as the gap. */
	uint8_t *diverted;
	size_t gap_position;
	size_t gap_len;
};

/* The plain way to read the next record from the bytes that were fed. */
static ssize_t model_next(struct stream *stream, uint8_t *record)
{
	size_t at = stream->checked, length = 0;
	uint32_t mark = 0;

	while (!(mark & RECORD_LAST_FRAGMENT)) {
		size_t fragment;

		if (stream->fed - at < RECORD_MARK_SIZE)
			return -EAGAIN;
		memcpy(&mark, stream->bytes + at, sizeof(mark));
		mark = ntohl(mark);
		fragment = mark & ~RECORD_LAST_FRAGMENT;
		at += RECORD_MARK_SIZE;
		if (length + fragment > LIMIT)
			return -EMSGSIZE;
		if (fragment > stream->fed - at)
			return -EAGAIN;
		memcpy(record + length, stream->bytes + at, fragment);
		length += fragment;
		at += fragment;
	}
	stream->checked = at;
	return (ssize_t)length;
}

/* Returns why there are no more records. */
static ssize_t compare_records(struct record_reader *reader,
			       struct stream *stream)
{
	uint8_t expected[LIMIT];

	for (;;) {
		const uint8_t *record;
		ssize_t length = record_reader_next(reader, &record);
		ssize_t expected_length = model_next(stream, expected);

		assert(length == expected_length);
		if (length < 0)
			return length;
		if (stream->diverted)
			memcpy((uint8_t *)record + stream->gap_position,
			       stream->diverted, stream->gap_len);
		free(stream->diverted);
		stream->diverted = NULL;
		assert(!memcmp(record, expected, (size_t)length));
	}
}

/* The record's own first bytes choose the part, if any. */
static void divert(struct record_reader *reader, struct stream *stream)
{
	struct record_head head;
	size_t end;

	if (stream->diverted || !record_reader_head(reader, &head) ||
	    head.present < 2 || head.bytes[0] & 1)
		return;
	assert(head.present < head.length);
	end = head.length - head.bytes[1] % (head.length - head.present);
	stream->gap_position = head.bytes[0] / 2 % (head.present + 1);
	stream->gap_len = end - stream->gap_position;
	stream->diverted = malloc(stream->gap_len);
	assert(stream->diverted);
	if (!record_reader_divert(reader, stream->gap_position, stream->gap_len,
				  stream->diverted))
		abort();
}

static void feed(struct record_reader *reader, struct stream *stream,
		 size_t count)
{
	const uint8_t *bytes = stream->bytes + stream->fed;
	uint8_t *space;
	ssize_t room = record_reader_space(reader, &space);
	size_t first;

	assert(room > 0 && reader->capacity <= 5 * LIMIT);
	count = MIN(MIN(count, reader->to_divert + (size_t)room),
		    stream->size - stream->fed);
	first = MIN(count, reader->to_divert);
	if (first)
		memcpy(reader->divert_to, bytes, first);
	memcpy(space, bytes + first, count - first);
	record_reader_filled(reader, count);
	stream->fed += count;
}

/* The first byte sets the size of the reads, and the rest is the stream. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct record_reader reader = { .limit = LIMIT,
					.capacity = FIRST_CAPACITY };
	struct stream stream = { .bytes = data, .size = size };

	if (!size)
		return 0;
	stream.fed = stream.checked = 1;
	reader.buffer = malloc(FIRST_CAPACITY);
	assert(reader.buffer);
	do {
		divert(&reader, &stream);
		feed(&reader, &stream, 1 + data[0]);
	} while (compare_records(&reader, &stream) == -EAGAIN &&
		 stream.fed < size);
	free(stream.diverted);
	record_reader_destroy(&reader);
	return 0;
}
