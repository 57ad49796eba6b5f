/* SPDX-License-Identifier: BSD-3-Clause */
/* A file that is read from start to end: local, or remote with read-ahead. */
#ifndef TOOLS_RDMANFS_SOURCE_H
#define TOOLS_RDMANFS_SOURCE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "tools/rdmanfs/remote.h"

#define SOURCE_MAX_DEPTH 16

struct source {
	const char *name;
	struct stat info;
	char *buffer; /* "depth" blocks */
	size_t block_size;
	unsigned int depth;

	int fd; /* -1 if remote */

	struct remote remote;
	struct rdmanfs_fs_file *file;
	struct pending reads[SOURCE_MAX_DEPTH];
	/* Block n uses slot n % depth. Those from taken to asked are in flight.
	 */
	uint64_t asked, taken;
	bool at_end;
};

/*
 * "-" is standard input. These report their own errors and return an exit
 * status. The source must be closed even if it failed to open.
 */
int source_open(struct source *source, const char *name, bool remote,
		struct exports *exports);
/* The next bytes, valid until the next call; none at the end. */
int source_read(struct source *source, const char **data, size_t *length);
void source_close(struct source *source);

#endif
