/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Attributes and rights: from the caches if they allow, else from the server.
 * The inode is one of the operation's.
 */
#ifndef RPC_FS_REVALIDATE_H
#define RPC_FS_REVALIDATE_H

#include "rpc/fs/op.h"

/* Attributes that have not expired. */
void fs_need_attr(struct fs_op *op, struct fs_inode *inode, fs_step_fn next);
/* Attributes from a call that is made now. */
void fs_need_new_attr(struct fs_op *op, struct fs_inode *inode,
		      fs_step_fn next);
/*
 * For close-to-open: attributes from after the operation began. If they show a
 * change, what fs_need_access() took from the cache is checked again.
 */
void fs_need_attr_for_open(struct fs_op *op, struct fs_inode *inode,
			   fs_step_fn next);

/* Fails with -EACCES unless the caller has these R_OK, W_OK and X_OK bits. */
void fs_need_access(struct fs_op *op, struct fs_inode *inode, int mode,
		    fs_step_fn next);
/* The same, but a refusal too may come from the cache. */
void fs_test_access(struct fs_op *op, struct fs_inode *inode, int mode,
		    fs_step_fn next);

/* What to ask the server about, as RDMANFS_ACCESS_* bits; by S_IFMT. */
uint32_t fs_all_rights(uint32_t type);
/* Caches the answer in op->result, unless a change has overtaken it. */
void fs_keep_access(const struct fs_op *op, struct fs_inode *inode);
/* As fs_need_access(), by the answer in op->result, which it may cache. */
void fs_take_access(struct fs_op *op, struct fs_inode *inode, int mode,
		    bool keep, fs_step_fn next);

/* After -ESTALE: the next walk to its inodes asks the server at each name. */
void fs_op_note_stale(struct fs_op *op);

#endif
