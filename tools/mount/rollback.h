/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * When a direct write that passes the end of the file fails, also by its
 * caller's death, the kernel truncates the file to the size that it knows. That
 * would destroy whatever other clients have written beyond. The request looks
 * like ftruncate(2)'s, so we know it by what came before. Nobody hears its
 * error.
 */
#ifndef TOOLS_MOUNT_ROLLBACK_H
#define TOOLS_MOUNT_ROLLBACK_H

#include "tools/mount/request.h"

/* As any WRITE comes, before it is among the inode's transfers. */
void rollback_note_write(const struct request *rq);
/* As a direct one is failed. */
void rollback_note_failure(const struct request *rq);
/*
 * For a truncation through an open file, once. With an uncached one it may be
 * the caller's own, since the kernel undoes only asynchronous writes there.
 */
bool is_rollback(const struct request *rq, uint64_t size);
/* A write can also fail before it reaches us. Then only the size tells. */
bool may_be_rollback(const struct fs_inode *inode, uint64_t size);
/* The next step gets 1 if the file may have O_DIRECT, which fcntl(2) sets. */
void need_direct_mode(struct fs_op *op, fs_step_fn next);

#endif
