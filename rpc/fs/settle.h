/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A close need not be waited for by whoever makes it (the kernel does not wait
 * for RELEASE), yet what follows it expects its locks and its silly name to be
 * gone. So closes, unlocks and removals leave an inode "unsettled" while they
 * last, and a doomed silly name does the same to its directory.
 */
#ifndef RPC_FS_SETTLE_H
#define RPC_FS_SETTLE_H

#include "rpc/fs/op.h"

/* Returns the ticket that settles it again. */
uint64_t fs_unsettle(struct fs_inode *inode);
void fs_settle(struct fs_inode *inode, uint64_t ticket);
/* Waits for those that are under way now. The inode may be NULL. */
void fs_need_settled(struct fs_op *op, struct fs_inode *inode, fs_step_fn next);

#endif
