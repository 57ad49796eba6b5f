/* SPDX-License-Identifier: BSD-3-Clause */
/* Going through the source. Memory grows only with the depth of its tree. */
#ifndef TOOLS_RDMANFS_CP_WALK_H
#define TOOLS_RDMANFS_CP_WALK_H

#include "tools/rdmanfs/cp/item.h"

/* Copies an item like this one, with the crew's help unless it is "alone". */
void walk_start(const struct item *like, bool alone);
/* For the crew: copies an item, and frees it. */
void walk_run(struct item *item);

#endif
