/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeping the caches within their bytes. Names go, least recently used first,
 * and take with them the stubs, rights and listings that only they kept.
 *
 * A name whose inode is in use goes round again, so a directory outlasts what
 * is in it. One whose data the observer has is spared, until half of all are or
 * the rest are in use.
 */
#ifndef RPC_FS_EVICT_H
#define RPC_FS_EVICT_H

#include "rpc/fs/cache.h"

/*
 * Stubs with no name do not count, but have a little room left for them: they
 * are open, or the observer is letting go of them, and no eviction hastens
 * that.
 */
static inline bool fs_cache_is_over(const struct fs_cache *cache)
{
	size_t max = cache->settings.max_bytes;

	return cache->bytes > max - max / 64 + cache->nameless_bytes;
}

/* Within a section (locking.h). */
void fs_cache_evict(struct fs_cache *cache);

#endif
