// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-refs.h"

#include <sys/param.h>

#include "rpc/fs/setup.h"
#include "tools/mount/kernel-attr.h"

void kernel_refs_add(struct fs_inode *inode)
{
	if (!kernel_of(inode)->lookups++)
		fs_inode_get(inode);
}

void kernel_refs_forget(struct fs_inode *inode, uint64_t lookups)
{
	struct kernel_inode *kernel = kernel_of(inode);

	fs_hold(inode);
	lookups = MIN(lookups, kernel->lookups);
	kernel->lookups -= lookups;
	if (lookups && !kernel->lookups) {
		kernel->has_pages = false;
		kernel_size_set(inode, inode->attr.size);
		fs_inode_put(inode);
	}
	fs_unhold(inode);
}

static void forget_wholly(struct fs_inode *inode)
{
	kernel_refs_forget(inode, UINT64_MAX);
}

void kernel_refs_forget_all(struct mount *mount)
{
	fs_inodes_for_each(mount->cache, forget_wholly);
}
