/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Making an inode's writes stable, and reporting those that failed.
 *
 * Failures are counted on the inode of rpc/nfs. Each open file reports a new
 * one once to a write, to every close and unlock, and once to an fsync, which
 * ends all three. A file that is opened later reports it only to an fsync, and
 * only if none has.
 */
#ifndef RPC_FS_SYNC_H
#define RPC_FS_SYNC_H

#include "rpc/fs/op.h"

/* The inode's count, as each kind of caller of one open file last saw it. */
struct fs_error_marks {
	unsigned int write;
	unsigned int close;
	unsigned int fsync;
};

/* The inode's earlier writes are stable, or counted as failed. */
void fs_need_synced(struct fs_op *op, struct fs_inode *inode, fs_step_fn next);

/* For a write whose caller cannot be told. */
void fs_count_error(struct fs_inode *inode, int error);
/* As a file is opened with these flags. */
void fs_errors_open(struct fs_inode *inode, struct fs_error_marks *marks,
		    int flags);
/* As it is closed: gives the observer an error that no caller was given. */
void fs_errors_close(struct fs_inode *inode);

/* For a caller who will get the answer. */
int fs_error_for_write(struct fs_inode *inode, struct fs_error_marks *marks);
int fs_error_for_close(struct fs_inode *inode,
		       const struct fs_error_marks *marks);
int fs_error_for_fsync(struct fs_inode *inode, struct fs_error_marks *marks);

#endif
