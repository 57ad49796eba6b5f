// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/route.h"

#include <err.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/data/concurrent/queue.h"
#include "tests/data/concurrent/run.h"
#include "tests/data/concurrent/tally.h"

static sigjmp_buf bus_error;

static void on_bus_error(int number)
{
	siglongjmp(bus_error, number);
}

/* SIGBUS becomes EFAULT. */
static int copy_mapped(char *to, const char *from, size_t length)
{
	signal(SIGBUS, on_bus_error);
	if (sigsetjmp(bus_error, 1)) {
		errno = EFAULT;
		return -1;
	}
	memcpy(to, from, length);
	return 0;
}

enum access {
	LOAD,
	STORE,
	STORE_AND_SYNC
};

static long access_mapped(struct file *file, const struct transfer *transfer,
			  enum access access)
{
	size_t skip = transfer->offset % getpagesize();
	size_t start = transfer->offset - skip, span = skip + transfer->length;
	int protection = access == LOAD ? PROT_READ : PROT_READ | PROT_WRITE;
	char *map = file->map ? file->map + start :
				mmap(NULL, span, protection, MAP_SHARED,
				     file->fd, start);
	int failed;

	if (map == MAP_FAILED)
		return -1;
	if (access == LOAD)
		failed = copy_mapped(transfer->data, map + skip,
				     transfer->length);
	else
		failed = copy_mapped(map + skip, transfer->data,
				     transfer->length);
	if (!failed && access == STORE_AND_SYNC)
		failed = msync(map, span, MS_SYNC);
	if (!file->map)
		munmap(map, span);
	return failed ? -1 : (long)transfer->length;
}

static long by_load(struct file *file, const struct transfer *transfer)
{
	return access_mapped(file, transfer, LOAD);
}

static long by_store(struct file *file, const struct transfer *transfer)
{
	return access_mapped(file, transfer, STORE);
}

static long by_msync(struct file *file, const struct transfer *transfer)
{
	return access_mapped(file, transfer, STORE_AND_SYNC);
}

static long by_pread(struct file *file, const struct transfer *transfer)
{
	return pread(file->fd, transfer->data, transfer->length,
		     transfer->offset);
}

static long by_pwrite(struct file *file, const struct transfer *transfer)
{
	return pwrite(file->fd, transfer->data, transfer->length,
		      transfer->offset);
}

static long by_sync_write(struct file *file, const struct transfer *transfer)
{
	struct iovec vector = { transfer->data, transfer->length };

	return pwritev2(file->fd, &vector, 1, transfer->offset, RWF_DSYNC);
}

/* Reads back the "count" bytes that were copied to "sink", and closes it. */
static long drain(int sink, char *data, long count)
{
	long got = count > 0 ? pread(sink, data, count, 0) : count;
	int error = errno;

	if (got >= 0 && got != count) {
		got = -1;
		error = ENODATA;
	}
	if (close(sink))
		return -1;
	errno = error;
	return got;
}

static long by_sendfile(struct file *file, const struct transfer *transfer)
{
	int sink = memfd_create("sink", 0);
	off_t offset = transfer->offset;

	if (sink < 0)
		err(2, "memfd_create");
	return drain(sink, transfer->data,
		     sendfile(sink, file->fd, &offset, transfer->length));
}

static long by_copy(struct file *file, const struct transfer *transfer)
{
	off_t offset = transfer->offset;
	char name[MAX_NAME];
	int sink;

	snprintf(name, sizeof(name), "copy-%d", getpid());
	sink = open(path_of(name).text, O_RDWR | O_CREAT | O_TRUNC, 0644);
	if (sink < 0)
		return -1;
	return drain(sink, transfer->data,
		     copy_file_range(file->fd, &offset, sink, NULL,
				     transfer->length, 0));
}

/* As cp(1) reads: what is said to be a hole is taken for zeros. */
static long by_seeking(struct file *file, const struct transfer *transfer)
{
	off_t offset = transfer->offset, end;
	off_t data = lseek(file->fd, offset, SEEK_DATA);
	size_t count;

	if (data == offset)
		end = lseek(file->fd, offset, SEEK_HOLE);
	else if (data < 0 && errno == ENXIO)
		end = lseek(file->fd, 0, SEEK_END);
	else
		end = data;
	if (end < 0)
		return -1;
	count = end > offset ? smaller(end - offset, transfer->length) : 0;
	if (data == offset)
		return pread(file->fd, transfer->data, count, offset);
	memset(transfer->data, 0, count);
	return (long)count;
}

/* The source has older data there, and nothing has made the new data stable. */
static long by_copy_in(struct file *file, const struct transfer *transfer)
{
	const struct route *route = draw_write_route(COPIES);
	struct transfer staged = *transfer;
	off_t from, to = transfer->offset;
	char name[MAX_NAME];
	struct file source;
	long count;
	int error;

	/* A server clones only between like places in their blocks. */
	if (one_in(2))
		staged.offset = draw(5000);
	from = staged.offset;
	snprintf(name, sizeof(name), "source-%d", getpid());
	file_open(&source, name, O_RDWR | O_CREAT);
	if (route->traits & MAPPED) {
		file_truncate(&source, staged.offset + staged.length);
		file_map(&source, staged.offset + staged.length);
	}
	route_write(route, &source, staged);
	file_set_mode(&source, 0);
	count = CALL(file->name,
		     copy_file_range(source.fd, &from, file->fd, &to,
				     staged.length, 0),
		     "copy from %s at %zu, after a %s", name, staged.offset,
		     route->name);
	error = (int)-count;
	file_close(&source);
	errno = error;
	return count < 0 ? -1 : count;
}

static const struct route read_routes[] = {
	{ "pread", by_pread, 0 },
	{ "direct pread", by_pread, DIRECT },
	{ "queued direct reads", by_queued_reads, DIRECT },
	{ "mapped load", by_load, MAPPED },
	{ "sendfile", by_sendfile, 0 },
	{ "copy_file_range", by_copy, COPIES },
	{ "read between holes", by_seeking, 0 },
};

static const struct route write_routes[] = {
	{ "pwrite", by_pwrite, 0 },
	{ "RWF_DSYNC pwrite", by_sync_write, STABLE },
	{ "direct pwrite", by_pwrite, DIRECT },
	{ "queued direct writes", by_queued_writes, DIRECT },
	{ "mapped store", by_store, MAPPED },
	{ "mapped store and msync", by_msync, MAPPED | STABLE },
	{ "copy_file_range into it", by_copy_in, COPIES },
};

const struct route *const copy_route =
	&write_routes[ARRAY_SIZE(write_routes) - 1];

void routes_expect(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(read_routes); i++)
		tally_expect(read_routes[i].name);
	for (size_t i = 0; i < ARRAY_SIZE(write_routes); i++)
		tally_expect(write_routes[i].name);
}

/* The first, plain route gets a larger share. */
static const struct route *draw_route(const struct route *routes, size_t count,
				      unsigned int without)
{
	const struct route *route = &routes[one_in(4) ? 0 : draw(count)];

	if (!(run.conditions & HAS_SPACE))
		without |= COPIES;
	while (route->traits & without)
		route = &routes[draw(count)];
	return route;
}

const struct route *draw_read_route(unsigned int without)
{
	return draw_route(read_routes, ARRAY_SIZE(read_routes), without);
}

const struct route *draw_write_route(unsigned int without)
{
	return draw_route(write_routes, ARRAY_SIZE(write_routes), without);
}

static void order_after_stores(const struct route *route, struct file *file,
			       bool writes)
{
	if (writes && route->traits & MAPPED) {
		file->has_stores = true;
	} else if (route->traits & DIRECT) {
		if (file->has_stores && run.conditions & DIRECT_PASSES_STORES)
			file_sync(file);
		file->has_stores = false;
	}
}

/* Returns the count that was moved, or -errno. */
static long move_all(const struct route *route, struct file *file,
		     struct transfer rest)
{
	char number[16] = "";
	long total = 0, count = 1;

	if (rest.write)
		sprintf(number, " #%u", rest.write);
	order_after_stores(route, file, rest.write);
	file_set_mode(file, route->traits & DIRECT ? O_DIRECT : 0);
	while (rest.length && count) {
		count = CALL(file->name, route->move(file, &rest),
			     "%s%s fd %d %zu+%zu", route->name, number,
			     file->fd, rest.offset, rest.length);
		if (count < 0)
			return count;
		rest.data += count;
		rest.offset += count;
		rest.length -= count;
		total += count;
	}
	if (total)
		tally(route->name);
	return total;
}

size_t route_read(const struct route *route, struct file *file,
		  struct transfer transfer)
{
	long count = move_all(route, file, transfer);

	/* That is how a mapping says that the file is too short. */
	if (count == -EFAULT) {
		NOTE(file->name, "SIGBUS");
		return 0;
	}
	if (count < 0)
		violation(CALLS_SUCCEED, file->name, "%s: %s", route->name,
			  strerror(-count));
	return count;
}

long route_try_write(const struct route *route, struct file *file,
		     struct transfer transfer)
{
	long count = move_all(route, file, transfer);

	if (count >= 0 && (size_t)count != transfer.length)
		violation(CALLS_SUCCEED, file->name, "%s wrote nothing",
			  route->name);
	return count < 0 ? count : 0;
}

void route_write(const struct route *route, struct file *file,
		 struct transfer transfer)
{
	long error = route_try_write(route, file, transfer);

	if (error)
		violation(CALLS_SUCCEED, file->name, "%s: %s", route->name,
			  error == -EFAULT ? "SIGBUS" : strerror(-error));
}
