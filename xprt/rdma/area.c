// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/area.h"

#include "xprt/pages.h"
#include "xprt/rdma/verbs.h"

bool area_create(struct area *area, struct ibv_pd *pd, int numa_node,
		 size_t size, unsigned int access)
{
	uint8_t *start = pages_map(size, numa_node);
	int error;

	if (!start)
		return false;
	area->mr = register_payload(pd, start, size, access);
	if (area->mr) {
		area->start = start;
		area->size = size;
		return true;
	}
	error = errno;
	pages_unmap(start, size);
	errno = error;
	return false;
}

void area_destroy(struct area *area)
{
	VERBS_DESTROY(ibv_dereg_mr, area->mr);
	pages_unmap(area->start, area->size);
	*area = (struct area){ 0 };
}
