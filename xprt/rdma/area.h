/* SPDX-License-Identifier: BSD-3-Clause */
/* Pages of ours that stay registered. */
#ifndef XPRT_RDMA_AREA_H
#define XPRT_RDMA_AREA_H

#include <infiniband/verbs.h>
#include <stdbool.h>

struct area {
	uint8_t *start;
	size_t size;
	struct ibv_mr *mr;
};

/* Sets errno on failure. */
bool area_create(struct area *area, struct ibv_pd *pd, int numa_node,
		 size_t size, unsigned int access);
void area_destroy(struct area *area);

#endif
