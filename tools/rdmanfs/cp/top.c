// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/top.h"

#include <stdlib.h>
#include <string.h>

#include "tools/rdmanfs/cp/keep.h"

/* It keeps the strings, which may be NULL. */
static int open_at(struct folder *top, const struct copy *copy,
		   struct rdmanfs_fs *fs, char *path, char *prefix)
{
	const struct place root = place_root(fs);
	int rc;

	*top = (struct folder){ .to = root, .path = path, .prefix = prefix };
	if (!path || !prefix)
		return -ENOMEM;
	rc = place_open(&root, path, true, &top->to);
	if (rc)
		return rc;
	top->may_give_acls = has_default_acl(&top->to);
	/* Some can be written but not listed. */
	rc = copy->resume ? leftovers_find(&top->leftovers, &top->to) : 0;
	return rc == -EACCES ? 0 : rc;
}

int top_open(struct folder *top, const struct copy *copy, struct rdmanfs_fs *fs,
	     const char *path, const char *shown)
{
	return open_at(top, copy, fs, strdup(path), strdup(shown));
}

static char *up_to_last_name(const char *path)
{
	return strndup(path, (size_t)(basename(path) - path));
}

int top_open_above(struct folder *top, const struct copy *copy,
		   struct rdmanfs_fs *fs, const char *path, const char *shown)
{
	return open_at(top, copy, fs,
		       strchr(path, '/') ? up_to_last_name(path) : strdup("."),
		       up_to_last_name(shown));
}

void top_close(struct folder *top)
{
	place_close(&top->to);
	free(top->leftovers.all);
	free(top->path);
	free(top->prefix);
}
