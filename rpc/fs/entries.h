/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Brings the caches up to date with our own changes to a directory, from the
 * result of an operation's call. The inodes are held.
 */
#ifndef RPC_FS_ENTRIES_H
#define RPC_FS_ENTRIES_H

#include "rpc/fs/op.h"

/* After any call that tried to change it, whatever the status. */
void fs_entries_changed(struct fs_op *op, struct fs_inode *dir,
			const struct rdmanfs_change *change, const char *name,
			int status);

/* After a call that made op->name in op->inode; sets op->child. */
int fs_entry_created(struct fs_op *op, int status);
/* After a LINK of op->other, likewise. */
void fs_entry_linked(struct fs_op *op, int status);
/* After a RENAME of "inode", which may be NULL if it is unknown. */
void fs_entry_renamed(struct fs_op *op, struct fs_inode *inode,
		      struct fs_inode *dir, const char *name,
		      struct fs_inode *to_dir, const char *to_name, int status);
/* After a REMOVE or RMDIR of op->victim, likewise, from op->inode. */
void fs_entry_removed(struct fs_op *op, const char *name, int status);

#endif
