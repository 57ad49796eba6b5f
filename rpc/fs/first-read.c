// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/first-read.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define MAX_TOTAL_BYTES (4U << 20)

struct fs_first_read {
	uint64_t asked_at;
	unsigned int delegation;
	uint32_t room;
	uint32_t count;
	char data[];
};

struct fs_first_read *fs_first_read_create(struct fs_cache *cache,
					   uint64_t size,
					   struct nfs_open_extras *extras)
{
	struct fs_first_read *first;

	if (!size || size > FS_FIRST_READ_MAX ||
	    cache->first_read_bytes + size > MAX_TOTAL_BYTES)
		return NULL;
	first = malloc(sizeof(*first) + size);
	if (!first)
		return NULL;
	*first = (struct fs_first_read){ .asked_at = fs_now(cache),
					 .room = (uint32_t)size };
	cache->first_read_bytes += size;
	extras->data = first->data;
	extras->size = first->room;
	return first;
}

void fs_first_read_drop(struct fs_cache *cache, struct fs_first_read **first)
{
	if (!*first)
		return;
	cache->first_read_bytes -= (*first)->room;
	free(*first);
	*first = NULL;
}

void fs_first_read_fill(struct fs_inode *inode, struct fs_first_read **first,
			const struct nfs_open_extras *extras,
			unsigned int delegation)
{
	if (!*first || !extras->has_data || !delegation) {
		fs_first_read_drop(inode->cache, first);
		return;
	}
	(*first)->delegation = delegation;
	(*first)->count = extras->count;
}

static bool is_true(const struct fs_inode *inode,
		    const struct fs_first_read *first)
{
	return first->delegation == inode->delegation &&
	       fs_inode_is_delegated(inode) && !fs_inode_has_writes(inode) &&
	       inode->modified_at < first->asked_at;
}

int fs_first_read_take(struct fs_inode *inode, struct fs_first_read **first,
		       void *buffer, size_t size, uint64_t offset)
{
	size_t left, count;

	if (!*first || !is_true(inode, *first)) {
		fs_first_read_drop(inode->cache, first);
		return -ENODATA;
	}
	offset = MIN(offset, (*first)->count);
	left = (*first)->count - offset;
	count = MIN(size, left);
	memcpy(buffer, (*first)->data + offset, count);
	if (count == left)
		fs_first_read_drop(inode->cache, first);
	return (int)count;
}
