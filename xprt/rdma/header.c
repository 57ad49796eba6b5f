// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/header.h"

#include <errno.h>
#include <rpc/rpc.h>
#include <string.h>

#define FIXED_WORDS 4
#define SEGMENT_WORDS 4
#define ERR_CHUNK 2

struct words {
	const uint32_t *next;
	const uint32_t *end;
};

/* A list's link or a count of segments, which may only be 0 or 1; else -1. */
static inline int get_zero_or_one(struct words *words)
{
	uint32_t value;

	if (words->next == words->end)
		return -1;
	value = ntohl(*words->next++);
	return value <= 1 ? (int)value : -1;
}

/* A chunk with no segment counts as absent: nothing was written to it. */
static inline bool get_counted_chunk(struct words *words, struct header *header,
				     enum chunk_kind kind)
{
	struct segment *segment = &header->chunks[kind];
	int count = get_zero_or_one(words);
	const uint32_t *word = words->next;

	if (count <= 0)
		return count == 0;
	if (words->end - word < SEGMENT_WORDS)
		return false;
	header->has[kind] = true;
	segment->handle = ntohl(word[0]);
	segment->length = ntohl(word[1]);
	segment->offset = (uint64_t)ntohl(word[2]) << 32 | ntohl(word[3]);
	words->next += SEGMENT_WORDS;
	return true;
}

static bool get_chunk_lists(struct words *words, struct header *header)
{
	int link;

	/* A reply has no Read list (RFC 8166 4.3.1). */
	if (get_zero_or_one(words))
		return false;
	link = get_zero_or_one(words);
	if (link > 0 && get_counted_chunk(words, header, WRITE_CHUNK))
		link = get_zero_or_one(words);
	if (link)
		return false;
	link = get_zero_or_one(words);
	return link > 0 ? get_counted_chunk(words, header, REPLY_CHUNK) : !link;
}

int header_decode(struct header *header, const void *buffer, size_t length)
{
	const uint32_t *start = buffer;
	struct words words;

	if (length / sizeof(*start) < FIXED_WORDS)
		return -ENODATA;
	header->xid = ntohl(start[0]);
	header->credits = ntohl(start[2]);
	header->type = ntohl(start[3]);
	for (int kind = 0; kind < NR_CHUNK_KINDS; kind++)
		header->has[kind] = false;

	/* Either error ends the call, and is shorter than any other header. */
	if (header->type == RDMA_ERROR)
		return FIXED_WORDS * sizeof(*start);
	if (ntohl(start[1]) != RPCRDMA_VERSION)
		return -ENODATA;

	words.next = start + FIXED_WORDS;
	words.end = start + length / sizeof(*start);
	if (header->type > RDMA_NOMSG || !get_chunk_lists(&words, header))
		return -EBADMSG;
	return (int)((size_t)(words.next - start) * sizeof(*start));
}

size_t header_encode_answer(uint32_t xid, uint32_t credits, bool refuse,
			    void *buffer)
{
	const uint32_t words[HEADER_MIN_SIZE / sizeof(uint32_t)] = {
		htonl(xid),
		htonl(RPCRDMA_VERSION),
		htonl(credits),
		htonl(refuse ? RDMA_ERROR : RDMA_MSG),
		htonl(refuse ? ERR_CHUNK : FALSE),
	};
	size_t length =
		refuse ? (FIXED_WORDS + 1) * sizeof(*words) : sizeof(words);

	memcpy(buffer, words, length);
	return length;
}

static bool skip_words(struct words *words, uint64_t count)
{
	if (count > (uint64_t)(words->end - words->next))
		return false;
	words->next += count;
	return true;
}

static bool skip_counted_chunk(struct words *words)
{
	return words->next != words->end &&
	       skip_words(words,
			  1 + (uint64_t)ntohl(*words->next) * SEGMENT_WORDS);
}

static bool skip_chunk_lists(struct words *words)
{
	int link;

	while ((link = get_zero_or_one(words)) > 0)
		if (!skip_words(words, 1 + SEGMENT_WORDS))
			return false;
	if (link)
		return false;
	while ((link = get_zero_or_one(words)) > 0)
		if (!skip_counted_chunk(words))
			return false;
	if (link)
		return false;
	link = get_zero_or_one(words);
	return link > 0 ? skip_counted_chunk(words) : !link;
}

bool header_is_of_call(const void *buffer, size_t length)
{
	const uint32_t *start = buffer;
	struct words words = { start + FIXED_WORDS,
			       start + length / sizeof(*start) };
	uint32_t type = ntohl(start[3]);

	if (type > RDMA_NOMSG || !skip_chunk_lists(&words))
		return false;
	/* A long call has no direction word here, but it has a Read list. */
	if (type == RDMA_NOMSG)
		return start[FIXED_WORDS];
	return words.end - words.next >= 2 && words.next[1] == htonl(CALL);
}
