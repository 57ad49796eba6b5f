// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/read-ahead.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/fs/io.h"
#include "tools/common/clock.h"
#include "tools/mount/buffers.h"
#include "tools/mount/transfers.h"

#define KERNEL_WINDOW (UINT64_C(128) << 10)
/* Workers can take the kernel's READs out of order. */
#define SLACK (2 * KERNEL_WINDOW)
/* Whoever starts at the top is likely to read it all. */
#define GROWTH_FROM_TOP 8
#define IDLE_NS (2 * NS_PER_SEC)

/* Pieces */

static void piece_put(struct request *piece)
{
	if (--piece->transfer.ahead.users)
		return;
	buffer_drop_ahead(mount_of(&piece->op), &piece->buffer);
	fs_op_put(&piece->op);
}

/* One that is in flight stays listed, since a close must wait for it. */
static void piece_discard(struct request *piece)
{
	piece->transfer.overtaken = true;
	if (piece->op.file || cds_list_empty(&piece->transfer.link))
		return;
	transfer_end(piece);
	piece_put(piece);
}

static void piece_arrived(struct fs_op *op, int status)
{
	struct request *piece = request_of(op);

	if (status >= 0) {
		piece->transfer.count = (size_t)status;
		fs_read_end(op);
	}
	fs_op_drop_files(op);
	transfer_wake_followers(piece);
	if (status <= 0 || piece->transfer.overtaken)
		piece_discard(piece);
}

static void submit_piece(struct fs_op *op)
{
	fs_read_send(op, request_of(op)->buffer->data, piece_arrived);
}

static bool start_piece(const struct fs_op *read, uint64_t offset, size_t size)
{
	struct buffer *buffer = buffer_for_ahead(mount_of(read));
	struct request *piece =
		buffer ? request_create_internal(mount_of(read), read->inode,
						 NULL) :
			 NULL;

	if (!piece) {
		buffer_drop_ahead(mount_of(read), &buffer);
		return false;
	}
	piece->buffer = buffer;
	piece->op.file = fs_file_get(read->file);
	piece->op.io.offset = offset;
	piece->op.io.size = size;
	piece->transfer.ahead.users = 1;
	piece->transfer.ahead.generation = read->inode->generation;
	transfer_begin(piece, &kernel_of(read->inode)->reads);
	fs_op_after_unlock(&piece->op, submit_piece);
	return true;
}

/* With "noac" the kernel drops its pages by itself, at any change. */
static bool is_true(const struct request *piece)
{
	return !piece->transfer.overtaken &&
	       (!mount_of(&piece->op)->reads_check ||
		piece->transfer.ahead.generation ==
			piece->op.inode->generation);
}

static uint64_t end_of(const struct request *piece)
{
	return piece->op.io.offset +
	       (piece->op.file ? piece->op.io.size : piece->transfer.count);
}

static struct request *piece_at(struct fs_inode *inode, uint64_t offset)
{
	struct request *piece, *next;

	cds_list_for_each_entry_safe(piece, next, &kernel_of(inode)->reads,
				     transfer.link) {
		if (!transfer_is_piece(piece))
			continue;
		if (!is_true(piece))
			piece_discard(piece);
		else if (piece->op.io.offset <= offset &&
			 offset < end_of(piece))
			return piece;
	}
	return NULL;
}

/* Streams */

static uint64_t span_of(const struct stream *stream)
{
	return stream->next - stream->start;
}

/* Brings the one that this READ continues to the front, or else a new one. */
static struct stream *stream_for(const struct fs_op *op)
{
	struct stream *streams = kernel_file_of(op->file)->streams;
	struct stream found = { .start = op->io.offset };
	size_t i;

	for (i = 0; i < MAX_STREAMS; i++)
		if (streams[i].next &&
		    op->io.offset + SLACK >= streams[i].next &&
		    op->io.offset <= streams[i].next + SLACK)
			break;
	/* One that has skipped much starts anew, in case it stops skipping. */
	if (i < MAX_STREAMS &&
	    span_of(&streams[i]) <= 2 * streams[i].length + SLACK)
		found = streams[i];
	for (i = MIN(i, MAX_STREAMS - 1); i; i--)
		streams[i] = streams[i - 1];
	streams[0] = found;
	return streams;
}

/*
 * No more than it has read going forward, so a reader who stops wastes at most
 * half. None for a reader who skips more than that.
 */
static uint64_t window_of(const struct stream *stream, uint64_t limit)
{
	uint64_t run = MIN(stream->length, span_of(stream));

	if (run <= KERNEL_WINDOW || 2 * run < span_of(stream))
		return 0;
	run = MIN(run, limit);
	return MIN(stream->start ? run : run * GROWTH_FROM_TOP, limit);
}

void read_ahead_note(const struct request *rq)
{
	const struct fs_op *op = &rq->op;
	const struct mount *mount = mount_of(op);
	struct stream *stream = stream_for(op);
	uint64_t window, size;

	stream->length += op->io.size;
	stream->next = MAX(stream->next, op->io.offset + op->io.size);
	stream->fetched = MAX(stream->fetched, stream->next);
	window = window_of(stream, mount->settings->read_ahead);
	size = MIN(window, buffers_io_size(mount->buffers));
	size -= size % MIN(KERNEL_WINDOW, buffers_io_size(mount->buffers));
	if (!size || !op->file->handed_over ||
	    !cds_list_empty(&kernel_of(op->inode)->writes))
		return;
	while (stream->fetched < op->inode->attr.size &&
	       stream->fetched + size / 2 <= stream->next + window) {
		const struct request *piece =
			piece_at(op->inode, stream->fetched);

		if (piece)
			stream->fetched = end_of(piece);
		else if (start_piece(op, stream->fetched, size))
			stream->fetched += size;
		else
			return;
	}
}

/* Answers */

int read_ahead_take(struct request *rq)
{
	const struct fs_op *op = &rq->op;
	uint64_t at = op->io.offset, end = at + op->io.size;
	struct request *pieces[MAX_PIECES];
	size_t count = 0;

	for (; at < end && count < MAX_PIECES; count++) {
		pieces[count] = piece_at(op->inode, at);
		if (!pieces[count])
			break;
		at = MIN(end_of(pieces[count]), end);
	}
	/* Our writes may have made it longer since a piece found its end. */
	if (!count || (at < end && at != op->inode->attr.size))
		return -ENODATA;
	for (size_t i = 0; i < count; i++) {
		struct request *piece = pieces[i];

		rq->transfer.pieces[i] = piece;
		piece->transfer.ahead.users++;
		piece->transfer.ahead.given +=
			MIN(end_of(piece), end) -
			MAX(piece->op.io.offset, op->io.offset);
		if (piece->transfer.ahead.given >= piece->transfer.count)
			piece_discard(piece);
	}
	return (int)(at - op->io.offset);
}

int read_ahead_data(const struct request *rq, struct iovec parts[MAX_PIECES])
{
	uint64_t at = rq->op.io.offset, end = at + rq->transfer.count;
	int count;

	for (count = 0; at < end; count++) {
		const struct request *piece = rq->transfer.pieces[count];

		parts[count].iov_base =
			piece->buffer->data + (at - piece->op.io.offset);
		parts[count].iov_len = MIN(end_of(piece), end) - at;
		at += parts[count].iov_len;
	}
	return count;
}

void read_ahead_end(struct request *rq)
{
	for (size_t i = 0; i < MAX_PIECES && rq->transfer.pieces[i]; i++)
		piece_put(rq->transfer.pieces[i]);
}

static void discard_older(struct fs_inode *inode, uint64_t time)
{
	struct request *piece, *next;

	cds_list_for_each_entry_safe(piece, next, &kernel_of(inode)->reads,
				     transfer.link)
		if (transfer_is_piece(piece) && piece->started < time)
			piece_discard(piece);
}

void read_ahead_discard(struct fs_inode *inode)
{
	discard_older(inode, UINT64_MAX);
}

void read_ahead_review(struct fs_inode *inode)
{
	if (!cds_list_empty(&kernel_of(inode)->reads) &&
	    buffers_are_scarce(mount_of(inode)->buffers))
		discard_older(inode, now_ns() - IDLE_NS);
}
