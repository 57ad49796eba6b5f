/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A context's protection domain on one device, and its regions' keys there.
 * Clients that ask for different memreg modes get different domains, for the
 * mode decides what access a lasting registration gives.
 */
#ifndef XPRT_RDMA_DOMAIN_H
#define XPRT_RDMA_DOMAIN_H

#include "xprt/rdma/device.h"
#include "xprt/rdma/remains.h"

struct domain {
	struct device *device;
	struct memory *memory;
	unsigned int index; /* in memory->domains and each region's mr */
	struct ibv_pd *pd;
	enum xprt_memreg wanted;
	/* Never AUTO. It drops from WINDOW to CALL if a self-test fails. */
	enum xprt_memreg memreg;
	bool is_soft_roce;
	int numa_node; /* or -1 */
	/* What calls are copied through: under windows, or by a lasting key. */
	struct staging window_reserve;
	struct staging open_reserve;
	struct remains remains;

	/* Under the lock of the list of devices. */
	struct cds_list_head link;
	unsigned int endpoints;
};

/* With the lock of the list of devices. */
struct domain *domain_create(const struct conn_config *config,
			     struct device *device, struct cause *cause);
void domain_destroy(struct domain *domain);

/* The one for that mode. Under a limit, some of it is registered from now on.
 */
struct staging *domain_prepare_reserve(struct domain *domain,
				       enum xprt_memreg memreg);

#endif
