// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/registration.h"

#include <string.h>

#include "xprt/rdma/memlock.h"
#include "xprt/rdma/verbs.h"

unsigned int lasting_access(enum xprt_memreg memreg)
{
	if (memreg == MEMREG_WINDOW)
		return IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;
	return IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
	       IBV_ACCESS_REMOTE_WRITE;
}

struct ibv_mr *region_register_part(const struct region *region,
				    struct ibv_pd *pd, const void *start,
				    size_t length, unsigned int access)
{
	size_t offset = (uintptr_t)start - (uintptr_t)region->start;

	if (region->kind != REGION_DMABUF)
		return register_payload(pd, start, length, access);
	return ibv_reg_dmabuf_mr(pd, region->dmabuf_offset + offset, length,
				 (uintptr_t)start, region->dmabuf,
				 (int)(access | IBV_ACCESS_RELAXED_ORDERING));
}

/* No window can be bound to a dma-buf (ibv_reg_mr(3)). */
static bool stays_registered(const struct region *region,
			     enum xprt_memreg memreg)
{
	return memreg == MEMREG_POOL ||
	       (memreg == MEMREG_WINDOW && region->kind != REGION_DMABUF);
}

static int register_in(const struct domain *domain, struct region *region)
{
	enum xprt_memreg memreg = hint_get(domain->memreg);
	struct ibv_mr *mr;

	if (!stays_registered(region, memreg) || region->mr[domain->index])
		return 0;
	mr = region_register_part(region, domain->pd, region->start,
				  region->size, lasting_access(memreg));
	if (!mr)
		return verbs_error();
	rcu_publish(region->mr[domain->index], mr);
	return 0;
}

/* No copy can stand in for device memory, so its owner should know at once. */
static int try_last_byte(const struct domain *domain,
			 const struct region *region)
{
	struct ibv_mr *mr = region_register_part(
		region, domain->pd, region->start + region->size - 1, 1,
		IBV_ACCESS_LOCAL_WRITE);

	if (!mr)
		return verbs_error();
	VERBS_DESTROY(ibv_dereg_mr, mr);
	return 0;
}

/* A device's own trouble is no error here; its endpoints will notice it. */
static int register_new(const struct domain *domain, struct region *region,
			struct cause *cause)
{
	int rc = register_in(domain, region);
	bool is_host = region->kind == REGION_HOST;

	if (!rc && !is_host && !region->mr[domain->index])
		rc = try_last_byte(domain, region);
	errno = -rc;
	if (memlock_may_explain(rc) && (is_host || rc != -EFAULT))
		return memlock_explain(cause, region->size);
	if (!rc || is_host || rc == -EIO || rc == -ENODEV)
		return 0;
	return cause_set(
		cause, rc, "%s cannot use this %s: %s", domain->device->name,
		region->kind == REGION_DMABUF ? "dma-buf" : "device memory",
		strerror(-rc));
}

int region_register_locked(const struct memory *memory, struct region *region,
			   struct cause *cause)
{
	int rc = 0;

	for (int i = 0; i < MAX_DOMAINS && !rc; i++)
		if (memory->domains[i])
			rc = register_new(memory->domains[i], region, cause);
	return rc;
}

void region_deregister_in(struct domain *domain, struct region *region)
{
	VERBS_DESTROY(ibv_dereg_mr, region->mr[domain->index]);
	rcu_publish(region->mr[domain->index], NULL);
}

void region_deregister_locked(const struct memory *memory,
			      struct region *region)
{
	for (int i = 0; i < MAX_DOMAINS; i++) {
		if (!memory->domains[i])
			continue;
		/* A dead endpoint's window or registration may be over it. */
		remains_clear(&memory->domains[i]->remains);
		region_deregister_in(memory->domains[i], region);
	}
}

void domain_register_regions(struct domain *domain)
{
	struct memory *memory = domain->memory;

	pthread_mutex_lock(&memory->lock);
	for (size_t i = 0; memory->table && i < memory->table->count; i++)
		register_in(domain, memory->table->sorted[i]);
	pthread_mutex_unlock(&memory->lock);
}
