/* SPDX-License-Identifier: BSD-3-Clause */
/* Copying a file or a stream: what to do about that which has its name. */
#ifndef TOOLS_RDMANFS_CP_REGULAR_H
#define TOOLS_RDMANFS_CP_REGULAR_H

#include "tools/rdmanfs/cp/item.h"

/* Returns whether the name now has the copy. It reports its errors. */
bool regular_copy(struct item *item);

#endif
