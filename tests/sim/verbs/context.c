// SPDX-License-Identifier: BSD-3-Clause
/* Contexts: a device has one for each open, with descriptors of its own. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

/* Kept, so that a stale pointer is caught. */
static CDS_LIST_HEAD(closed);

struct sim_device *sim_device_of(struct ibv_context *context)
{
	const struct sim_context *opened = SIM_OF(context, sim_context);

	if (opened->closed)
		sim_violation("a verb on a closed context");
	return opened->device;
}

static void open_descriptor(int *ours, int *kernels)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		abort();
	*ours = ends[0];
	*kernels = ends[1];
}

struct sim_context *sim_context_open(struct sim_device *device)
{
	struct sim_context *opened;
	struct ibv_context *context;

	if (device->removed)
		return sim_null(ENOENT);
	if (device->refusal)
		return sim_null(device->refusal);
	opened = sim_zalloc(sizeof(*opened));
	opened->device = device;
	pthread_mutex_init(&opened->event_lock, NULL);
	CDS_INIT_LIST_HEAD(&opened->events);
	context = &opened->ibv;
	context->device = &device->ibv;
	context->num_comp_vectors = device->profile->comp_vectors;
	context->ops.poll_cq = sim_poll_cq;
	context->ops.req_notify_cq = sim_req_notify_cq;
	context->ops.post_send = sim_post_send;
	context->ops.post_recv = sim_post_recv;
	if (device->profile->windows != SIM_WINDOWS_NONE) {
		context->ops.alloc_mw = sim_alloc_mw;
		context->ops.dealloc_mw = sim_dealloc_mw;
	}
	open_descriptor(&context->cmd_fd, &opened->cmd_peer);
	open_descriptor(&context->async_fd, &opened->async_peer);
	cds_list_add_tail(&opened->node, &device->contexts);
	return opened;
}

static bool has_objects(const struct sim_context *context)
{
	const struct sim_pd *pd;
	const struct sim_cq *cq;

	sim_for_each(pd, SIM_PD)
		if (pd->ibv.context == &context->ibv)
			return true;
	sim_for_each(cq, SIM_CQ)
		if (cq->ibv.context == &context->ibv)
			return true;
	return false;
}

void sim_context_close(struct sim_context *context)
{
	if (has_objects(context) && !sim_destructor_failed())
		sim_violation("a context of %s was closed under its objects",
			      context->device->ibv.name);
	sim_async_discard(context, NULL);
	context->closed = true;
	cds_list_move(&context->node, &closed);
	close(context->ibv.cmd_fd);
	close(context->ibv.async_fd);
	close(context->cmd_peer);
	close(context->async_peer);
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	int error = sim_enter(SIM_OPEN_DEVICE);
	struct sim_context *opened;

	SIM_GUARD(&sim_lock);
	if (error)
		return sim_null(error);
	opened = sim_context_open(SIM_OF(device, sim_device));
	return opened ? &opened->ibv : NULL;
}

int ibv_close_device(struct ibv_context *context)
{
	struct sim_context *opened = SIM_OF(context, sim_context);

	SIM_GUARD(&sim_lock);
	if (opened->closed || opened == opened->device->shared)
		sim_violation("a context was closed twice, or was librdmacm's");
	else
		sim_context_close(opened);
	return 0;
}

void sim_device_allow_opens(struct sim_device *device)
{
	SIM_GUARD(&sim_lock);
	device->refusal = 0;
}

static bool closed_by_user(int peer)
{
	struct pollfd state = { .fd = peer };

	return poll(&state, 1, 0) == 1 && state.revents & POLLHUP;
}

/* librdmacm's context holds up no adapter that disassociates. */
static bool is_let_go(const struct sim_context *context)
{
	return context == context->device->shared &&
	       (sim_device_pulled(context->device) ||
		(closed_by_user(context->cmd_peer) &&
		 closed_by_user(context->async_peer)));
}

bool sim_device_released(struct sim_device *device)
{
	const struct sim_context *context;

	SIM_GUARD(&sim_lock);
	cds_list_for_each_entry(context, &device->contexts, node)
		if (!is_let_go(context))
			return false;
	return !device->objects;
}
