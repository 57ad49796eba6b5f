/* SPDX-License-Identifier: BSD-3-Clause */
/* The daemon's main thread, while the workers serve. */
#ifndef TOOLS_MOUNT_SUPERVISE_H
#define TOOLS_MOUNT_SUPERVISE_H

#include "tools/mount/workers.h"

/*
 * Until it is unmounted, or told to stop. After yielding it exits. The
 * arguments are for starting another keeper.
 */
void supervise(struct mount *mount, struct workers *workers, int signal_fd,
	       char **argv);

#endif
