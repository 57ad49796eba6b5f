/* SPDX-License-Identifier: BSD-3-Clause */
/* The folder where operands go. It is there already, and stays as it is. */
#ifndef TOOLS_RDMANFS_CP_TOP_H
#define TOOLS_RDMANFS_CP_TOP_H

#include "tools/rdmanfs/cp/item.h"

/*
 * "path" is from the root of "fs", and "shown" is the same in the user's words.
 * These return 0 or a negative errno, and closing follows either way.
 */
int top_open(struct folder *top, const struct copy *copy, struct rdmanfs_fs *fs,
	     const char *path, const char *shown);
/* The same for the directory that has the last name. */
int top_open_above(struct folder *top, const struct copy *copy,
		   struct rdmanfs_fs *fs, const char *path, const char *shown);
void top_close(struct folder *top);

#endif
