/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Cuts a TCP stream into RPC records (RFC 5531 11). A part of a record can be
 * diverted to other memory. It then leaves a gap of its own size in the record.
 */
#ifndef XPRT_TCP_RECORD_H
#define XPRT_TCP_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define RECORD_LAST_FRAGMENT 0x80000000U
#define RECORD_MARK_SIZE 4

/* Starts as zero but for the limit, which may be raised at any time. */
struct record_reader {
	size_t limit; /* the longest record to accept */
	uint8_t *buffer;
	size_t capacity;
	size_t start; /* of the fragments joined so far */
	size_t joined;
	size_t scan; /* the next record mark */
	size_t end; /* counts what was diverted */
	uint8_t *divert_to;
	size_t to_divert; /* the next bytes of the stream */
};

/*
 * Where to put more of the stream, after what is to be diverted, and how much;
 * or -ENOMEM.
 */
ssize_t record_reader_space(struct record_reader *reader, uint8_t **space);
/* The count includes what went to divert_to. */
void record_reader_filled(struct record_reader *reader, size_t count);

/*
 * Returns the next record's length, -EAGAIN or -EMSGSIZE. The record is valid
 * until more space is asked for.
 */
ssize_t record_reader_next(struct record_reader *reader,
			   const uint8_t **record);

/* The start of a record that is in one fragment, and has not all come. */
struct record_head {
	const uint8_t *bytes;
	size_t present;
	size_t length;
};

/* After -EAGAIN; false if there is no such record. */
bool record_reader_head(const struct record_reader *reader,
			struct record_head *head);
/*
 * Diverts a part of that record, which begins within what is present and ends
 * beyond it. At most once for a record; false without memory.
 */
bool record_reader_divert(struct record_reader *reader, size_t position,
			  size_t length, void *to);

void record_reader_destroy(struct record_reader *reader);

#endif
