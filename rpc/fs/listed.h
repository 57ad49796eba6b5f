/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The names that a listing has given out, as hashes. If the server withdraws
 * its cookies, the listing starts again and leaves those out.
 */
#ifndef RPC_FS_LISTED_H
#define RPC_FS_LISTED_H

#include "rpc/fs/cache.h"

struct fs_listed {
	uint64_t *hashes;
	size_t count;
	size_t room;
	size_t sorted; /* these are left out */
	bool incomplete; /* after a seek, or past the cache's limit */
};

void fs_listed_add(struct fs_cache *cache, struct fs_listed *listed,
		   const char *name);
void fs_listed_clear(struct fs_cache *cache, struct fs_listed *listed,
		     bool incomplete);
/* From now on, fs_listed_before() knows all that were added. */
void fs_listed_start_again(struct fs_listed *listed);
bool fs_listed_before(const struct fs_listed *listed, const char *name);

#endif
