// SPDX-License-Identifier: BSD-3-Clause
/* Completion queues and their channels. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

/* Its descriptor is a semaphore that counts the events of its CQs. */
struct sim_comp_channel {
	struct sim_object object;
	struct ibv_comp_channel ibv;
	pthread_mutex_t lock;
	struct cds_list_head cqs;
};

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct sim_device *device = sim_device_of(context);
	struct sim_comp_channel *channel;
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_enter_device(SIM_CREATE_COMP_CHANNEL, device);
	if (error)
		return sim_null(error);
	channel = sim_object_create(SIM_COMP_CHANNEL, sizeof(*channel),
				    sizeof(channel->ibv), device);
	channel->ibv.context = context;
	channel->ibv.fd = eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC);
	pthread_mutex_init(&channel->lock, NULL);
	CDS_INIT_LIST_HEAD(&channel->cqs);
	return &channel->ibv;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	struct sim_object *object = &SIM_OF(channel, sim_comp_channel)->object;
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_object_may_destroy(object, SIM_DESTROY_COMP_CHANNEL);
	if (error)
		return error;
	if (channel->refcnt)
		return EBUSY;
	close(channel->fd);
	sim_object_destroy(object);
	return 0;
}

/* The descriptors of a disassociated device stay readable for ever. */
void sim_comp_channels_hang_up(const struct sim_device *device)
{
	struct sim_comp_channel *channel;

	sim_for_each(channel, SIM_COMP_CHANNEL)
		if (channel->object.device == device)
			eventfd_write(channel->ibv.fd, 1);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe,
			     void *cq_context, struct ibv_comp_channel *channel,
			     int comp_vector)
{
	struct sim_device *device = sim_device_of(context);
	struct sim_cq *cq;
	size_t locked;
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_enter_device(SIM_CREATE_CQ, device);
	if (error)
		return sim_null(error);
	if (cqe < 1 || cqe > device->profile->max_cqe || comp_vector < 0 ||
	    comp_vector >= context->num_comp_vectors) {
		sim_violation("a CQ of %d entries on vector %d", cqe,
			      comp_vector);
		return sim_null(EINVAL);
	}
	error = sim_lock_cq(device, cqe, &locked);
	if (error)
		return sim_null(error);
	cq = sim_object_create(SIM_CQ, sizeof(*cq), sizeof(cq->ibv), device);
	cq->object.locked = locked;
	cq->object.context = SIM_OF(context, sim_context);
	cq->ibv.context = context;
	cq->ibv.channel = channel;
	cq->ibv.cq_context = cq_context;
	cq->ibv.cqe = cqe;
	cq->size = (unsigned int)cqe;
	cq->ring = sim_zalloc(cq->size * sizeof(*cq->ring));
	pthread_mutex_init(&cq->lock, NULL);
	device->vectors_used |= 1U << comp_vector;
	if (channel) {
		cq->channel = SIM_OF(channel, sim_comp_channel);
		cq->channel->object.users++;
		channel->refcnt++;
		pthread_mutex_lock(&cq->channel->lock);
		cds_list_add_tail(&cq->channel_node, &cq->channel->cqs);
		pthread_mutex_unlock(&cq->channel->lock);
	}
	return &cq->ibv;
}

unsigned int sim_device_vectors_used(const struct sim_device *device)
{
	SIM_GUARD(&sim_lock);
	return device->vectors_used;
}

static void take_event(struct sim_cq *cq)
{
	eventfd_t one;

	cq->events--;
	eventfd_read(cq->channel->ibv.fd, &one);
}

static void leave_channel(struct sim_cq *cq)
{
	SIM_GUARD(&cq->channel->lock);
	while (cq->events)
		take_event(cq);
	cds_list_del(&cq->channel_node);
	cq->channel->object.users--;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	struct sim_cq *queue = SIM_OF(cq, sim_cq);
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_object_may_destroy(&queue->object, SIM_DESTROY_CQ);
	if (error)
		return error;
	if (queue->channel)
		leave_channel(queue);
	sim_async_discard(queue->object.context, &queue->object);
	sim_object_await_acks(&queue->object);
	/* Without the lock: TSan should see a poll that races with this. */
	free(queue->ring);
	queue->ring = NULL;
	error = sim_object_destroy(&queue->object);
	/* libibverbs goes on counting a CQ whose end was an error. */
	if (!error && queue->channel)
		queue->channel->ibv.refcnt--;
	return error;
}

void sim_cq_push(struct sim_cq *cq, const struct sim_cqe *cqe)
{
	SIM_GUARD(&cq->lock);
	if (cq->tail - cq->head == cq->size) {
		sim_violation("overrun of a CQ of %u entries", cq->size);
		return;
	}
	cq->ring[cq->tail++ % cq->size] = *cqe;
	if (!cq->armed || !cq->channel)
		return;
	cq->armed = false;
	pthread_mutex_lock(&cq->channel->lock);
	cq->events++;
	eventfd_write(cq->channel->ibv.fd, 1);
	pthread_mutex_unlock(&cq->channel->lock);
}

int sim_poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *wc)
{
	struct sim_cq *queue = SIM_OF(cq, sim_cq);
	int polled = 0;

	if (!sim_object_usable(&queue->object, "ibv_poll_cq") ||
	    sim_enter(SIM_POLL_CQ))
		return -1;
	/* Its mapping has been replaced by a blank page. */
	if (sim_device_pulled(queue->object.device))
		return 0;
	SIM_GUARD(&queue->lock);
	while (polled < count && queue->head != queue->tail) {
		struct sim_cqe *cqe = &queue->ring[queue->head++ % queue->size];

		if (cqe->qp)
			cqe->qp->sq_freed = cqe->sq_position;
		wc[polled++] = cqe->wc;
	}
	return polled;
}

/* Completions that are there already raise no event. */
int sim_req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	struct sim_cq *queue = SIM_OF(cq, sim_cq);
	int error = sim_enter(SIM_REQ_NOTIFY_CQ);

	if (!sim_object_usable(&queue->object, "ibv_req_notify_cq"))
		return EINVAL;
	if (error)
		return error;
	SIM_GUARD(&queue->lock);
	/* Servers do not solicit events. */
	if (!solicited_only)
		queue->armed = true;
	return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq,
		     void **cq_context)
{
	struct sim_comp_channel *source = SIM_OF(channel, sim_comp_channel);
	int error = sim_enter(SIM_GET_CQ_EVENT);
	struct sim_cq *queue;

	if (!sim_object_usable(&source->object, "ibv_get_cq_event"))
		return sim_minus_one(EBADF);
	if (error)
		return sim_minus_one(error);
	SIM_GUARD(&source->lock);
	cds_list_for_each_entry(queue, &source->cqs, channel_node) {
		if (!queue->events)
			continue;
		take_event(queue);
		sim_object_fetched(&queue->object);
		*cq = &queue->ibv;
		*cq_context = queue->ibv.cq_context;
		return 0;
	}
	if (sim_device_pulled(source->object.device))
		return sim_minus_one(EIO);
	return sim_minus_one(sim_no_event(channel->fd, "ibv_get_cq_event"));
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned int nevents)
{
	struct sim_object *object = &SIM_OF(cq, sim_cq)->object;

	if (sim_object_usable(object, "ibv_ack_cq_events"))
		sim_object_acked(object, nevents);
}
