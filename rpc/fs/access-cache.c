// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/access-cache.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Past either, an inode's least recently used entry makes way. */
#define MAX_ENTRIES 131072
#define MAX_ENTRIES_PER_INODE 256

struct fs_access_entry {
	struct fs_access_entry *next;
	uint32_t rights;
	struct rpcrdma_cred cred;
};

bool fs_same_cred(const struct rpcrdma_cred *a, const struct rpcrdma_cred *b)
{
	return a->uid == b->uid && a->gid == b->gid &&
	       a->ngroups == b->ngroups &&
	       !memcmp(a->groups, b->groups, a->ngroups * sizeof(a->groups[0]));
}

static void move_to_front(struct fs_inode *inode, struct fs_access_entry **link)
{
	struct fs_access_entry *entry = *link;

	*link = entry->next;
	entry->next = inode->access;
	inode->access = entry;
}

int fs_access_find(struct fs_inode *inode, const struct rpcrdma_cred *cred)
{
	for (struct fs_access_entry **link = &inode->access; *link;
	     link = &(*link)->next) {
		if (fs_same_cred(&(*link)->cred, cred)) {
			move_to_front(inode, link);
			return (int)inode->access->rights;
		}
	}
	return -ENOENT;
}

bool fs_access_seen(const struct fs_inode *inode, uint32_t uid, uint32_t gid,
		    uint32_t rights)
{
	bool seen = false;

	for (const struct fs_access_entry *entry = inode->access; entry;
	     entry = entry->next) {
		if (entry->cred.uid != uid || entry->cred.gid != gid)
			continue;
		if ((entry->rights & rights) != rights)
			return false;
		seen = true;
	}
	return seen;
}

static bool make_room_in_front(struct fs_inode *inode)
{
	struct fs_access_entry **last = &inode->access;
	struct fs_access_entry *entry;
	size_t count = 1;

	for (; *last && (*last)->next; last = &(*last)->next)
		count++;
	if (*last && (count >= MAX_ENTRIES_PER_INODE ||
		      inode->cache->nr_access_entries >= MAX_ENTRIES)) {
		move_to_front(inode, last);
		return true;
	}
	entry = malloc(sizeof(*entry));
	if (!entry)
		return false;
	entry->next = inode->access;
	inode->access = entry;
	inode->cache->nr_access_entries++;
	inode->cache->bytes += fs_heap_size(sizeof(*entry));
	return true;
}

void fs_access_add(struct fs_inode *inode, const struct rpcrdma_cred *cred,
		   uint32_t rights)
{
	if (fs_access_find(inode, cred) < 0 && !make_room_in_front(inode))
		return;
	inode->access->cred = *cred;
	inode->access->rights = rights & RDMANFS_ACCESS_ALL;
}

void fs_access_clear(struct fs_inode *inode)
{
	for (struct fs_access_entry *next; inode->access;
	     inode->access = next) {
		next = inode->access->next;
		free(inode->access);
		inode->cache->nr_access_entries--;
		inode->cache->bytes -= fs_heap_size(sizeof(*next));
	}
}
