/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The option noopen. Once an OPEN has been answered ENOSYS, the kernel opens
 * and closes files without telling us, so a READ comes with no open file. We
 * open one as its caller, and keep it for that user's next READs.
 */
#ifndef TOOLS_MOUNT_UNOPENED_H
#define TOOLS_MOUNT_UNOPENED_H

#include "tools/mount/request.h"

/* After the other operations, some of which it replaces. */
void add_unopened_ops(struct fuse_lowlevel_ops *ops);

/* For a READ: sets op->file. */
void need_file_to_read(struct fs_op *op, fs_step_fn next);

/* On the main thread, every so often. */
void close_kept_files(struct mount *mount);

#endif
