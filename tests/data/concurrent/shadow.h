/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_SHADOW_H
#define TESTS_DATA_CONCURRENT_SHADOW_H

#include <stdint.h>

#include "tests/data/concurrent/route.h"

/* An exact copy of a file that one worker at a time uses. */
struct shadow {
	char name[MAX_NAME];
	uint64_t key;
	uint32_t writes;
	size_t size;
	bool stays_open; /* on other mounts, while it changes */
	char data[MAX_SIZE];
};

/* Reads all of the file by a random route, without the traits "without". */
void shadow_check_read(const struct shadow *shadow, struct file *file,
		       unsigned int without, enum promise promise);
void shadow_check_size(const struct shadow *shadow, const struct file *file,
		       enum promise promise);
void shadow_check_server(const struct shadow *shadow, enum promise promise);

/* Puts a new write in the shadow only, and returns it. */
struct transfer shadow_write(struct shadow *shadow, size_t offset,
			     size_t length);

/* These change both. A wrong end of file breaks "promise". */
void shadow_append(struct shadow *shadow, struct file *file,
		   enum promise promise);
/* Has the server allocate, punch or copy a range, as far as the mount can. */
void shadow_reshape(struct shadow *shadow, struct file *file);
void shadow_change(struct shadow *shadow, struct file *file);

#endif
