/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Node ids. An inode gets a record before the kernel first hears of it, and
 * keeps it for as long as its stub lasts.
 *
 * A record that an earlier daemon left *sleeps* until its node id or its file
 * handle is first used, so that taking over costs little for each. It then
 * wakes as an inode whose attributes have expired, and of which the kernel may
 * hold anything.
 */
#ifndef TOOLS_MOUNT_NODES_H
#define TOOLS_MOUNT_NODES_H

#include "tools/mount/kernel-inode.h"

/* These three: under the inode's lock. */
int node_obtain(struct fs_inode *inode);
/* After a change to "unseen" or "mtime", or to the inode's errors_synced. */
void node_note(const struct fs_inode *inode);
void node_set_safe_size(const struct fs_inode *inode, uint64_t size);
/* Likewise. */
void node_set_flag(const struct fs_inode *inode, uint8_t flag, bool on);

ledger_ref node_ref(const struct fs_inode *inode);
/* 0 if it has never had one. */
fuse_ino_t node_id(const struct fs_inode *inode);
struct node_record *node_at(const struct mount *mount, ledger_ref ref);
/* For whoever has the kernel's reference, or an open file; or NULL. */
struct fs_stub *node_stub(const struct mount *mount, struct node_record *node);
struct fs_stub *stub_of(const struct mount *mount, fuse_ino_t id);
/* A reference, or NULL. */
struct fs_inode *node_inode(const struct mount *mount,
			    struct node_record *node);
struct fs_inode *inode_get(const struct mount *mount, fuse_ino_t id);

/* Whether it has woken, and has yet to hear from the server. */
static inline bool node_lacks_attr(const struct fs_inode *inode)
{
	return inode && !inode->attr.fileid && !inode->attr.change &&
	       !inode->valid_until && mount_of(inode)->has_inherited;
}

/*
 * Has the kernel drop its attributes and, unless the offset is negative, these
 * pages, which can block. A length of 0 is all the rest. It fails only if there
 * is nothing to drop.
 */
static inline void kernel_drop(const struct fs_inode *inode, off_t offset,
			       off_t length)
{
	fuse_lowlevel_notify_inval_inode(mount_of(inode)->session,
					 node_id(inode), offset, length);
}

/* Before there is a cache. */
int nodes_inherit(struct mount *mount);
void nodes_destroy(struct mount *mount);

/* For the observer */
void node_stub_made(struct fs_stub *stub);
void node_stub_freed(struct fs_stub *stub);
void node_write_failed(struct fs_stub *stub);
void node_unpacked(struct fs_inode *inode);

#endif
