/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps the kernel's pages of a file true; see kernel-inode.h. The helpers are
 * as in need.h. No READ, WRITE or SETATTR may wait for a whole file's pages to
 * go, since their callers hold what that waits for.
 */
#ifndef TOOLS_MOUNT_KERNEL_PAGES_H
#define TOOLS_MOUNT_KERNEL_PAGES_H

#include "tools/mount/request.h"

/* Whether an open file has pages that are known to be false. */
bool kernel_pages_lag(const struct node *node);
/* Starts to drop those. */
void kernel_pages_catch_up(struct node *node);

/*
 * Drops pages that may be false, and gives the kernel the size if it has too
 * little. That is safe only where nobody here is writing: throughout a file
 * that is not open for writing, and in a range that has just been locked. Give
 * the end of that range, or 0.
 */
void need_true_pages(struct request *rq, struct node *node, uint64_t locked_end,
		     step_fn next);

/* Has the kernel hand over what was stored through mappings of rq->node. */
void need_mappings_written(struct request *rq, step_fn next);

#endif
