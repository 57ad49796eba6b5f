// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/domain.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "xprt/rdma/vendors.h"
#include "xprt/rdma/registration.h"
#include "xprt/rdma/verbs.h"

#define CACHE_LINE 64U

static void init_reserve(struct domain *domain, struct staging *reserve,
			 enum xprt_memreg memreg)
{
	struct budget *budget = &domain->memory->budget;
	size_t unit = budget_for_stage(budget) / MAX_UNITS;
	const struct staging_shape shape = {
		.pd = domain->pd,
		.numa_node = domain->numa_node,
		.budget = budget,
		.use = FOR_RESERVE,
		.access = lasting_access(memreg),
		.unit = (uint32_t)MAX(unit / CACHE_LINE, 1) * CACHE_LINE,
		.units = MAX_UNITS,
		.most_stages = memreg == MEMREG_CALL ? 1 : MAX_STAGES,
	};

	staging_init(reserve, &shape);
}

struct staging *domain_prepare_reserve(struct domain *domain,
				       enum xprt_memreg memreg)
{
	struct staging *reserve = &domain->window_reserve;

	if (memreg != MEMREG_WINDOW) {
		/* A self-test has failed, if there is anything in these. */
		remains_clear(&domain->remains);
		staging_trim(reserve);
		reserve = &domain->open_reserve;
	}
	staging_prepare(reserve, budget_is_limited(&domain->memory->budget));
	return reserve;
}

/* Capability flags promise windows that some providers cannot allocate. */
static bool has_windows(struct ibv_pd *pd)
{
	struct ibv_mw *window = ibv_alloc_mw(pd, IBV_MW_TYPE_2);

	if (!window)
		return false;
	VERBS_DESTROY(ibv_dealloc_mw, window);
	return true;
}

static int choose_memreg(struct domain *domain, enum xprt_memreg wanted,
			 struct cause *cause)
{
	domain->wanted = domain->memreg = wanted;
	/* Soft-RoCE's windows break when it retransmits. */
	if (wanted == MEMREG_AUTO)
		domain->memreg =
			!domain->is_soft_roce && has_windows(domain->pd) ?
				MEMREG_WINDOW :
				MEMREG_CALL;
	else if (wanted == MEMREG_WINDOW && !has_windows(domain->pd))
		return cause_set(
			cause, -EOPNOTSUPP,
			"%s has no type-2 memory windows: use memreg=auto",
			domain->device->name);
	return 0;
}

static int numa_node_of(const struct device *device)
{
	char path[IBV_SYSFS_PATH_MAX + 32], line[16];
	int node = -1;
	FILE *file;

	snprintf(path, sizeof(path), "%s/device/numa_node",
		 device->verbs->device->ibdev_path);
	file = fopen(path, "re");
	if (!file)
		return -1;
	if (fgets(line, sizeof(line), file))
		node = (int)strtol(line, NULL, 10);
	fclose(file);
	return node;
}

static int join_memory(struct domain *domain, struct cause *cause)
{
	struct memory *memory = domain->memory;

	pthread_mutex_lock(&memory->lock);
	while (domain->index < MAX_DOMAINS && memory->domains[domain->index])
		domain->index++;
	if (domain->index < MAX_DOMAINS)
		memory->domains[domain->index] = domain;
	if (memory->numa_node < 0)
		memory->numa_node = domain->numa_node;
	pthread_mutex_unlock(&memory->lock);
	if (domain->index == MAX_DOMAINS)
		return cause_set(
			cause, -E2BIG,
			"one context can use at most %d devices, each counted once for each memreg mode",
			MAX_DOMAINS);
	return 0;
}

struct domain *domain_create(const struct conn_config *config,
			     struct device *device, struct cause *cause)
{
	struct domain *domain = calloc(1, sizeof(*domain));

	if (!domain) {
		cause_set(cause, -ENOMEM, "out of memory");
		return NULL;
	}
	domain->device = device;
	domain->memory = config->memory;
	domain->is_soft_roce = device->attr.vendor_id == VENDOR_SOFT_ROCE;
	domain->numa_node = numa_node_of(device);
	remains_init(&domain->remains);
	domain->pd = ibv_alloc_pd(device->verbs);
	if (!domain->pd) {
		cause_from_errno(cause, "ibv_alloc_pd");
	} else if (!choose_memreg(domain, config->memreg, cause) &&
		   !join_memory(domain, cause)) {
		init_reserve(domain, &domain->window_reserve, MEMREG_WINDOW);
		init_reserve(domain, &domain->open_reserve,
			     config->memreg == MEMREG_POOL ? MEMREG_POOL :
							     MEMREG_CALL);
		cds_list_add_tail(&domain->link, &device->domains);
		return domain;
	}
	VERBS_DESTROY(ibv_dealloc_pd, domain->pd);
	free(domain);
	return NULL;
}

void domain_destroy(struct domain *domain)
{
	struct memory *memory = domain->memory;

	pthread_mutex_lock(&memory->lock);
	remains_destroy(&domain->remains);
	for (size_t i = 0; memory->table && i < memory->table->count; i++)
		region_deregister_in(domain, memory->table->sorted[i]);
	memory->domains[domain->index] = NULL;
	pthread_mutex_unlock(&memory->lock);

	staging_destroy(&domain->window_reserve);
	staging_destroy(&domain->open_reserve);
	cds_list_del(&domain->link);
	VERBS_DESTROY(ibv_dealloc_pd, domain->pd);
	free(domain);
}
