/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The name cache. Its names are what keeps most stubs; evict.h bounds it.
 *
 * Any name may be evicted at any time, so a pointer to one is good only under
 * cache->names_lock. Every function needs the directory's lock as well.
 */
#ifndef RPC_FS_NAMES_H
#define RPC_FS_NAMES_H

#include "rpc/fs/locking.h"

struct fs_name {
	struct cds_lfht_node node;
	struct fs_inode *dir;
	struct fs_stub *stub; /* pinned; NULL: there is no such name */
	uint64_t set_at;
	struct cds_list_head lru;
	struct cds_list_head
		upper; /* the observer's; it leaves that list too */
	uint32_t generation; /* the directory's when this was true, or 0 */
	ledger_ref upper_record; /* the observer's too */
	bool spared; /* it is in cache->spared */
	char text[];
};

/* What was known of a name; all zero if nothing. */
struct fs_name_state {
	bool exists;
	bool trusted; /* provided that the directory's attributes are fresh */
	uint32_t generation;
	uint64_t set_at;
};

struct fs_name_state fs_name_peek(struct fs_inode *dir, const char *text);
/* What it leads to, trusted or not: held and with a reference; or NULL. */
struct fs_inode *fs_name_hold(struct fs_inode *dir, const char *text,
			      struct fs_name_state *state);
void fs_name_set(struct fs_inode *dir, const char *text, struct fs_inode *inode,
		 bool trusted);
void fs_name_distrust(struct fs_inode *dir, const char *text);

/* These need no inode's lock. */

/* The directory of the latest name that led to it: a reference, or NULL. */
struct fs_inode *fs_names_parent(const struct fs_inode *inode);
/* Whether that name is known, and has not been found to be wrong. */
bool fs_names_lead_to(const struct fs_inode *inode);
/* Has every name on the way to the inode looked up again. */
void fs_names_distrust_path(struct fs_inode *inode);
/* As in "/dir/name/", from as far up as we know; NULL without memory. */
char *fs_names_path(const struct fs_inode *dir, const char *text);
void fs_names_clear(struct fs_cache *cache);

/* For the observer, and for evict.c */

void fs_names_lock(struct fs_cache *cache);
void fs_names_unlock(struct fs_cache *cache);
struct fs_name *fs_name_find_locked(struct fs_inode *dir, const char *text);
/* To the end of cache->names, cache->spared or a list of the caller's. */
void fs_name_move_locked(struct fs_name *name, struct cds_list_head *list);
void fs_names_destroy_locked(struct fs_cache *cache,
			     struct cds_list_head *names);
bool fs_name_is_trusted_locked(const struct fs_name *name);

#endif
