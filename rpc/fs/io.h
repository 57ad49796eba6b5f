/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Reading and writing op->io through op->file, whose inode is op->inode. Data
 * is copied and submitted with no lock held: send from fs_op_after_unlock().
 */
#ifndef RPC_FS_IO_H
#define RPC_FS_IO_H

#include "rpc/fs/file.h"

/* The next step gets the count, and calls fs_read_end() if that is one. */
void fs_read_send(struct fs_op *op, void *buffer, fs_step_fn next);
void fs_read_end(struct fs_op *op);
/*
 * In a step, in the place of fs_read_send(): the count, if the data came with
 * the open; else -ENODATA.
 */
int fs_read_at_once(struct fs_op *op, void *buffer);

/* Shortens a write that crosses the server's limit, as write(2) should. */
int fs_write_fit(struct fs_op *op);
/*
 * Without ALLOCATE, posix_fallocate(3) adds one zero at the end of each block.
 * Such a write is sent with the gap before it, so that they can be gathered.
 * The count that comes back is then the block's.
 */
void fs_write_widen(struct fs_op *op, const char *data);
/* From here on the inode's size includes it. */
void fs_write_begin(struct fs_op *op);
/* Any number of times; the next step gets the count. */
void fs_write_send(struct fs_op *op, const void *data, fs_step_fn next);
/* In a step, in its place: whether a small one could be taken with no call. */
bool fs_write_at_once(struct fs_op *op, const void *data);
void fs_write_end(struct fs_op *op, int status);

/* Syncs, and reports failed writes as fsync(2) does, or as close(2) does. */
void fs_fsync(struct fs_op *op, fs_step_fn next);
void fs_flush(struct fs_op *op, fs_step_fn next);

#endif
