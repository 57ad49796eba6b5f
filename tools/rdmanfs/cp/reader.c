// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/reader.h"

#include <sys/param.h>

static char *buffer_of(const struct reader *reader, uint64_t block)
{
	return reader->blocks[block % reader->depth];
}

static uint64_t offset_of(const struct reader *reader, uint64_t block)
{
	return reader->start + block * reader->block_size;
}

static size_t length_of(const struct reader *reader, uint64_t block)
{
	uint64_t offset = offset_of(reader, block);

	return offset < reader->end ?
		       MIN(reader->block_size, reader->end - offset) :
		       0;
}

static bool is_worth_asking(const struct reader *reader)
{
	return reader->asked == reader->taken ||
	       (reader->asked - reader->taken < reader->depth &&
		length_of(reader, reader->asked) &&
		offset_of(reader, reader->asked) <= reader->size);
}

static void read_ahead(struct reader *reader)
{
	struct rdmanfs_fs *fs = reader->file->fs;

	rdmanfs_fs_batch_begin(fs);
	while (is_worth_asking(reader)) {
		uint64_t block = reader->asked++;
		struct pending *slot = &reader->reads[block % reader->depth];
		int rc = rdmanfs_fs_pread(
			reader->file->remote, buffer_of(reader, block),
			length_of(reader, block), offset_of(reader, block),
			pending_prepare(slot, fs));

		pending_submitted(slot, rc);
	}
	rdmanfs_fs_batch_end(fs);
}

static int take_block(struct reader *reader)
{
	return pending_wait(&reader->reads[reader->taken++ % reader->depth]);
}

int reader_next(struct reader *reader, const char **data)
{
	const struct file *file = reader->file;
	uint64_t block = reader->taken;
	size_t length = length_of(reader, block);
	char *buffer = buffer_of(reader, block);
	int count;

	*data = buffer;
	if (reader->at_end || !length)
		return 0;
	if (file->fs) {
		read_ahead(reader);
		count = take_block(reader);
	} else {
		count = file_read(file, buffer, length,
				  offset_of(reader, block));
		reader->asked = ++reader->taken;
	}
	reader->at_end = !file->is_stream && count < (int)length;
	return count;
}

void reader_end(struct reader *reader)
{
	while (reader->taken < reader->asked)
		take_block(reader);
}
