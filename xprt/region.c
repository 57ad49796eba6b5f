// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/region.h"

#include <errno.h>
#include <stdlib.h>

/*
 * The last region that starts at or below the address. The table holds the
 * pointers, so a reader must be inside RCU or hold the lock.
 */
static struct region *region_below(const struct region_table *table,
				   uintptr_t address)
{
	size_t low = 0, high = table ? table->count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if ((uintptr_t)table->sorted[middle]->start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? table->sorted[low - 1] : NULL;
}

/* Publishes a copy of the table with one region more, or one less. */
static int replace_table(struct memory *memory, struct region *added,
			 const struct region *removed)
{
	struct region_table *old = memory->table, *table;
	size_t count = old ? old->count : 0;

	table = malloc(sizeof(*table) + (count + 1) * sizeof(struct region *));
	if (!table)
		return -ENOMEM;
	table->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct region *region = old->sorted[i];

		if (added &&
		    (uintptr_t)added->start < (uintptr_t)region->start) {
			table->sorted[table->count++] = added;
			added = NULL;
		}
		if (region != removed)
			table->sorted[table->count++] = region;
	}
	if (added)
		table->sorted[table->count++] = added;
	rcu_publish(memory->table, table);
	rcu_await_readers();
	free(old);
	return 0;
}

int region_insert_locked(struct memory *memory, struct region *region)
{
	const struct region *below = region_below(
		memory->table, (uintptr_t)region->start + region->size - 1);

	if (below &&
	    (uintptr_t)below->start + below->size > (uintptr_t)region->start)
		return -EEXIST;
	return replace_table(memory, region, NULL);
}

int region_remove_locked(struct memory *memory, const struct region *region)
{
	int rc = replace_table(memory, NULL, region);

	rcu_publish(memory->removals, memory->removals + 1);
	return rc;
}

static bool any_is_owned(const struct region_table *table, const void *owner)
{
	for (size_t i = 0; table && i < table->count; i++)
		if (table->sorted[i]->owner == owner)
			return true;
	return false;
}

/*
 * Closing cannot fail, so with no memory for a copy the table is withdrawn and
 * changed in place. Calls then take the other buffers for foreign memory.
 */
void regions_remove_owned_locked(struct memory *memory, const void *owner,
				 void (*destroy)(struct memory *memory,
						 struct region *region))
{
	struct region_table *old = memory->table, *table;
	size_t count, kept = 0;

	if (!any_is_owned(old, owner))
		return;
	count = old->count;
	table = malloc(sizeof(*table) + count * sizeof(struct region *));
	for (size_t i = 0; table && i < count; i++)
		if (old->sorted[i]->owner != owner)
			table->sorted[kept++] = old->sorted[i];
	if (table)
		table->count = kept;
	rcu_publish(memory->table, table);
	rcu_await_readers();
	rcu_publish(memory->removals, memory->removals + 1);

	old->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (old->sorted[i]->owner == owner)
			destroy(memory, old->sorted[i]);
		else
			old->sorted[old->count++] = old->sorted[i];
	}
	if (table)
		free(old);
	else
		rcu_publish(memory->table, old);
}

struct region *region_at_locked(const struct memory *memory, const void *start)
{
	struct region *region = region_below(memory->table, (uintptr_t)start);

	return region && region->start == start ? region : NULL;
}

bool region_holds(struct memory *memory, const void *address)
{
	const struct region *region;
	bool holds;

	rcu_enter();
	region = region_below(rcu_follow(memory->table), (uintptr_t)address);
	holds = region && region_covers(region, address, 1);
	rcu_leave();
	return holds;
}

const struct region *region_on_device(struct memory *memory, const void *start,
				      size_t length)
{
	const struct region_table *table;
	const struct region *region = NULL;
	uintptr_t end = (uintptr_t)start + length;

	if (!length || !hint_get(memory->nr_on_device))
		return NULL;
	rcu_enter();
	table = rcu_follow(memory->table);
	while (!region && end > (uintptr_t)start) {
		const struct region *below = region_below(table, end - 1);

		if (!below ||
		    (uintptr_t)below->start + below->size <= (uintptr_t)start)
			break;
		end = (uintptr_t)below->start;
		if (below->kind != REGION_HOST)
			region = below;
	}
	rcu_leave();
	return region;
}

/* The registration outlives RCU, because no buffer is released while in use. */
void region_cache_fill(struct region_cache *cache, struct memory *memory,
		       unsigned int domain, const void *address)
{
	const struct region *region;

	*cache = (struct region_cache){ .removals =
						rcu_follow(memory->removals) };
	rcu_enter();
	region = region_below(rcu_follow(memory->table), (uintptr_t)address);
	cache->mr = region ? rcu_follow(region->mr[domain]) : NULL;
	if (region && cache->mr) {
		cache->start = (uintptr_t)region->start;
		cache->end = cache->start + region->size;
	}
	rcu_leave();
}
