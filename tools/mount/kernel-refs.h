/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's references to inodes, which together pin the stub. */
#ifndef TOOLS_MOUNT_KERNEL_REFS_H
#define TOOLS_MOUNT_KERNEL_REFS_H

#include "tools/mount/kernel-inode.h"

/*
 * Under its lock, after node_obtain() and before an answer that names it. If
 * that fails, forget one.
 */
void kernel_refs_add(struct fs_inode *inode);
/* It holds the inode. NULL will do for a stub. */
void kernel_refs_forget(struct fs_stub *stub, uint64_t lookups);
/* Once the session is closed. */
void kernel_refs_forget_all(struct mount *mount);

#endif
