/* SPDX-License-Identifier: BSD-3-Clause */
/* The ways to give a name the contents of a file or a stream. */
#ifndef TOOLS_RDMANFS_CP_CONTENTS_H
#define TOOLS_RDMANFS_CP_CONTENTS_H

#include "tools/rdmanfs/cp/item.h"

/*
 * These return 0 or a negative errno, and say whose it is. -EAGAIN from the
 * source means that it changed meanwhile.
 */

/* Writes a temporary file and renames it. "old" is the file that has the name,
 * or NULL. */
int contents_replace(struct item *item, const struct stat *old,
		     enum side *blamed);
/* Writes into what has the name, or to standard output. */
int contents_overwrite(struct item *item, enum side *blamed);

/* Whether the file that has the name, and the source's size, has its bytes too.
 */
bool contents_are_there(struct item *item);

#endif
