// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/shadow.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/data/concurrent/run.h"
#include "tests/data/concurrent/server.h"
#include "tests/data/concurrent/stamp.h"

/* Judges the "count" bytes that "source" has put in the buffer. */
static void compare(const struct shadow *shadow, long count,
		    enum promise promise, const char *source)
{
	size_t at = 0, word;

	if (count != (long)shadow->size)
		violation(promise, shadow->name, "%s gave %ld bytes, not %zu",
			  source, count, shadow->size);
	if (!memcmp(buffer, shadow->data, count))
		return;
	while (buffer[at] == shadow->data[at])
		at++;
	/* The next whole word names its write, if that write is long enough. */
	word = (at + WORD - 1) / WORD * WORD;
	if (word + WORD > shadow->size)
		word = at / WORD * WORD;
	violation(promise, shadow->name,
		  "%s differs from byte %zu of %zu: %s, not %s", source, at,
		  shadow->size,
		  stamp_describe(buffer + word, shadow->key, word).text,
		  stamp_describe(shadow->data + word, shadow->key, word).text);
}

void shadow_check_size(const struct shadow *shadow, const struct file *file,
		       enum promise promise)
{
	size_t size = file_size(file);

	if (size != shadow->size)
		violation(promise, shadow->name, "the size is %zu, not %zu",
			  size, shadow->size);
}

void shadow_check_read(const struct shadow *shadow, struct file *file,
		       unsigned int without, enum promise promise)
{
	const struct route *route = draw_read_route(without);
	struct transfer all = { .data = buffer, .length = shadow->size };

	if (!(route->traits & MAPPED))
		all.length += 1 + draw(4096);
	compare(shadow, route_read(route, file, all), promise, route->name);
}

void shadow_check_server(const struct shadow *shadow, enum promise promise)
{
	compare(shadow, server_read(shadow->name, buffer, sizeof(buffer), 0),
		promise, "the server");
}

static void resize(struct shadow *shadow, size_t size)
{
	if (size > shadow->size)
		memset(shadow->data + shadow->size, 0, size - shadow->size);
	shadow->size = size;
}

struct transfer shadow_write(struct shadow *shadow, size_t offset,
			     size_t length)
{
	struct transfer transfer = { shadow->data + offset, offset, length,
				     ++shadow->writes };

	if (offset + length > shadow->size)
		resize(shadow, offset + length);
	stamp_fill(transfer.data, shadow->key, transfer.write, offset, length);
	return transfer;
}

static void truncate_both(struct shadow *shadow, struct file *file)
{
	size_t size = one_in(6) ? 0 : draw_length(MAX_SIZE);

	/* With "writeback" the other mount's descriptors would go stale. */
	if (run.conditions & KERNEL_WRITES_BACK && shadow->stays_open &&
	    size < shadow->size)
		size = shadow->size;
	/* The server commits the size, but not the zeros in the last block. */
	if (run.conditions & SERVER_CRASHES && size < shadow->size)
		size -= size % SERVER_BLOCK;
	resize(shadow, size);
	file_truncate(file, shadow->size);
}

void shadow_append(struct shadow *shadow, struct file *file,
		   enum promise promise)
{
	struct transfer tail;
	size_t count, end;

	if (shadow->size == MAX_SIZE)
		truncate_both(shadow, file);
	if (shadow->size == MAX_SIZE)
		return;
	tail = shadow_write(shadow, shadow->size,
			    draw_length(MAX_SIZE - shadow->size));
	file_set_mode(file, O_APPEND);
	count = MUST(file->name, write(file->fd, tail.data, tail.length),
		     "append #%u fd %d, due at %zu+%zu", tail.write, file->fd,
		     tail.offset, tail.length);
	end = MUST(file->name, lseek(file->fd, 0, SEEK_CUR), "tell fd %d",
		   file->fd);
	if (count != tail.length || end != shadow->size)
		violation(
			promise, shadow->name,
			"append #%u wrote %zu bytes and ended at %zu, not %zu",
			tail.write, count, end, shadow->size);
}

static void write_both(struct shadow *shadow, struct file *file)
{
	const struct route *route = draw_write_route(shadow->size ? 0 : MAPPED);
	bool mapped = route->traits & MAPPED;
	size_t limit = mapped ? shadow->size : MAX_SIZE;
	/* Now and then past the end, which leaves a hole. */
	size_t offset = draw(smaller(limit, shadow->size + 5000));
	bool leaves_hole = offset > shadow->size;

	route_write(route, file,
		    shadow_write(shadow, offset, draw_length(limit - offset)));
	/* Or a direct read of the hole finds the server's end of file. */
	if (leaves_hole && run.conditions & KERNEL_WRITES_BACK)
		file_sync(file);
}

static void allocate_both(struct shadow *shadow, struct file *file)
{
	size_t offset = draw(smaller(MAX_SIZE, shadow->size + 5000));
	size_t length = draw_length(MAX_SIZE - offset);

	if (offset + length > shadow->size)
		resize(shadow, offset + length);
	file_allocate(file, offset, length);
}

static void punch_both(struct shadow *shadow, struct file *file)
{
	size_t offset = draw(shadow->size + 1);
	size_t length = draw_length(MAX_SIZE);

	/* The server commits the hole, but not the zeros at its edges. */
	if (run.conditions & SERVER_CRASHES || one_in(2)) {
		offset -= offset % SERVER_BLOCK;
		length += SERVER_BLOCK - length % SERVER_BLOCK;
	}
	memset(shadow->data + offset, 0,
	       smaller(length, shadow->size - offset));
	file_punch(file, offset, length);
}

/* Between ranges of the one file, which may not overlap. */
static void copy_both(struct shadow *shadow, struct file *file)
{
	size_t from = draw(shadow->size), length;
	size_t to = draw(smaller(MAX_SIZE, shadow->size + 5000));

	if (one_in(2)) {
		from -= from % SERVER_BLOCK;
		to -= to % SERVER_BLOCK;
	}
	length = smaller(draw_length(MAX_SIZE - to), shadow->size - from);
	length = smaller(length, from > to ? from - to : to - from);
	if (!length)
		return;
	if (to + length > shadow->size)
		resize(shadow, to + length);
	memcpy(shadow->data + to, shadow->data + from, length);
	file_set_mode(file, 0);
	for (off_t in = from, out = to; length;) {
		size_t count =
			MUST(file->name,
			     copy_file_range(file->fd, &in, file->fd, &out,
					     length, 0),
			     "copy within fd %d %jd+%zu to %jd", file->fd,
			     (intmax_t)in, length, (intmax_t)out);

		if (!count)
			violation(READS_OWN_WRITES, file->name,
				  "a copy met the end of the file");
		length -= count;
	}
	if (run.conditions & KERNEL_WRITES_BACK)
		file_sync(file);
}

void shadow_reshape(struct shadow *shadow, struct file *file)
{
	if (!(run.conditions & HAS_HOLES) || one_in(4)) {
		if (shadow->size)
			copy_both(shadow, file);
	} else if (one_in(3)) {
		allocate_both(shadow, file);
	} else {
		punch_both(shadow, file);
	}
}

void shadow_change(struct shadow *shadow, struct file *file)
{
	if (one_in(5))
		shadow_reshape(shadow, file);
	else if (one_in(5))
		truncate_both(shadow, file);
	else if (one_in(4))
		shadow_append(shadow, file, READS_OWN_WRITES);
	else
		write_both(shadow, file);
}
