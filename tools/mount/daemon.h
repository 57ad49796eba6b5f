/* SPDX-License-Identifier: BSD-3-Clause */
/* A daemon's life, from its start by a keeper until all is freed. */
#ifndef TOOLS_MOUNT_DAEMON_H
#define TOOLS_MOUNT_DAEMON_H

#include <stdbool.h>

/* In ROLE_DAEMON or ROLE_HEIR. Returns the exit status. */
int daemon_main(int argc, char **argv, bool is_heir);

#endif
