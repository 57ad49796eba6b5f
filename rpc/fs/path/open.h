/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_FS_PATH_OPEN_H
#define RPC_FS_PATH_OPEN_H

#include "rpc/fs/path/request.h"

/*
 * After path_walk_to_parent(): opens the last name with the request's flags and
 * mode. Sets op->opened, and op->inode to its inode.
 */
void path_open_last(struct fs_op *op, fs_step_fn next);
/* A last step: closes op->opened, and then finishes with this status. */
void path_close_and_finish(struct fs_op *op, int status);

#endif
