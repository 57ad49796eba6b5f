/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading the kernel's requests, so that they keep the order that matters. */
#ifndef TOOLS_MOUNT_INTAKE_H
#define TOOLS_MOUNT_INTAKE_H

#include "tools/mount/request.h"

struct batch {
	unsigned int count;
	bool full;
	bool mount_gone;
};

/*
 * Starts the requests that are waiting, up to a batch, whose calls share a
 * doorbell. It calls "on_backlog", unless NULL, if more than those are waiting.
 */
void intake_batch(struct mount *mount, void (*on_backlog)(struct mount *mount),
		  struct batch *batch);
/* Starts one that has been read already, with any intent that it left. */
void intake_one(struct mount *mount, struct fuse_in_header *request,
		struct intent_record *intent);
/* Whether mount->gate lets no request be read now. */
bool intake_is_shut(const struct mount *mount);

#endif
