/* SPDX-License-Identifier: BSD-3-Clause */
/* A thread for each connection, which serves that and /dev/fuse. */
#ifndef TOOLS_MOUNT_WORKERS_H
#define TOOLS_MOUNT_WORKERS_H

#include "tools/mount/mount.h"

struct workers;

/* They wake the main thread on an interrupt, and when the session has ended. */
int mount_workers_start(struct mount *mount, struct workers **workers);
/* For the main thread to call now and then; see placement.h. */
void mount_workers_place(struct workers *workers);
bool mount_workers_session_ended(const struct workers *workers);
void mount_workers_stop(struct workers *workers);

#endif
