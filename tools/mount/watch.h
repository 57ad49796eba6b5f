/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Notices changes to files that stay open. The kernel reads from its pages
 * without asking us, so we look whenever such a file's attributes expire.
 */
#ifndef TOOLS_MOUNT_WATCH_H
#define TOOLS_MOUNT_WATCH_H

#include "tools/mount/mount.h"

/* For the main thread, as often as it likes. */
void watch_open_files(struct mount *mount);

#endif
