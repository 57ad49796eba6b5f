// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "xprt/pages.h"
#include "xprt/rdma/device.h"
#include "xprt/rdma/registration.h"

void memory_init(struct memory *memory)
{
	*memory = (struct memory){ .numa_node = -1 };
	pthread_mutex_init(&memory->lock, NULL);
}

/* A dma-buf's name and its offset must be alike within a page. */
static size_t lead_of(const struct region *region)
{
	return region->dmabuf_offset % (size_t)getpagesize();
}

static void region_destroy(struct memory *memory, struct region *region)
{
	region_deregister_locked(memory, region);
	if (region->mapped)
		pages_unmap(region->start - lead_of(region),
			    lead_of(region) + region->size);
	if (region->kind != REGION_HOST)
		hint_set(memory->nr_on_device, memory->nr_on_device - 1);
	if (region->kind == REGION_DMABUF)
		close(region->dmabuf);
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

static uint8_t *map(const struct memory *memory, const struct region *region)
{
	uint8_t *name;

	if (region->kind == REGION_HOST)
		return pages_map(region->size, memory->numa_node);
	if (region->size > SIZE_MAX / 2)
		return NULL;
	name = pages_reserve(lead_of(region) + region->size);
	return name ? name + lead_of(region) : NULL;
}

static int buffer_add_locked(struct memory *memory, struct region *region,
			     struct cause *cause)
{
	int rc;

	if (region->kind != REGION_HOST)
		hint_set(memory->nr_on_device, memory->nr_on_device + 1);
	if (!region->start) {
		region->start = map(memory, region);
		region->mapped = region->start;
	}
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
	else if (region->kind == REGION_DMABUF)
		hint_set(memory->has_had_dmabuf, true);
	return rc;
}

static int hold_dmabuf(struct region *region, struct cause *cause)
{
	if (region->start &&
	    (uintptr_t)region->start % (size_t)getpagesize() != lead_of(region))
		return cause_set(
			cause, -EINVAL,
			"a dma-buf's address and offset must be alike within a page");
	region->dmabuf = fcntl(region->dmabuf, F_DUPFD_CLOEXEC, 0);
	if (region->dmabuf < 0)
		return cause_from_errno(cause, "the dma-buf's descriptor");
	return 0;
}

int buffer_add(struct memory *memory, const struct region *wanted, void **start,
	       struct cause *cause)
{
	struct region *region;
	int rc;

	if (!wanted->size ||
	    wanted->size > UINTPTR_MAX - (uintptr_t)wanted->start)
		return cause_set(cause, -EINVAL, "a buffer cannot be %zu bytes",
				 wanted->size);
	region = malloc(sizeof(*region));
	if (!region)
		return cause_set(cause, -ENOMEM, "out of memory");
	*region = *wanted;
	rc = region->kind == REGION_DMABUF ? hold_dmabuf(region, cause) : 0;
	if (rc) {
		free(region);
		return rc;
	}

	pthread_mutex_lock(&memory->lock);
	rc = buffer_add_locked(memory, region, cause);
	if (rc)
		region_destroy(memory, region);
	else if (start)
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
