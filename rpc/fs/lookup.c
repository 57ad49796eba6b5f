// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/lookup.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/names.h"
#include "rpc/fs/revalidate.h"

static int take_child(struct fs_op *op)
{
	op->child = fs_inode_obtain(op->cache, &op->result.fh,
				    &op->result.object.attr, op->sent);
	if (!op->child)
		return -ENOMEM;
	op->attr_fetched = op->child;
	return op->child == op->cache->root || op->child == op->inode ? -ELOOP :
									0;
}

int fs_lookup_answered(struct fs_op *op, int status)
{
	struct fs_inode *dir = op->inode;

	if (!status)
		status = take_child(op);
	if (!status || status == -ENOENT) {
		bool current = op->sent > dir->entries_changed_at;

		fs_inode_update(dir, &op->result.dir, op->sent, FS_SEEN);
		/* A change of ours that overtook the call knows better. */
		if (current ||
		    fs_name_peek(dir, op->name).generation != dir->generation)
			fs_name_set(dir, op->name, op->child, current);
	}
	return status;
}

static void looked_up(struct fs_op *op, int status)
{
	fs_op_return(op, fs_lookup_answered(op, status));
}

static void send_lookup(struct fs_op *op)
{
	fs_op_sent(op,
		   rdmanfs_lookup(op->cache->fs, fs_handle(op->inode), op->name,
				  &op->result, fs_op_call(op, looked_up)));
}

void fs_lookup_on_server(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	send_lookup(op);
}

static void use_cache(struct fs_op *op, int status)
{
	struct fs_name_state state;
	struct fs_inode *child;

	if (status) {
		fs_op_return(op, status);
		return;
	}
	child = fs_name_hold(op->inode, op->name, &state);
	if (state.trusted) {
		op->child = child;
		fs_op_return(op, child ? 0 : -ENOENT);
		return;
	}
	fs_unhold(child);
	fs_inode_put(child);
	send_lookup(op);
}

static void may_search(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_need_attr(op, op->inode, use_cache);
}

void fs_lookup(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	op->inode->entries_wanted = true;
	/* A walk has let go of it, and the child may get its address. */
	if (op->attr_fetched != op->inode && op->attr_fetched != op->other)
		op->attr_fetched = NULL;
	if (strlen(op->name) > op->cache->info.name_max)
		fs_op_return(op, -ENAMETOOLONG);
	else if (fs_name_peek(op->inode, op->name).trusted)
		fs_need_access(op, op->inode, X_OK, may_search);
	else
		send_lookup(op);
}

static bool is_of(const struct rdmanfs_result *result,
		  const struct fs_inode *inode)
{
	return !nfs_handle_compare(&result->fh, fs_handle(inode)) &&
	       !fs_inode_is_replaced(inode, &result->object.attr);
}

static void name_confirmed(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->inode;

	if (status == -ENOENT || (!status && !is_of(&op->result, inode)))
		status = -ESTALE;
	if (!status) {
		fs_inode_update(inode, &op->result.object, op->sent, FS_SEEN);
		op->attr_fetched = inode;
	}
	fs_op_resume(op, status);
}

void fs_confirm_name(struct fs_op *op, const char *name, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_op_sent(op,
		   rdmanfs_lookup(op->cache->fs, fs_handle(op->other), name,
				  &op->result, fs_op_call(op, name_confirmed)));
}

static void link_read(struct fs_op *op, int length)
{
	struct fs_inode *link = op->inode;

	if (length >= 0 && !link->link_text) {
		link->link_text = strdup(op->link_text);
		if (link->link_text)
			op->cache->bytes +=
				fs_heap_size(strlen(link->link_text) + 1);
	}
	free(op->link_text);
	if (length < 0)
		fs_op_return(op, length);
	else
		fs_op_return(op, link->link_text ? 0 : -ENOMEM);
}

/* The text never changes, but the link may have been replaced. */
void fs_readlink(struct fs_op *op, fs_step_fn next)
{
	if (op->inode->link_text) {
		fs_need_attr(op, op->inode, next);
		return;
	}
	fs_op_push(op, next);
	op->link_text = malloc(RDMANFS_MAX_PATH + 1);
	if (!op->link_text) {
		fs_op_return(op, -ENOMEM);
		return;
	}
	fs_op_sent(op, rdmanfs_readlink(op->cache->fs, fs_handle(op->inode),
					op->link_text, RDMANFS_MAX_PATH + 1,
					fs_op_call(op, link_read)));
}
