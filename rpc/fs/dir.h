/* SPDX-License-Identifier: BSD-3-Clause */
/* Open directories, and finding the batch that a listing needs next. */
#ifndef RPC_FS_DIR_H
#define RPC_FS_DIR_H

#include "rpc/fs/listed.h"
#include "rpc/fs/listings.h"
#include "rpc/fs/op.h"

#define FS_DIR_MAX_KEPT 64

/* Under its inode's lock. It keeps its batches, even those no longer true. */
struct fs_dir {
	struct cds_list_head in_cache; /* cache->opens_lock */
	struct fs_inode *inode;
	struct fs_batch *batch;
	struct fs_batch **kept; /* see fs_dir_keep_listing() */
	size_t nr_kept;
	bool kept_are_old; /* it has been rewound since they were true */
	struct fs_listed listed;
	bool rescanning; /* the user's cookie is one that was withdrawn */
	struct rpcrdma_cred cred; /* of the open */
	void *upper; /* the user's */
};

/* How long what a listing brings must last, for its user to look at it all. */
static inline uint64_t fs_dir_margin(const struct fs_cache *cache)
{
	return cache->settings.files.min_ns / 4;
}

/* Checks that op->inode may be listed, with close-to-open consistency. */
void fs_need_listable(struct fs_op *op, fs_step_fn next);
/* After that; NULL without memory. */
struct fs_dir *fs_dir_open(struct fs_op *op);
/* The same for one that an earlier process had open, with its inode held. */
struct fs_dir *fs_dir_create(struct fs_inode *inode,
			     const struct rpcrdma_cred *cred);
/* It holds the inode. */
void fs_dir_close(struct fs_dir *dir);
/* The inode of an open directory that matches, with a reference; or NULL. */
struct fs_inode *fs_dirs_find(struct fs_cache *cache,
			      bool (*match)(const struct fs_dir *dir));

/*
 * For a user that lists from a copy of its own, and may come back with any of
 * its cookies. If the whole listing is cached and is not too long, it keeps
 * that and returns when its last batch was cached. Otherwise it returns 0.
 */
uint64_t fs_dir_keep_listing(struct fs_dir *dir);
void fs_dir_drop_listing(struct fs_dir *dir);

/*
 * Finds what follows op->list.cookie in op->list.dir; set op->list.rewind to
 * see changes since the listing began. That is entry op->list.index of the
 * directory's batch or, if that is its count, nothing. The directory of an
 * operation that has been abandoned may be closed.
 *
 * With op->list.uncached it neither reads nor fills the caches, and leaves the
 * batch's reply in op->list.listing. The user destroys the last of those.
 */
void fs_dir_read(struct fs_op *op, fs_step_fn next);
/* The first index in the batch, from this one on, that has not been listed. */
size_t fs_dir_next(const struct fs_dir *dir, size_t index);

#endif
