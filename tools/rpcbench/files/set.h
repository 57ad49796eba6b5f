/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The numbered files that "rpcbench files" works on, in a folder of its own
 * inside the target. An engine that is given a set reads, creates, stats or
 * removes the whole file whose number is an operation's "index".
 */
#ifndef RPCBENCH_FILES_SET_H
#define RPCBENCH_FILES_SET_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/rpcbench/engine.h"

#define FILE_SET_MAX 100000000
#define FILE_SET_FOLDER_SIZE 48
#define FILE_SET_PATH_SIZE (FILE_SET_FOLDER_SIZE + 16)
#define FILE_SET_MODE 0644
#define FILE_SET_FOLDER_MODE 0755

/* It changes only while nothing is in flight. */
struct file_set {
	char folder[FILE_SET_FOLDER_SIZE];
	uint64_t count;
	uint64_t absent_percent; /* of the names that a stat asks for */
	bool list; /* a stat lists the folder, and stats every entry */
	/* For a local folder */
	uint64_t piece; /* bytes in a read() or write(); 0 for all at once */
	bool append;
	bool fsync;
};

/* Writes the operation's path, from the target on. */
void file_set_path(const struct file_set *set, const struct engine_op *op,
		   char path[FILE_SET_PATH_SIZE]);

/*
 * An operation's status, given that of its call: absence is no error where it
 * is expected, and presence then is.
 */
int file_set_judge(const struct file_set *set, const struct engine_op *op,
		   int status);

#endif
