// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/observer.h"

#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/log.h"

static void created(struct fs_inode *inode)
{
	struct kernel_inode *kernel = kernel_of(inode);

	kernel->generation = inode->generation;
	CDS_INIT_LIST_HEAD(&kernel->queue);
	CDS_INIT_LIST_HEAD(&kernel->reads);
	CDS_INIT_LIST_HEAD(&kernel->writes);
	CDS_INIT_LIST_HEAD(&kernel->lent);
}

static void contents_outdated(struct fs_inode *inode)
{
	if (S_ISDIR(inode->attr.mode))
		kernel_names_recall(inode);
	else
		kernel_of(inode)->outdated = true;
}

static void rights_changed(struct fs_inode *inode)
{
	kernel_of(inode)->refuses = false;
}

static void truncated(struct fs_inode *inode, uint64_t size, bool told)
{
	kernel_of(inode)->dropped = true;
	if (told)
		kernel_size_set(inode, size);
	else
		kernel_size_lost(inode);
}

const struct fs_observer kernel_observer = {
	.inode_size = sizeof(struct kernel_inode),
	.file_size = sizeof(struct kernel_file),
	.created = created,
	.attr_outdated = kernel_attr_recall,
	.contents_outdated = contents_outdated,
	.rights_changed = rights_changed,
	.resizing = kernel_size_overtaken,
	.truncated = truncated,
	.writes_lost = log_lost_writes,
	.renamed = kernel_name_moved,
	.name_leaves_inode = kernel_name_leaves_inode,
	.names_evicted = kernel_names_evict,
};
