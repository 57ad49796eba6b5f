/* SPDX-License-Identifier: BSD-3-Clause */
/* What an endpoint records of the memory that its calls offer to the server. */
#ifndef XPRT_RDMA_SLOT_H
#define XPRT_RDMA_SLOT_H

#include "xprt/rdma/area.h"
#include "xprt/rdma/header.h"

/* Foreign payload up to this size is copied, where that saves registering. */
#define BOUNCE_SIZE 8192U

/* The memory behind one chunk. */
struct offer {
	bool made;
	bool bound; /* the window is */
	struct segment segment;
	uint8_t *bounce; /* stands in for the caller's buffer */
	void *scratch; /* holds a long call or a long reply */
	struct ibv_mr *mr; /* registered for this call alone */
	struct ibv_mw *window; /* kept for the slot's later calls */
};

struct slot {
	struct xprt_request *request;
	struct offer offers[NR_CHUNK_KINDS];
	bool has_transients; /* an offer may have an mr, scratch or bounce */
	/* From the reply's arrival until the offers are withdrawn. */
	struct xprt_reply reply;
	uint32_t receive;
	uint32_t index;
	struct slot *next_free;
};

/* What the slots draw on; under the connection's lock. */
struct supplies {
	struct area bounces[NR_CHUNK_KINDS]; /* by slot; made when needed */
	bool tried_bounces[NR_CHUNK_KINDS];
};

#endif
