/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * When an OPEN fails with ESTALE, the kernel looks up the whole path again and
 * sends another, but only once. Nothing marks the second, so we follow the
 * thread's look-ups.
 */
#ifndef TOOLS_MOUNT_RETRIES_H
#define TOOLS_MOUNT_RETRIES_H

#include "tools/mount/backlog.h"
#include "tools/mount/request.h"

/* As an OPEN fails so, or a retry's LOOKUP finds this inode. */
void retry_expect(const struct request *rq, struct fs_inode *inode);
/* Whether the caller's was expected at this inode, or any if NULL. Once only.
 */
bool retry_take(struct request *rq, const struct fs_inode *inode);
bool retry_by_another_is_due(const struct request *rq,
			     const struct fs_inode *inode);
void retries_inherit(struct mount *mount, const struct backlog *backlog);
void retries_destroy(struct mount *mount);

#endif
