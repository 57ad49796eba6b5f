/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The extended attribute op->xattr_name of op->inode, ACLs included. Each gives
 * what its system call would, with op->xattr as that one's arguments.
 */
#ifndef RPC_FS_XATTR_H
#define RPC_FS_XATTR_H

#include "rpc/fs/op.h"

/* These two need no operation. The second gives 0, or what any use would. */
bool fs_has_xattrs(const struct fs_cache *cache);
int fs_check_xattr_name(const struct fs_cache *cache, const char *name);

/* With no name it lists them. */
void fs_getxattr(struct fs_op *op, fs_step_fn next);
void fs_setxattr(struct fs_op *op, fs_step_fn next);
void fs_removexattr(struct fs_op *op, fs_step_fn next);

/*
 * Before something is made in op->inode with op->make.mode and op->make.umask.
 * Where the server would not know what to do with them, it applies the
 * directory's default ACL in the place of the umask.
 */
void fs_need_new_mode(struct fs_op *op, fs_step_fn next);

#endif
