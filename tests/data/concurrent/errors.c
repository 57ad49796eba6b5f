// SPDX-License-Identifier: BSD-3-Clause
/*
 * Writes to new files while the disk fills. A write that was accepted must
 * reach the server, or be reported to each descriptor that was open.
 */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/route.h"
#include "tests/data/concurrent/server.h"
#include "tests/data/concurrent/stamp.h"

#define MAX_LENGTH (200 << 10)

struct attempt {
	struct file writer, bystander;
	struct transfer transfer;
	bool met_full_disk;
};

static bool succeeded(struct attempt *attempt, long result)
{
	if (result && result != -ENOSPC)
		violation(CALLS_SUCCEED, attempt->writer.name,
			  "a full disk gave \"%s\"", strerror(-result));
	attempt->met_full_disk |= result != 0;
	return !result;
}

static void check_result(struct attempt *attempt, long result,
			 enum promise promise, const char *call)
{
	const struct transfer *transfer = &attempt->transfer;
	long count;

	if (!succeeded(attempt, result))
		return;
	count = server_read(attempt->writer.name, buffer, transfer->length, 0);
	if (count != (long)transfer->length ||
	    memcmp(buffer, transfer->data, count) != 0)
		violation(
			promise, attempt->writer.name,
			"%s returned 0, but the server lacks the data: it has %ld of %zu bytes",
			call, count, transfer->length);
}

static void check_fsync(struct attempt *attempt, const struct file *file,
			enum promise promise)
{
	check_result(attempt,
		     CALL(file->name, fsync(file->fd), "fsync fd %d", file->fd),
		     promise, "fsync");
}

static long close_file(struct file *file)
{
	long result =
		CALL(file->name, close(file->fd), "close fd %d", file->fd);

	file->fd = -1;
	return result;
}

/* Returns whether the mount took the data and has yet to answer for it. */
static bool begin(struct attempt *attempt)
{
	static char data[MAX_LENGTH];
	const struct route *route = draw_write_route(0);
	size_t length = draw_length(MAX_LENGTH);
	char name[MAX_NAME];
	long result;

	private_name(name, "unlucky");
	*attempt = (struct attempt){ .transfer = { data, 0, length, 1 } };
	stamp_fill(data, stamp_key(name), 1, 0, length);
	file_open(&attempt->writer, name, O_RDWR | O_CREAT);
	file_open(&attempt->bystander, name, O_RDWR);
	if (route->traits & MAPPED)
		file_truncate(&attempt->writer, length);
	result = route_try_write(route, &attempt->writer, attempt->transfer);
	if (route->traits & STABLE) {
		check_result(attempt, result, SUCCESS_MEANS_STABLE,
			     route->name);
		return false;
	}
	return succeeded(attempt, result);
}

static bool end(struct attempt *attempt)
{
	const char *name = attempt->writer.name;

	if (attempt->writer.fd >= 0)
		succeeded(attempt, close_file(&attempt->writer));
	succeeded(attempt, close_file(&attempt->bystander));
	MUST(name, unlink(path_of(name).text), "unlink");
	return attempt->met_full_disk;
}

static bool fsync_after(void (*distract)(const struct file *))
{
	struct attempt attempt;

	if (begin(&attempt)) {
		distract(&attempt.writer);
		check_fsync(&attempt, &attempt.writer, ERROR_IS_NOT_USED_UP);
		check_fsync(&attempt, &attempt.bystander, ERROR_IS_NOT_USED_UP);
	}
	return end(&attempt);
}

static bool fsync_after_fork(void)
{
	return fsync_after(file_close_in_child);
}

static bool fsync_after_dup(void)
{
	return fsync_after(file_close_duplicate);
}

static bool fsync_after_close(void)
{
	struct attempt attempt;

	if (begin(&attempt)) {
		if (one_in(2))
			file_close_duplicate(&attempt.writer);
		check_result(&attempt, close_file(&attempt.writer),
			     ERROR_IS_NOT_USED_UP, "close");
		check_fsync(&attempt, &attempt.bystander, ERROR_IS_NOT_USED_UP);
	}
	return end(&attempt);
}

/* Space that was granted is there when the data comes. */
static bool write_after_allocating(void)
{
	size_t length = 1 + draw(MAX_LENGTH);
	struct attempt attempt = { .transfer = { buffer, 0, length, 1 } };
	struct file *file = &attempt.writer;
	char name[MAX_NAME];

	private_name(name, "allocated");
	file_open(file, name, O_RDWR | O_CREAT);
	file_open(&attempt.bystander, name, O_RDWR);
	if (succeeded(&attempt, CALL(name, fallocate(file->fd, 0, 0, length),
				     "allocate %zu", length))) {
		route_write(draw_write_route(0), file, attempt.transfer);
		file_sync(file);
	}
	end(&attempt);
	return true;
}

static const struct operation operations[] = {
	{ "ENOSPC past a fork", fsync_after_fork, 10, DISK_FILLS },
	{ "ENOSPC past a dup", fsync_after_dup, 10, DISK_FILLS },
	{ "ENOSPC past a close", fsync_after_close, 10, DISK_FILLS },
	{ "allocate on a filling disk", write_after_allocating, 3,
	  DISK_FILLS | HAS_HOLES },
	{ NULL },
};

const struct family error_family = { .operations = operations };
