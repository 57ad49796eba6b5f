/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An endpoint's slots, and what becomes of them. To destroy a window can be a
 * command to the firmware, and one whose QP is gone gives no access. So a dead
 * endpoint leaves its slots with its domain, and its calls go on at once.
 */
#ifndef XPRT_RDMA_REMAINS_H
#define XPRT_RDMA_REMAINS_H

#include "xprt/rdma/slot.h"
#include "xprt/worker.h"

/* With the memory to which their windows may be bound. */
struct slots {
	struct cds_list_head link;
	/* Small pieces, for what is sent and for what is received. */
	struct staging bounces_out;
	struct staging bounces_in;
	struct ibv_mw *test_window;
	uint32_t count;
	struct slot each[];
};

struct remains {
	pthread_mutex_t lock; /* inside a context's buffers */
	struct cds_list_head list;
	struct work work;
};

/* No call has a piece of them. */
void slots_destroy(struct slots *slots);

void remains_init(struct remains *remains);
void remains_add(struct remains *remains, struct slots *slots);
/* Does it all now, before a registration ends that a window may be bound to. */
void remains_clear(struct remains *remains);
void remains_destroy(struct remains *remains);

#endif
