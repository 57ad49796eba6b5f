// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/path/cursor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/error.h"

#define MAX_LINKS 40 /* as Linux */
#define MAX_SHOWN 512 /* so that a message has room for the reason */

int path_cursor_init(struct path_cursor *cursor, const char *path)
{
	cursor->path = strndup(path, RDMANFS_MAX_PATH + 1);
	if (!cursor->path)
		return -ENOMEM;
	cursor->length = strlen(cursor->path);
	cursor->blamed = cursor->length;
	return 0;
}

void path_cursor_pop_all(struct path_cursor *cursor)
{
	while (cursor->depth)
		fs_inode_put(path_cursor_pop(cursor));
}

static void forget_walk(struct path_cursor *cursor)
{
	path_cursor_pop_all(cursor);
	free(cursor->expanded);
	cursor->expanded = NULL;
}

void path_cursor_destroy(struct path_cursor *cursor)
{
	forget_walk(cursor);
	free(cursor->above);
	free(cursor->path);
}

int path_cursor_rewind(struct path_cursor *cursor)
{
	forget_walk(cursor);
	cursor->next = cursor->path;
	cursor->end = cursor->path + cursor->length;
	cursor->own_left = cursor->length;
	cursor->links = 0;
	cursor->in_link = false;
	cursor->last = false;
	cursor->escaped = false;
	if (cursor->length > RDMANFS_MAX_PATH)
		return -ENAMETOOLONG;
	cursor->blamed = 0;
	return cursor->length ? 0 : -ENOENT;
}

void path_cursor_advance(struct path_cursor *cursor)
{
	const char *name = cursor->next + strspn(cursor->next, "/");
	size_t length = strcspn(name, "/");

	cursor->next = name + length;
	cursor->slash = *cursor->next == '/';
	cursor->last = !cursor->next[strspn(cursor->next, "/")];
	cursor->in_link = (size_t)(cursor->end - name) > cursor->own_left;
	cursor->dir_blamed = cursor->blamed;
	if (!cursor->in_link) {
		cursor->own_left = (size_t)(cursor->end - cursor->next);
		cursor->blamed = cursor->length - cursor->own_left;
	}
	length = MIN(length, sizeof(cursor->name) - 1);
	*(char *)mempcpy(cursor->name, name, length) = '\0';
}

int path_cursor_expand(struct path_cursor *cursor, const char *text)
{
	char *expanded;
	int length;

	if (++cursor->links > MAX_LINKS)
		return -ELOOP;
	length = asprintf(&expanded, "%s%s", text, cursor->next);
	if (length < 0)
		return -ENOMEM;
	free(cursor->expanded);
	cursor->expanded = expanded;
	cursor->next = expanded;
	cursor->end = expanded + length;
	return 0;
}

int path_cursor_push(struct path_cursor *cursor, struct fs_inode *dir)
{
	if (cursor->depth == cursor->room) {
		size_t room = 2 * cursor->room + 8;
		struct fs_inode **above = reallocarray(
			cursor->above, room, sizeof(struct fs_inode *));

		if (!above)
			return -ENOMEM;
		cursor->above = above;
		cursor->room = room;
	}
	cursor->above[cursor->depth++] = fs_inode_get(dir);
	return 0;
}

struct fs_inode *path_cursor_pop(struct path_cursor *cursor)
{
	return cursor->depth ? cursor->above[--cursor->depth] : NULL;
}

bool path_cursor_is_below(const struct path_cursor *cursor,
			  const struct fs_inode *dir)
{
	for (size_t i = 0; i < cursor->depth; i++)
		if (cursor->above[i] == dir)
			return true;
	return false;
}

bool path_cursor_at_entry(const struct path_cursor *cursor)
{
	const char *name = cursor->name;

	return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

int path_cursor_fail(const struct path_cursor *cursor, int error)
{
	size_t shown = MIN(cursor->blamed, MAX_SHOWN);
	const char *before = shown < cursor->blamed ? "..." : "";

	if (!shown)
		before = cursor->length ? "/" : "an empty path";
	return nfs_fail(error, "%s%.*s%s%s: %s", before, (int)shown,
			cursor->path + cursor->blamed - shown,
			cursor->in_link ? " -> " : "",
			cursor->in_link ? cursor->name : "",
			cursor->escaped ?
				"a symbolic link leads above the root" :
				strerror(-error));
}
