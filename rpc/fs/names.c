// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <urcu/compiler.h>

/* Renames by other clients can leave a circle of names. */
#define MAX_DEPTH (RDMANFS_MAX_PATH / 2)

struct key {
	const struct fs_inode *dir;
	const char *text;
};

void fs_names_lock(struct fs_cache *cache)
{
	pthread_mutex_lock(&cache->names_lock);
}

void fs_names_unlock(struct fs_cache *cache)
{
	pthread_mutex_unlock(&cache->names_lock);
}

static unsigned long hash_of(const struct fs_inode *dir, const char *text)
{
	return nfs_table_hash(text, strlen(text), (uintptr_t)dir);
}

static int has_key(struct cds_lfht_node *node, const void *context)
{
	const struct fs_name *name =
		caa_container_of(node, struct fs_name, node);
	const struct key *key = context;

	return name->dir == key->dir && !strcmp(name->text, key->text);
}

static void point_at(struct fs_name *name, struct fs_stub *stub)
{
	struct fs_cache *cache = name->dir->cache;
	struct fs_stub *old = name->stub;

	if (stub && !stub->names++)
		cache->nameless_bytes -= fs_stub_bytes(stub);
	if (old && !--old->names)
		cache->nameless_bytes += fs_stub_bytes(old);
	if (old && old->name == name)
		old->name = NULL;
	if (old && old != stub)
		fs_notify(cache, name_leaves_inode, name);
	name->stub = fs_stub_pin(stub);
	if (stub)
		stub->name = name;
	fs_stub_unpin(old);
}

static size_t name_size(const char *text)
{
	return MAX(offsetof(struct fs_name, text) + strlen(text) + 1,
		   sizeof(struct fs_name));
}

static size_t name_bytes(const char *text)
{
	return fs_heap_size(name_size(text)) + NFS_TABLE_BYTES_PER_NODE;
}

void fs_name_move_locked(struct fs_name *name, struct cds_list_head *list)
{
	struct fs_cache *cache = name->dir->cache;

	cache->nr_spared -= name->spared;
	name->spared = list == &cache->spared;
	cache->nr_spared += name->spared;
	cds_list_del(&name->lru);
	cds_list_add_tail(&name->lru, list);
}

void fs_names_destroy_locked(struct fs_cache *cache,
			     struct cds_list_head *names)
{
	struct fs_name *name, *next;

	cds_list_for_each_entry_safe(name, next, names, lru) {
		nfs_table_remove(&cache->name_table, &name->node);
		cds_list_del(&name->lru);
		cds_list_del(&name->upper);
		point_at(name, NULL);
		fs_inode_put(name->dir);
		cache->nr_spared -= name->spared;
		cache->bytes -= name_bytes(name->text);
		free(name);
		cache->nr_names--;
	}
}

static struct fs_name *name_create(struct fs_inode *dir, const char *text)
{
	struct fs_cache *cache = dir->cache;
	struct fs_name *name = calloc(1, name_size(text));

	if (!name)
		return NULL;
	memcpy(name->text, text, strlen(text) + 1);
	name->dir = fs_inode_get(dir);
	CDS_INIT_LIST_HEAD(&name->upper);
	nfs_table_add(&cache->name_table, hash_of(dir, text), &name->node);
	cds_list_add_tail(&name->lru, &cache->names);
	cache->bytes += name_bytes(text);
	cache->nr_names++;
	return name;
}

struct fs_name *fs_name_find_locked(struct fs_inode *dir, const char *text)
{
	struct fs_cache *cache = dir->cache;
	struct cds_lfht_node *node =
		nfs_table_find(&cache->name_table, hash_of(dir, text), has_key,
			       &(struct key){ dir, text });
	struct fs_name *name;

	if (!node)
		return NULL;
	name = caa_container_of(node, struct fs_name, node);
	fs_name_move_locked(name, &cache->names);
	return name;
}

bool fs_name_is_trusted_locked(const struct fs_name *name)
{
	const struct fs_settings *settings = &name->dir->cache->settings;
	const struct fs_stub *stub = name->stub;

	if (name->generation != name->dir->generation)
		return false;
	if (!stub)
		return settings->cache_missing_names;
	return settings->cache_names && !stub->stale && !stub->unlinked;
}

static struct fs_name_state state_of(const struct fs_name *name)
{
	if (!name)
		return (struct fs_name_state){ 0 };
	return (struct fs_name_state){
		.exists = name->stub,
		.trusted = fs_name_is_trusted_locked(name),
		.generation = name->generation,
		.set_at = name->set_at,
	};
}

struct fs_name_state fs_name_peek(struct fs_inode *dir, const char *text)
{
	struct fs_name_state state;

	fs_names_lock(dir->cache);
	state = state_of(fs_name_find_locked(dir, text));
	fs_names_unlock(dir->cache);
	return state;
}

/* Returns a reference, or NULL. */
static struct fs_inode *follow(struct fs_inode *dir, const char *text,
			       struct fs_name_state *state)
{
	struct fs_inode *inode;
	struct fs_name *name;

	fs_names_lock(dir->cache);
	name = fs_name_find_locked(dir, text);
	inode = name && name->stub ? fs_stub_inode(name->stub) : NULL;
	if (inode)
		inode->stub->name = name;
	/* Without memory for its inode, we know nothing. */
	if (state)
		*state = state_of(name && name->stub && !inode ? NULL : name);
	fs_names_unlock(dir->cache);
	return inode;
}

struct fs_inode *fs_name_hold(struct fs_inode *dir, const char *text,
			      struct fs_name_state *state)
{
	for (;;) {
		struct fs_inode *inode = follow(dir, text, state);

		if (!inode || fs_hold(inode))
			return inode;
		/* The directory was let go of meanwhile. */
		struct fs_inode *again = follow(dir, text, state);

		fs_inode_put(again);
		if (again == inode)
			return inode;
		fs_unhold(inode);
		fs_inode_put(inode);
	}
}

void fs_name_set(struct fs_inode *dir, const char *text, struct fs_inode *inode,
		 bool trusted)
{
	struct fs_cache *cache = dir->cache;
	struct fs_name *name;

	fs_names_lock(cache);
	name = fs_name_find_locked(dir, text) ?: name_create(dir, text);
	if (name) {
		point_at(name, inode ? inode->stub : NULL);
		name->generation = trusted ? dir->generation : 0;
		name->set_at = fs_now(cache);
	}
	fs_names_unlock(cache);
}

void fs_name_distrust(struct fs_inode *dir, const char *text)
{
	struct fs_name *name;

	fs_names_lock(dir->cache);
	name = fs_name_find_locked(dir, text);
	if (name)
		name->generation = 0;
	fs_names_unlock(dir->cache);
}

struct fs_inode *fs_names_parent(const struct fs_inode *inode)
{
	struct fs_inode *dir;

	fs_names_lock(inode->cache);
	dir = inode->stub->name ? fs_inode_get(inode->stub->name->dir) : NULL;
	fs_names_unlock(inode->cache);
	return dir;
}

bool fs_names_lead_to(const struct fs_inode *inode)
{
	bool lead;

	fs_names_lock(inode->cache);
	lead = inode->stub->name && inode->stub->name->generation;
	fs_names_unlock(inode->cache);
	return lead;
}

void fs_names_distrust_path(struct fs_inode *inode)
{
	struct fs_cache *cache = inode->cache;

	fs_names_lock(cache);
	for (int depth = 0; inode->stub->name && depth < MAX_DEPTH; depth++) {
		inode->stub->name->generation = 0;
		inode = inode->stub->name->dir;
	}
	fs_names_unlock(cache);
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

char *fs_names_path(const struct fs_inode *dir, const char *text)
{
	struct fs_cache *cache = dir->cache;
	char room[RDMANFS_MAX_PATH + 1] = "";
	char *path = prepend(room, &room[RDMANFS_MAX_PATH], ""), *longer;

	fs_names_lock(cache);
	while ((longer = prepend(room, path, text))) {
		path = longer;
		if (!dir->stub->name)
			break;
		text = dir->stub->name->text;
		dir = dir->stub->name->dir;
	}
	fs_names_unlock(cache);
	return strdup(path);
}

void fs_names_clear(struct fs_cache *cache)
{
	fs_names_lock(cache);
	fs_names_destroy_locked(cache, &cache->names);
	fs_names_destroy_locked(cache, &cache->spared);
	fs_names_unlock(cache);
}
