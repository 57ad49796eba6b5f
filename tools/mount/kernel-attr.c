// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-attr.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "rpc/fs/attr-cache.h"
#include "tools/common/clock.h"
#include "tools/mount/caller.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/notifier.h"
#include "tools/mount/writeback.h"

/* Each answer can be spoilt by another caller's write or lock. */
#define MAX_SIZE_TRIES 4

static bool will_be_heeded(const struct request *rq,
			   struct kernel_inode *kernel)
{
	return !rq->resent && rq->started > kernel->disturbed_at &&
	       !kernel->drops && cds_list_empty(&kernel->writes);
}

static void note_size(const struct request *rq, struct fs_inode *inode)
{
	struct kernel_inode *kernel = kernel_of(inode);

	node_set_safe_size(inode, inode->attr.size);
	if (!kernel_size_in_doubt(inode) || !rq || !will_be_heeded(rq, kernel))
		return;
	kernel->may_be_long = false;
	/* Without a writer there is a surer way, which the next open takes. */
	if (fs_file_for(inode, FS_WRITES))
		kernel->may_be_short = false;
}

/* Returns whether they will last. */
static bool tell_size_and_times(const struct request *rq,
				struct fs_inode *inode, struct stat *st)
{
	if (kernel_pages_lag(inode)) {
		st->st_size = (off_t)MIN((uint64_t)st->st_size,
					 kernel_of(inode)->safe_size);
		return false;
	}
	note_size(rq, inode);
	/* The times will change when our writes arrive. */
	return !fs_inode_has_writes(inode);
}

double kernel_attr_tell(const struct request *rq, struct fs_inode *inode,
			struct stat *st)
{
	struct kernel_inode *kernel = kernel_of(inode);
	uint64_t now = now_ns();

	fs_inode_stat(inode, st);
	if (inode->link_text)
		st->st_size = (off_t)strlen(inode->link_text);
	if (!is_written_back(inode) && !tell_size_and_times(rq, inode, st))
		return 0;
	if (now >= inode->valid_until || inode->silly_removals)
		return 0;
	kernel->attr_until = inode->valid_until;
	return (double)(inode->valid_until - now) / NS_PER_SEC;
}

void kernel_attr_disturbed(struct fs_inode *inode)
{
	kernel_of(inode)->attr_until = 0;
	kernel_of(inode)->disturbed_at = now_ns();
}

void kernel_attr_recall(struct fs_inode *inode)
{
	if (kernel_of(inode)->attr_until <= now_ns() ||
	    !mount_of(inode)->session)
		return;
	kernel_drop(inode, -1, 0);
	kernel_attr_disturbed(inode);
}

static void doubt_appends(struct fs_inode *inode, uint64_t size)
{
	struct fs_file *file;

	cds_list_for_each_entry(file, &inode->files, in_inode)
		if (size < kernel_file_of(file)->least_size)
			kernel_file_of(file)->least_size = size;
}

/* The kernel has yet to count the writes that we have not answered. */
static uint64_t size_told(const struct fs_inode *inode)
{
	struct kernel_inode *kernel = kernel_of(inode);
	uint64_t size = MIN(inode->attr.size, kernel->safe_size);
	struct request *write;

	cds_list_for_each_entry(write, &kernel->writes, transfer.link)
		if (!write->mapped)
			size = write->transfer.direct ?
				       0 :
				       MIN(size, write->transfer.kernel_offset);
	return size;
}

void kernel_size_overtaken(struct fs_inode *inode, uint64_t size)
{
	struct kernel_inode *kernel = kernel_of(inode);

	if (!kernel_knows(inode) || !S_ISREG(inode->attr.mode))
		return;
	kernel->may_be_short |= size > inode->attr.size;
	kernel->may_be_long |= size < inode->attr.size;
	doubt_appends(inode, MIN(size, size_told(inode)));
}

void kernel_size_lost(struct fs_inode *inode)
{
	kernel_of(inode)->may_be_short = true;
	kernel_of(inode)->may_be_long = true;
	doubt_appends(inode, 0);
}

void kernel_size_set(struct fs_inode *inode, uint64_t size)
{
	struct kernel_inode *kernel = kernel_of(inode);
	struct fs_file *file;

	cds_list_for_each_entry(file, &inode->files, in_inode) {
		uint64_t *least = &kernel_file_of(file)->least_size;

		if (*least != SIZE_NEVER_IN_DOUBT)
			*least = MIN(*least, size);
	}
	node_set_safe_size(inode, size);
	kernel->may_be_short = size < inode->attr.size;
	kernel->may_be_long = size > inode->attr.size;
}

void kernel_size_cut(const struct request *rq, uint64_t size)
{
	struct fs_inode *inode = rq->op.inode;
	struct kernel_inode *kernel = kernel_of(inode);

	if (size < inode->attr.size) {
		kernel->may_be_short = true;
		doubt_appends(inode, MIN(size, size_told(inode)));
		/* Unless a write of ours is the cause, the file has shrunk. */
		if (!fs_inode_has_writes(inode) &&
		    rq->op.sent > inode->updated_at)
			fs_inode_expire(inode);
	} else if (size == inode->attr.size && will_be_heeded(rq, kernel)) {
		kernel->may_be_long = false;
	}
}

bool kernel_size_in_doubt(const struct fs_inode *inode)
{
	return kernel_of(inode)->may_be_short || kernel_of(inode)->may_be_long;
}

static void stat_for_caller(struct fs_op *op)
{
	fs_op_done(op, caller_refresh_file(request_of(op)->pid,
					   mount_of(op)->device,
					   op->inode->number));
}

static void tell_size(struct fs_op *op, int possible)
{
	if (possible <= 0 || op->abandoned ||
	    !kernel_size_in_doubt(op->inode) ||
	    request_of(op)->size_tries++ == MAX_SIZE_TRIES)
		fs_op_resume(op, 0);
	else
		notifier_run(op, NOTIFY_AT_ONCE, stat_for_caller, tell_size);
}

void need_size_told(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	tell_size(op, request_of(op)->pid != 0);
}
