/* SPDX-License-Identifier: BSD-3-Clause */
/* Walking a request's paths, as path_resolution(7) describes. */
#ifndef RPC_FS_PATH_WALK_H
#define RPC_FS_PATH_WALK_H

#include "rpc/fs/path/request.h"

/*
 * Sets op->inode to the directory of the last name, and op->name to that name.
 * Walking the first path drops all of the operation's inodes.
 */
void path_walk_to_parent(struct fs_op *op, unsigned int path, fs_step_fn next);
/*
 * After that: sets op->child to what the last name stands for. A link that is
 * followed moves op->inode and op->name, also if its last name is missing.
 */
void path_walk_last(struct fs_op *op, bool follow, fs_step_fn next);
/* Both, for the first path; it leaves the object in op->inode. */
void path_walk(struct fs_op *op, bool follow, fs_step_fn next);

/* Fails unless op->name may be looked for in op->inode. */
void path_need_search(struct fs_op *op, fs_step_fn next);
/* fs_lookup(), or on a retry the server's answer. */
void path_lookup(struct fs_op *op, fs_step_fn next);
/* Sets one of the operation's inodes, which may be NULL, and holds it. */
void path_set(struct fs_inode **slot, struct fs_inode *inode);
/* Moves op->child to op->inode. */
void path_enter_child(struct fs_op *op);

#endif
