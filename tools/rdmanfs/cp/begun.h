/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * "cp -r dir new" makes "new", so the same words would next make "new/dir". For
 * --resume, this tells a directory that takes the source from one that is its
 * copy.
 */
#ifndef TOOLS_RDMANFS_CP_BEGUN_H
#define TOOLS_RDMANFS_CP_BEGUN_H

#include "tools/rdmanfs/cp/item.h"

/* Whether all that is in the item's folder, as far as we look, is like the
 * source's. */
bool is_begun_copy(const struct item *item);

#endif
