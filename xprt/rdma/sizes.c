// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/sizes.h"

#include <sys/param.h>
#include <unistd.h>

#define SELF_TEST_REQUESTS 2
#define USUAL_THRESHOLD 4096U

/* No query tells what queues pin. These are mlx5's, the largest that we know.
 */
#define SEND_REQUEST_BYTES 192U
#define INLINE_HEADER_BYTES 4U
#define SEND_BLOCK_BYTES 64U
#define RECEIVE_REQUEST_BYTES 16U
#define COMPLETION_BYTES 64U

/* The ring outlasts the Sends that are done but not yet known to be. */
uint32_t signal_interval(const struct rdma_endpoint *rep)
{
	return rep->nr_slots / 4 + 1;
}

uint32_t ring_entries(const struct rdma_endpoint *rep)
{
	return rep->nr_slots + signal_interval(rep);
}

/*
 * With windows, a slot may have its Send there, and a bind and an invalidation
 * for each chunk. A call that has ended stays only if it had no invalidation,
 * which is signalled: then it had one window at most, for the server to close.
 */
uint32_t send_depth(const struct rdma_endpoint *rep)
{
	if (rep->ep.terms.memreg != MEMREG_WINDOW)
		return ring_entries(rep);
	return rep->nr_slots * (1 + 2 * NR_CHUNK_KINDS) +
	       signal_interval(rep) * 2 + SELF_TEST_REQUESTS;
}

/* The server's own calls need receives too (RFC 8167 4.3.1). */
uint32_t receive_depth(const struct rdma_endpoint *rep)
{
	return rep->nr_slots + rep->ep.conn->config->reverse_credits +
	       SPARE_RECEIVES;
}

/* An error flushes every request, signalled or not. */
uint32_t cq_depth(const struct rdma_endpoint *rep)
{
	return send_depth(rep) + receive_depth(rep);
}

bool queues_are_within_device(const struct rdma_endpoint *rep)
{
	const struct ibv_device_attr *attr = &rep->domain->device->attr;

	return MAX(send_depth(rep), receive_depth(rep)) <=
		       (uint32_t)attr->max_qp_wr &&
	       cq_depth(rep) <= (uint32_t)attr->max_cqe;
}

size_t send_ring_bytes(const struct rdma_endpoint *rep)
{
	return (size_t)ring_entries(rep) *
	       (rep->ep.terms.inline_send ?: USUAL_THRESHOLD);
}

size_t rings_bytes(const struct rdma_endpoint *rep)
{
	return send_ring_bytes(rep) +
	       (size_t)receive_depth(rep) *
		       MAX(rep->ep.terms.inline_recv, MIN_RECEIVE_SIZE);
}

/* A queue is a power of two, and a page at least. */
static size_t pinned(size_t entries, size_t entry_bytes)
{
	size_t bytes = (size_t)getpagesize();

	while (bytes < entries * entry_bytes)
		bytes *= 2;
	return bytes;
}

size_t queue_bytes(const struct rdma_endpoint *rep, uint32_t inline_data)
{
	size_t request = SEND_REQUEST_BYTES +
			 roundup((size_t)INLINE_HEADER_BYTES + inline_data,
				 SEND_BLOCK_BYTES);

	return pinned(send_depth(rep), request) +
	       pinned(receive_depth(rep), RECEIVE_REQUEST_BYTES) +
	       pinned(cq_depth(rep) + 1, COMPLETION_BYTES);
}
