/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The names that a listing has given out, as hashes. If the server withdraws
 * its cookies, the listing starts again and leaves those out.
 */
#ifndef TOOLS_MOUNT_LISTED_H
#define TOOLS_MOUNT_LISTED_H

#include "tools/mount/mount.h"

struct listed {
	uint64_t *hashes;
	size_t count;
	size_t room;
	size_t sorted; /* these are left out */
	bool incomplete; /* after a seek, or past the mount's limit */
};

void listed_add(struct mount *mount, struct listed *listed, const char *name);
void listed_clear(struct mount *mount, struct listed *listed, bool incomplete);
/* From now on, listed_before() knows all that were added. */
void listed_start_again(struct listed *listed);
bool listed_before(const struct listed *listed, const char *name);

#endif
