/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A context's payload buffers: those from its allocator and those handed to it.
 * They keep their addresses when a device goes; only registrations are remade.
 */
#ifndef XPRT_REGION_H
#define XPRT_REGION_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "xprt/budget.h"
#include "xprt/rcu.h"

#define MAX_DOMAINS 16 /* that one context can have at once */

enum region_kind {
	REGION_HOST,
	/* The CPU never touches these; "start" only names the bytes. */
	REGION_DEVICE,
	REGION_DMABUF,
};

struct region {
	enum region_kind kind;
	uint8_t *start;
	size_t size;
	bool mapped; /* by us */
	int dmabuf; /* our own descriptor, which outlasts adapters */
	uint64_t dmabuf_offset;
	const void *owner; /* with which it ends; or NULL */
	/* By domain; NULL where it is not registered. Read without the lock. */
	struct ibv_mr *mr[MAX_DOMAINS];
};

struct region_table {
	size_t count;
	struct region *sorted[];
};

struct memory {
	struct budget budget;

	/* Over every change to the rest. The data path never takes it. */
	pthread_mutex_t lock;
	struct region_table *table; /* RCU; NULL at first */
	uint64_t removals; /* also read without the lock */
	unsigned int nr_on_device; /* likewise */
	bool has_had_dmabuf; /* likewise */
	struct domain *domains[MAX_DOMAINS];
	int numa_node; /* of the first adapter used, or -1 */
};

/* -EEXIST if it overlaps another. */
int region_insert_locked(struct memory *memory, struct region *region);
int region_remove_locked(struct memory *memory, const struct region *region);
void regions_remove_owned_locked(struct memory *memory, const void *owner,
				 void (*destroy)(struct memory *memory,
						 struct region *region));
struct region *region_at_locked(const struct memory *memory, const void *start);

/* Whether the address is in any, registered or not. It needs no lock. */
bool region_holds(struct memory *memory, const void *address);

/*
 * A region on a device that has any of these bytes, or NULL. It needs no lock,
 * and stays valid because no buffer is released while in use.
 */
const struct region *region_on_device(struct memory *memory, const void *start,
				      size_t length);

static inline bool region_covers(const struct region *region, const void *start,
				 size_t length)
{
	size_t offset = (uintptr_t)start - (uintptr_t)region->start;

	return offset <= region->size && length <= region->size - offset;
}

/* An endpoint's latest find, good until a region is removed. Zero at first. */
struct region_cache {
	uintptr_t start;
	uintptr_t end;
	uint64_t removals;
	struct ibv_mr *mr;
};

void region_cache_fill(struct region_cache *cache, struct memory *memory,
		       unsigned int domain, const void *address);

static inline bool region_cache_covers(const struct region_cache *cache,
				       const void *start, size_t length)
{
	return (uintptr_t)start >= cache->start &&
	       (uintptr_t)start + length <= cache->end;
}

static inline bool region_cache_has(const struct region_cache *cache,
				    const struct memory *memory,
				    const void *start, size_t length)
{
	return cache->removals == rcu_follow(memory->removals) &&
	       region_cache_covers(cache, start, length);
}

/* The registration in that domain which covers all these bytes, or NULL. */
static inline struct ibv_mr *region_find_mr(struct region_cache *cache,
					    struct memory *memory,
					    unsigned int domain,
					    const void *start, size_t length)
{
	if (region_cache_has(cache, memory, start, length))
		return cache->mr;
	region_cache_fill(cache, memory, domain, start);
	return region_cache_covers(cache, start, length) ? cache->mr : NULL;
}

#endif
