// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/stream.h"

#include <errno.h>
#include <rpcrdma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <urcu/compiler.h>

#include "xprt/request.h"

/* The arguments, and the header before them. */
#define LONGEST_MESSAGE (RPCRDMA_MAX_BYTES + 1024)

static struct stream *stream_of(XDR *xdr)
{
	return caa_container_of(xdr, struct stream, xdr);
}

static size_t bytes_left(const struct stream *stream)
{
	return (size_t)(stream->end - stream->next);
}

static bool grow(struct stream *stream, size_t more)
{
	size_t used = stream_length(stream);
	size_t size = MIN(2 * (used + more), LONGEST_MESSAGE);
	uint8_t *buffer;

	if (more > size - used) {
		stream->error = -EMSGSIZE;
		return false;
	}
	buffer = realloc(stream->large, size);
	if (!buffer) {
		stream->error = -ENOMEM;
		return false;
	}
	if (!stream->large)
		memcpy(buffer, stream->start, used);
	stream->large = stream->start = buffer;
	stream->next = buffer + used;
	stream->end = buffer + size;
	return true;
}

void stream_leave_gap(struct stream *stream, uint32_t position, uint32_t length)
{
	stream->whole_end = stream->end;
	stream->gap = stream->end = stream->start + position;
	stream->gap_len = length;
}

/* Returns whether there then are so many bytes left. */
static __attribute__((noinline)) bool close_gap(struct stream *stream,
						size_t wanted)
{
	if (stream->gap_len) {
		memcpy(stream->gap, stream->item, stream->gap_len);
		stream->end = stream->whole_end;
		stream->gap_len = 0;
	}
	return bytes_left(stream) >= wanted;
}

/* xdr_opaque() moves the padding in a call of its own, right after the data. */
static bool swallow_padding(struct stream *stream, u_int length)
{
	bool is_padding = length == stream->padding_due;

	stream->padding_due = 0;
	return is_padding;
}

static void item_left_out(struct stream *stream, u_int length)
{
	stream->item_len = length;
	stream->item_position = stream_length(stream);
	stream->padding_due = xdr_padding(length);
}

static bool_t put_long(XDR *xdr, const long *value)
{
	struct stream *stream = stream_of(xdr);
	uint32_t word = htonl((uint32_t)*value);

	if (caa_unlikely(bytes_left(stream) < sizeof(word)) &&
	    !grow(stream, sizeof(word)))
		return FALSE;
	memcpy(stream->next, &word, sizeof(word));
	stream->next += sizeof(word);
	return TRUE;
}

static __attribute__((noinline)) bool_t append(struct stream *stream,
					       const char *bytes, u_int length)
{
	if (bytes_left(stream) < length && !grow(stream, length))
		return FALSE;
	stream->next = mempcpy(stream->next, bytes, length);
	return TRUE;
}

static bool_t put_bytes(XDR *xdr, const char *bytes, u_int length)
{
	struct stream *stream = stream_of(xdr);

	if (swallow_padding(stream, length))
		return TRUE;
	if (bytes == stream->item && !stream->item_seen) {
		if (length > RPCRDMA_MAX_BYTES) {
			stream->error = -EMSGSIZE;
			return FALSE;
		}
		stream->item_seen = true;
		item_left_out(stream, length);
		return TRUE;
	}
	return append(stream, bytes, length);
}

static bool_t get_long(XDR *xdr, long *value)
{
	struct stream *stream = stream_of(xdr);
	uint32_t word;

	if (caa_unlikely(bytes_left(stream) < sizeof(word)) &&
	    !close_gap(stream, sizeof(word)))
		return FALSE;
	memcpy(&word, stream->next, sizeof(word));
	stream->next += sizeof(word);
	*value = (int32_t)ntohl(word);
	return TRUE;
}

static __attribute__((noinline)) bool_t copy_out(struct stream *stream,
						 char *bytes, u_int length)
{
	if (bytes_left(stream) < length && !close_gap(stream, length))
		return FALSE;
	/* xdr_opaque() reads padding into a buffer that all threads share. */
	if (!xdr_padding(stream_length(stream)) ||
	    memcmp(bytes, stream->next, length) != 0)
		memcpy(bytes, stream->next, length);
	stream->next += length;
	return TRUE;
}

static __attribute__((noinline)) bool_t
get_item_of_message(struct stream *stream, char *bytes, u_int length)
{
	stream->item_len = length;
	stream->item_position = stream_length(stream);
	if (length && length == stream->gap_len &&
	    stream->next == stream->gap) {
		stream->next += length;
		stream->end = stream->whole_end;
		return TRUE;
	}
	/* The item may be about to overwrite the gap's bytes. */
	close_gap(stream, 0);
	return copy_out(stream, bytes, length);
}

static bool_t get_bytes(XDR *xdr, char *bytes, u_int length)
{
	struct stream *stream = stream_of(xdr);

	if (swallow_padding(stream, length))
		return TRUE;
	if (bytes == stream->item) {
		if (stream->item_seen || length > stream->item_room)
			return FALSE;
		stream->item_seen = true;
		if (stream->item_is_apart) {
			/* Some servers count the padding; none should. */
			if (stream->item_len < length ||
			    stream->item_len - length > xdr_padding(length))
				return FALSE;
			item_left_out(stream, length);
			return TRUE;
		}
		return get_item_of_message(stream, bytes, length);
	}
	return copy_out(stream, bytes, length);
}

/* Positions count what was left out. */
static uint32_t bytes_left_out(const struct stream *stream)
{
	if (!stream->item_is_apart || !stream->item_seen)
		return 0;
	return stream->item_len + xdr_padding(stream->item_len);
}

static u_int get_position(XDR *xdr)
{
	const struct stream *stream = stream_of(xdr);
	uint32_t position = stream_length(stream);

	if (position >= stream->item_position)
		position += bytes_left_out(stream);
	return position;
}

static bool_t set_position(XDR *xdr, u_int position)
{
	struct stream *stream = stream_of(xdr);

	if (position >= stream->item_position) {
		if (position - stream->item_position < bytes_left_out(stream))
			return FALSE;
		position -= bytes_left_out(stream);
	}
	/* Only a step back in what precedes the gap can do without its bytes.
	 */
	if (stream->gap_len &&
	    (stream->item_seen || position > stream_length(stream)))
		close_gap(stream, 0);
	if (position > (size_t)(stream->end - stream->start))
		return FALSE;
	stream->next = stream->start + position;
	return TRUE;
}

static int32_t *get_inline(XDR *xdr, u_int length)
{
	struct stream *stream = stream_of(xdr);
	void *words = stream->next;

	if (bytes_left(stream) < length || (uintptr_t)words % sizeof(int32_t))
		return NULL;
	stream->next += length;
	return words;
}

const struct xdr_ops stream_ops = {
	.x_getlong = get_long,
	.x_putlong = put_long,
	.x_getbytes = get_bytes,
	.x_putbytes = put_bytes,
	.x_getpostn = get_position,
	.x_setpostn = set_position,
	.x_inline = get_inline,
};
