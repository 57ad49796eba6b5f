/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Making, moving and removing op->name in op->inode. The server checks the
 * rights. Whatever is open must be in the name cache to be spared by silly
 * rename, so look up a name before removing or replacing it.
 */
#ifndef RPC_FS_NAMESPACE_H
#define RPC_FS_NAMESPACE_H

#include "rpc/fs/op.h"

/*
 * Makes what op->make.mode says, with op->make.device or a link's op->to_name.
 * Sets op->child.
 */
void fs_make(struct fs_op *op, fs_step_fn next);
/* Makes it a name of op->other, and sets op->child to that. */
void fs_link(struct fs_op *op, fs_step_fn next);
/* These set op->victim, and the last op->child; they must be NULL. */
void fs_unlink(struct fs_op *op, fs_step_fn next);
void fs_rmdir(struct fs_op *op, fs_step_fn next);
/* To op->to_name in op->other. */
void fs_rename(struct fs_op *op, fs_step_fn next);

#endif
