/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The names that the kernel holds.
 *
 * The kernel itself fails mkdir(2), link(2) and O_EXCL on a name that a LOOKUP
 * says exists, and does not mark that LOOKUP. So our cache cannot say that a
 * name exists to anyone who could make it. The kernel's can: it looks a name up
 * before making it, whatever the time-out. But within the time-out it checks no
 * search right, so we lend it only the names that all its callers may see.
 * A name's absence is lent likewise, since making it then comes to us.
 */
#ifndef TOOLS_MOUNT_KERNEL_NAMES_H
#define TOOLS_MOUNT_KERNEL_NAMES_H

#include "tools/mount/request.h"

/* Finds out whether the names in op->inode can be lent. */
void need_searchers(struct fs_op *op, fs_step_fn next);
bool kernel_names_can_be_lent(const struct fs_inode *dir);

/* For an answer that it leads to this inode, or to none: its time-out, or 0. */
double kernel_name_lend(struct fs_inode *dir, const char *text,
			struct fs_inode *inode);
/*
 * Whether the caller may have reached its inode by a name that was lent. If
 * only by one, gives a copy of that and a reference to its directory.
 */
bool kernel_may_have_walked_unasked(const struct request *rq, char **text,
				    struct fs_inode **dir);

/* Has all of the directory's names looked up again. */
void kernel_names_recall(struct fs_inode *dir);
/*
 * Before the answer to a call that was to make a name. The name may be there
 * even if the kernel hears of a failure, so it must not go on thinking it
 * absent.
 */
void kernel_name_tried(const struct request *rq, struct fs_inode *dir,
		       const char *text, int status);
/* Waits until they are. The wait is bounded, since the caller may hold it up.
 */
void need_names_recalled(struct fs_op *op, struct fs_inode *dir,
			 fs_step_fn next);
/*
 * Likewise, for an OPENDIR. An eviction's notice that came after the listing
 * would cost a LOOKUP, so it waits for those too, and puts off further ones.
 */
void need_names_settled(struct fs_op *op, fs_step_fn next);

/* For the observer */

void kernel_absences_recall(struct fs_inode *dir);
/* The kernel moves a name's time-out with it. */
void kernel_name_moved(struct fs_inode *dir, const char *name,
		       struct fs_inode *to_dir, const char *to_name);
void kernel_name_leaves_inode(const struct fs_name *name);
/* Has the kernel let go of these names too. */
void kernel_names_evict(struct fs_cache *cache, struct cds_list_head *names);

/* The last step of a LOOKUP that failed for a reason which is not the name's.
 */
void reply_refusal(struct fs_op *op, int status);

#endif
