/* SPDX-License-Identifier: BSD-3-Clause */
/* The end of a mount: saving what can be saved, in bounded time. */
#ifndef TOOLS_MOUNT_LEAVE_H
#define TOOLS_MOUNT_LEAVE_H

#include "tools/mount/workers.h"

/*
 * Fails the callers, stops the threads, and ends every request. It
 * takes a mount that was only partly set up, with no workers.
 */
void leave(struct mount *mount, struct workers *workers);

#endif
