// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/listed.h"

#include <stdlib.h>

#define FIRST_ROOM 1024
#define MAX_HASHES (2U << 20) /* in all open directories */
#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static uint64_t hash_of(const char *name)
{
	uint64_t hash = FNV_OFFSET_BASIS;

	for (; *name; name++)
		hash = (hash ^ (unsigned char)*name) * FNV_PRIME;
	return hash;
}

static int compare(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static bool grow(struct mount *mount, struct listed *listed)
{
	size_t more = listed->room ? listed->room : FIRST_ROOM;
	uint64_t *hashes;

	if (mount->listed_room + more > MAX_HASHES)
		return false;
	hashes = reallocarray(listed->hashes, listed->room + more,
			      sizeof(*hashes));
	if (!hashes)
		return false;
	listed->hashes = hashes;
	listed->room += more;
	mount->listed_room += more;
	return true;
}

void listed_add(struct mount *mount, struct listed *listed, const char *name)
{
	if (listed->incomplete || listed_before(listed, name))
		return;
	if (listed->count < listed->room || grow(mount, listed))
		listed->hashes[listed->count++] = hash_of(name);
	else
		listed->incomplete = true;
}

void listed_clear(struct mount *mount, struct listed *listed, bool incomplete)
{
	mount->listed_room -= listed->room;
	free(listed->hashes);
	*listed = (struct listed){ .incomplete = incomplete };
}

void listed_start_again(struct listed *listed)
{
	listed->sorted = listed->count;
	if (listed->count)
		qsort(listed->hashes, listed->count, sizeof(*listed->hashes),
		      compare);
}

bool listed_before(const struct listed *listed, const char *name)
{
	uint64_t hash;

	if (!listed->sorted)
		return false;
	hash = hash_of(name);
	return bsearch(&hash, listed->hashes, listed->sorted, sizeof(hash),
		       compare);
}
