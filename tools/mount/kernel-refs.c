// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-refs.h"

#include <sys/param.h>

#include "rpc/fs/names.h"
#include "rpc/fs/setup.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-listings.h"

void kernel_refs_add(struct fs_inode *inode)
{
	if (!node_of(inode->stub)->lookups++)
		fs_stub_pin(inode->stub);
}

/* A listing brings the name back for less than a LOOKUP does. */
static void outdate_listing_of(const struct fs_inode *inode)
{
	struct fs_inode *dir = fs_names_parent(inode);

	if (dir)
		kernel_listing_outdate(dir);
	fs_inode_put(dir);
}

/* Without memory the record stays as it is, which errs on the safe side. */
void kernel_refs_forget(struct fs_stub *stub, uint64_t lookups)
{
	struct node_record *node = stub ? node_of(stub) : NULL;
	struct fs_inode *inode;
	uint64_t had;

	if (!node)
		return;
	inode = fs_stub_inode(stub);
	had = node->lookups;
	fs_hold(inode);
	while (!atomic_compare_exchange_weak(&node->lookups, &had,
					     had - MIN(lookups, had)))
		continue;
	if (had && had <= lookups) {
		if (inode) {
			outdate_listing_of(inode);
			kernel_of(inode)->has_pages = false;
			kernel_size_set(inode, inode->attr.size);
		}
		fs_stub_unpin(stub);
	}
	fs_unhold(inode);
	fs_inode_put(inode);
}

static void forget_wholly(struct fs_stub *stub)
{
	kernel_refs_forget(stub, UINT64_MAX);
}

void kernel_refs_forget_all(struct mount *mount)
{
	fs_stubs_for_each(mount->cache, forget_wholly);
}
