// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/buffer.h"

#include <errno.h>
#include <stdlib.h>

#include "xprt/pages.h"
#include "xprt/rdma/device.h"
#include "xprt/rdma/domain.h"

void memory_init(struct memory *memory)
{
	*memory = (struct memory){ .numa_node = -1 };
	pthread_mutex_init(&memory->lock, NULL);
}

static void region_destroy(struct memory *memory, struct region *region)
{
	region_deregister_locked(memory, region);
	if (region->mapped)
		pages_unmap(region->start, region->size);
	free(region);
}

void memory_destroy(struct memory *memory)
{
	domains_destroy(memory);
	for (size_t i = 0; memory->table && i < memory->table->count; i++)
		region_destroy(memory, memory->table->sorted[i]);
	free(memory->table);
	pthread_mutex_destroy(&memory->lock);
}

static int buffer_add_locked(struct memory *memory, struct region *region,
			     struct cause *cause)
{
	int rc;

	if (region->mapped)
		region->start = pages_map(region->size, memory->numa_node);
	if (!region->start) {
		cause_set(cause, -ENOMEM, "no memory for a buffer of %zu bytes",
			  region->size);
		return -ENOMEM;
	}
	rc = region_register_locked(memory, region, cause);
	if (rc)
		return rc;
	rc = region_insert_locked(memory, region);
	if (rc)
		cause_set(cause, rc,
			  rc == -EEXIST ? "the buffer overlaps another" :
					  "out of memory");
	return rc;
}

int buffer_add(struct memory *memory, const void *owner, void **start,
	       size_t size, struct cause *cause)
{
	struct region *region;
	int rc;

	if (!size || size > UINTPTR_MAX - (uintptr_t)*start)
		return cause_set(cause, -EINVAL, "a buffer cannot be %zu bytes",
				 size);
	region = calloc(1, sizeof(*region));
	if (!region)
		return cause_set(cause, -ENOMEM, "out of memory");
	region->start = *start;
	region->size = size;
	region->mapped = !*start;
	region->owner = owner;

	pthread_mutex_lock(&memory->lock);
	rc = buffer_add_locked(memory, region, cause);
	if (rc)
		region_destroy(memory, region);
	else
		*start = region->start;
	pthread_mutex_unlock(&memory->lock);
	return rc;
}

int buffer_remove(struct memory *memory, void *start, struct cause *cause)
{
	struct region *region;
	int rc = 0;

	pthread_mutex_lock(&memory->lock);
	region = region_at_locked(memory, start);
	if (!region)
		rc = cause_set(cause, -EINVAL, "no buffer starts there");
	else if (region_remove_locked(memory, region))
		rc = cause_set(cause, -ENOMEM, "out of memory");
	else
		region_destroy(memory, region);
	pthread_mutex_unlock(&memory->lock);
	return rc;
}

void buffers_remove_owned(struct memory *memory, const void *owner)
{
	pthread_mutex_lock(&memory->lock);
	regions_remove_owned_locked(memory, owner, region_destroy);
	pthread_mutex_unlock(&memory->lock);
}
