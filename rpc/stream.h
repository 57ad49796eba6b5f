/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * XDR streams that leave one opaque out of the message (RFC 8166 3.4.4). They
 * know it by its address: its length word stays, its bytes and padding go.
 *
 * A message may have a gap, whose bytes are at that address. The stream then
 * ends at the gap for now. It steps over it if the item is just that; whoever
 * else needs to go further has the bytes copied back.
 */
#ifndef RPC_STREAM_H
#define RPC_STREAM_H

#include <rpc/rpc.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct stream {
	XDR xdr;
	uint8_t *start;
	uint8_t *next;
	uint8_t *end;
	const void *item;
	uint32_t item_room; /* decoding: the most that fits */
	bool item_is_apart; /* not in the message */
	uint8_t *gap; /* these two: only with a gap_len */
	uint8_t *whole_end;

	/* The rest starts as zero. */
	uint8_t *large; /* replaces an outgrown buffer; the caller frees it */
	uint32_t item_len; /* as encoded; or as the transport placed it */
	uint32_t item_position;
	uint32_t padding_due;
	uint32_t gap_len;
	int error; /* why encoding failed, if the stream is the reason */
	bool item_seen;
};

extern const struct xdr_ops stream_ops __attribute__((visibility("hidden")));

static inline void stream_init(struct stream *stream, enum xdr_op op,
			       uint8_t *bytes, size_t length, const void *item)
{
	stream->xdr.x_op = op;
	stream->xdr.x_ops = &stream_ops;
	stream->start = stream->next = bytes;
	stream->end = bytes + length;
	stream->item = item;
	stream->item_is_apart = op == XDR_ENCODE;
	memset(&stream->large, 0,
	       sizeof(*stream) - offsetof(struct stream, large));
}

/* The buffer is aligned. The item may be NULL. */
static inline void stream_for_encoding(struct stream *stream, void *buffer,
				       size_t size, const void *item)
{
	stream_init(stream, XDR_ENCODE, buffer, size, item);
}

static inline void stream_for_decoding(struct stream *stream,
				       const void *message, size_t length,
				       const void *item, uint32_t room)
{
	stream_init(stream, XDR_DECODE, (uint8_t *)message, length, item);
	stream->item_room = room;
}

/* For one that is about to decode a message in which it may write. */
void stream_leave_gap(struct stream *stream, uint32_t position,
		      uint32_t length);

static inline uint32_t stream_length(const struct stream *stream)
{
	return (uint32_t)(stream->next - stream->start);
}

#endif
