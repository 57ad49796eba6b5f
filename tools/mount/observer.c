// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/observer.h"

#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/mount/handles.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-listings.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/log.h"
#include "tools/mount/read-ahead.h"
#include "tools/mount/writeback.h"

static bool pack(const struct fs_inode *inode, uint64_t *latest)
{
	const struct kernel_inode *kernel = kernel_of(inode);
	struct kernel_stub *stub = kernel_stub_of(inode->stub);

	stub->has_pages = kernel->has_pages;
	stub->has_attr = kernel->attr_until && kernel->attr_until > now_ns();
	stub->disturbed = kernel->disturbed_at;
	stub->contents_in_doubt = kernel->generation != inode->generation;
	stub->outdated = kernel->outdated;
	stub->superseded = kernel->superseded;
	stub->unseen = kernel->unseen;
	*latest = MAX(*latest, kernel->disturbed_at);
	if (S_ISREG(inode->attr.mode) && kernel_knows(inode) &&
	    (kernel_size_in_doubt(inode) || writeback_has_own_mtime(inode) ||
	     kernel->safe_size != inode->attr.size))
		return false;
	return (!stub->has_attr || kernel->attr_until <= inode->valid_until) &&
	       kernel->acl == ACL_UNKNOWN && !kernel->refuses;
}

static void unpacked(struct fs_inode *inode)
{
	const struct kernel_stub *stub = kernel_stub_of(inode->stub);
	struct kernel_inode *kernel = kernel_of(inode);

	kernel->has_pages = stub->has_pages;
	kernel->attr_until = stub->has_attr ? inode->valid_until : 0;
	kernel->disturbed_at = stub->disturbed ? inode->updated_at : 0;
	kernel->generation = stub->contents_in_doubt ? 0 : inode->generation;
	kernel->outdated = stub->outdated;
	kernel->superseded = stub->superseded;
	kernel->unseen = stub->unseen;
	kernel->mtime = writeback_stamp(inode->attr.mtime);
	kernel->safe_size = inode->attr.size;
	CDS_INIT_LIST_HEAD(&kernel->queue);
	CDS_INIT_LIST_HEAD(&kernel->reads);
	CDS_INIT_LIST_HEAD(&kernel->writes);
	CDS_INIT_LIST_HEAD(&kernel->lent);
	CDS_INIT_LIST_HEAD(&kernel->absent);
	node_unpacked(inode);
}

static void contents_outdated(struct fs_inode *inode)
{
	if (S_ISDIR(inode->attr.mode))
		kernel_names_recall(inode);
	else
		kernel_of(inode)->outdated = true;
	if (is_written_back(inode))
		kernel_of(inode)->superseded = true;
	read_ahead_discard(inode);
}

static void contents_doubted(struct fs_inode *inode)
{
	if (!S_ISDIR(inode->attr.mode))
		return;
	kernel_listing_outdate(inode);
	kernel_absences_recall(inode);
}

static void rights_changed(struct fs_inode *inode)
{
	kernel_of(inode)->refuses = false;
}

static void truncated(struct fs_inode *inode, uint64_t size, bool told)
{
	kernel_of(inode)->dropped = true;
	kernel_of(inode)->cut = true;
	read_ahead_discard(inode);
	if (told)
		kernel_size_set(inode, size);
	else
		kernel_size_lost(inode);
}

static void released(struct fs_inode *inode)
{
	if (!fs_file_for(inode, FS_READS))
		read_ahead_discard(inode);
}

/* The kernel drops an inode's pages with its last name. */
static bool has_data(const struct fs_stub *stub)
{
	return kernel_stub_of(stub)->has_pages;
}

const struct fs_observer kernel_observer = {
	.stub_size = sizeof(struct kernel_stub),
	.inode_size = sizeof(struct kernel_inode),
	.file_size = sizeof(struct kernel_file),
	.pack = pack,
	.unpacked = unpacked,
	.stub_made = node_stub_made,
	.stub_freed = node_stub_freed,
	.write_failed = node_write_failed,
	.attr_outdated = kernel_attr_recall,
	.contents_outdated = contents_outdated,
	.contents_doubted = contents_doubted,
	.rights_changed = rights_changed,
	.resizing = kernel_size_overtaken,
	.truncated = truncated,
	.released = released,
	.closed = handle_file_closed,
	.writes_lost = log_lost_writes,
	.renamed = kernel_name_moved,
	.has_data = has_data,
	.name_leaves_inode = kernel_name_leaves_inode,
	.names_evicted = kernel_names_evict,
};
