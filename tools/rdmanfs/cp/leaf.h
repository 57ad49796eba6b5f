/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying anything but a directory. */
#ifndef TOOLS_RDMANFS_CP_LEAF_H
#define TOOLS_RDMANFS_CP_LEAF_H

#include "tools/rdmanfs/cp/item.h"

/* item->st must be whole. It reports its errors. */
void leaf_copy(struct item *item);

#endif
