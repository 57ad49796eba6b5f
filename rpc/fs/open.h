/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Opening files, with close-to-open consistency. Both take op->make.flags and
 * op->make.rights, and the first op->make.wants_data. They leave the file in
 * op->opened, perhaps even if they fail.
 */
#ifndef RPC_FS_OPEN_H
#define RPC_FS_OPEN_H

#include "rpc/fs/file.h"

/* What open(2)'s flags ask of a file, as R_OK and W_OK. */
int fs_open_rights(int flags);
/* Likewise of the library, as O_RDONLY, O_WRONLY or O_RDWR. */
int fs_open_access(int flags);

/* Opens op->inode, a regular file. -ESTALE: walk to it again. */
void fs_open(struct fs_op *op, fs_step_fn next);
/*
 * The same, if "check" agrees. That comes after earlier removals and writes, so
 * attributes that it fetches serve the open too.
 */
void fs_open_checked(struct fs_op *op,
		     void (*check)(struct fs_op *op, fs_step_fn next),
		     fs_step_fn next);
/*
 * Opens op->name in op->inode, making it with op->make.mode if it is not there.
 * Sets op->child. -ESTALE also if the name is not a regular file's.
 */
void fs_create(struct fs_op *op, fs_step_fn next);

/*
 * Makes op->make.file the inode's, and op->opened. The inode has had the
 * attributes that came with the OPEN, and so with any delegation. -ESTALE if
 * the handle has meanwhile been given to something else.
 */
int fs_open_attach(struct fs_op *op, struct fs_inode *inode);

#endif
