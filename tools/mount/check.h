/* SPDX-License-Identifier: BSD-3-Clause */
/* What can be refused without mounting. Each function says why it fails. */
#ifndef TOOLS_MOUNT_CHECK_H
#define TOOLS_MOUNT_CHECK_H

#include "tools/mount/settings.h"

/* Whether the top mount there is one of ours; of that source, unless NULL. */
bool is_mounted(const char *directory, const char *source);
/* The mount point and FUSE, without troubling the server. */
int check_host(const struct settings *settings);
/* For -f: the rest, with one try at the server. Returns the exit status. */
int check_server(const struct settings *settings);
/* The part of that which says whether a daemon could start. */
int check_daemon(const struct settings *settings);

#endif
