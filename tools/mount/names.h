/* SPDX-License-Identifier: BSD-3-Clause */
/* The name cache. Its bound is also what bounds the kernel's hold on nodes. */
#ifndef TOOLS_MOUNT_NAMES_H
#define TOOLS_MOUNT_NAMES_H

#include "tools/mount/node.h"

struct name {
	const char *text; /* first: its address serves as a search key */
	struct node *dir;
	struct node *node; /* NULL: there is no such name */
	uint32_t generation; /* the directory's when this was true, or 0 */
	struct cds_list_head lru;
	struct cds_list_head lent; /* see kernel-names.h; else empty */
	char storage[];
};

/* Finds it whether it is trusted or not; NULL if it is unknown. */
struct name *name_find(struct mount *mount, struct node *dir, const char *text);
/* Provided that the directory's attributes are fresh. */
bool name_is_trusted(const struct mount *mount, const struct name *name);
void name_set(struct mount *mount, struct node *dir, const char *text,
	      struct node *node, bool trusted);
/* Has every name on the way to the node looked up again. */
void names_distrust_path(struct node *node);
/* As in "/dir/name/", from as far up as we know; NULL without memory. */
char *names_path(const struct node *dir, const char *text);
void names_destroy(struct mount *mount);

#endif
