/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The names that the kernel holds.
 *
 * The kernel itself fails mkdir(2), link(2) and O_EXCL on a name that a LOOKUP
 * says exists, and does not mark that LOOKUP. So our cache cannot say that a
 * name exists to anyone who could make it. The kernel's can: it looks a name up
 * before making it, whatever the time-out. But within the time-out it checks no
 * search right, so we lend it only the names that all its callers may see.
 */
#ifndef TOOLS_MOUNT_KERNEL_NAMES_H
#define TOOLS_MOUNT_KERNEL_NAMES_H

#include "tools/mount/names.h"
#include "tools/mount/request.h"

/* Helpers are as in need.h. Finds out whether the directory's can be lent. */
void need_searchers(struct request *rq, struct node *dir, step_fn next);
bool kernel_names_can_be_lent(const struct node *dir);

/* For an answer: the name's time-out in seconds, or 0. */
double kernel_name_lend(struct name *name);
bool kernel_name_is_lent(const struct name *name);
/* After a RENAME of a lent name: the kernel moves the time-out too. */
void kernel_name_moved(struct name *to, bool was_only_loan);
/* Whether the caller may have reached rq->node by a name that was lent. */
bool kernel_may_have_walked_unasked(const struct request *rq);

/* Has the kernel look up all of the directory's names again. */
void kernel_names_recall(struct node *dir);
/* Waits until it will. The wait is bounded, since the caller may hold it up. */
void need_names_recalled(struct request *rq, struct node *dir, step_fn next);

/* Has the kernel let go of these names, which are leaving our cache. */
void kernel_names_evict(struct mount *mount, struct cds_list_head *names);

/* Answers a LOOKUP that failed for a reason which is not the name's. */
void reply_refusal(struct request *rq, int status);

#endif
