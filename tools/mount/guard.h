/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A small process that sees to it that a killed daemon dies. A thread of ours
 * that is taking pages or names from the kernel waits, unkillably, for locks of
 * callers who wait for us, and meanwhile it keeps /dev/fuse open. So when the
 * daemon's main thread ends, the guard fails every request until it has gone.
 */
#ifndef TOOLS_MOUNT_GUARD_H
#define TOOLS_MOUNT_GUARD_H

#include <stdint.h>

struct guard;

/* On the main thread, before there are others. It says why it fails. */
int guard_start(struct guard **guard);
/* Gives it the device, which it then keeps open too. */
int guard_watch(struct guard *guard, int fuse_fd);
/* For each request that is read. */
void guard_note(struct guard *guard, uint64_t unique);
/* Ends the process; it may be called again. */
void guard_stop(struct guard *guard);
void guard_destroy(struct guard *guard);

#endif
