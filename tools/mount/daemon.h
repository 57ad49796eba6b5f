/* SPDX-License-Identifier: BSD-3-Clause */
/* A mount's life, from an attached export until all is freed. */
#ifndef TOOLS_MOUNT_DAEMON_H
#define TOOLS_MOUNT_DAEMON_H

#include "tools/mount/guard.h"
#include "tools/mount/settings.h"

/*
 * Mounts, calls "ready", serves until it is unmounted or told to stop, and
 * detaches, as it also does on failure. It says why it fails.
 */
int daemon_run(const struct settings *settings, struct rdmanfs *fs,
	       struct guard *guard, void (*ready)(void *context),
	       void *context);

#endif
