/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps the kernel's pages of a file true; see kernel-inode.h. No READ, WRITE
 * or SETATTR may wait for a whole file's pages to go, since their callers hold
 * what that waits for.
 */
#ifndef TOOLS_MOUNT_KERNEL_PAGES_H
#define TOOLS_MOUNT_KERNEL_PAGES_H

#include "tools/mount/request.h"

/* Whether an open file has pages that are known to be false. */
bool kernel_pages_lag(const struct fs_inode *inode);
/* Starts to drop those. */
void kernel_pages_catch_up(struct fs_inode *inode);

/*
 * Drops pages that may be false, and gives the kernel the size if it has too
 * little. That is safe only where nobody here is writing: throughout a file
 * that is not open for writing, and in a range that has just been locked. Give
 * the end of that range, or 0.
 */
void need_true_pages(struct fs_op *op, struct fs_inode *inode,
		     uint64_t locked_end, fs_step_fn next);

/* Has the kernel hand over what was stored through mappings of op->inode. */
void need_mappings_written(struct fs_op *op, fs_step_fn next);

#endif
