// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/evict.h"

#include <sys/param.h>

#include "rpc/fs/listings.h"
#include "rpc/fs/names.h"

/* Many go at once, since the observer's work for each round can be long. */
#define ROUNDS_TO_EMPTY 32
#define MAX_ROUND 4096
#define BYTES_PER_NAME 400

static size_t round_size(const struct fs_cache *cache)
{
	return MIN(cache->settings.max_bytes / BYTES_PER_NAME / ROUNDS_TO_EMPTY,
		   MAX_ROUND);
}

/* "unseen" counts down cache->names; past that, only those in use are left. */
static struct fs_name *oldest_name(struct fs_cache *cache, size_t *unseen)
{
	bool spared = cache->nr_spared > cache->nr_names / 2 ||
		      (cache->nr_spared && !*unseen) ||
		      cds_list_empty(&cache->names);

	*unseen -= !spared && *unseen;
	return cds_list_first_entry(spared ? &cache->spared : &cache->names,
				    struct fs_name, lru);
}

/* Where it goes if it is to stay, or NULL. */
static struct cds_list_head *refuge_of(struct fs_cache *cache,
				       const struct fs_name *name)
{
	if (!name->stub)
		return NULL;
	if (fs_stub_is_used(name->stub))
		return &cache->names;
	if (!name->spared && cache->observer->has_data &&
	    cache->observer->has_data(name->stub))
		return &cache->spared;
	return NULL;
}

/* Returns when the latest of them was set. */
static uint64_t evict_round_locked(struct fs_cache *cache, size_t count)
{
	/* All may be in use: renames by other clients can leave a circle. */
	size_t reprieves = cache->nr_names;
	size_t unseen = cache->nr_names - cache->nr_spared;
	uint64_t latest = 0;
	CDS_LIST_HEAD(evicted);

	cache->evicted_names += count;
	while (count) {
		struct fs_name *name = oldest_name(cache, &unseen);
		struct cds_list_head *refuge =
			reprieves ? refuge_of(cache, name) : NULL;

		fs_name_move_locked(name, refuge ?: &evicted);
		if (refuge) {
			reprieves--;
		} else {
			latest = MAX(latest, name->set_at);
			count--;
		}
	}
	fs_notify(cache, names_evicted, cache, &evicted);
	fs_names_destroy_locked(cache, &evicted);
	return latest;
}

/* Open files alone can fill the caches, and a walk still needs some names. */
static bool must_evict(const struct fs_cache *cache)
{
	return fs_cache_is_over(cache) &&
	       cache->nr_names > 2 * round_size(cache);
}

void fs_cache_evict(struct fs_cache *cache)
{
	while (must_evict(cache)) {
		uint64_t latest = 0;

		fs_names_lock(cache);
		if (must_evict(cache))
			latest = evict_round_locked(cache, round_size(cache));
		fs_names_unlock(cache);
		fs_listings_evict(cache, latest);
	}
}
