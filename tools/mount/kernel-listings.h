/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The listings that the kernel holds.
 *
 * It fills a directory's pages from our answers, and once it has seen the end
 * it lists from them without asking, even after a rewind. So it may hold only a
 * copy of a listing that we have whole, and only while the names and attributes
 * that came with that last. Each OPENDIR still reaches us, and says whether the
 * copy is to be kept; under a directory that stays open, we drop it ourselves.
 */
#ifndef TOOLS_MOUNT_KERNEL_LISTINGS_H
#define TOOLS_MOUNT_KERNEL_LISTINGS_H

#include "rpc/fs/dir.h"
#include "tools/mount/request.h"

/* For op->list.dir: sets the request's opened_dir. Close it after a failure. */
void need_listing_opened(struct fs_op *op, fs_step_fn next);
/* For one that an earlier daemon opened, with its inode held. */
void kernel_listing_inherit(struct fs_dir *dir);
/* In the place of fs_dir_close(). It holds the inode. */
void kernel_listing_close(struct fs_dir *dir);
/* After fs_dir_read(), and before the answer. */
void need_no_false_listing(struct fs_op *op, fs_step_fn next);

/* With any lock or none: the copy, or the names that came with it, will not do.
 */
void kernel_listing_outdate(struct fs_inode *dir);
/* For the main thread: drops such copies of directories that are open. */
void kernel_listings_watch(struct mount *mount);

#endif
