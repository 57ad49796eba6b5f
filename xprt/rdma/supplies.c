// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/supplies.h"

#include <stdlib.h>
#include <sys/param.h>

#include "xprt/clock.h"
#include "xprt/rdma/registration.h"
#include "xprt/rdma/verbs.h"

#define LEAST_BOUNCES 4U /* in a stage */

static void take_turn(struct loop_timer *timer)
{
	struct rdma_endpoint *rep =
		caa_container_of(timer, struct rdma_endpoint, waiter.turn);
	struct conn *conn = rep->ep.conn;

	pthread_mutex_lock(&conn->lock);
	rep->waiter.has_asked = false;
	if (rep->ep.can_send)
		conn->upcalls->attend(conn);
	/* The call that waited has ended, or moved. */
	if (!rep->waiter.has_asked)
		supplies_stop_waiting(rep);
	pthread_mutex_unlock(&conn->lock);
}

/* They spare a lock that all connections share, or else a registration. */
static bool wants_bounces(const struct rdma_endpoint *rep)
{
	if (rep->ep.terms.memreg == MEMREG_CALL)
		return rep->ep.conn->config->memreg == MEMREG_AUTO;
	return !budget_is_limited(&rep->domain->memory->budget);
}

/* Without windows they stay open to the server, so each only one way. */
static void init_bounces(const struct rdma_endpoint *rep,
			 struct staging *bounces, enum chunk_kind kind)
{
	const struct staging_shape shape = {
		.pd = rep->domain->pd,
		.numa_node = rep->domain->numa_node,
		.budget = &rep->domain->memory->budget,
		.use = FOR_BOUNCES,
		.access = rep->ep.terms.memreg == MEMREG_WINDOW ?
				  lasting_access(MEMREG_WINDOW) :
				  remote_access(kind) | local_access(kind),
		.unit = BOUNCE_SIZE,
		.units = MIN(MAX(rep->nr_slots / 4, LEAST_BOUNCES), MAX_UNITS),
		.most_stages = wants_bounces(rep) ? MAX_STAGES : 0,
	};

	staging_init(bounces, &shape);
}

int supplies_create(struct rdma_endpoint *rep, struct cause *cause)
{
	rep->slots = calloc(1, sizeof(*rep->slots) +
				       rep->nr_slots * sizeof(struct slot));
	if (!rep->slots)
		return cause_set(cause, -ENOMEM, "out of memory");
	rep->slots->count = rep->nr_slots;
	for (uint32_t i = rep->nr_slots; i--;) {
		rep->slots->each[i].index = i;
		slot_put(rep, &rep->slots->each[i]);
	}
	init_bounces(rep, &rep->slots->bounces_out, READ_CHUNK);
	init_bounces(rep, &rep->slots->bounces_in, WRITE_CHUNK);
	rep->waiter.turn.expired = take_turn;
	rep->reserve =
		domain_prepare_reserve(rep->domain, rep->ep.terms.memreg);
	return 0;
}

void supplies_destroy_windows(struct rdma_endpoint *rep)
{
	for (uint32_t i = 0; rep->slots && i < rep->nr_slots; i++)
		slot_destroy_windows(&rep->slots->each[i]);
}

static void leave_reserve(struct rdma_endpoint *rep)
{
	pthread_mutex_lock(&rep->ep.conn->lock);
	supplies_stop_waiting(rep);
	loop_timer_set(&rep->waiter.turn, NEVER);
	pthread_mutex_unlock(&rep->ep.conn->lock);
	loop_barrier();
}

/* Until it was ready, the self-test's window may be bound to the rings. */
void supplies_destroy(struct rdma_endpoint *rep)
{
	if (!rep->slots)
		return;
	leave_reserve(rep);
	for (uint32_t i = 0; i < rep->nr_slots; i++) {
		slot_destroy_open_registrations(&rep->slots->each[i]);
		slot_clear(&rep->slots->each[i]);
	}
	if (rep->ep.terms.memreg == MEMREG_WINDOW && rep->ep.was_ready)
		remains_add(&rep->domain->remains, rep->slots);
	else
		slots_destroy(rep->slots);
	rep->slots = NULL;
}
