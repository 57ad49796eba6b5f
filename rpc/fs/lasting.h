/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a user whose attachment outlasts its process needs from the layer below:
 * the ledger, in which it keeps records too, and attaching with one.
 */
#ifndef RPC_FS_LASTING_H
#define RPC_FS_LASTING_H

#include "rpc/fs/cache.h"
#include "rpc/nfs/attach/resume.h"
#include "rpc/nfs/write/sweep.h"

static inline bool fs_has_unstable_writes(const struct fs_cache *cache)
{
	return cache->fs->early_writes;
}

/* Starts to make those stable. */
static inline void fs_hurry_writes(const struct fs_cache *cache)
{
	nfs_sweep_urgently(cache->fs);
}

#endif
