/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The copy of a directory. It is open to its owner while it is being filled,
 * and gets its mode and times when the last item in it is done.
 */
#ifndef TOOLS_RDMANFS_CP_FOLDER_H
#define TOOLS_RDMANFS_CP_FOLDER_H

#include "tools/rdmanfs/cp/item.h"

/*
 * Opens the source, and makes or opens the copy. NULL after an error, which it
 * has reported. The folder is lent the item until it is finished.
 */
struct folder *folder_open(struct item *item);
/* Also frees it. */
void folder_finish(struct folder *folder);

#endif
