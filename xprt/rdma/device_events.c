// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/device_events.h"

#include <string.h>
#include <sys/epoll.h>

#include "xprt/rdma/rdma.h"
#include "xprt/rdma/verbs.h"

#define EVENTS_PER_ROUND 256

struct notice {
	const struct device *device;
	struct ibv_async_event event;
};

static struct rdma_endpoint *endpoint_on(const struct conn *conn,
					 const struct device *device)
{
	struct rdma_endpoint *rep;

	if (!conn->ep || conn->ep->transport != &rdma_transport)
		return NULL;
	rep = rdma_endpoint(conn->ep);
	return rep->watched.device == device ? rep : NULL;
}

/* The event does not say which entry changed. */
static bool own_gid_changed(const struct rdma_endpoint *rep)
{
	const struct watched_objects *watched = &rep->watched;
	union ibv_gid gid;

	return watched->has_gid &&
	       (ibv_query_gid(watched->device->verbs, watched->port,
			      watched->gid_index, &gid) ||
		memcmp(gid.raw, watched->gid.raw, sizeof(gid.raw)) != 0);
}

/* A probe would take seconds to fail where this can tell at once. */
static void check_own_port(struct rdma_endpoint *rep, enum ibv_event_type type)
{
	if (type == IBV_EVENT_GID_CHANGE && own_gid_changed(rep))
		endpoint_fail(&rep->ep, -ENETRESET, "our GID on %s changed",
			      rep->watched.device->name);
	else if (type == IBV_EVENT_PORT_ERR)
		conn_doubt_link(rep->ep.conn);
}

static void fail_by_event(struct rdma_endpoint *rep, enum ibv_event_type type)
{
	endpoint_fail(&rep->ep, -ECONNABORTED, "%s: %s",
		      rep->watched.device->name, ibv_event_type_str(type));
}

static void pass_on_event(struct conn *conn, void *argument)
{
	const struct notice *notice = argument;
	const struct ibv_async_event *event = &notice->event;
	struct rdma_endpoint *rep = endpoint_on(conn, notice->device);

	switch (event->event_type) {
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_FATAL:
		if (!rep || rep->watched.qp != event->element.qp)
			break;
		rep->ep.blame_calls |= event->event_type != IBV_EVENT_QP_FATAL;
		fail_by_event(rep, event->event_type);
		break;
	case IBV_EVENT_CQ_ERR:
		if (rep && rep->watched.cq == event->element.cq)
			fail_by_event(rep, event->event_type);
		break;
	case IBV_EVENT_GID_CHANGE:
	case IBV_EVENT_PORT_ERR:
		if (rep && rep->ep.can_send)
			check_own_port(rep, event->event_type);
		/* fall through */
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
		if (rep || !conn->live)
			conn_recheck(conn);
		break;
	default:
		break;
	}
}

void device_events_read_locked(struct device *device)
{
	struct notice notice = { .device = device };

	for (int i = 0; i < EVENTS_PER_ROUND; i++) {
		if (ibv_get_async_event(device->verbs, &notice.event)) {
			if (errno == EAGAIN || errno == EINTR)
				return;
			/* A removed adapter's descriptor stays readable. */
			loop_unwatch(&device->watch);
			device_mark_gone(device);
			return;
		}
		ibv_ack_async_event(&notice.event);
		if (notice.event.event_type == IBV_EVENT_DEVICE_FATAL)
			device_mark_gone(device);
		else
			conn_for_each(pass_on_event, &notice);
	}
}

static void events_readable(struct loop_watch *watch)
{
	struct device *device = caa_container_of(watch, struct device, watch);

	pthread_mutex_lock(&device->event_lock);
	device_events_read_locked(device);
	pthread_mutex_unlock(&device->event_lock);
}

int device_events_start(struct device *device, struct cause *cause)
{
	int rc = set_nonblocking(device->verbs->async_fd, cause);

	if (rc)
		return rc;
	device->watch.ready = events_readable;
	device->watch.fd = device->verbs->async_fd;
	return loop_watch(&device->watch, EPOLLIN, cause);
}

void device_events_stop(struct device *device)
{
	pthread_mutex_lock(&device->event_lock);
	loop_unwatch(&device->watch);
	pthread_mutex_unlock(&device->event_lock);
	loop_barrier();
}

static void fail_if_on_device(struct conn *conn, void *argument)
{
	const struct device *device = argument;

	if (endpoint_on(conn, device))
		endpoint_fail(conn->ep, -ENODEV, "the device %s is gone",
			      device->name);
}

void device_fail_endpoints(struct device *device)
{
	conn_for_each(fail_if_on_device, device);
}
