/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The transport header of RPC-over-RDMA version 1 (RFC 8166 4). We offer at
 * most one chunk of each kind, of one segment.
 */
#ifndef XPRT_RDMA_HEADER_H
#define XPRT_RDMA_HEADER_H

#include <rpc/rpc.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RPCRDMA_VERSION 1

/* XID, version, credits, type, and three empty lists. */
#define HEADER_MIN_SIZE 28
/* What each chunk adds; a segment is 16 bytes. */
#define HEADER_READ_SIZE 24 /* link, position, segment */
#define HEADER_WRITE_SIZE 24 /* link, count, segment */
#define HEADER_REPLY_SIZE 20 /* count, segment */

enum header_type {
	RDMA_MSG = 0,
	RDMA_NOMSG = 1,
	RDMA_ERROR = 4,
};

enum chunk_kind {
	READ_CHUNK,
	WRITE_CHUNK,
	REPLY_CHUNK,
	NR_CHUNK_KINDS,
};

struct segment {
	uint32_t handle;
	uint32_t length;
	uint64_t offset;
};

struct header {
	uint32_t xid;
	uint32_t credits;
	uint32_t type;
	uint32_t read_position;
	bool has[NR_CHUNK_KINDS];
	struct segment chunks[NR_CHUNK_KINDS];
};

static inline int32_t *header_put_segment(int32_t *word,
					  const struct segment *segment)
{
	IXDR_PUT_U_INT32(word, segment->handle);
	IXDR_PUT_U_INT32(word, segment->length);
	IXDR_PUT_U_INT32(word, segment->offset >> 32);
	IXDR_PUT_U_INT32(word, segment->offset);
	return word;
}

static inline int32_t *header_put_chunk(int32_t *word,
					const struct segment *segment)
{
	IXDR_PUT_U_INT32(word, TRUE);
	IXDR_PUT_U_INT32(word, 1);
	return header_put_segment(word, segment);
}

/* Returns the length. The buffer is aligned, and has room. */
static inline __attribute__((always_inline)) size_t
header_encode(const struct header *header, void *buffer)
{
	int32_t *word = buffer;

	IXDR_PUT_U_INT32(word, header->xid);
	IXDR_PUT_U_INT32(word, RPCRDMA_VERSION);
	IXDR_PUT_U_INT32(word, header->credits);
	IXDR_PUT_U_INT32(word, header->type);

	if (header->has[READ_CHUNK]) {
		IXDR_PUT_U_INT32(word, TRUE);
		IXDR_PUT_U_INT32(word, header->read_position);
		word = header_put_segment(word, &header->chunks[READ_CHUNK]);
	}
	IXDR_PUT_U_INT32(word, FALSE);

	if (header->has[WRITE_CHUNK])
		word = header_put_chunk(word, &header->chunks[WRITE_CHUNK]);
	IXDR_PUT_U_INT32(word, FALSE);

	if (header->has[REPLY_CHUNK])
		word = header_put_chunk(word, &header->chunks[REPLY_CHUNK]);
	else
		IXDR_PUT_U_INT32(word, FALSE);
	return (size_t)((char *)word - (char *)buffer);
}

/*
 * Decodes a reply's header from an aligned buffer, and returns its length.
 * -ENODATA: not even an XID of version 1 can be read. -EBADMSG: the XID,
 * credits and type are set, but the rest is bad or more than we could have
 * offered.
 */
int header_decode(struct header *header, const void *buffer, size_t length);

/*
 * The same for an RDMA_MSG with no chunk, or with only a Write chunk, which is
 * nearly every reply; 0 for any other.
 */
static inline __attribute__((always_inline)) int
header_decode_usual(struct header *header, const void *buffer, size_t length)
{
	const uint32_t *word = buffer;

	if (length < HEADER_MIN_SIZE || word[1] != htonl(RPCRDMA_VERSION) ||
	    word[3] != htonl(RDMA_MSG) || word[4])
		return 0;
	header->xid = ntohl(word[0]);
	header->credits = ntohl(word[2]);
	header->type = RDMA_MSG;
	header->has[READ_CHUNK] = header->has[REPLY_CHUNK] = false;
	header->has[WRITE_CHUNK] = word[5];
	if (!word[5])
		return word[6] ? 0 : HEADER_MIN_SIZE;
	if (length < HEADER_MIN_SIZE + HEADER_WRITE_SIZE ||
	    word[5] != htonl(TRUE) || word[6] != htonl(1) || word[11] ||
	    word[12])
		return 0;
	header->chunks[WRITE_CHUNK] = (struct segment){
		.handle = ntohl(word[7]),
		.length = ntohl(word[8]),
		.offset = (uint64_t)ntohl(word[9]) << 32 | ntohl(word[10]),
	};
	return HEADER_MIN_SIZE + HEADER_WRITE_SIZE;
}

/* The header of our reply to the server's call, or ERR_CHUNK in its place. */
size_t header_encode_answer(uint32_t xid, uint32_t credits, bool refuse,
			    void *buffer);

/* For what gave -EBADMSG: whether it is a call, with chunks of any shape. */
bool header_is_of_call(const void *buffer, size_t length);

#endif
