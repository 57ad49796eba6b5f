// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/staging.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "xprt/clock.h"

/* Longer than a busy server takes to answer any one call. */
#define STUCK_AFTER (5 * SEC)

void staging_init(struct staging *staging, const struct staging_shape *shape)
{
	*staging = (struct staging){ .shape = *shape };
	pthread_mutex_init(&staging->lock, NULL);
	CDS_INIT_LIST_HEAD(&staging->waiters);
}

static size_t stage_bytes(const struct staging *staging)
{
	return (size_t)staging->shape.unit * staging->shape.units;
}

static bool grow(struct staging *staging)
{
	const struct staging_shape *shape = &staging->shape;
	size_t bytes = stage_bytes(staging);
	/* Another adapter or context needs its first more than we a second. */
	size_t to_spare =
		shape->use == FOR_RESERVE && staging->nr_stages ? bytes : 0;

	if (staging->was_refused || staging->nr_stages == shape->most_stages)
		return false;
	if (budget_charge_staging(shape->budget, shape->use, bytes, to_spare)) {
		if (area_create(&staging->stages[staging->nr_stages].area,
				shape->pd, shape->numa_node, bytes,
				shape->access)) {
			staging->nr_stages++;
			return true;
		}
		budget_refund_staging(shape->budget, shape->use, bytes);
	}
	staging->was_refused = true;
	return false;
}

static void destroy_stages(struct staging *staging)
{
	while (staging->nr_stages) {
		area_destroy(&staging->stages[--staging->nr_stages].area);
		budget_refund_staging(staging->shape.budget, staging->shape.use,
				      stage_bytes(staging));
	}
}

void staging_destroy(struct staging *staging)
{
	destroy_stages(staging);
	pthread_mutex_destroy(&staging->lock);
}

void staging_prepare(struct staging *staging, bool in_advance)
{
	pthread_mutex_lock(&staging->lock);
	staging->was_refused = false;
	if (in_advance && !staging->nr_stages)
		grow(staging);
	pthread_mutex_unlock(&staging->lock);
}

void staging_trim(struct staging *staging)
{
	pthread_mutex_lock(&staging->lock);
	if (!staging->nr_pieces)
		destroy_stages(staging);
	pthread_mutex_unlock(&staging->lock);
}

static uint64_t lowest_bits(unsigned int count)
{
	return UINT64_MAX >> (MAX_UNITS - count);
}

static bool take_from(struct staging *staging, struct stage *stage,
		      uint32_t length, struct piece *piece)
{
	unsigned int count = howmany(length, staging->shape.unit);
	uint64_t starts = ~stage->taken & lowest_bits(staging->shape.units);
	unsigned int first;

	for (unsigned int i = 1; i < count && starts; i++)
		starts &= starts >> 1;
	if (!starts)
		return false;
	first = (unsigned int)__builtin_ctzll(starts);
	*piece = (struct piece){
		.staging = staging,
		.stage = stage,
		.units = lowest_bits(count) << first,
		.start =
			stage->area.start + (size_t)first * staging->shape.unit,
		.length = length,
		.taken_while_stuck = staging->stuck,
	};
	stage->taken |= piece->units;
	staging->nr_pieces++;
	return true;
}

static bool take_from_any(struct staging *staging, uint32_t length,
			  struct piece *piece)
{
	for (unsigned int i = 0; i < staging->nr_stages || grow(staging); i++)
		if (take_from(staging, &staging->stages[i], length, piece))
			return true;
	return false;
}

static struct staging_waiter *first_waiter(struct staging *staging)
{
	if (cds_list_empty(&staging->waiters))
		return NULL;
	return cds_list_first_entry(&staging->waiters, struct staging_waiter,
				    link);
}

static int join_queue(struct staging *staging, struct staging_waiter *waiter)
{
	uint64_t now = clock_now();

	if (cds_list_empty(&staging->waiters))
		staging->moved_at = now;
	if (!waiter->queued)
		cds_list_add_tail(&waiter->link, &staging->waiters);
	waiter->queued = true;
	waiter->has_asked = true;
	staging->stuck |= now > staging->moved_at + STUCK_AFTER;
	return staging->stuck ? -EBUSY : -EAGAIN;
}

int staging_take(struct staging *staging, uint32_t length,
		 struct staging_waiter *waiter, struct piece *piece)
{
	const struct staging_waiter *first;
	bool has_turn;
	int rc = -ENOSPC;

	if (length > stage_bytes(staging))
		return rc;
	pthread_mutex_lock(&staging->lock);
	first = first_waiter(staging);
	has_turn = !first || first == waiter;
	if (has_turn && take_from_any(staging, length, piece))
		rc = 0;
	else if (waiter && (!has_turn || staging->nr_pieces > waiter->pieces))
		rc = join_queue(staging, waiter);
	pthread_mutex_unlock(&staging->lock);
	return rc;
}

static void wake_first(struct staging *staging)
{
	struct staging_waiter *first = first_waiter(staging);

	if (first)
		loop_timer_set(&first->turn, 0);
}

void staging_give_back(struct piece *piece,
		       const struct staging_waiter *retreating)
{
	struct staging *staging = piece->staging;
	const struct staging_waiter *first;

	if (staging->shape.access & IBV_ACCESS_REMOTE_READ)
		memset(piece->start, 0, piece->length);
	pthread_mutex_lock(&staging->lock);
	piece->stage->taken &= ~piece->units;
	staging->nr_pieces--;
	first = first_waiter(staging);
	if (first != retreating)
		wake_first(staging);
	if (first && !retreating)
		staging->moved_at = clock_now();
	if (!piece->taken_while_stuck || !staging->nr_pieces)
		staging->stuck = false;
	pthread_mutex_unlock(&staging->lock);
	piece->staging = NULL;
}

void staging_stop_waiting(struct staging *staging,
			  struct staging_waiter *waiter)
{
	bool was_first;

	pthread_mutex_lock(&staging->lock);
	was_first = staging->waiters.next == &waiter->link;
	cds_list_del(&waiter->link);
	waiter->queued = false;
	if (was_first)
		wake_first(staging);
	pthread_mutex_unlock(&staging->lock);
}
