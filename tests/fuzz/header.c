// SPDX-License-Identifier: BSD-3-Clause
/* The RPC-over-RDMA header of a reply, or of the server's own call. */
#include "xprt/rdma/header.h"

#include <errno.h>

#include "tests/fuzz/fuzz.h"

/* What decodes must mean the same once it is encoded again. */
static void check_round_trip(const struct header *header)
{
	uint32_t
		wire[(HEADER_MIN_SIZE + HEADER_WRITE_SIZE + HEADER_REPLY_SIZE) /
		     sizeof(uint32_t)];
	size_t length = header_encode(header, wire);
	struct header again = { 0 };
	int rc = header_decode(&again, wire, length);

	assert(rc == (int)length && again.xid == header->xid &&
	       again.credits == header->credits && again.type == header->type);
	assert(!memcmp(again.has, header->has, sizeof(again.has)));
	assert(!memcmp(again.chunks, header->chunks, sizeof(again.chunks)));
}

/* The short decoder may give up, but never disagree. */
static void check_usual(const struct header *header, int rc,
			const uint8_t *data, size_t size)
{
	struct header usual = { 0 };
	int length = header_decode_usual(&usual, data, size);

	if (!length)
		return;
	assert(length == rc && usual.xid == header->xid &&
	       usual.credits == header->credits && usual.type == header->type);
	assert(!memcmp(usual.has, header->has, sizeof(usual.has)));
	assert(!memcmp(usual.chunks, header->chunks, sizeof(usual.chunks)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct header header = { 0 };
	int rc = header_decode(&header, data, size);

	check_usual(&header, rc, data, size);
	if (rc < 0) {
		assert(rc == -ENODATA || rc == -EBADMSG);
		if (rc == -EBADMSG && header_is_of_call(data, size))
			assert(header.type <= RDMA_NOMSG);
		return 0;
	}
	assert((size_t)rc <= size && !header.has[READ_CHUNK]);
	if (header.type != RDMA_ERROR)
		check_round_trip(&header);
	return 0;
}
