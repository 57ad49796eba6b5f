/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeping the caches within their bytes. Names go, least recently used first,
 * and take with them the stubs, rights and listings that only they kept.
 *
 * A name whose inode is in use goes round again, so a directory outlasts what
 * is in it. One whose data the observer has is spared, until half of all are.
 */
#ifndef RPC_FS_EVICT_H
#define RPC_FS_EVICT_H

#include "rpc/fs/cache.h"

/*
 * Stubs with no name do not count: they are open, or the observer is letting go
 * of them, and no eviction would hasten that.
 */
static inline bool fs_cache_is_over(const struct fs_cache *cache)
{
	return cache->bytes > cache->settings.max_bytes + cache->nameless_bytes;
}

/* Within a section (locking.h). */
void fs_cache_evict(struct fs_cache *cache);

#endif
