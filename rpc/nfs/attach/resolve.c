// SPDX-License-Identifier: BSD-3-Clause
/*
 * A blocking walk, one LOOKUP a name. A symbolic link's text is put in front of
 * what is left of the path, so nothing recurses.
 */
#include "rpc/nfs/attach/resolve.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/core/inherited.h"
#include "rpc/nfs/core/inode.h"
#include "rpc/sized.h"

#define MAX_LINKS 40 /* as Linux */

struct walk {
	struct rdmanfs *fs;
	struct rdmanfs_result at; /* without attributes until they are known */
	char rest[RDMANFS_MAX_PATH + 1];
	char *next; /* in "rest" */
	unsigned int links;
};

static void move_to(struct walk *walk, const struct rdmanfs_fh *fh)
{
	walk->at =
		(struct rdmanfs_result){ .size = sizeof(walk->at), .fh = *fh };
}

/* Skips slashes, and returns the length of the name that follows. */
static size_t next_name(const char **path)
{
	*path += strspn(*path, "/");
	return strcspn(*path, "/");
}

/*
 * An absolute link is a path on the server. Goes to the last directory that it
 * shares with the top's path, and returns what is left of it through "text".
 */
static int climb(struct walk *walk, const char **text)
{
	const char *top = walk->fs->top_path;
	size_t length;

	while ((length = next_name(&top)) && length == next_name(text) &&
	       !memcmp(top, *text, length)) {
		top += length;
		*text += length;
	}
	move_to(walk, &walk->fs->top);
	for (; length; top += length, length = next_name(&top)) {
		struct rdmanfs_fh dir = walk->at.fh;
		int rc = rdmanfs_lookup(walk->fs, &dir, "..", &walk->at, NULL);

		if (rc == -ENOENT || rc == -EACCES ||
		    (!rc && !nfs_handle_compare(&dir, &walk->at.fh)))
			return -EXDEV;
		if (rc)
			return rc;
	}
	return 0;
}

/* The walk stands at a link, which is in "dir". */
static int follow(struct walk *walk, const struct rdmanfs_fh *dir)
{
	char link[RDMANFS_MAX_PATH + 1];
	size_t length, left = strlen(walk->next);
	const char *text = link;
	int rc;

	if (++walk->links > MAX_LINKS)
		return -ELOOP;
	rc = rdmanfs_readlink(walk->fs, &walk->at.fh, link, sizeof(link), NULL);
	if (rc <= 0)
		return rc ?: -ENOENT;
	move_to(walk, dir);
	rc = *text == '/' ? climb(walk, &text) : 0;
	if (rc)
		return rc;
	length = strlen(text);
	if (length + left > RDMANFS_MAX_PATH)
		return -ENAMETOOLONG;
	memmove(walk->rest + length, walk->next, left + 1);
	walk->next = memcpy(walk->rest, text, length);
	return 0;
}

static int step(struct walk *walk, size_t length)
{
	struct rdmanfs_fh dir = walk->at.fh;
	char *name = walk->next, after = name[length];
	uint32_t mode;
	int rc;

	name[length] = '\0';
	rc = rdmanfs_lookup(walk->fs, &dir, name, &walk->at, NULL);
	name[length] = after;
	walk->next += length;
	if (rc)
		return rc;
	mode = walk->at.object.attr.mode;
	if (S_ISLNK(mode))
		return follow(walk, &dir);
	return after && !S_ISDIR(mode) ? -ENOTDIR : 0;
}

static int walk_all(struct walk *walk)
{
	struct rdmanfs_fh fh;
	size_t length;
	int rc;

	while ((length = next_name((const char **)&walk->next))) {
		rc = step(walk, length);
		if (rc)
			return rc;
	}
	if (walk->at.object.attr.mode)
		return 0;
	fh = walk->at.fh;
	rc = rdmanfs_getattr(walk->fs, &fh, &walk->at, NULL);
	walk->at.fh = fh;
	return rc;
}

int nfs_walk(struct rdmanfs *fs, const struct rdmanfs_fh *from,
	     const char *path, size_t length, struct rdmanfs_result *found)
{
	struct walk walk = { .fs = fs };
	int rc;

	if (length > RDMANFS_MAX_PATH)
		return nfs_fail(-ENAMETOOLONG,
				"a path of %zu bytes is longer than %d", length,
				RDMANFS_MAX_PATH);
	walk.next = memcpy(walk.rest, path, length);
	move_to(&walk, from);
	rc = walk_all(&walk);
	if (rc)
		return nfs_fail(
			rc, "%.*s: %s", (int)length, path,
			rc == -EXDEV ?
				"a symbolic link leads out of the export" :
				strerror(-rc));
	*found = walk.at;
	return 0;
}

/* Only if the top has that name in its parent: a link may have led to it. */
static bool raise_top(struct rdmanfs *fs, const char *name)
{
	struct rdmanfs_result up = { .size = sizeof(up) }, down = up;

	if (rdmanfs_lookup(fs, &fs->top, "..", &up, NULL) ||
	    !nfs_handle_compare(&up.fh, &fs->top) ||
	    rdmanfs_lookup(fs, &up.fh, name, &down, NULL) ||
	    nfs_handle_compare(&down.fh, &fs->top))
		return false;
	fs->top = up.fh;
	return true;
}

int nfs_raise_root(struct rdmanfs *fs, const char *path)
{
	char *slash;

	while ((slash = strrchr(fs->top_path, '/')) &&
	       (!slash[1] || raise_top(fs, slash + 1)))
		*slash = '\0';
	fs->root = fs->top;
	path += strlen(fs->top_path);
	free(fs->subpath);
	fs->subpath = strdup(path + strspn(path, "/"));
	return fs->subpath ? 0 : -ENOMEM;
}

int rdmanfs_resolve(struct rdmanfs *fs, const char *path,
		    struct rdmanfs_result *result)
{
	struct rdmanfs_result found;
	int rc;

	if (nfs_is_inherited(fs))
		return nfs_refuse_inherited();
	if (result && result->size < FIRST_RESULT_SIZE)
		return nfs_fail(-EINVAL, "the result's size field is not set");
	rc = nfs_walk(fs, &fs->root, path, strlen(path), &found);
	if (!rc && result)
		sized_copy_out(result, &found, sizeof(found));
	return rc;
}
