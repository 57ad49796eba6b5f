/* SPDX-License-Identifier: BSD-3-Clause */
/* Which of a remount's options change anything, and whether they may. */
#ifndef TOOLS_MOUNT_CHANGES_H
#define TOOLS_MOUNT_CHANGES_H

#include "tools/common/json.h"
#include "tools/common/mount-table.h"
#include "tools/common/text.h"
#include "tools/mount/settings.h"

struct changes {
	struct rdmanfs_options *wanted; /* all that would then be in effect */
	char for_daemon[TEXT_MAX]; /* a list; empty if the daemon can stay */
};

/*
 * Holds the command line against a mount and its daemon's report. Says what it
 * refuses. The caller destroys changes->wanted, whatever this returns.
 */
int changes_find(const struct settings *settings,
		 const struct mount_entry *mount,
		 const struct json_object *report, struct changes *changes);

#endif
