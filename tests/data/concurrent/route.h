/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_ROUTE_H
#define TESTS_DATA_CONCURRENT_ROUTE_H

#include <stddef.h>
#include <stdint.h>

#include "tests/data/concurrent/file.h"

/* The ways in which data gets into a file and out of it. */

enum route_trait {
	MAPPED = 1, /* cannot pass the end of the file */
	DIRECT = 2,
	STABLE = 4, /* success means that the data is on the server */
	COPIES = 8, /* through another file on the mount, which needs space */
};

struct transfer {
	char *data;
	size_t offset, length;
	uint32_t write; /* its number, for the history */
};

struct route {
	const char *name;
	/* One system call: returns a count, or -1 with errno set. */
	long (*move)(struct file *file, const struct transfer *transfer);
	unsigned int traits;
};

void routes_expect(void);

/* One of the write routes: copy_file_range(2) from a file just written. */
extern const struct route *const copy_route;

/* Draws one that has none of the traits "without". */
const struct route *draw_read_route(unsigned int without);
const struct route *draw_write_route(unsigned int without);

/* Returns the count, which is short only at the end of the file. */
size_t route_read(const struct route *route, struct file *file,
		  struct transfer transfer);
/* Returns 0 or -errno. */
long route_try_write(const struct route *route, struct file *file,
		     struct transfer transfer);
void route_write(const struct route *route, struct file *file,
		 struct transfer transfer);

#endif
