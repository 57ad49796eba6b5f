/* SPDX-License-Identifier: BSD-3-Clause */
/* How a daemon reaches the server. Each says why it fails. */
#ifndef TOOLS_MOUNT_ATTACH_H
#define TOOLS_MOUNT_ATTACH_H

#include "tools/mount/mount.h"

/* The first daemon. With "bg" it may call that while it retries. */
int attach_first(const struct mount *mount,
		 void (*go_to_background)(const struct mount *mount),
		 struct rdmanfs **fs);
/* A later one. Only an heir needs the server to answer. */
int attach_again(const struct mount *mount, bool is_heir, struct rdmanfs **fs);

#endif
