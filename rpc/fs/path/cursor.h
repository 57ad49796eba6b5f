/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A place in a path: the text that is left, the directories that led here, and
 * the part of the caller's text that an error would be about. It makes no call.
 */
#ifndef RPC_FS_PATH_CURSOR_H
#define RPC_FS_PATH_CURSOR_H

#include "rpc/fs/inode.h"

struct path_cursor {
	char *path; /* the caller's; NULL if there is none */
	size_t length;

	char *expanded; /* what is left, once a link's text is in front of it */
	const char *next;
	const char *end;
	size_t own_left; /* this much of the end is the caller's text */
	unsigned int links;

	/* The latest name; it is empty if the path has only slashes. */
	char name[RDMANFS_MAX_NAME + 2]; /* one that is cut is still too long */
	bool in_link;
	bool last;
	bool slash; /* follows it */
	bool escaped; /* a link has led above the root */
	size_t blamed; /* the length of "path" up to that name, or its link */
	size_t dir_blamed; /* likewise, to the one before */

	/* References, from the root down to the parent of where we are. */
	struct fs_inode **above;
	size_t depth;
	size_t room;

	bool stop_at_last; /* these two are the walk's */
	bool follow_last;
};

/* For one that is zeroed. */
int path_cursor_init(struct path_cursor *cursor, const char *path);
void path_cursor_destroy(struct path_cursor *cursor);
/* Goes to the start; fails if the path is empty or too long. */
int path_cursor_rewind(struct path_cursor *cursor);
void path_cursor_advance(struct path_cursor *cursor);
/* Replaces the latest name with a link's text. */
int path_cursor_expand(struct path_cursor *cursor, const char *text);

/* Takes a reference. */
int path_cursor_push(struct path_cursor *cursor, struct fs_inode *dir);
/* Returns a reference, or NULL at the root. */
struct fs_inode *path_cursor_pop(struct path_cursor *cursor);
/* Goes back to the root, and drops the references. */
void path_cursor_pop_all(struct path_cursor *cursor);
bool path_cursor_is_below(const struct path_cursor *cursor,
			  const struct fs_inode *dir);

/* Whether the latest name is neither empty, "." nor "..". */
bool path_cursor_at_entry(const struct path_cursor *cursor);
/* Sets the thread's message, and returns the error. */
int path_cursor_fail(const struct path_cursor *cursor, int error);

#endif
