/* SPDX-License-Identifier: BSD-3-Clause */
/* The slots and the staging that an endpoint's calls draw on: start and end. */
#ifndef XPRT_RDMA_SUPPLIES_H
#define XPRT_RDMA_SUPPLIES_H

#include "xprt/rdma/rdma.h"

/* Up to this size a copy costs less than a registration, on any adapter. */
#define BOUNCE_SIZE 8192U

int supplies_create(struct rdma_endpoint *rep, struct cause *cause);

/* Where that cannot wait until the calls have gone on. */
void supplies_destroy_windows(struct rdma_endpoint *rep);
/* After the QP's end. No call's memory is then in the server's reach. */
void supplies_destroy(struct rdma_endpoint *rep);

/* A call has been sent or has failed. */
static inline void supplies_stop_waiting(struct rdma_endpoint *rep)
{
	if (rep->waiter.queued)
		staging_stop_waiting(rep->reserve, &rep->waiter);
}

#endif
