/* SPDX-License-Identifier: BSD-3-Clause */
/* The FUSE operations, by the file that has them; see <fuse_lowlevel.h>. */
#ifndef TOOLS_MOUNT_OPS_H
#define TOOLS_MOUNT_OPS_H

#include "tools/mount/mount.h"

void add_lookup_ops(struct fuse_lowlevel_ops *ops);
void add_attr_ops(struct fuse_lowlevel_ops *ops);
void add_name_ops(struct fuse_lowlevel_ops *ops);
void add_dir_ops(struct fuse_lowlevel_ops *ops);
void add_open_ops(struct fuse_lowlevel_ops *ops);
void add_read_ops(struct fuse_lowlevel_ops *ops);
void add_write_ops(struct fuse_lowlevel_ops *ops);
void add_lock_ops(struct fuse_lowlevel_ops *ops);
void add_range_ops(struct fuse_lowlevel_ops *ops);
void add_xattr_ops(struct fuse_lowlevel_ops *ops);

/* Of a READ or WRITE: only one that bypasses the kernel's pages has an owner.
 */
static inline bool is_direct(const struct fuse_file_info *fi)
{
	return fi->lock_owner;
}

#endif
