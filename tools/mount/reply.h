/* SPDX-License-Identifier: BSD-3-Clause */
/* Answers that carry attributes or a name, and so leave them with the kernel.
 */
#ifndef TOOLS_MOUNT_REPLY_H
#define TOOLS_MOUNT_REPLY_H

#include "tools/mount/request.h"

/* Last steps, as reply_status() is. */
void reply_attr(struct fs_op *op, int status);
void reply_entry(struct fs_op *op, int status); /* about op->child */
void reply_absent(struct fs_op *op); /* to a LOOKUP */

/* Only answers; with "fi", a CREATE. False if nobody took the answer. */
bool send_entry(struct request *rq, const struct fuse_file_info *fi);
/* For an fsync, a close or an unlock. A stale inode's writes were not taken. */
void reply_synced(struct fs_op *op, int status);

#endif
