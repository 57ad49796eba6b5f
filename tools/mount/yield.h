/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Coming to rest, so that an heir finds nothing under way. Writes are first
 * made stable while callers go on. Then no more requests are read, until all
 * have been answered but those that wait for locks. If that takes too long the
 * callers go on again, and the next try waits longer.
 */
#ifndef TOOLS_MOUNT_YIELD_H
#define TOOLS_MOUNT_YIELD_H

#include "tools/mount/mount.h"

/* The main thread's. Zeroed is not yielding. */
struct yield {
	uint64_t deadline;
	uint64_t paused_at; /* or 0 */
	uint64_t pause_from;
	uint64_t window;
};

enum yield_progress {
	YIELD_UNDER_WAY,
	YIELD_AT_REST, /* for good: the process must exit */
	YIELD_FAILED,
};

void yield_begin(struct mount *mount, struct yield *yield);
/* Every millisecond or so. After YIELD_FAILED it gives the reason. */
enum yield_progress yield_step(struct mount *mount, struct yield *yield,
			       const char **reason);
void yield_cancel(struct mount *mount, struct yield *yield);

#endif
