// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/listings.h"

#include <stdlib.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/fs/attr-cache.h"

/* Of the caches' bytes. Beside its names, a listing needs about a tenth. */
#define MAX_SHARE 4

struct key {
	const struct fs_inode *dir;
	uint64_t cookie;
};

static uint64_t entry_number(const struct fs_inode *dir,
			     const struct rdmanfs_entry *entry)
{
	struct rdmanfs_attr guess = { .fsid = dir->attr.fsid,
				      .fileid = entry->fileid };

	return fs_inode_number(dir->cache, entry->attr ? entry->attr : &guess);
}

struct fs_batch *fs_batch_create(const struct fs_inode *dir,
				 const struct rdmanfs_listing *listing)
{
	const struct rdmanfs_entry *entry;
	size_t bytes = sizeof(struct fs_batch), count = 0;
	struct fs_batch *batch;
	char *text;

	for (; (entry = rdmanfs_listing_entry(listing, count)); count++)
		bytes += sizeof(struct fs_dirent) + 1 + strlen(entry->name) + 1;
	batch = calloc(1, bytes);
	if (!batch)
		return NULL;
	batch->bytes = fs_heap_size(bytes) + NFS_TABLE_BYTES_PER_NODE;
	batch->count = count;
	batch->eof = rdmanfs_listing_eof(listing);
	atomic_init(&batch->refs, 1);

	text = (char *)&batch->entries[count];
	for (size_t i = 0; i < count; i++) {
		entry = rdmanfs_listing_entry(listing, i);
		*text++ = (char)(entry->attr ? IFTODT(entry->attr->mode) : 0);
		batch->entries[i] = (struct fs_dirent){
			.name = text,
			.cookie = entry->cookie,
			.number = entry_number(dir, entry),
		};
		text = stpcpy(text, entry->name) + 1;
	}
	return batch;
}

void fs_batch_put(struct fs_batch *batch)
{
	if (batch && !--batch->refs)
		free(batch);
}

ssize_t fs_batch_index_after(const struct fs_batch *batch, uint64_t cookie)
{
	if (cookie == batch->start.cookie)
		return 0;
	for (size_t i = 0; i < batch->count; i++)
		if (batch->entries[i].cookie == cookie)
			return (ssize_t)i + 1;
	return -1;
}

static unsigned long hash_of(const struct fs_inode *dir, uint64_t cookie)
{
	return nfs_table_hash(&cookie, sizeof(cookie), (uintptr_t)dir);
}

static int has_key(struct cds_lfht_node *node, const void *context)
{
	const struct fs_batch *batch =
		caa_container_of(node, struct fs_batch, node);
	const struct key *key = context;

	return batch->dir == key->dir && batch->start.cookie == key->cookie;
}

static struct fs_batch *find_locked(const struct fs_inode *dir, uint64_t cookie)
{
	struct cds_lfht_node *node =
		nfs_table_find(&dir->cache->batch_table, hash_of(dir, cookie),
			       has_key, &(struct key){ dir, cookie });

	return node ? caa_container_of(node, struct fs_batch, node) : NULL;
}

/* A batch keeps its directory from being evicted, too. */
static size_t weight_of(const struct fs_batch *batch)
{
	return batch->bytes + sizeof(*batch->dir) +
	       fs_stub_bytes(batch->dir->stub);
}

static void remove_locked(struct fs_cache *cache, struct fs_batch *batch)
{
	nfs_table_remove(&cache->batch_table, &batch->node);
	cds_list_del(&batch->lru);
	cache->listing_bytes -= weight_of(batch);
	cache->bytes -= batch->bytes;
	fs_inode_put(batch->dir);
	fs_batch_put(batch);
}

static void shrink_locked(struct fs_cache *cache, size_t bytes)
{
	struct fs_batch *batch, *next;

	cds_list_for_each_entry_safe(batch, next, &cache->batches, lru) {
		if (cache->listing_bytes <= bytes)
			break;
		remove_locked(cache, batch);
	}
}

void fs_listings_add(struct fs_inode *dir, struct fs_batch *batch)
{
	struct fs_cache *cache = dir->cache;
	struct fs_batch *old;

	pthread_mutex_lock(&cache->listings_lock);
	old = find_locked(dir, batch->start.cookie);
	if (old)
		remove_locked(cache, old);
	batch->refs++;
	batch->dir = fs_inode_get(dir);
	batch->cached_at = fs_now(cache);
	batch->used_at = batch->cached_at;
	nfs_table_add(&cache->batch_table, hash_of(dir, batch->start.cookie),
		      &batch->node);
	cds_list_add_tail(&batch->lru, &cache->batches);
	cache->listing_bytes += weight_of(batch);
	cache->bytes += batch->bytes;
	shrink_locked(cache, cache->settings.max_bytes / MAX_SHARE);
	pthread_mutex_unlock(&cache->listings_lock);
}

/* The whole cursor counts, or cookies that loop would go unnoticed. */
static bool will_do(const struct fs_batch *batch,
		    const struct rdmanfs_cursor *start)
{
	return !memcmp(&batch->start, start, sizeof(*start)) &&
	       batch->cached_at > batch->dir->entries_changed_at;
}

struct fs_batch *fs_listings_find(struct fs_inode *dir,
				  const struct rdmanfs_cursor *start)
{
	struct fs_cache *cache = dir->cache;
	struct fs_batch *batch;

	pthread_mutex_lock(&cache->listings_lock);
	batch = find_locked(dir, start->cookie);
	if (batch && will_do(batch, start)) {
		cds_list_del(&batch->lru);
		cds_list_add_tail(&batch->lru, &cache->batches);
		batch->used_at = fs_now(cache);
		batch->refs++;
	} else {
		batch = NULL;
	}
	pthread_mutex_unlock(&cache->listings_lock);
	return batch;
}

void fs_listings_evict(struct fs_cache *cache, uint64_t time)
{
	struct fs_batch *batch, *next;

	pthread_mutex_lock(&cache->listings_lock);
	cds_list_for_each_entry_safe(batch, next, &cache->batches, lru) {
		if (batch->used_at > time)
			break;
		remove_locked(cache, batch);
	}
	pthread_mutex_unlock(&cache->listings_lock);
}

void fs_listings_clear(struct fs_cache *cache)
{
	pthread_mutex_lock(&cache->listings_lock);
	shrink_locked(cache, 0);
	pthread_mutex_unlock(&cache->listings_lock);
}
