/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Memory that stays registered, of which a call borrows a piece for its
 * payload, its reply or its whole message. It grows a stage at a time, as far
 * as the budget allows. Endpoints that find it full are served in turn.
 */
#ifndef XPRT_RDMA_STAGING_H
#define XPRT_RDMA_STAGING_H

#include <pthread.h>

#include "xprt/budget.h"
#include "xprt/loop.h"
#include "xprt/rdma/area.h"

#define MAX_STAGES 64
#define MAX_UNITS 64 /* in a stage */

struct stage {
	struct area area;
	uint64_t taken; /* a bit for each unit */
};

struct staging_shape {
	struct ibv_pd *pd;
	int numa_node;
	struct budget *budget;
	enum staging_use use;
	unsigned int access;
	uint32_t unit; /* in bytes; a piece is a run of them */
	unsigned int units;
	unsigned int most_stages;
};

struct staging {
	struct staging_shape shape;

	pthread_mutex_t lock; /* inside a connection's */
	bool was_refused; /* another stage, so it asks no more */
	unsigned int nr_stages;
	unsigned int nr_pieces;
	struct cds_list_head waiters;
	uint64_t moved_at; /* when they began to wait, or a piece came back */
	bool stuck; /* until a piece from before comes back */
	struct stage stages[MAX_STAGES];
};

struct piece {
	struct staging *staging; /* NULL if there is none */
	struct stage *stage;
	uint64_t units;
	uint8_t *start;
	uint32_t length;
	bool taken_while_stuck;
};

/* Its owner serialises the calls on it, and handles the timer. */
struct staging_waiter {
	struct loop_timer turn; /* expires when it should ask again */
	struct cds_list_head link;
	bool queued;
	bool has_asked; /* the owner clears it */
	unsigned int pieces; /* that its call has already; the owner sets it */
};

void staging_init(struct staging *staging, const struct staging_shape *shape);
void staging_destroy(struct staging *staging);
/* Lets it grow again, and perhaps tries to make the first stage now. */
void staging_prepare(struct staging *staging, bool in_advance);
/* Gives up the stages, unless one is in use. No window may be bound to them. */
void staging_trim(struct staging *staging);

/*
 * Returns 0, or:
 *   -EAGAIN  the waiter is in the queue
 *   -EBUSY   it is, but those who have the pieces seem to be stuck
 *   -ENOSPC  there is no waiter, or waiting would not help
 */
int staging_take(struct staging *staging, uint32_t length,
		 struct staging_waiter *waiter, struct piece *piece);
/*
 * Wipes it if the server can read it. "retreating" is the waiter whose call was
 * not sent after all, and for which this is no news; or NULL.
 */
void staging_give_back(struct piece *piece,
		       const struct staging_waiter *retreating);
/* A waiter stays first until then, for its call may need several pieces. */
void staging_stop_waiting(struct staging *staging,
			  struct staging_waiter *waiter);

#endif
