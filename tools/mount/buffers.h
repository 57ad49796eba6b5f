/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Payload memory from the library, which is never copied on its way to or from
 * the adapter. It is bounded; requests wait their turn for it.
 */
#ifndef TOOLS_MOUNT_BUFFERS_H
#define TOOLS_MOUNT_BUFFERS_H

#include "tools/mount/request.h"

struct buffer_pool;

struct buffer {
	char *data;
	struct buffer_pool *pool; /* NULL for plain memory */
	union {
		struct cds_list_head link;
		size_t size; /* of plain memory */
	};
	bool populated; /* as a receive area */
};

/* Says why it fails. */
int buffers_create(struct mount *mount);
/* Once the library, which frees the memory itself, is closed. */
void buffers_destroy(struct buffers *buffers);
/* The largest READ or WRITE to allow. */
size_t buffers_io_size(const struct buffers *buffers);

/* Sets the request's buffer, which must be NULL, to one of op->io.size. */
void need_buffer(struct fs_op *op, fs_step_fn next);
void need_buffer_to_read(struct fs_op *op, fs_step_fn next);
/* For one that has been abandoned: ends that wait, if it is in it. */
void buffer_stop_waiting(struct request *rq);
/* Gives it back, unless it is NULL, and sets it to NULL. */
void buffer_drop(struct buffer **buffer);

/* For read-ahead: one of the largest, or NULL rather than keep others waiting.
 */
struct buffer *buffer_for_ahead(struct mount *mount);
void buffer_drop_ahead(struct mount *mount, struct buffer **buffer);
/* Whether read-ahead that lies idle should make room. */
bool buffers_are_scarce(struct buffers *buffers);

/* Whether so much data waits in plain memory that we should read no more. */
bool buffers_overflow(void);

/* The rest acts for the calling thread. */

/*
 * Where to read the next request, such that a WRITE's data lands at the start
 * of a buffer. With none free it is plain memory.
 */
void *receive_area(struct mount *mount, size_t *size);
void receive_area_release(struct mount *mount);
/*
 * Keeps the data of the WRITE just read: in place, or as a copy. That is in
 * plain memory, unless "pinned" and a buffer is free.
 */
struct buffer *receive_area_keep(struct mount *mount, const char *data,
				 size_t size, bool pinned);

#endif
