/* SPDX-License-Identifier: BSD-3-Clause */
/* A stall is a time with no connection to the server, or no daemon to ask. */
#ifndef TOOLS_MOUNT_STALLS_H
#define TOOLS_MOUNT_STALLS_H

#include "tools/mount/mount.h"

/* After a change to mount->lost_at or mount->gate; with no lock. */
void stalls_review(struct mount *mount);
/* Sets mount->lost_at by the connections: no event tells of their first try. */
void stalls_look_at_connections(struct mount *mount);

#endif
