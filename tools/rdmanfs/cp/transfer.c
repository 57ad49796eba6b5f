// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/transfer.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/rdmanfs/cp/mark.h"
#include "tools/rdmanfs/cp/reader.h"
#include "tools/rdmanfs/cp/stop.h"

#define HOLE_BYTES 4096
/* Small enough for the bar to move, and for a signal to be heard. */
#define SERVER_COPY_BYTES ((size_t)64 << 20)

bool looks_sparse(const struct stat *st)
{
	return S_ISREG(st->st_mode) &&
	       st->st_size / HOLE_BYTES >
		       st->st_blocks / (HOLE_BYTES / S_BLKSIZE);
}

/* A small file takes fewer calls through us. */
bool stays_on_server(const struct item *item)
{
	return item->from.fs && item->from.fs == item->folder->to.fs &&
	       item->st.st_size > SMALL_FILE_BYTES &&
	       !item->copy->server_cannot_copy;
}

static uint64_t size_of(const struct transfer *transfer)
{
	return (uint64_t)transfer->item->st.st_size;
}

static bool keeps_holes(const struct transfer *transfer)
{
	return !transfer->from.is_stream && !transfer->to.is_stream &&
	       looks_sparse(&transfer->item->st);
}

static int blame(struct transfer *transfer, enum side side, int error)
{
	transfer->blamed = side;
	return error;
}

/* Moves past a hole, and returns where the data ends, if the source can tell.
 */
static uint64_t find_data(struct transfer *transfer)
{
	uint64_t start, end;
	int rc =
		file_seek(&transfer->from, transfer->offset, SEEK_DATA, &start);

	if (rc == -ENXIO || (!rc && start >= size_of(transfer))) {
		start = MAX(size_of(transfer), transfer->offset);
		end = start;
		transfer->at_end = true;
	} else if (rc || start < transfer->offset ||
		   file_seek(&transfer->from, start, SEEK_HOLE, &end) ||
		   end <= start) {
		return UINT64_MAX;
	}
	item_passed(transfer->item, start - transfer->offset);
	transfer->offset = start;
	return end;
}

static bool is_zero(const char *data, size_t size)
{
	return !*data && !memcmp(data, data + 1, size - 1);
}

static int write_but_zeros(const struct file *to, const void *bytes,
			   size_t size, uint64_t offset)
{
	const char *data = bytes;
	size_t start = 0;
	int rc = 0;

	for (size_t at = 0; at < size && !rc; at += HOLE_BYTES) {
		size_t step = MIN(HOLE_BYTES, size - at);

		if (!is_zero(data + at, step))
			continue;
		if (at > start)
			rc = file_write(to, data + start, at - start,
					offset + start);
		start = at + step;
	}
	return rc || start == size ? rc :
				     file_write(to, data + start, size - start,
						offset + start);
}

static int pump(struct transfer *transfer, struct reader *reader,
		uint64_t until_ns)
{
	do {
		const char *data;
		int count = reader_next(reader, &data);
		int rc;

		if (count <= 0) {
			transfer->at_end = transfer->offset < reader->end;
			return blame(transfer, SOURCE, count);
		}
		rc = (keeps_holes(transfer) ? write_but_zeros : file_write)(
			&transfer->to, data, (size_t)count, transfer->offset);
		if (rc)
			return blame(transfer, DESTINATION, rc);
		transfer->offset += (uint64_t)count;
		item_moved(transfer->item, (uint64_t)count);
	} while (!stop_check() && now_ns() < until_ns);
	return 0;
}

static int copy_through_us(struct transfer *transfer, uint64_t end,
			   uint64_t until_ns)
{
	struct copy *copy = transfer->item->copy;
	uint64_t wanted = size_of(transfer) / copy->pool.block_size + 1;
	unsigned int share = copy->recursive ? BLOCKS_MOST / 2 : BLOCKS_MOST;
	struct blocks blocks;
	int rc = blocks_take(&copy->pool, 1,
			     transfer->from.fs ? MIN(wanted, share) : 1,
			     &blocks);
	struct reader reader = { .file = &transfer->from,
				 .blocks = blocks.block,
				 .depth = blocks.count,
				 .block_size = blocks.size,
				 .start = transfer->offset,
				 .end = end,
				 .size = size_of(transfer) };

	rc = rc ?: pump(transfer, &reader, until_ns);
	reader_end(&reader);
	blocks_return(&copy->pool, &blocks);
	return rc;
}

/* Returns false to leave the range to us, who can also tell whose error it is.
 */
static bool copy_on_server(struct transfer *transfer, uint64_t end)
{
	struct item *item = transfer->item;
	uint64_t offset = transfer->offset;
	int count;

	if (offset >= size_of(transfer))
		return false;
	count = rdmanfs_fs_copy_file_range(
		transfer->from.remote, offset, transfer->to.remote, offset,
		MIN(MIN(end, size_of(transfer)) - offset, SERVER_COPY_BYTES),
		NULL);
	if (count == -EOPNOTSUPP)
		item->copy->server_cannot_copy = true;
	if (count <= 0)
		return false;
	transfer->offset += (uint64_t)count;
	transfer->at_end = transfer->offset == size_of(transfer);
	item_moved(item, (uint64_t)count);
	return true;
}

static int copy_range(struct transfer *transfer, uint64_t until_ns)
{
	bool sparse = keeps_holes(transfer);
	uint64_t end = sparse ? find_data(transfer) : UINT64_MAX;

	if (transfer->at_end)
		return 0;
	/* The server would fill the holes that it cannot find. */
	if (stays_on_server(transfer->item) && (!sparse || end != UINT64_MAX) &&
	    copy_on_server(transfer, end))
		return 0;
	return copy_through_us(transfer, end, until_ns);
}

int transfer_run(struct transfer *transfer, uint64_t until_ns)
{
	int rc;

	do
		rc = stop_check() ?: copy_range(transfer, until_ns);
	while (!rc && !transfer->at_end && now_ns() < until_ns);
	if ((rc && rc != -EINTR) || !keeps_holes(transfer))
		return rc;
	/* It may end in a hole. */
	return blame(transfer, DESTINATION, file_truncate(&transfer->to, transfer->offset)) ?:
		       rc;
}

bool files_agree(struct copy *copy, const struct file *a, const struct file *b,
		 uint64_t length)
{
	struct blocks blocks;
	bool agree = !blocks_take(&copy->pool, 2,
				  2 * howmany(length, copy->pool.block_size),
				  &blocks);
	struct reader readers[2];

	for (size_t i = 0; i < 2; i++)
		readers[i] = (struct reader){ .file = i ? b : a,
					      .blocks = blocks.block +
							i * (blocks.count / 2),
					      .depth = blocks.count / 2,
					      .block_size = blocks.size,
					      .end = length,
					      .size = length };
	while (agree && length) {
		const char *left, *right;
		int count = reader_next(&readers[0], &left);

		agree = count > 0 && !stop_check() &&
			reader_next(&readers[1], &right) == count &&
			!memcmp(left, right, (size_t)count);
		length -= (uint64_t)count;
	}
	reader_end(&readers[0]);
	reader_end(&readers[1]);
	blocks_return(&copy->pool, &blocks);
	return agree;
}
