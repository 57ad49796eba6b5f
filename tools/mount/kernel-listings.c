// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-listings.h"

#include "tools/common/clock.h"
#include "tools/mount/handles.h"
#include "tools/mount/notifier.h"

/* For listing_until; 0 is for no copy. */
#define LONG_AGO 1

static bool uses_copy(const struct fs_dir *dir)
{
	return record_of_dir(dir) &&
	       (record_of_dir(dir)->flags & HANDLE_USES_LISTING);
}

static bool will_last(const struct fs_inode *dir, uint64_t until)
{
	return now_ns() + fs_dir_margin(dir->cache) < until;
}

/* Whoever is open on an older copy could add to a new one. */
static bool start_copy(struct fs_inode *dir, uint64_t listing)
{
	struct kernel_inode *kernel = kernel_of(dir);

	if (kernel->listers || !will_last(dir, dir->valid_until))
		return false;
	kernel->listing = listing;
	kernel->listing_until = dir->valid_until;
	kernel->listing_begun = false;
	return true;
}

static void set_flags(struct fs_dir *dir, struct fuse_file_info *fi)
{
	struct kernel_inode *kernel = kernel_of(dir->inode);
	uint64_t listing = fs_dir_keep_listing(dir);
	bool current = listing == kernel->listing &&
		       will_last(dir->inode, kernel->listing_until);

	if (!listing || !(current || start_copy(dir->inode, listing))) {
		fs_dir_drop_listing(dir);
		fi->keep_cache = 1; /* it does not use the pages */
		return;
	}
	kernel->listers++;
	record_of_dir(dir)->flags |= HANDLE_USES_LISTING;
	fi->cache_readdir = 1;
	/* Only a READDIR shows that an opener has dropped the old pages. */
	fi->keep_cache = kernel->listing_begun;
}

static void drop_pages(struct fs_op *op)
{
	kernel_drop(op->inode, 0, 0);
	fs_op_done(op, 0);
}

void need_listing_opened(struct fs_op *op, fs_step_fn next)
{
	struct fuse_file_info *fi = &request_of(op)->opened_dir;

	fs_op_push(op, next);
	*fi = (struct fuse_file_info){ .fh = handle_for_dir(request_of(op),
							    op->list.dir) };
	if (!fi->fh) {
		fs_op_resume(op, -ENOMEM);
		return;
	}
	set_flags(op->list.dir, fi);
	if (!fi->keep_cache && mount_of(op)->may_keep_listings)
		notifier_run(op, NOTIFY_AT_ONCE, drop_pages, fs_op_resume);
	else
		fs_op_resume(op, 0);
}

/* Its copy is of no listing that we have, and so is never current. */
void kernel_listing_inherit(struct fs_dir *dir)
{
	if (!uses_copy(dir))
		return;
	kernel_of(dir->inode)->listers++;
	kernel_of(dir->inode)->listing_until = LONG_AGO;
}

void kernel_listing_close(struct fs_dir *dir)
{
	struct fs_inode *inode = dir->inode;

	fs_hold(inode);
	kernel_of(inode)->listers -= uses_copy(dir);
	handle_dir_closed(dir);
	fs_dir_close(dir);
	fs_unhold(inode);
}

/* An empty answer is the end, at which the kernel begins to trust its pages. */
void need_no_false_listing(struct fs_op *op, fs_step_fn next)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	const struct fs_dir *dir = op->list.dir;

	fs_op_push(op, next);
	kernel->listing_begun |= uses_copy(dir);
	if (uses_copy(dir) && op->list.index == dir->batch->count &&
	    (op->inode->entries_changed_at >= kernel->listing ||
	     now_ns() >= kernel->listing_until))
		notifier_run(op, NOTIFY_AT_ONCE, drop_pages, fs_op_resume);
	else
		fs_op_resume(op, 0);
}

void kernel_listing_outdate(struct fs_inode *dir)
{
	_Atomic uint64_t *until = &kernel_of(dir)->listing_until;

	if (*until > LONG_AGO)
		*until = LONG_AGO;
}

static bool is_overdue(const struct fs_dir *dir)
{
	uint64_t until = kernel_of(dir->inode)->listing_until;

	return until && until <= now_ns();
}

static void drop_copy(struct fs_op *op, int status)
{
	struct kernel_inode *kernel = kernel_of(op->inode);

	if (kernel->listing_until > now_ns()) {
		reply_status(op, status);
		return;
	}
	kernel->listing_until = 0;
	notifier_run(op, NOTIFY_IN_TURN, drop_pages, reply_status);
}

void kernel_listings_watch(struct mount *mount)
{
	struct fs_inode *dir;

	while ((dir = fs_dirs_find(mount->cache, is_overdue))) {
		struct request *job = request_create_internal(mount, dir, NULL);

		fs_inode_put(dir);
		if (!job)
			return;
		fs_op_run(&job->op, drop_copy, 0);
	}
}
