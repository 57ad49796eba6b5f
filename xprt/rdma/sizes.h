/* SPDX-License-Identifier: BSD-3-Clause */
/* What an endpoint of so many slots needs: in entries, and in locked memory. */
#ifndef XPRT_RDMA_SIZES_H
#define XPRT_RDMA_SIZES_H

#include "xprt/rdma/rdma.h"

/* One call and the probe. */
#define MIN_SLOTS 2
/* Linux sends this much inline, whatever was agreed. */
#define MIN_RECEIVE_SIZE 4096U

/* These go by the endpoint's nr_slots. */
uint32_t signal_interval(const struct rdma_endpoint *rep);
uint32_t ring_entries(const struct rdma_endpoint *rep);
uint32_t send_depth(const struct rdma_endpoint *rep);
uint32_t receive_depth(const struct rdma_endpoint *rep);
uint32_t cq_depth(const struct rdma_endpoint *rep);
bool queues_are_within_device(const struct rdma_endpoint *rep);

/* Until the thresholds are agreed, these two assume a Linux server's. */
size_t send_ring_bytes(const struct rdma_endpoint *rep);
size_t rings_bytes(const struct rdma_endpoint *rep);
/* What the driver pins for the QP and the CQ. */
size_t queue_bytes(const struct rdma_endpoint *rep, uint32_t inline_data);

#endif
