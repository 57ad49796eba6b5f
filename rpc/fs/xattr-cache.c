// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/xattr-cache.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/fs/access-cache.h"

/* Past either, an inode's least recently used entries make way. */
#define MAX_ENTRIES 256
#define MAX_BYTES (256U << 10)
/* Open files are never evicted, so they keep no more while the cache is full.
 */
#define BYTES_WHEN_FULL (8U << 10)

static char *key_of(const struct fs_xattr_entry *entry)
{
	return (char *)entry->fetched + MAX(entry->status, 0);
}

static size_t size_for(int status, const char *key)
{
	return offsetof(struct fs_xattr_entry, fetched) +
	       (size_t)MAX(status, 0) + strlen(key) + 1;
}

static size_t bytes_of(const struct fs_xattr_entry *entry)
{
	return fs_heap_size(size_for(entry->status, key_of(entry)));
}

const struct fs_xattr_entry *fs_xattrs_find(struct fs_inode *inode,
					    const struct rpcrdma_cred *cred,
					    const char *key)
{
	struct fs_xattr_entry **link = &inode->xattrs, *entry;

	for (; (entry = *link); link = &entry->next) {
		if (strcmp(key_of(entry), key) != 0 ||
		    !fs_same_cred(&entry->cred, cred))
			continue;
		*link = entry->next;
		entry->next = inode->xattrs;
		inode->xattrs = entry;
		break;
	}
	return entry;
}

static void drop(struct fs_inode *inode, struct fs_xattr_entry **link)
{
	struct fs_xattr_entry *entry = *link;

	*link = entry->next;
	inode->cache->bytes -= bytes_of(entry);
	free(entry);
}

static void trim(struct fs_inode *inode, size_t max_bytes)
{
	struct fs_xattr_entry **link = &inode->xattrs;
	size_t count = 0, bytes = 0;

	while (*link) {
		bytes += bytes_of(*link);
		if (++count > MAX_ENTRIES || bytes > max_bytes)
			drop(inode, link);
		else
			link = &(*link)->next;
	}
}

void fs_xattrs_add(struct fs_inode *inode, const struct rpcrdma_cred *cred,
		   const char *key, const void *fetched, int status)
{
	struct fs_cache *cache = inode->cache;
	bool full = cache->bytes > cache->settings.max_bytes;
	struct fs_xattr_entry *entry;

	if (fs_xattrs_find(inode, cred, key))
		drop(inode, &inode->xattrs);
	entry = malloc(size_for(status, key));
	if (!entry)
		return;
	entry->next = inode->xattrs;
	entry->cred = *cred;
	entry->status = status;
	if (status > 0)
		memcpy(entry->fetched, fetched, (size_t)status);
	memcpy(key_of(entry), key, strlen(key) + 1);
	inode->xattrs = entry;
	cache->bytes += bytes_of(entry);
	trim(inode, full ? BYTES_WHEN_FULL : MAX_BYTES);
}

void fs_xattrs_clear(struct fs_inode *inode)
{
	trim(inode, 0);
}

void fs_xattrs_outdate(struct fs_inode *inode)
{
	fs_xattrs_clear(inode);
	inode->xattrs_cleared_at = fs_now(inode->cache);
}
