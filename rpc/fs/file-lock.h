/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Locks on op->locking.range of op->file. As nfs(5) has it, a lock is a point
 * of coherence: we write before it, and fetch the attributes after.
 */
#ifndef RPC_FS_FILE_LOCK_H
#define RPC_FS_FILE_LOCK_H

#include "rpc/fs/file.h"
#include "rpc/nfs/calls/lock.h"

/*
 * A flock(2) ends with a close that nobody waits for. So one that is refused
 * may be tried again after 1, 4, 16 and 64 ms, in case another client has just
 * closed it.
 */
#define FS_LOCK_RETRIES 4

/* Takes op->locking.flags and op->locking.retries too. */
void fs_lock(struct fs_op *op, fs_step_fn next);
/* As soon as an unlock is certain, so that later locks wait for it. */
void fs_unlock_begin(struct fs_op *op);
/*
 * After that, even if abandoned: nobody else would. "error", unless it is 0, is
 * given in place of one of the writes' or the server's.
 */
void fs_unlock(struct fs_op *op, int error, fs_step_fn next);
/* Replaces the range as rdmanfs_test_lock() does. */
void fs_test_lock(struct fs_op *op, fs_step_fn next);

#endif
