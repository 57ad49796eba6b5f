// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/rangemap.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>

/* Ranges that overlap are equal, which orders those of one map. */
static int compare(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : b->end <= a->start;
}

void range_map_init(struct range_map *map, struct cds_list_head *idle)
{
	map->tree = NULL;
	CDS_INIT_LIST_HEAD(&map->order);
	map->idle = idle;
}

struct range *range_map_find(const struct range_map *map, uint64_t start,
			     uint64_t end)
{
	const struct range key = { .start = start, .end = end };
	struct range **found;

	if (start >= end)
		return NULL;
	found = tfind(&key, &map->tree, compare);
	return found ? *found : NULL;
}

void range_owner_put(struct range_map *map, struct range_owner *owner)
{
	if (--owner->holds == 0)
		cds_list_add_tail(&owner->link, map->idle);
}

void range_map_remove(struct range_map *map, struct range *range)
{
	tdelete(range, &map->tree, compare);
	cds_list_del(&range->link);
	range_owner_put(map, range->owner);
	free(range);
}

/* Adds a copy of a range that overlaps none. */
static int insert(struct range_map *map, const struct range *range,
		  struct cds_list_head *after)
{
	struct range *copy = malloc(sizeof(*copy));

	if (!copy)
		return -ENOMEM;
	*copy = *range;
	if (!tsearch(copy, &map->tree, compare)) {
		free(copy);
		return -ENOMEM;
	}
	cds_list_add(&copy->link, after);
	copy->owner->holds++;
	return 0;
}

/* A range that shrinks keeps its place in the tree. */
static int cut(struct range_map *map, struct range *range, uint64_t start,
	       uint64_t end)
{
	struct range tail = *range;

	if (range->start < start) {
		range->end = start;
		tail.start = end;
		return tail.end > end ? insert(map, &tail, &range->link) : 0;
	}
	if (range->end > end)
		range->start = end;
	else
		range_map_remove(map, range);
	return 0;
}

int range_map_erase(struct range_map *map, uint64_t start, uint64_t end)
{
	struct range *range;
	int rc = 0;

	/* Only a range that has all these bytes is split, and so can fail. */
	while (!rc && (range = range_map_find(map, start, end)))
		rc = cut(map, range, start, end);
	return rc;
}

int range_map_put(struct range_map *map, const struct range *range)
{
	int rc = range_map_erase(map, range->start, range->end);

	return insert(map, range, map->order.prev) ?: rc;
}
