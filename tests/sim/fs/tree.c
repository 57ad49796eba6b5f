// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/fs/tree.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sim/verbs/sim.h"

#define MAX_NODES (1U << 18)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tree_node *nodes[MAX_NODES];
static uint32_t nr_nodes, now;

void tree_lock(void)
{
	pthread_mutex_lock(&lock);
}

void tree_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

struct tree_node *node_numbered(uint32_t number)
{
	return number < nr_nodes && nodes[number]->nlink ? nodes[number] : NULL;
}

static struct tree_entry *entry_of(const struct tree_node *dir,
				   const char *name)
{
	for (uint32_t i = 0; i < dir->count; i++)
		if (dir->entries[i].name && !strcmp(dir->entries[i].name, name))
			return &dir->entries[i];
	return NULL;
}

struct tree_node *node_find(const struct tree_node *dir, const char *name)
{
	const struct tree_entry *entry = entry_of(dir, name);

	return entry ? entry->node : NULL;
}

void node_touch(struct tree_node *node, bool contents)
{
	node->ctime = ++now;
	if (contents)
		node->mtime = now;
}

struct tree_node *node_create(uint32_t mode, uint32_t uid, uint32_t gid)
{
	struct tree_node *node = sim_zalloc(sizeof(*node));

	if (nr_nodes == MAX_NODES)
		abort();
	*node = (struct tree_node){
		.number = nr_nodes, .mode = mode, .uid = uid, .gid = gid
	};
	node_touch(node, true);
	nodes[nr_nodes++] = node;
	return node;
}

void node_link(struct tree_node *dir, const char *name, struct tree_node *node)
{
	/* Its room is the next power of two. */
	if (!(dir->count & (dir->count - 1))) {
		struct tree_entry *more =
			reallocarray(dir->entries, 2 * (size_t)dir->count + 1,
				     sizeof(*more));

		if (!more)
			abort();
		dir->entries = more;
	}
	dir->entries[dir->count++] = (struct tree_entry){ strdup(name), node };
	node->nlink++;
	node_touch(node, false);
	node_touch(dir, true);
}

void node_unlink(struct tree_node *dir, const char *name)
{
	struct tree_entry *entry = entry_of(dir, name);

	if (!entry)
		abort();
	entry->node->nlink--;
	node_touch(entry->node, false);
	node_touch(dir, true);
	free(entry->name);
	entry->name = NULL;
}

static bool begins(const struct tree_entry *entry, const char *prefix)
{
	return entry->name && !strncmp(entry->name, prefix, strlen(prefix));
}

unsigned int node_count(const struct tree_node *dir, const char *prefix)
{
	unsigned int count = 0;

	for (uint32_t i = 0; i < dir->count; i++)
		count += begins(&dir->entries[i], prefix);
	return count;
}

void node_resize(struct tree_node *node, uint32_t size)
{
	memset(node->data + size, 0, sizeof(node->data) - size);
	memset(node->stable + size, 0, sizeof(node->stable) - size);
	node->size = size;
	node_touch(node, true);
}

void tree_create(void)
{
	node_create(S_IFDIR | 0777, 0, 0)->nlink = 1;
}

void tree_destroy(void)
{
	while (nr_nodes) {
		struct tree_node *node = nodes[--nr_nodes];

		for (uint32_t i = 0; i < node->count; i++)
			free(node->entries[i].name);
		free(node->entries);
		free(node);
	}
}

/* Paths have at most one slash, and "" is the root. */
static struct tree_node *parent_of(const char **path)
{
	const char *slash = strchr(*path, '/');
	char name[NAME_MAX + 1];

	if (!slash)
		return nodes[0];
	snprintf(name, sizeof(name), "%.*s", (int)(slash - *path), *path);
	*path = slash + 1;
	return node_find(nodes[0], name);
}

static struct tree_node *find(const char *path)
{
	const struct tree_node *dir = parent_of(&path);

	if (!dir)
		return NULL;
	return *path ? node_find(dir, path) : nodes[0];
}

/* The test is wrong if it is not there. */
static struct tree_node *existing(struct tree_node *node)
{
	if (!node)
		abort();
	return node;
}

static struct tree_node *add(const char *path, struct tree_node *node)
{
	struct tree_node *dir = existing(parent_of(&path));

	node_link(dir, path, node);
	return node;
}

void tree_make(const char *path, uint32_t mode)
{
	tree_lock();
	add(path, node_create(mode, 0, 0));
	tree_unlock();
}

void tree_write(const char *path, const char *text)
{
	struct tree_node *node;

	tree_lock();
	node = find(path) ?: add(path, node_create(S_IFREG | 0666, 0, 0));
	node_resize(node, strlen(text));
	memcpy(node->data, text, node->size);
	memcpy(node->stable, text, node->size);
	tree_unlock();
}

void tree_link(const char *path, const char *new_path)
{
	tree_lock();
	add(new_path, existing(find(path)));
	tree_unlock();
}

void tree_remove(const char *path)
{
	struct tree_node *dir;

	tree_lock();
	dir = existing(parent_of(&path));
	node_unlink(dir, path);
	tree_unlock();
}

void tree_chmod(const char *path, uint32_t mode, uint32_t uid, uint32_t gid)
{
	struct tree_node *node;

	tree_lock();
	node = existing(find(path));
	node->mode = mode & S_IFMT ? mode : (node->mode & S_IFMT) | mode;
	node->uid = uid;
	node->gid = gid;
	node_touch(node, false);
	tree_unlock();
}

void tree_fill(const char *path, unsigned int count, int width)
{
	char name[NAME_MAX + 1];
	struct tree_node *dir;

	tree_lock();
	dir = existing(find(path));
	for (unsigned int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%0*u", width, i);
		node_link(dir, name, node_create(S_IFREG | 0666, 0, 0));
	}
	tree_unlock();
}

void tree_reorder(const char *path)
{
	struct tree_node *dir;

	tree_lock();
	dir = existing(find(path));
	for (uint32_t i = 0; i < dir->count / 2; i++) {
		struct tree_entry first = dir->entries[i];

		dir->entries[i] = dir->entries[dir->count - 1 - i];
		dir->entries[dir->count - 1 - i] = first;
	}
	dir->verifier++;
	node_touch(dir, true);
	tree_unlock();
}

struct tree_node tree_stat(const char *path)
{
	struct tree_node copy = { 0 };
	const struct tree_node *node;

	tree_lock();
	node = find(path);
	if (node)
		copy = *node;
	tree_unlock();
	return copy;
}

unsigned int tree_count(const char *path, const char *prefix)
{
	unsigned int count;

	tree_lock();
	count = node_count(existing(find(path)), prefix);
	tree_unlock();
	return count;
}

const char *tree_first(const char *prefix)
{
	static char name[NAME_MAX + 1];
	const struct tree_node *root = nodes[0];

	tree_lock();
	name[0] = '\0';
	for (uint32_t i = 0; i < root->count && !name[0]; i++)
		if (begins(&root->entries[i], prefix))
			snprintf(name, sizeof(name), "%s",
				 root->entries[i].name);
	tree_unlock();
	return name;
}
