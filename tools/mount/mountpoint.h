/* SPDX-License-Identifier: BSD-3-Clause */
/* Mounting and unmounting, which are the keeper's. */
#ifndef TOOLS_MOUNT_MOUNTPOINT_H
#define TOOLS_MOUNT_MOUNTPOINT_H

#include <sys/types.h>

#include "tools/mount/settings.h"

/* Whether the top mount there is one of ours that nothing serves any more. */
bool mountpoint_is_dead(const char *directory);
/*
 * In the place of any such. Returns a descriptor of the FUSE device, or says
 * why it fails.
 */
int mountpoint_mount(const struct settings *settings, dev_t *device);
/*
 * Starts a child that unmounts that device, unless it is busy and "lazy" is not
 * set. The child succeeds if it did.
 */
pid_t mountpoint_unmount(const char *directory, dev_t device, bool lazy);

#endif
