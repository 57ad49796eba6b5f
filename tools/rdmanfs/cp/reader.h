/* SPDX-License-Identifier: BSD-3-Clause */
/* Reads a range of a file in order, and on a server reads ahead. */
#ifndef TOOLS_RDMANFS_CP_READER_H
#define TOOLS_RDMANFS_CP_READER_H

#include "tools/rdmanfs/cp/blocks.h"
#include "tools/rdmanfs/cp/file.h"
#include "tools/rdmanfs/remote.h"

/* Its user sets the first part, and zeroes the rest. */
struct reader {
	const struct file *file;
	char *const *blocks;
	unsigned int depth; /* how many of those */
	size_t block_size;
	uint64_t start, end;
	uint64_t size; /* only limits read-ahead: the file ends where a read is
			  short */

	/* Block n uses slot n % depth. Those from taken to asked are in flight.
	 */
	struct pending reads[BLOCKS_MOST];
	uint64_t asked, taken;
	bool at_end;
};

/* Returns how many bytes come next, valid until the next call; 0 at the end. */
int reader_next(struct reader *reader, const char **data);
/* Waits for what was read ahead. */
void reader_end(struct reader *reader);

#endif
