// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/writeback.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/attr-cache.h"
#include "tools/mount/handles.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/log.h"
#include "tools/mount/retries.h"

static void change_node_id(struct fs_inode *inode)
{
	kernel_of(inode)->unseen = true;
	node_note(inode);
	node_of(inode->stub)->incarnation++;
	kernel_of(inode)->has_pages = false;
}

/* A new node id would fail an open that has no try left. */
static bool is_due_for_new_id(const struct request *rq,
			      const struct fs_inode *inode)
{
	const struct kernel_inode *kernel = kernel_of(inode);

	return kernel->superseded &&
	       (writeback_is_too_long(inode) ||
		!(kernel->last_tries || retry_by_another_is_due(rq, inode)));
}

void writeback_give_inode(const struct request *rq, struct fs_inode *inode)
{
	struct kernel_inode *kernel = kernel_of(inode);

	if (!is_written_back(inode))
		return;
	if (!inode->opens && is_due_for_new_id(rq, inode))
		change_node_id(inode);
	if (kernel_knows(inode) && !kernel->unseen)
		return;
	kernel->unseen = false;
	kernel->superseded = false;
	kernel->mtime = writeback_stamp(inode->attr.mtime);
	kernel_size_set(inode, inode->attr.size);
	node_note(inode);
}

void writeback_limit_name(const struct fs_inode *inode,
			  struct fuse_entry_param *entry)
{
	if (!is_written_back(inode))
		return;
	entry->entry_timeout =
		kernel_of(inode)->superseded ?
			0 :
			MIN(entry->entry_timeout, entry->attr_timeout);
}

void writeback_review(const struct request *rq, struct fs_inode *inode)
{
	if (writeback_is_too_long(inode) ||
	    (is_due_for_new_id(rq, inode) && !fs_file_for(inode, 0)))
		change_node_id(inode);
}

void writeback_opened(const struct fs_file *file)
{
	struct kernel_inode *kernel = kernel_of(file->inode);

	kernel_file_of(file)->node = node_id(file->inode);
	kernel->has_pages |= fs_file_for(file->inode, FS_WRITES) != NULL;
	/* Such writes leave its times as they were. */
	kernel->superseded |= kernel_file_of(file)->uncached;
}

void writeback_grown(struct fs_inode *inode, uint64_t size)
{
	struct kernel_inode *kernel = kernel_of(inode);

	node_set_safe_size(inode, MAX(kernel->safe_size, size));
	/* The byte may have come after the truncation, and undone it. */
	if (kernel->cut)
		change_node_id(inode);
}

void writeback_lose_write(const struct request *rq)
{
	struct fs_file *file;

	if (!kernel_file_of(rq->op.file)->lost_writes)
		log_lost_writes(rq->op.inode, -ESTALE);
	cds_list_for_each_entry(file, &rq->op.inode->files, in_inode)
		if (kernel_file_of(file)->node == rq->node) {
			kernel_file_of(file)->lost_writes = true;
			handle_note(file);
		}
}

/* The kernel takes a short answer for a hole, which its own pages may end. */
int writeback_check_end(const struct request *rq, uint64_t size)
{
	struct fs_inode *inode = rq->op.inode;
	int error;

	if (size < inode->attr.size && !fs_inode_has_writes(inode) &&
	    rq->op.sent > MAX(inode->updated_at, inode->modified_at))
		fs_inode_outdate(inode);
	else if (!writeback_is_too_long(inode))
		return 0;
	/* A failed write is the likelier cause. */
	return nfs_inode_errors(inode->base, &error) ? error : -ESTALE;
}

/*
 * After writes it names an open file, which utimensat(2) never does. After a
 * link, a rename or a removal it does not, but gives the mtime that it has: the
 * one that we last heard of, or the server's if it has made the inode anew.
 */
static bool only_hands_over_times(const struct request *rq, uint64_t mtime)
{
	const struct fs_inode *inode = rq->op.inode;

	if (writeback_is_stale(rq))
		return rq->setattr.names_file;
	return rq->op.set.which == RDMANFS_SET_MTIME &&
	       (rq->setattr.names_file || mtime == kernel_of(inode)->mtime ||
		(mtime == writeback_stamp(inode->attr.mtime) &&
		 !fs_inode_has_writes(inode)));
}

/* The server sets the times by itself, and lets only an owner choose them. */
void writeback_sift_times(struct request *rq)
{
	struct fs_op *op = &rq->op;
	uint64_t mtime = writeback_stamp(op->set.attr.mtime);

	if (!(op->set.which & RDMANFS_SET_MTIME))
		return;
	rq->setattr.has_mtime = true;
	if (only_hands_over_times(rq, mtime) ||
	    (op->set.which & RDMANFS_SET_SIZE))
		op->set.which &= ~RDMANFS_SET_MTIME;
	else if (mtime == writeback_stamp(op->set.attr.ctime))
		op->set.which ^= RDMANFS_SET_MTIME | RDMANFS_SET_MTIME_NOW;
}

void writeback_attr_set(const struct request *rq)
{
	const struct fs_op *op = &rq->op;

	if (rq->setattr.has_mtime)
		kernel_of(op->inode)->mtime =
			writeback_stamp(op->set.attr.mtime);
	if (rq->setattr.truncates)
		kernel_size_set(op->inode, op->set.attr.size);
	node_note(op->inode);
}

bool writeback_can_lock(const struct fs_op *op)
{
	const struct rdmanfs_lock *range = &op->locking.range;

	return range->type != F_WRLCK ||
	       !((range->offset | range->length) % (uint64_t)getpagesize());
}
