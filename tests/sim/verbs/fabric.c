// SPDX-License-Identifier: BSD-3-Clause
/* The network: how it answers each step of a connection, and how it fails. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tests/sim/verbs/internal.h"

#define MAX_CUTS 8
#define LOG_SIZE 1024
#define FIRST_PORT 32768
#define NR_PORTS 28000
#define IB_REJECT_INVALID_SERVICE_ID 8

static struct fabric {
	struct sim_listener *listener;
	enum sim_step stall, answer_step, removal_step;
	enum rdma_cm_event_type answer;
	int answer_status;
	char route_source[INET6_ADDRSTRLEN];
	char cuts[MAX_CUTS][INET6_ADDRSTRLEN];
	unsigned int spoil_count;
	enum sim_loss spoil_loss;
	unsigned int attempts, connections, ports;
} fabric;

static struct sim_attempt attempt_log[LOG_SIZE];

static void set_text(char to[INET6_ADDRSTRLEN], const char *from)
{
	(void)snprintf(to, INET6_ADDRSTRLEN, "%s", from);
}

static const char *pattern(const char *address)
{
	return address ? address : "*";
}

static bool matches(const struct sim_id *id, const char *address)
{
	if (!id)
		return false;
	return !strcmp(address, "*") || !strcmp(address, id->source) ||
	       !strcmp(address, id->attempt.destination);
}

static bool is_cut(const struct sim_id *id)
{
	for (int i = 0; i < MAX_CUTS; i++)
		if (fabric.cuts[i][0] && matches(id, fabric.cuts[i]))
			return true;
	return false;
}

static void bind_source(struct sim_id *id)
{
	const char *source = id->attempt.source[0] ? id->attempt.source :
						     fabric.route_source;

	if (id->source_port)
		return;
	if (!id->bound)
		id->bound = sim_device_find(source);
	if (id->bound)
		sim_device_address(id->bound, id->family, id->source);
	else
		set_text(id->source, source);
	id->source_port = FIRST_PORT + fabric.ports++ % NR_PORTS;
}

static void accept_connection(struct sim_id *id)
{
	struct sim_qp *qp = id->qp;

	qp->peer.serial = fabric.connections++;
	qp->peer.client_port = id->source_port;
	set_text(qp->peer.client, id->source);
	set_text(qp->peer.server, id->attempt.destination);
	fabric.listener->accept(fabric.listener, &qp->peer, id->offer,
				SIM_PRIVATE_DATA, id->answer);
	id->connected = true;
	SIM_GUARD(&qp->lock);
	qp->listener = fabric.listener;
	qp->unconfirmed = !id->bound->profile->iwarp;
	if (fabric.spoil_count) {
		fabric.spoil_count--;
		qp->loss = fabric.spoil_loss;
	}
}

static void answer(struct sim_id *id)
{
	static const enum rdma_cm_event_type success[] = {
		[SIM_STEP_ADDR] = RDMA_CM_EVENT_ADDR_RESOLVED,
		[SIM_STEP_ROUTE] = RDMA_CM_EVENT_ROUTE_RESOLVED,
		[SIM_STEP_CONNECT] = RDMA_CM_EVENT_CONNECT_RESPONSE,
	};

	if (!id->bound) {
		sim_id_raise(id, RDMA_CM_EVENT_ADDR_ERROR, -ENODEV);
		return;
	}
	if (id->asked == SIM_STEP_CONNECT) {
		if (is_cut(id) || id->qp->object.destroyed)
			return;
		if (!fabric.listener ||
		    fabric.listener->port != id->destination_port) {
			sim_id_raise(id, RDMA_CM_EVENT_REJECTED,
				     id->bound->profile->iwarp ?
					     -ECONNREFUSED :
					     IB_REJECT_INVALID_SERVICE_ID);
			return;
		}
		accept_connection(id);
	}
	id->done = id->asked;
	if (id->done == SIM_STEP_CONNECT && id->bound->profile->iwarp)
		sim_id_raise(id, RDMA_CM_EVENT_ESTABLISHED, 0);
	else
		sim_id_raise(id, success[id->asked], 0);
}

void sim_fabric_step(struct sim_id *id)
{
	bind_source(id);
	if (fabric.removal_step == id->asked && id->bound) {
		fabric.removal_step = SIM_STEP_NONE;
		sim_device_remove_locked(id->bound);
	} else if (fabric.answer_step == id->asked) {
		fabric.answer_step = SIM_STEP_NONE;
		sim_id_raise(id, fabric.answer, fabric.answer_status);
	} else if (fabric.stall == id->asked) {
		id->stalled = true;
	} else {
		answer(id);
	}
}

void sim_fabric_log(const struct sim_attempt *attempt)
{
	struct sim_attempt *entry = &attempt_log[fabric.attempts++ % LOG_SIZE];
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	*entry = *attempt;
	entry->time_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void sim_fabric_reset(void)
{
	fabric = (struct fabric){ 0 };
	sim_frozen = false;
}

unsigned int sim_attempts(void)
{
	SIM_GUARD(&sim_lock);
	return fabric.attempts;
}

struct sim_attempt sim_attempt(unsigned int index)
{
	SIM_GUARD(&sim_lock);
	return attempt_log[index % LOG_SIZE];
}

void sim_listen(struct sim_listener *listener)
{
	SIM_GUARD(&sim_lock);
	fabric.listener = listener;
}

void sim_stall(enum sim_step step)
{
	SIM_GUARD(&sim_lock);
	fabric.stall = step;
}

unsigned int sim_stalled(void)
{
	unsigned int count = 0;
	struct sim_id *id;

	SIM_GUARD(&sim_lock);
	sim_for_each(id, SIM_ID)
		count += id->stalled && !id->silenced;
	return count;
}

void sim_resume(void)
{
	struct sim_id *id;

	SIM_GUARD(&sim_lock);
	fabric.stall = SIM_STEP_NONE;
	sim_for_each(id, SIM_ID) {
		if (id->stalled && !id->silenced)
			answer(id);
		id->stalled = false;
	}
}

void sim_answer(enum sim_step step, enum rdma_cm_event_type type, int status)
{
	SIM_GUARD(&sim_lock);
	fabric.answer_step = step;
	fabric.answer = type;
	fabric.answer_status = status;
}

void sim_remove_at(enum sim_step step)
{
	SIM_GUARD(&sim_lock);
	fabric.removal_step = step;
}

unsigned int sim_raise(enum rdma_cm_event_type type, int status)
{
	unsigned int count = 0;
	struct sim_id *id;

	SIM_GUARD(&sim_lock);
	sim_for_each(id, SIM_ID) {
		sim_id_raise(id, type, status);
		count++;
	}
	return count;
}

void sim_route_from(const char *address)
{
	SIM_GUARD(&sim_lock);
	set_text(fabric.route_source, address ? address : "");
}

static char *find_cut(const char *text)
{
	for (int i = 0; i < MAX_CUTS; i++)
		if (!strcmp(fabric.cuts[i], text))
			return fabric.cuts[i];
	return NULL;
}

static void lose_packets(struct sim_qp *qp, enum sim_loss loss)
{
	SIM_GUARD(&qp->lock);
	qp->loss = loss;
	sim_qp_run(qp);
}

void sim_cut(const char *address, enum sim_loss loss)
{
	struct sim_qp *qp;
	char *cut;

	SIM_GUARD(&sim_lock);
	cut = find_cut(pattern(address));
	if (!cut)
		cut = find_cut("");
	if (!cut || !loss)
		abort();
	set_text(cut, pattern(address));
	sim_for_each(qp, SIM_QP)
		if (matches(qp->id, cut) && qp->id->done == SIM_STEP_CONNECT)
			lose_packets(qp, loss);
}

void sim_mend(const char *address)
{
	char *cut;

	SIM_GUARD(&sim_lock);
	cut = find_cut(pattern(address));
	if (cut)
		cut[0] = '\0';
}

void sim_spoil(unsigned int count, enum sim_loss loss)
{
	SIM_GUARD(&sim_lock);
	fabric.spoil_count = count;
	fabric.spoil_loss = loss;
}

void sim_hang_up(const char *address)
{
	struct sim_qp *qp;

	SIM_GUARD(&sim_lock);
	sim_for_each(qp, SIM_QP)
		if (matches(qp->id, pattern(address)) && qp->id->connected)
			sim_qp_hang_up(qp);
}

static void break_qp(struct sim_qp *qp, enum ibv_wc_status status)
{
	SIM_GUARD(&qp->lock);
	if (qp->state == IBV_QPS_RTS)
		sim_qp_fail(qp, status);
}

void sim_break(const char *address, enum ibv_wc_status status)
{
	struct sim_qp *qp;

	SIM_GUARD(&sim_lock);
	sim_for_each(qp, SIM_QP)
		if (matches(qp->id, pattern(address)))
			break_qp(qp, status);
}

void sim_qp_event(enum ibv_event_type type)
{
	bool fatal = type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_QP_FATAL ||
		     type == IBV_EVENT_QP_REQ_ERR ||
		     type == IBV_EVENT_QP_ACCESS_ERR;
	struct sim_qp *qp;

	SIM_GUARD(&sim_lock);
	sim_for_each(qp, SIM_QP) {
		pthread_mutex_lock(&qp->lock);
		if (!qp->halted)
			sim_async_raise(qp->object.context, type,
					type == IBV_EVENT_CQ_ERR ?
						&qp->recv_cq->object :
						&qp->object);
		/* The event is all that the client can count on. */
		qp->halted |= fatal;
		pthread_mutex_unlock(&qp->lock);
	}
}

/* The listener may call us, so each QP runs with sim_lock released. */
static struct sim_qp *next_qp(uint32_t after)
{
	struct sim_qp *qp;

	SIM_GUARD(&sim_lock);
	sim_for_each(qp, SIM_QP)
		if (qp->number > after)
			return qp;
	return NULL;
}

void sim_freeze(bool frozen)
{
	sim_frozen = frozen;
	for (struct sim_qp *qp = next_qp(0); qp; qp = next_qp(qp->number)) {
		SIM_GUARD(&qp->lock);
		sim_qp_run(qp);
	}
}
