/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's side of the mount. Each function says why it fails. */
#ifndef TOOLS_MOUNT_SESSION_H
#define TOOLS_MOUNT_SESSION_H

#include "tools/mount/mount.h"

/* Mounts, and answers INIT. Other requests then wait for the workers. */
int session_open(struct mount *mount);
/* Unmounts if that is still to do. */
void session_close(struct mount *mount);

#endif
