/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The listing cache: each batch is the answer to one READDIR. Its entries never
 * change, so whoever has a reference reads them with no lock.
 */
#ifndef RPC_FS_LISTINGS_H
#define RPC_FS_LISTINGS_H

#include <dirent.h>

#include "rpc/fs/inode.h"

struct fs_dirent {
	const char *name;
	uint64_t cookie;
	uint64_t number; /* d_ino */
};

/* Its S_IFMT bits, or 0 if unknown; they are kept in front of the name. */
static inline uint32_t fs_dirent_type(const struct fs_dirent *entry)
{
	return DTTOIF((uint32_t)entry->name[-1]);
}

struct fs_batch {
	struct rdmanfs_cursor start;
	struct rdmanfs_cursor end;
	size_t count;
	bool eof;
	atomic_uint refs;

	/* While it is cached; under cache->listings_lock. */
	struct fs_inode *dir;
	struct cds_lfht_node node;
	struct cds_list_head lru;
	uint64_t cached_at;
	uint64_t used_at;
	size_t bytes;

	/* Under the directory's lock; see dir.c. */
	uint64_t entries_fresh_until;
	uint64_t evicted_names; /* the count, when it last had all of its own */

	struct fs_dirent entries[];
};

/* Returns a reference, or NULL. The caller sets the two cursors. */
struct fs_batch *fs_batch_create(const struct fs_inode *dir,
				 const struct rdmanfs_listing *listing);
void fs_batch_put(struct fs_batch *batch);
/* The index of the entry that follows a cookie, up to count; or -1. */
ssize_t fs_batch_index_after(const struct fs_batch *batch, uint64_t cookie);

/* These two need the directory's lock. */
void fs_listings_add(struct fs_inode *dir, struct fs_batch *batch);
/* Returns a reference to a batch that is still true, or NULL. */
struct fs_batch *fs_listings_find(struct fs_inode *dir,
				  const struct rdmanfs_cursor *start);
/* Drops those that have not been used since then. */
void fs_listings_evict(struct fs_cache *cache, uint64_t time);
void fs_listings_clear(struct fs_cache *cache);

#endif
