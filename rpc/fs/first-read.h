/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A small file's data, which came with its OPEN and serves the first read. It
 * is used only while the delegation that came with it lasts, and we have not
 * written to the file. All here needs the inode's lock.
 */
#ifndef RPC_FS_FIRST_READ_H
#define RPC_FS_FIRST_READ_H

#include "rpc/fs/inode.h"

#define FS_FIRST_READ_MAX (32U << 10)

struct fs_first_read;

/* Gives an OPEN room for so much data, if that is little; else NULL. */
struct fs_first_read *fs_first_read_create(struct fs_cache *cache,
					   uint64_t size,
					   struct nfs_open_extras *extras);
/* After the OPEN, which won that delegation or 0. It may drop *first. */
void fs_first_read_fill(struct fs_inode *inode, struct fs_first_read **first,
			const struct nfs_open_extras *extras,
			unsigned int delegation);
/* Returns the count, or -ENODATA if the server must be asked. It may drop it.
 */
int fs_first_read_take(struct fs_inode *inode, struct fs_first_read **first,
		       void *buffer, size_t size, uint64_t offset);
/* Needs no lock. *first may be NULL, and is afterwards. */
void fs_first_read_drop(struct fs_cache *cache, struct fs_first_read **first);

static inline struct fs_first_read *
fs_first_read_move(struct fs_first_read **from)
{
	struct fs_first_read *first = *from;

	*from = NULL;
	return first;
}

#endif
