/* SPDX-License-Identifier: BSD-3-Clause */
/* Giving the server access to memory for one call, and taking it back. */
#ifndef XPRT_RDMA_EXPOSE_H
#define XPRT_RDMA_EXPOSE_H

#include "xprt/rdma/rdma.h"

/* Sets the offer's "mr", or returns the driver's error. */
int register_for_call(struct rdma_endpoint *rep, struct slot *slot,
		      enum chunk_kind kind, const void *start, uint32_t length);
/* The same for device memory; -EFAULT if this adapter cannot use it. */
int register_device_for_call(struct rdma_endpoint *rep, struct slot *slot,
			     enum chunk_kind kind, const void *start,
			     uint32_t length);

/* Makes the offer of bytes that "mr" covers: under a window, or by its key. */
int expose(struct rdma_endpoint *rep, struct slot *slot, enum chunk_kind kind,
	   const void *start, uint32_t length, struct ibv_mr *mr);

/* Batches the invalidation of its windows; true if there is one to wait for. */
bool slot_invalidate(struct rdma_endpoint *rep, struct slot *slot);

/* Binds and invalidates a window ahead of the endpoint's first Send. */
int batch_window_self_test(struct rdma_endpoint *rep, struct cause *cause);

#endif
