/* SPDX-License-Identifier: BSD-3-Clause */
/* A keeper's daemons, one after another. */
#ifndef TOOLS_MOUNT_RESTART_H
#define TOOLS_MOUNT_RESTART_H

#include "tools/mount/kept.h"

/* With -errno it gives the reason in "kept". */
int kept_start(const struct keeper *keeper, enum start_cause cause,
	       struct kept *kept);
/* For one that has attached. */
int kept_give_device(struct keeper *keeper);
/* Kills it if need be, and leaves none. */
void kept_dismiss(struct keeper *keeper, struct kept *kept);
/* As in "was killed by ..."; "size" is that of "text". */
void kept_describe_end(const struct kept *kept, char *text, size_t size);
/* Of one that has gone, as the keeper should pass it on. */
int kept_exit_status(const struct kept *kept);

/* The daemon has yielded, and is dying. */
void restart_after_yield(struct keeper *keeper);
/* It has died, or could not be started. False if the mount is given up. */
bool restart_after_crash(struct keeper *keeper);

#endif
