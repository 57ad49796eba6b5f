/* SPDX-License-Identifier: BSD-3-Clause */
/* Putting the caches on an attachment, and taking both down. */
#ifndef RPC_FS_SETUP_H
#define RPC_FS_SETUP_H

#include "rpc/fs/stub.h"

/* Any part may be NULL. */
struct fs_user {
	const struct fs_observer *observer;
	void *upper;
	uint64_t (*clock)(void); /* by default CLOCK_MONOTONIC */
};

void fs_settings_from(struct fs_settings *settings,
		      const struct rdmanfs_options *options);

/*
 * Takes over an attachment on which nothing is open. It blocks, to fetch the
 * root's attributes; if it fails, it has detached.
 */
int fs_cache_create(struct rdmanfs *fs, const struct fs_user *user,
		    struct fs_cache **cache);
/*
 * The same after nfs_resume_begin(), with no call; adopt.h follows. It is for
 * the observer to give the root, and other inodes that it knows, their types.
 */
int fs_cache_inherit(struct rdmanfs *fs, const struct fs_user *user,
		     struct fs_cache **cache);
/* Visits each stub, with no lock; it may miss those that are made meanwhile. */
void fs_stubs_for_each(struct fs_cache *cache,
		       void (*visit)(struct fs_stub *stub));
/* Starts to close all that the user has open; wait until nr_ops is 0. */
void fs_cache_close_all(struct fs_cache *cache);
/*
 * Once no operation is left and the user has dropped its references. Returns
 * as rdmanfs_detach().
 */
int fs_cache_detach(struct fs_cache *cache);

#endif
