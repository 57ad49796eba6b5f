// SPDX-License-Identifier: BSD-3-Clause
/*
 * To put a range is to erase its bytes and then insert it. Erasing trims,
 * splits or removes each range that it meets. Every range holds its owner, who
 * is put on the idle list when the last hold goes.
 */
#include "rpc/nfs/write/rangemap.h"

#include <errno.h>
#include <urcu/compiler.h>

#include "rpc/nfs/write/journal.h"

void range_map_init(struct range_map *map, struct cds_list_head *idle,
		    struct freelist *ranges)
{
	map->tree = NULL;
	CDS_INIT_LIST_HEAD(&map->order);
	map->idle = idle;
	map->ranges = ranges;
	map->ledger = NULL;
}

struct range *range_map_find(const struct range_map *map, uint64_t start,
			     uint64_t end)
{
	struct extent *found = extent_find(map->tree, start, end);

	return found ? caa_container_of(found, struct range, bytes) : NULL;
}

void range_owner_put(struct range_map *map, struct range_owner *owner)
{
	if (--owner->holds == 0)
		cds_list_add_tail(&owner->link, map->idle);
}

void range_map_remove(struct range_map *map, struct range *range)
{
	extent_remove(&map->tree, &range->bytes);
	cds_list_del(&range->link);
	ledger_remove(map->ledger, range->extent);
	range_owner_put(map, range->owner);
	freelist_free(map->ranges, range);
}

/* Adds a copy of a range that overlaps none. */
static int insert(struct range_map *map, const struct range *range,
		  struct cds_list_head *after)
{
	struct range *copy = freelist_alloc(map->ranges);

	if (!copy)
		return -ENOMEM;
	*copy = *range;
	if (range->extent) {
		copy->extent = nfs_journal_add_part(map->ledger, range->extent,
						    range->bytes.start,
						    range->bytes.end);
		if (!copy->extent) {
			freelist_free(map->ranges, copy);
			return -ENOMEM;
		}
	}
	extent_insert(&map->tree, &copy->bytes);
	cds_list_add(&copy->link, after);
	copy->owner->holds++;
	return 0;
}

/* A range that shrinks keeps its place in the tree. */
static int cut(struct range_map *map, struct range *range, uint64_t start,
	       uint64_t end)
{
	struct range tail = *range;
	int rc = 0;

	if (range->bytes.start < start) {
		range->bytes.end = start;
		tail.bytes.start = end;
		if (tail.bytes.end > end)
			rc = insert(map, &tail, &range->link);
	} else if (range->bytes.end > end) {
		range->bytes.start = end;
	} else {
		range_map_remove(map, range);
		return 0;
	}
	if (range->extent) {
		range->extent->start = range->bytes.start;
		range->extent->end = range->bytes.end;
	}
	return rc;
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
	int rc = range_map_erase(map, range->bytes.start, range->bytes.end);

	return insert(map, range, map->order.prev) ?: rc;
}
