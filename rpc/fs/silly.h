/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Silly rename. A server forgets a file with its last name, so an open file is
 * moved to a ".nfs" name instead, which is removed after the last close.
 */
#ifndef RPC_FS_SILLY_H
#define RPC_FS_SILLY_H

#include "rpc/fs/op.h"
#include "rpc/nfs/ledger/records.h"

/* Whether the inode must keep this name, and whether it needs another. */
bool fs_silly_name_is(const struct fs_inode *inode, const struct fs_inode *dir,
		      const char *name);
bool fs_silly_name_needed(const struct fs_inode *inode);

/*
 * Moves op->victim aside. On success op->hide.silly is set, and one of the two
 * below must follow.
 */
void fs_silly_hide(struct fs_op *op, struct fs_inode *dir, const char *name,
		   fs_step_fn next);
void fs_silly_keep(struct fs_op *op);
void fs_silly_restore(struct fs_op *op, fs_step_fn next);

/*
 * After a change to the inode's opens or files: removes the name if it is time.
 * It may hold another inode in passing.
 */
void fs_silly_review(struct fs_inode *inode);

/*
 * An earlier process's names. One that made way for a rename is the file's only
 * name unless that succeeds, so the user adopts it then, or else removes its
 * record and leaves the name.
 */
int fs_silly_adopt_all(struct fs_cache *cache);
int fs_silly_adopt(struct fs_cache *cache, struct ledger_silly_name *record);

static inline bool
fs_silly_awaits_rename(const struct ledger_silly_name *record)
{
	return record->makes_way && !record->exists;
}

#endif
