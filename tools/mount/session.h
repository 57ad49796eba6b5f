/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's side of the mount. Each function says why it fails. */
#ifndef TOOLS_MOUNT_SESSION_H
#define TOOLS_MOUNT_SESSION_H

#include "tools/mount/mount.h"

/* Takes the descriptor, and answers INIT if that is still to do. */
int session_open(struct mount *mount, int device);
void session_close(struct mount *mount);

#endif
