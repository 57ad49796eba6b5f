// SPDX-License-Identifier: BSD-3-Clause
/* The steps of an attempt on rdma_cm, and the one owner of its id. */
#include "xprt/rdma/rdma.h"

#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>

#include "xprt/rdma/registration.h"
#include "xprt/rdma/verbs.h"

/* Our own deadlines are shorter. */
#define CM_TIMEOUT_MS 6000
/* Soft-RoCE takes 7 to mean for ever. */
#define TRANSPORT_RETRIES 6

static int create_id(struct rdma_endpoint *rep, struct cause *cause)
{
	const struct conn_config *config = rep->ep.conn->config;
	uint8_t tos = config->tos, ack_timeout = config->ack_timeout;
	int rc;

	rep->events = rdma_create_event_channel();
	if (!rep->events && (errno == ENODEV || errno == ENOENT))
		return cause_set(
			cause, -ENODEV,
			"this machine has no RDMA device, or rdma_ucm is not loaded");
	if (!rep->events)
		return cause_from_errno(cause, "cannot open rdma_cm");
	parent_fd_mark(&rep->events_mark, rep->events->fd);
	rc = set_nonblocking(rep->events->fd, cause);
	if (rc)
		return rc;
	if (rdma_create_id(rep->events, &rep->id, rep, RDMA_PS_TCP)) {
		rep->id = NULL;
		return cause_from_errno(cause, "rdma_create_id");
	}
	if (tos && rdma_set_option(rep->id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS,
				   &tos, sizeof(tos)))
		return cause_from_errno(cause, "cannot set tos");
	if (ack_timeout &&
	    rdma_set_option(rep->id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
			    &ack_timeout, sizeof(ack_timeout)))
		return cause_from_errno(cause, "cannot set ack_timeout");
	return 0;
}

static int resolution_failed(struct cause *cause, const char *what)
{
	if (errno == ENODEV)
		return cause_set(cause, -ENODEV, NO_DEVICE_ON_ROUTE);
	return cause_from_errno(cause, what);
}

/*
 * The source goes in with the destination, and with port 0. A port that is
 * bound first can be shared by two connections to the same server.
 */
static int resolve_address(struct rdma_endpoint *rep, struct cause *cause)
{
	struct endpoint *ep = &rep->ep;
	union address source = ep->terms.source, server = ep->terms.server;
	int rc;

	fork_hold_off();
	rc = create_id(rep, cause);
	fork_allow();
	if (!rc)
		rc = devices_watch(cause);
	if (rc)
		return rc;
	address_set_port(&source, 0);
	if (rdma_resolve_addr(rep->id, source.sa.sa_family ? &source.sa : NULL,
			      &server.sa, CM_TIMEOUT_MS))
		return resolution_failed(cause, "cannot resolve its address");
	ep->control.ready = cm_events_readable;
	ep->control.fd = rep->events->fd;
	return loop_watch(&ep->control, EPOLLIN, cause);
}

static int resolve_route(struct rdma_endpoint *rep, struct cause *cause)
{
	struct ibv_port_attr port;
	int rc;

	if (!rep->id->verbs)
		return cause_set(cause, -ENODEV, NO_DEVICE_ON_ROUTE);
	errno = ibv_query_port(rep->id->verbs, rep->id->port_num, &port);
	if (errno)
		return cause_from_errno(cause, "ibv_query_port");
	rep->ep.terms.routes_by_query =
		port.link_layer == IBV_LINK_LAYER_INFINIBAND;
	fork_hold_off();
	rc = rdma_resolve_route(rep->id, CM_TIMEOUT_MS);
	fork_allow();
	return rc ? resolution_failed(cause, "cannot resolve its route") : 0;
}

static int join_device(struct rdma_endpoint *rep, struct cause *cause)
{
	struct endpoint_terms *terms = &rep->ep.terms;
	struct ibv_context *verbs = rep->id->verbs;

	if (!verbs)
		return cause_set(cause, -ENODEV, NO_DEVICE_ON_ROUTE);
	rep->domain = domain_get(rep->ep.conn->config, verbs, cause);
	if (!rep->domain)
		return cause->error;

	snprintf(terms->device, sizeof(terms->device), "%s",
		 rep->domain->device->name);
	terms->memreg = hint_get(rep->domain->memreg);
	terms->acknowledged_sends =
		verbs->device->transport_type != IBV_TRANSPORT_IWARP;
	/*
	 * The server may then invalidate any handle, so all must be windows.
	 * Soft-RoCE does not mark such completions in a way that we can read.
	 */
	terms->remote_invalidation =
		terms->memreg == MEMREG_WINDOW && !rep->domain->is_soft_roce &&
		!hint_get(rep->domain->memory->has_had_dmabuf);
	return 0;
}

/* Returns an error if the device went while nothing could tell us. */
static int watch_objects(struct rdma_endpoint *rep, struct cause *cause)
{
	struct device *device = rep->domain->device;

	pthread_mutex_lock(&rep->ep.conn->lock);
	rep->watched.device = device;
	rep->watched.qp = rep->qp;
	rep->watched.cq = rep->cq;
	pthread_mutex_unlock(&rep->ep.conn->lock);
	if (hint_get(device->gone))
		return cause_set(cause, -ENODEV, "the device %s is gone",
				 device->name);
	return 0;
}

static int request_connection(struct rdma_endpoint *rep, struct cause *cause)
{
	uint32_t inline_size = rep->ep.conn->config->inline_size;
	struct private_data ours = {
		.send_size = inline_size,
		.recv_size = inline_size,
		.remote_invalidation = rep->ep.terms.remote_invalidation,
	};
	uint8_t bytes[PRIVATE_DATA_SIZE];
	/* The server reads from us, as many at once as the device can take. */
	struct rdma_conn_param param = {
		.private_data = bytes,
		.private_data_len = sizeof(bytes),
		.responder_resources = (uint8_t)MIN(
			rep->domain->device->attr.max_qp_rd_atom, UINT8_MAX),
		.retry_count = TRANSPORT_RETRIES,
	};

	private_data_encode(&ours, bytes);
	return qp_connect(rep, &param, cause);
}

static int start_connect(struct rdma_endpoint *rep, struct cause *cause)
{
	int rc = join_device(rep, cause);

	if (!rc)
		rc = queues_create(rep, cause);
	if (!rc)
		rc = watch_objects(rep, cause);
	return rc ? rc : request_connection(rep, cause);
}

static int note_own_gid(struct rdma_endpoint *rep, struct cause *cause)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr = { 0 };
	union ibv_gid gid;

	if (!rep->ep.terms.acknowledged_sends)
		return 0; /* iWARP has none */
	errno = ibv_query_qp(rep->qp, &attr, IBV_QP_AV, &init);
	if (errno)
		return cause_from_errno(cause, "ibv_query_qp");
	if (!attr.ah_attr.is_global)
		return 0;
	if (ibv_query_gid(rep->domain->device->verbs, rep->id->port_num,
			  attr.ah_attr.grh.sgid_index, &gid))
		return cause_from_errno(cause, "ibv_query_gid");

	pthread_mutex_lock(&rep->ep.conn->lock);
	rep->watched.has_gid = true;
	rep->watched.port = rep->id->port_num;
	rep->watched.gid_index = attr.ah_attr.grh.sgid_index;
	rep->watched.gid = gid;
	pthread_mutex_unlock(&rep->ep.conn->lock);
	return 0;
}

static int prepare_to_send(struct rdma_endpoint *rep, struct cause *cause)
{
	struct endpoint_terms *terms = &rep->ep.terms;
	uint32_t ours = rep->ep.conn->config->inline_size;
	int rc = qp_establish(rep, cause);

	if (rc)
		return rc;
	address_copy(&terms->source, rdma_get_local_addr(rep->id));
	terms->inline_send = MIN(ours, rep->peer.recv_size);
	terms->inline_recv = MIN(ours, rep->peer.send_size);
	rc = queues_fill(rep, cause);
	if (rc)
		return rc;
	domain_register_regions(rep->domain);
	return note_own_gid(rep, cause);
}

static int rdma_step(struct endpoint *ep, enum ep_state state,
		     struct cause *cause)
{
	struct rdma_endpoint *rep = rdma_endpoint(ep);

	switch (state) {
	case EP_RESOLVING:
		return resolve_address(rep, cause);
	case EP_ROUTING:
		return resolve_route(rep, cause);
	case EP_CONNECTING:
		return start_connect(rep, cause);
	default:
		return prepare_to_send(rep, cause);
	}
}

static void rdma_sever(struct endpoint *ep)
{
	struct rdma_endpoint *rep = rdma_endpoint(ep);

	if (rep->qp)
		qp_disconnect(rep);
	if (rep->domain)
		queues_sever(rep);
}

static void rdma_destroy(struct endpoint *ep)
{
	struct rdma_endpoint *rep = rdma_endpoint(ep);

	if (rep->domain)
		queues_destroy(rep);
	if (rep->id && rep->id->verbs)
		device_adopt(rep->id->verbs);
	fork_hold_off();
	if (rep->id)
		rdma_destroy_id(rep->id);
	parent_fd_unmark(&rep->events_mark);
	if (rep->events)
		rdma_destroy_event_channel(rep->events);
	fork_allow();
	if (rep->domain)
		domain_put(rep->domain);
}

const struct transport rdma_transport = {
	.endpoint_size = sizeof(struct rdma_endpoint),
	.needs_link = true,
	.events = EPOLLIN,
	.step = rdma_step,
	.send = rdma_send,
	.flush = rdma_flush,
	.poll = rdma_poll,
	.answer = rdma_answer,
	.sever = rdma_sever,
	.destroy = rdma_destroy,
};
