/* SPDX-License-Identifier: BSD-3-Clause */
/* One step of a walk. */
#ifndef RPC_FS_LOOKUP_H
#define RPC_FS_LOOKUP_H

#include "rpc/fs/op.h"

/* Sets op->child, which is NULL, to what op->name is in op->inode. */
void fs_lookup(struct fs_op *op, fs_step_fn next);
/* The same, but it does not trust the name cache. */
void fs_lookup_on_server(struct fs_op *op, fs_step_fn next);
/* Takes in the result of a call that looked the name up; gives the status. */
int fs_lookup_answered(struct fs_op *op, int status);
/* -ESTALE unless this name in op->other still leads to op->inode. */
void fs_confirm_name(struct fs_op *op, const char *name, fs_step_fn next);
/* Sets op->inode->link_text, which then lasts as long as the inode. */
void fs_readlink(struct fs_op *op, fs_step_fn next);

#endif
