// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "tools/mount/kernel-names.h"

/* With its node, a name takes about 750 bytes and its text. */
#define MAX_NAMES 131072
#define NAMES_PER_EVICTION 4096
/* Renames by other clients can leave a circle of names. */
#define MAX_DEPTH (RDMANFS_MAX_PATH / 2)

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void point_at(struct mount *mount, struct name *name, struct node *node)
{
	struct node *old = name->node;

	if (old && old->name == name)
		old->name = NULL;
	if (old && old != node && old->kernel.lent_as == name)
		old->kernel.lent_as = NULL;
	name->node = node_get(node);
	if (node)
		node->name = name;
	node_put(mount, old);
}

static void name_destroy(struct mount *mount, struct name *name)
{
	tdelete(name, &name->dir->names, compare_texts);
	cds_list_del(&name->lru);
	cds_list_del(&name->lent);
	point_at(mount, name, NULL);
	node_put(mount, name->dir);
	free(name);
	mount->nr_names--;
}

static void destroy_all(struct mount *mount, struct cds_list_head *names)
{
	struct name *name, *next;

	cds_list_for_each_entry_safe(name, next, names, lru)
		name_destroy(mount, name);
}

static void evict(struct mount *mount)
{
	CDS_LIST_HEAD(oldest);

	for (int i = 0; i < NAMES_PER_EVICTION; i++)
		cds_list_move(mount->names.next, oldest.prev);
	kernel_names_evict(mount, &oldest);
	destroy_all(mount, &oldest);
}

static struct name *name_create(struct mount *mount, struct node *dir,
				const char *text)
{
	size_t size = strlen(text) + 1;
	struct name *name = calloc(1, sizeof(*name) + size);

	if (!name)
		return NULL;
	name->text = memcpy(name->storage, text, size);
	if (!tsearch(name, &dir->names, compare_texts)) {
		free(name);
		return NULL;
	}
	name->dir = node_get(dir);
	CDS_INIT_LIST_HEAD(&name->lent);
	cds_list_add_tail(&name->lru, &mount->names);
	mount->nr_names++;
	return name;
}

struct name *name_find(struct mount *mount, struct node *dir, const char *text)
{
	struct name **found = tfind(&text, &dir->names, compare_texts);

	if (!found)
		return NULL;
	cds_list_del(&(*found)->lru);
	cds_list_add_tail(&(*found)->lru, &mount->names);
	return *found;
}

bool name_is_trusted(const struct mount *mount, const struct name *name)
{
	const struct node *node = name->node;

	if (name->generation != name->dir->generation)
		return false;
	if (!node)
		return mount->settings->cache_missing_names;
	return mount->settings->cache_names && !node->stale && node->attr.nlink;
}

void name_set(struct mount *mount, struct node *dir, const char *text,
	      struct node *node, bool trusted)
{
	struct name *name = name_find(mount, dir, text);

	if (!name)
		name = name_create(mount, dir, text);
	if (!name)
		return;
	point_at(mount, name, node);
	name->generation = trusted ? dir->generation : 0;
	if (mount->nr_names > MAX_NAMES)
		evict(mount);
}

void names_distrust_path(struct node *node)
{
	for (int depth = 0; node->name && depth < MAX_DEPTH; depth++) {
		node->name->generation = 0;
		node = node->name->dir;
	}
}

static char *prepend(const char *room, char *path, const char *text)
{
	size_t length = strlen(text);

	if ((size_t)(path - room) <= length)
		return NULL;
	path -= length + 1;
	path[0] = '/';
	memcpy(path + 1, text, length); /* NOLINT: the rest follows */
	return path;
}

char *names_path(const struct node *dir, const char *text)
{
	char room[RDMANFS_MAX_PATH + 1] = "";
	char *path = prepend(room, &room[RDMANFS_MAX_PATH], ""), *longer;

	while ((longer = prepend(room, path, text))) {
		path = longer;
		if (!dir->name)
			break;
		text = dir->name->text;
		dir = dir->name->dir;
	}
	return strdup(path);
}

void names_destroy(struct mount *mount)
{
	destroy_all(mount, &mount->names);
}
