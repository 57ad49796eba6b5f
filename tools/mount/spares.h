/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Spare workers, which sleep until a worker has more than it can do. So a light
 * load wakes one thread, however many there are.
 */
#ifndef TOOLS_MOUNT_SPARES_H
#define TOOLS_MOUNT_SPARES_H

#include "tools/mount/request.h"

/* One that is called takes turns until one finds nothing to do, and returns
 * false. */
int spares_start(struct mount *mount, unsigned int count,
		 bool (*take_turn)(struct mount *mount, unsigned int spare));
pthread_t spares_thread(const struct mount *mount, unsigned int spare);
/* Waits for them. It must come after the other workers have ended. */
void spares_stop(struct mount *mount);

bool spares_can_help(const struct mount *mount);
void spares_call_one(struct mount *mount);

/*
 * With no lock: a long copy, which may be done now or by any worker soon. Only
 * a thread between these two brackets leaves one to others, and the second does
 * those that nobody has taken.
 */
void spares_share(struct fs_op *op, void (*copy)(struct fs_op *op));
void spares_begin_sharing(void);
void spares_end_sharing(struct mount *mount);

#endif
