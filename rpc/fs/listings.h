/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The listing cache: each batch is the answer to one READDIR. Its entries never
 * change, so whoever has a reference reads them with no lock.
 */
#ifndef RPC_FS_LISTINGS_H
#define RPC_FS_LISTINGS_H

#include "rpc/fs/inode.h"

struct fs_dirent {
	const char *name;
	uint64_t cookie;
	uint64_t number; /* d_ino */
	uint32_t mode; /* 0 if unknown */
};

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
	size_t bytes;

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
void fs_listings_clear(struct fs_cache *cache);

#endif
