/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Which names the kernel must not be made to drop. It would unmount what is
 * mounted at or below one, and getcwd(3) would fail in the directory.
 *
 * This reads /proc, for every process and mount namespace that we can see.
 */
#ifndef TOOLS_MOUNT_BUSY_H
#define TOOLS_MOUNT_BUSY_H

#include <stdbool.h>
#include <sys/types.h>

enum {
	BUSY_MOUNTS = 1 << 0,
	BUSY_CURRENT_DIRS = 1 << 1,
};

/* The paths in use on the file system of that device; NULL if it fails. */
char *busy_paths(dev_t device, unsigned int kinds);

/*
 * Whether one may pass through these names, as in "/dir/name/". With NULL for
 * the paths, any may.
 */
bool busy_through(const char *paths, const char *names);

#endif
