// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/listed.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_ROOM 1024
#define MAX_HASHES (2U << 20) /* in all open directories */

static uint64_t hash_of(const char *name)
{
	return nfs_table_hash(name, strlen(name), 0);
}

static int compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static bool grow(struct fs_cache *cache, struct fs_listed *listed)
{
	size_t more = listed->room ? listed->room : FIRST_ROOM;
	uint64_t *hashes;

	if (cache->listed_room + more > MAX_HASHES)
		return false;
	hashes = reallocarray(listed->hashes, listed->room + more,
			      sizeof(*hashes));
	if (!hashes)
		return false;
	listed->hashes = hashes;
	listed->room += more;
	cache->listed_room += more;
	return true;
}

void fs_listed_add(struct fs_cache *cache, struct fs_listed *listed,
		   const char *name)
{
	if (listed->incomplete || fs_listed_before(listed, name))
		return;
	if (listed->count < listed->room || grow(cache, listed))
		listed->hashes[listed->count++] = hash_of(name);
	else
		listed->incomplete = true;
}

void fs_listed_clear(struct fs_cache *cache, struct fs_listed *listed,
		     bool incomplete)
{
	cache->listed_room -= listed->room;
	free(listed->hashes);
	*listed = (struct fs_listed){ .incomplete = incomplete };
}

void fs_listed_start_again(struct fs_listed *listed)
{
	listed->sorted = listed->count;
	if (listed->count)
		qsort(listed->hashes, listed->count, sizeof(*listed->hashes),
		      compare);
}

bool fs_listed_before(const struct fs_listed *listed, const char *name)
{
	uint64_t hash;

	if (!listed->sorted)
		return false;
	hash = hash_of(name);
	return bsearch(&hash, listed->hashes, listed->sorted, sizeof(hash),
		       compare);
}
