/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The option "writeback". The kernel then takes a regular file's size and times
 * only from the answer that first gives it the inode, and keeps them itself.
 *
 * So once another client has changed a file, the inode is "superseded", and we
 * give the kernel a new one by changing its node id. That waits until nobody
 * has the file open, since two inodes would not share their pages; meanwhile
 * kernel-pages.h keeps the pages true and makes the file grow. But nothing can
 * make it shrink, and the kernel would show zeros, and append, past its end.
 * Then the next open does not wait, and the old descriptors fail with ESTALE.
 *
 * The inode's "safe_size" is the least size that the kernel has.
 */
#ifndef TOOLS_MOUNT_WRITEBACK_H
#define TOOLS_MOUNT_WRITEBACK_H

#include "tools/common/clock.h"
#include "tools/mount/request.h"

static inline bool is_written_back(const struct fs_inode *inode)
{
	return mount_of(inode)->settings->writeback &&
	       S_ISREG(inode->attr.mode);
}

/* Whether it came through an inode that the kernel has been told to replace. */
static inline bool writeback_is_stale(const struct request *rq)
{
	return rq->node != node_id(rq->op.inode);
}

/* Whether the kernel has a size that only a new inode can put right. */
static inline bool writeback_is_too_long(const struct fs_inode *inode)
{
	return is_written_back(inode) &&
	       kernel_of(inode)->safe_size > inode->attr.size;
}

static inline uint64_t writeback_stamp(struct rdmanfs_time time)
{
	return (uint64_t)time.sec * NS_PER_SEC + time.nsec;
}

static inline bool writeback_has_own_mtime(const struct fs_inode *inode)
{
	return is_written_back(inode) &&
	       kernel_of(inode)->mtime != writeback_stamp(inode->attr.mtime);
}

/* Before node_id() goes into an answer that leads to the inode. */
void writeback_give_inode(const struct request *rq, struct fs_inode *inode);
/* Only a LOOKUP can bring a new inode, so it must precede each GETATTR. */
void writeback_limit_name(const struct fs_inode *inode,
			  struct fuse_entry_param *entry);
/*
 * As a file is opened: changes the node id if that is due. The kernel retries
 * an open only once, so during anyone's retry the times are not reason enough.
 */
void writeback_review(const struct request *rq, struct fs_inode *inode);
/* Once the kernel has the file. */
void writeback_opened(const struct fs_file *file);

/* We have stored the byte before "size" in the kernel's pages. */
void writeback_grown(struct fs_inode *inode, uint64_t size);
/* For a WRITE of a stale inode's pages: only its own files hear of it. */
void writeback_lose_write(const struct request *rq);
/*
 * For a READ into pages that has found the end of the file at this size: an
 * error if the kernel would show zeros past it that nobody wrote.
 */
int writeback_check_end(const struct request *rq, uint64_t size);

/*
 * Rewrites op->set as the caller of a SETATTR meant it, which is as nothing if
 * the kernel is only handing over its own times.
 */
void writeback_sift_times(struct request *rq);
/* As that SETATTR succeeds. */
void writeback_attr_set(const struct request *rq);

/* Whether we could keep to the range: the kernel writes whole pages. */
bool writeback_can_lock(const struct fs_op *op);

#endif
