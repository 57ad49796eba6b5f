/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Threads for what can block: taking things out of the kernel's caches waits
 * for locks that callers hold while they wait for us, so no worker may do it.
 * One such call may wait for a request that waits for another, so they do not
 * share a thread.
 */
#ifndef TOOLS_MOUNT_NOTIFIER_H
#define TOOLS_MOUNT_NOTIFIER_H

#include "tools/mount/request.h"

enum notifier_pace {
	NOTIFY_AT_ONCE,
	NOTIFY_IN_TURN, /* once one of a few threads is free */
};

int notifier_create(struct mount *mount);
/* Takes no more work; false until the last has ended. */
bool notifier_stop(struct notifier *notifier);
/* Once notifier_stop() has returned true, or if there never was any work. */
void notifier_destroy(struct notifier *notifier);

/*
 * A call, for a request: "work" runs with no lock, and calls fs_op_done()
 * once. If it cannot run, the next step gets an error.
 */
void notifier_run(struct fs_op *op, enum notifier_pace pace,
		  void (*work)(struct fs_op *op), fs_step_fn next);

/*
 * For work: returns once the workers have taken up every request that the
 * kernel has queued so far. The inode is any that the kernel has.
 */
void notifier_await_workers(struct notifier *notifier, fuse_ino_t id);
/* For a worker that has read the mark which that puts in the queue. */
void notifier_mark_seen(struct notifier *notifier, uint64_t unique);
bool notifier_is_busy(const struct notifier *notifier);

#endif
