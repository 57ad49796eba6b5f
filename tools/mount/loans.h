/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A record of each name that the kernel has been lent (kernel-names.h), until
 * it has been taken back, so that a later daemon can take it back too.
 */
#ifndef TOOLS_MOUNT_LOANS_H
#define TOOLS_MOUNT_LOANS_H

#include "rpc/fs/names.h"
#include "tools/mount/kernel-inode.h"

/* Under the names' lock */

/* Before it is lent, or lent for longer; false if it must not be. */
bool loan_note_locked(struct fs_name *name);
/* These give what loan_end() is for, or NULL. */
struct loan_record *loan_take_locked(struct fs_name *name);
struct loan_record *loan_take_inherited_locked(const struct fs_inode *dir);

/* Once the kernel has been told. NULL will do for a loan. */
void loan_end(struct mount *mount, struct loan_record *loan);

/* After nodes_inherit(). */
void loans_inherit(struct mount *mount);
/* The kernel has forgotten the directory. */
void loans_drop_inherited(struct mount *mount, struct node_record *dir);

#endif
