/* SPDX-License-Identifier: BSD-3-Clause */
/* stat(2) and the calls that change attributes, on op->inode. */
#ifndef RPC_FS_ATTR_H
#define RPC_FS_ATTR_H

#include "rpc/fs/op.h"

/* Gets op->inode->attr ready for fs_inode_stat(). */
void fs_getattr(struct fs_op *op, fs_step_fn next);
/*
 * Sets op->set, and gets the attributes ready likewise. With op->file, a size
 * is set with the rights of that open.
 */
void fs_setattr(struct fs_op *op, fs_step_fn next);

#endif
