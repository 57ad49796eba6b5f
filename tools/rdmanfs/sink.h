/* SPDX-License-Identifier: BSD-3-Clause */
/* Where copies go: a local or remote file, or a directory that takes several.
 */
#ifndef TOOLS_RDMANFS_SINK_H
#define TOOLS_RDMANFS_SINK_H

#include "tools/rdmanfs/source.h"

struct sink {
	const char *name;
	struct remote remote; /* its fs is NULL for a local sink */
	bool is_directory;
	void *bases; /* tsearch(3): the names that it has been given */

	/* The file that is being written. */
	char *file_name;
	int fd;
	struct rdmanfs_fs_file *file;
	uint64_t offset;
	bool is_file; /* a terminal or a pager would clash with the progress bar
		       */
	bool failed; /* and that has been reported */
};

/*
 * "-" is standard output. All report their own errors and return an exit
 * status. The sink must be closed even if it failed to open.
 */
int sink_open(struct sink *sink, const char *name, struct exports *exports);
void sink_close(struct sink *sink);

/*
 * Creates or empties the file for a source; in a directory it is called "base".
 * sink_end() follows whatever happens, and succeeds once the data is safe.
 */
int sink_begin(struct sink *sink, const struct source *source,
	       const char *base);
int sink_write(struct sink *sink, const char *data, size_t length);
int sink_end(struct sink *sink);

#endif
