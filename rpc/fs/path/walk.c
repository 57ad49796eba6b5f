// SPDX-License-Identifier: BSD-3-Clause
/*
 * One name a step. Each step is scheduled, not called, so the stack stays flat
 * and no lock is kept from one name to the next, even if the caches answer all.
 * A link's text is put in front of what is left, and ".." goes back along the
 * directories that the walk came through.
 */
#include "rpc/fs/path/walk.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/lookup.h"
#include "rpc/fs/revalidate.h"

static struct path_cursor *cursor_of(struct fs_op *op)
{
	return path_request_of(op)->at;
}

void path_set(struct fs_inode **slot, struct fs_inode *inode)
{
	struct fs_inode *old = *slot;

	*slot = fs_inode_get(inode);
	fs_hold(inode);
	fs_inode_put(old);
}

void path_enter_child(struct fs_op *op)
{
	path_set(&op->inode, op->child);
	path_set(&op->child, NULL);
}

/*
 * An answer to LOOKUP proves the right to search, which spares the next walk an
 * ACCESS. The entry lacks the other rights, so fs_test_access() is not for us.
 */
static void note_searchable(struct fs_op *op)
{
	struct fs_inode *dir = op->inode;

	if (op->sent > dir->entries_changed_at && op->sent > dir->expired_at &&
	    fs_access_find(dir, &op->cred) < 0)
		fs_access_add(dir, &op->cred, RDMANFS_ACCESS_LOOKUP);
}

static void searched(struct fs_op *op, int status)
{
	struct path_cursor *cursor = cursor_of(op);

	if (status == -EACCES)
		cursor->blamed = cursor->dir_blamed;
	fs_op_resume(op, status);
}

void path_need_search(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_need_access(op, op->inode, *op->name ? X_OK : F_OK, searched);
}

static void looked_up(struct fs_op *op, int status)
{
	if (!status || status == -ENOENT)
		note_searchable(op);
	searched(op, status);
}

void path_lookup(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	path_set(&op->child, NULL);
	if (path_request_of(op)->retried)
		fs_lookup_on_server(op, looked_up);
	else
		fs_lookup(op, looked_up);
}

static void take_name(struct fs_op *op, int status);

/* Symbolic links */

/* What follows the root's path in an absolute text, or NULL. */
static const char *below_root(const char *root, const char *text)
{
	for (;;) {
		size_t length;

		root += strspn(root, "/");
		if (!*root)
			return text;
		text += strspn(text, "/");
		length = strcspn(root, "/");
		if (strcspn(text, "/") != length ||
		    memcmp(root, text, length) != 0)
			return NULL;
		root += length;
		text += length;
	}
}

static int escape(struct path_cursor *cursor)
{
	cursor->escaped = true;
	cursor->in_link = false;
	return -EXDEV;
}

static int expand(struct fs_op *op, const char *text)
{
	struct path_cursor *cursor = cursor_of(op);

	if (!*text)
		return -ENOENT;
	if (*text == '/') {
		const struct path_request *request = path_request_of(op);

		text = below_root(request->fs->root_path, text);
		if (!text || request->dir)
			return escape(cursor);
		path_cursor_pop_all(cursor);
		path_set(&op->inode, op->cache->root);
	}
	return path_cursor_expand(cursor, text);
}

/* fs_readlink() is about op->inode. */
static void swap_link(struct fs_op *op)
{
	struct fs_inode *child = op->child;

	op->child = op->inode;
	op->inode = child;
}

static void link_read(struct fs_op *op, int status)
{
	swap_link(op);
	status = status ?: expand(op, op->child->link_text);
	path_set(&op->child, NULL);
	fs_op_schedule(op, take_name, status);
}

/* Names */

static void found(struct fs_op *op, int status)
{
	struct path_cursor *cursor = cursor_of(op);

	if (status) {
		fs_op_return(op, status);
	} else if (S_ISLNK(op->child->attr.mode) &&
		   (cursor->slash || cursor->follow_last)) {
		swap_link(op);
		fs_readlink(op, link_read);
	} else if (cursor->slash && !S_ISDIR(op->child->attr.mode)) {
		fs_op_return(op, -ENOTDIR);
	} else if (cursor->last) {
		fs_op_return(op, 0);
	} else {
		status = path_cursor_push(cursor, op->inode);
		path_enter_child(op);
		fs_op_schedule(op, take_name, status);
	}
}

/* The caller's own ".." stays at the root, as "/.." does. */
static int go_up(struct fs_op *op)
{
	struct path_cursor *cursor = cursor_of(op);
	struct fs_inode *parent = path_cursor_pop(cursor);

	if (!parent)
		return cursor->in_link ? escape(cursor) : 0;
	path_set(&op->inode, parent);
	fs_inode_put(parent);
	return 0;
}

static void follow_dots(struct fs_op *op, int status)
{
	if (!status && !strcmp(op->name, ".."))
		status = go_up(op);
	if (status || !cursor_of(op)->last) {
		fs_op_schedule(op, take_name, status);
		return;
	}
	path_set(&op->child, op->inode);
	fs_op_return(op, 0);
}

static void resolve_name(struct fs_op *op)
{
	if (path_cursor_at_entry(cursor_of(op)))
		path_lookup(op, found);
	else
		path_need_search(op, follow_dots);
}

static void take_name(struct fs_op *op, int status)
{
	struct path_cursor *cursor = cursor_of(op);

	if (status || op->abandoned) {
		fs_op_resume(op, status);
		return;
	}
	path_cursor_advance(cursor);
	if (!cursor->last || !cursor->stop_at_last)
		resolve_name(op);
	else if (path_cursor_at_entry(cursor))
		fs_op_return(op, 0);
	else
		path_need_search(op, fs_op_return);
}

void path_walk_to_parent(struct fs_op *op, unsigned int path, fs_step_fn next)
{
	struct path_request *request = path_request_of(op);
	struct path_cursor *cursor = &request->paths[path];

	fs_op_push(op, next);
	request->at = cursor;
	cursor->stop_at_last = true;
	op->name = cursor->name;
	if (!path)
		path_set(&op->other, NULL);
	path_set(&op->child, NULL);
	path_set(&op->victim, NULL);
	path_set(&op->inode, path_root(request));
	fs_op_schedule(op, take_name, path_cursor_rewind(cursor));
}

void path_walk_last(struct fs_op *op, bool follow, fs_step_fn next)
{
	fs_op_push(op, next);
	cursor_of(op)->stop_at_last = false;
	cursor_of(op)->follow_last = follow;
	resolve_name(op);
}

static void arrived(struct fs_op *op, int status)
{
	if (!status)
		path_enter_child(op);
	fs_op_return(op, status);
}

static void at_parent(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		path_walk_last(op, cursor_of(op)->follow_last, arrived);
}

void path_walk(struct fs_op *op, bool follow, fs_step_fn next)
{
	fs_op_push(op, next);
	path_request_of(op)->paths[0].follow_last = follow;
	path_walk_to_parent(op, 0, at_parent);
}
