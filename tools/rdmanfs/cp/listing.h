/* SPDX-License-Identifier: BSD-3-Clause */
/* The names in a place, a part at a time. */
#ifndef TOOLS_RDMANFS_CP_LISTING_H
#define TOOLS_RDMANFS_CP_LISTING_H

#include "tools/rdmanfs/cp/place.h"

/*
 * "st" may be NULL. If its st_nlink is 0 it has only the type. A result other
 * than 0 ends the listing.
 */
typedef int (*listing_fn)(void *context, const char *name,
			  const struct stat *st);

/*
 * Each open place can be listed once. "flags" are those of rdmanfs_fs_list().
 * Returns 0, what "visit" did, -EINTR after a signal, or the listing's error.
 */
int listing_visit(const struct place *place, unsigned int flags,
		  listing_fn visit, void *context);

#endif
