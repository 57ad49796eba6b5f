/* SPDX-License-Identifier: BSD-3-Clause */
/* The attributes that the kernel has, above all the size; see kernel-inode.h.
 */
#ifndef TOOLS_MOUNT_KERNEL_ATTR_H
#define TOOLS_MOUNT_KERNEL_ATTR_H

#include "tools/mount/request.h"

/*
 * For an answer. Returns for how many seconds the kernel may trust them. With
 * no request, it is not counted on to take them in.
 */
double kernel_attr_tell(const struct request *rq, struct fs_inode *inode,
			struct stat *st);
/* Has the kernel ask again. It never blocks. */
void kernel_attr_recall(struct fs_inode *inode);
/* After a write or a notice, which does the same. */
void kernel_attr_disturbed(struct fs_inode *inode);

/* Before the inode takes a size that the kernel has had no part in. */
void kernel_size_overtaken(struct fs_inode *inode, uint64_t size);
/* After a write or a truncation that the kernel may see otherwise than we. */
void kernel_size_lost(struct fs_inode *inode);
/* The kernel has this size for certain. */
void kernel_size_set(struct fs_inode *inode, uint64_t size);
/* As a READ into its pages is answered short. */
void kernel_size_cut(const struct request *rq, uint64_t size);
bool kernel_size_in_doubt(const struct fs_inode *inode);
/*
 * For a caller who has op->inode open: if the size is in doubt, has the kernel
 * ask for it. Nothing else can make its file shorter.
 */
void need_size_told(struct fs_op *op, fs_step_fn next);

#endif
