// SPDX-License-Identifier: BSD-3-Clause
/* Asynchronous events. The context's descriptor holds one byte for each. */
#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "tests/sim/verbs/internal.h"

struct async_event {
	struct cds_list_head node;
	enum ibv_event_type type;
	struct sim_object *object;
};

void sim_async_raise(struct sim_context *context, enum ibv_event_type type,
		     struct sim_object *object)
{
	struct async_event *event;

	SIM_GUARD(&context->event_lock);
	if (send(context->async_peer, "", 1, MSG_NOSIGNAL | MSG_DONTWAIT) != 1)
		return;
	event = sim_zalloc(sizeof(*event));
	event->type = type;
	event->object = object;
	cds_list_add_tail(&event->node, &context->events);
}

static bool consume(struct sim_context *context, struct async_event *event)
{
	char byte;

	cds_list_del(&event->node);
	free(event);
	return recv(context->ibv.async_fd, &byte, 1, MSG_DONTWAIT) == 1;
}

void sim_async_discard(struct sim_context *context,
		       const struct sim_object *object)
{
	struct async_event *event, *next;

	SIM_GUARD(&context->event_lock);
	cds_list_for_each_entry_safe(event, next, &context->events, node)
		if (!object || event->object == object)
			consume(context, event);
}

static int fetch(struct sim_context *context, struct ibv_async_event *out)
{
	struct async_event *event;
	struct sim_object *object;

	SIM_GUARD(&context->event_lock);
	if (cds_list_empty(&context->events))
		return sim_device_pulled(context->device) ?
			       EIO :
			       sim_no_event(context->ibv.async_fd,
					    "ibv_get_async_event");
	event = cds_list_first_entry(&context->events, struct async_event,
				     node);
	object = event->object;
	*out = (struct ibv_async_event){ .event_type = event->type };
	if (!consume(context, event))
		return EIO;
	if (!object) {
		out->element.port_num = 1;
		return 0;
	}
	if (object->kind == SIM_QP)
		out->element.qp = &((struct sim_qp *)object)->ibv;
	else
		out->element.cq = &((struct sim_cq *)object)->ibv;
	sim_object_fetched(object);
	return 0;
}

int ibv_get_async_event(struct ibv_context *context,
			struct ibv_async_event *event)
{
	struct sim_context *opened = SIM_OF(context, sim_context);
	int error = sim_enter(SIM_GET_ASYNC_EVENT);

	SIM_GUARD(&sim_lock);
	if (opened->closed) {
		sim_violation("ibv_get_async_event on a closed context");
		error = EBADF;
	}
	if (!error)
		error = fetch(opened, event);
	return error ? sim_minus_one(error) : 0;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		sim_object_acked(&SIM_OF(event->element.cq, sim_cq)->object, 1);
		break;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		sim_object_acked(&SIM_OF(event->element.qp, sim_qp)->object, 1);
		break;
	default:
		break;
	}
}
