/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Daemons that are dying, and the requests that they had read.
 *
 * Each daemon reads from its own clone of the FUSE device, and the kernel fails
 * what is left of a clone's requests when that is closed. But a thread that is
 * taking pages or names from the kernel waits, unkillably, for locks of callers
 * who wait for a daemon, and meanwhile keeps the clone open. So unless those
 * requests can be sent again, the keeper fails them itself.
 */
#ifndef TOOLS_MOUNT_DYING_H
#define TOOLS_MOUNT_DYING_H

#include <stdbool.h>
#include <stdint.h>

struct dying;

/* A new descriptor for the same mount, which does not block; or -errno. */
int device_clone(int device);
/* While no daemon reads. It fails before Linux 6.9. */
int device_resend(int device);

/* Takes both descriptors. The device may be -1. */
void dying_add(struct dying **list, int pid_fd, int device,
	       uint64_t latest_unique, bool fail_requests);
/* No daemon will follow, so they must fail those that nobody has read too. */
void dying_give_up(struct dying *list, uint64_t latest_unique);
/* Returns in how many ms to call it again, or -1 if all have gone. */
int dying_tend(struct dying **list);

#endif
