/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The keeper holds the FUSE device, the ledger and the board, and sees to it
 * that there is a daemon. It has one thread, and never touches the mount or the
 * network. An upgrade leaves it as it is.
 */
#ifndef TOOLS_MOUNT_KEEPER_H
#define TOOLS_MOUNT_KEEPER_H

#include "tools/mount/settings.h"

/*
 * Until the mount has ended; each returns the exit status. Unless "ready_fd" is
 * -1, the first writes a byte there as it goes into the background.
 */
int keeper_mount(const struct settings *settings, char **argv, int ready_fd);
/* In ROLE_KEEPER. */
int keeper_take_over(char **argv);

#endif
