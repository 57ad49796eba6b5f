/* SPDX-License-Identifier: BSD-3-Clause */
/* Changes the options of a mount that exists. */
#ifndef TOOLS_MOUNT_REMOUNT_H
#define TOOLS_MOUNT_REMOUNT_H

#include "tools/mount/settings.h"

/* With -f it only checks. Says why it fails, and returns the exit status. */
int remount(const struct settings *settings);

#endif
