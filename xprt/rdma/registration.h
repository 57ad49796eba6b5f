/* SPDX-License-Identifier: BSD-3-Clause */
/* The registrations of a context's regions, in each of its domains. */
#ifndef XPRT_RDMA_REGISTRATION_H
#define XPRT_RDMA_REGISTRATION_H

#include "xprt/rdma/domain.h"

/* The access that lasting registrations need in this mode. */
unsigned int lasting_access(enum xprt_memreg memreg);

/* Registers some of a region's bytes. Sets errno on failure. */
struct ibv_mr *region_register_part(const struct region *region,
				    struct ibv_pd *pd, const void *start,
				    size_t length, unsigned int access);

/* Registers the regions that are not yet; calls do without any that fail. */
void domain_register_regions(struct domain *domain);

/* These need the context's buffers locked. The first two are for each domain.
 */
int region_register_locked(const struct memory *memory, struct region *region,
			   struct cause *cause);
void region_deregister_locked(const struct memory *memory,
			      struct region *region);
void region_deregister_in(struct domain *domain, struct region *region);

#endif
