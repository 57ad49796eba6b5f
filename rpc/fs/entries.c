// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/entries.h"

#include <errno.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/names.h"

void fs_entries_changed(struct fs_op *op, struct fs_inode *dir,
			const struct rdmanfs_change *change, const char *name,
			int status)
{
	fs_name_distrust(dir, name);
	dir->entries_changed_at = fs_now(op->cache);
	/* A failure can mean that it ran, or that our picture is wrong. */
	if (status)
		fs_inode_expire(dir);
	else
		fs_inode_update(dir, change, op->sent, FS_MODIFIED);
}

/* Whether the state that we know may be from after our change. */
static bool is_overtaken(const struct fs_op *op, const struct fs_inode *dir,
			 const struct rdmanfs_change *change)
{
	return op->sent <= dir->updated_at &&
	       dir->attr.change != change->change_before &&
	       dir->attr.change != change->attr.change;
}

/* With no lock on the name, another call may have changed it since ours. */
static bool is_latest(const struct fs_op *op, struct fs_inode *dir,
		      const struct rdmanfs_change *change, const char *name)
{
	return op->sent > dir->entries_changed_at ||
	       (fs_name_peek(dir, name).set_at < op->sent &&
		!is_overtaken(op, dir, change));
}

int fs_entry_created(struct fs_op *op, int status)
{
	bool latest;

	if (!status)
		op->child = fs_inode_obtain(op->cache, &op->result.fh,
					    &op->result.object.attr, op->sent);
	latest = is_latest(op, op->inode, &op->result.dir, op->name);
	fs_entries_changed(op, op->inode, &op->result.dir, op->name, status);
	if (status || !op->child)
		return status ?: -ENOMEM;
	fs_name_set(op->inode, op->name, op->child, latest);
	return 0;
}

void fs_entry_linked(struct fs_op *op, int status)
{
	bool latest = is_latest(op, op->inode, &op->result.dir, op->name);

	fs_entries_changed(op, op->inode, &op->result.dir, op->name, status);
	if (status) {
		fs_inode_expire(op->other);
		return;
	}
	op->child = fs_inode_get(op->other);
	fs_hold(op->child);
	fs_inode_update(op->child, &op->result.object, op->sent, FS_MODIFIED);
	fs_name_set(op->inode, op->name, op->child, latest);
}

void fs_entry_renamed(struct fs_op *op, struct fs_inode *inode,
		      struct fs_inode *dir, const char *name,
		      struct fs_inode *to_dir, const char *to_name, int status)
{
	const struct rdmanfs_result *result = &op->result;
	uint32_t generation = fs_name_peek(dir, name).generation;
	bool latest = is_latest(op, dir, &result->dir, name) &&
		      is_latest(op, to_dir, &result->to_dir, to_name);

	fs_entries_changed(op, dir, &result->dir, name, status);
	if (to_dir != dir)
		fs_entries_changed(op, to_dir, &result->to_dir, to_name,
				   status);
	else
		fs_name_distrust(dir, to_name);
	if (inode)
		fs_inode_expire(inode);
	if (status)
		return;
	/* Another client may have put something else under the old name. */
	if (inode)
		fs_name_set(to_dir, to_name, inode,
			    latest && dir->generation == generation);
	fs_notify(op->cache, renamed, dir, name, to_dir, to_name);
	/* A rename onto another link to the same file does nothing. */
	fs_name_set(dir, name, NULL,
		    latest && result->dir.attr.change !=
				      result->dir.change_before);
}

void fs_entry_removed(struct fs_op *op, const char *name, int status)
{
	bool latest = is_latest(op, op->inode, &op->result.dir, name);

	fs_entries_changed(op, op->inode, &op->result.dir, name, status);
	if (op->victim)
		fs_inode_expire(op->victim);
	if (!status)
		fs_name_set(op->inode, name, NULL, latest);
}
