// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/attr.h"

#include <errno.h>
#include <unistd.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/file.h"
#include "rpc/fs/names.h"
#include "rpc/fs/revalidate.h"
#include "rpc/fs/settle.h"

static void get_attr(struct fs_op *op, int status);

/* They may count a silly name that the last close has already ended. */
static void check_links(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->inode;
	bool overtaken =
		op->attr_fetched == inode && op->sent < inode->silly_removed_at;

	if (status || !(overtaken || inode->silly_removals)) {
		fs_op_return(op, status);
		return;
	}
	op->attr_fetched = NULL;
	fs_need_settled(op, inode, get_attr);
}

static void get_attr(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_need_attr(op, op->inode, check_links);
}

void fs_getattr(struct fs_op *op, fs_step_fn next)
{
	struct fs_inode *dir = fs_names_parent(op->inode);

	if (dir)
		dir->entries_wanted = true;
	fs_inode_put(dir);
	fs_op_push(op, next);
	/* It must show the times that our writes will leave. */
	fs_need_synced(op, op->inode, get_attr);
}

static void attr_set(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->inode;
	bool resized = op->set.which & RDMANFS_SET_SIZE;

	if (resized)
		fs_inode_truncated(inode, op->set.attr.size,
				   !status && !op->abandoned);
	if (status) {
		fs_inode_expire(inode);
		fs_op_return(op, status);
		return;
	}
	fs_inode_update(inode, &op->result.object, op->sent,
			resized ? FS_TRUNCATED : FS_MODIFIED);
	/* The cache expires, rather than take what may be overtaken. */
	op->attr_fetched = inode->expired_at < op->sent ? inode : NULL;
	get_attr(op, 0);
}

static void send_attr(struct fs_op *op, int status)
{
	const struct rdmanfs_attr *attr = &op->set.attr;

	if (status)
		fs_op_return(op, status);
	else if (op->file && (op->set.which & RDMANFS_SET_SIZE))
		fs_op_sent(op, rdmanfs_truncate(op->file->handle, attr->size,
						&op->result,
						fs_op_file_call(op, attr_set)));
	else
		fs_op_sent(op,
			   rdmanfs_setattr(op->cache->fs, fs_handle(op->inode),
					   attr, op->set.which, &op->result,
					   fs_op_call(op, attr_set)));
}

/*
 * Writes sent again later would change the times, or lack the right. So would
 * the removal of a directory's silly names.
 */
static void sync_and_send_attr(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else if (S_ISDIR(op->inode->attr.mode))
		fs_need_settled(op, op->inode, send_attr);
	else
		fs_need_synced(op, op->inode, send_attr);
}

void fs_setattr(struct fs_op *op, fs_step_fn next)
{
	bool resize = op->set.which & RDMANFS_SET_SIZE;

	fs_op_push(op, next);
	if (!op->set.which)
		get_attr(op, 0);
	else if (resize && op->set.attr.size > op->cache->info.max_file_size)
		fs_op_return(op, -EFBIG);
	else /* A server lets an owner truncate, whatever the mode. */
		fs_need_access(op, op->inode, resize && !op->file ? W_OK : F_OK,
			       sync_and_send_attr);
}
