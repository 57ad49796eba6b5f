/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The transport header of RPC-over-RDMA version 1 (RFC 8166 4). We offer at
 * most one chunk of each kind, of one segment.
 */
#ifndef XPRT_RDMA_HEADER_H
#define XPRT_RDMA_HEADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

/* Returns the length. The buffer is aligned, and has room. */
size_t header_encode(const struct header *header, void *buffer);

/*
 * Decodes a reply's header from an aligned buffer, and returns its length.
 * -ENODATA: not even an XID of version 1 can be read. -EBADMSG: the XID,
 * credits and type are set, but the rest is bad or more than we could have
 * offered.
 */
int header_decode(struct header *header, const void *buffer, size_t length);

/* The header of our reply to the server's call, or ERR_CHUNK in its place. */
size_t header_encode_answer(uint32_t xid, uint32_t credits, bool refuse,
			    void *buffer);

/* For what gave -EBADMSG: whether it is a call, with chunks of any shape. */
bool header_is_of_call(const void *buffer, size_t length);

#endif
