/* SPDX-License-Identifier: BSD-3-Clause */
/* Taking over a mount from the ledger, in two steps around making its cache. */
#ifndef TOOLS_MOUNT_INHERIT_H
#define TOOLS_MOUNT_INHERIT_H

#include "tools/mount/link.h"
#include "tools/mount/mount.h"

/* After a failure the daemon can only exit. */
int inherit_ledger(struct mount *mount, struct rdmanfs *fs);
/* With a session and a notifier, and no workers yet. */
int inherit_callers(struct mount *mount, enum request_fate fate);

#endif
