// SPDX-License-Identifier: BSD-3-Clause
/* Connection manager events. They are only recorded and acknowledged here. */
#include "xprt/rdma/rdma.h"

#include <errno.h>
#include <string.h>

/* An event's status is a negative errno, or a reason in the fabric's terms. */
static int error_of(const struct rdma_cm_event *event, int otherwise)
{
	return event->status < 0 ? event->status : otherwise;
}

static void fail_to_resolve(struct endpoint *ep, int error)
{
	if (error == -ENODEV)
		endpoint_fail(ep, error, NO_DEVICE_ON_ROUTE);
	else
		endpoint_fail(ep, error, "cannot resolve its address: %s",
			      strerror(-error));
}

static void record_failure(struct rdma_endpoint *rep,
			   const struct rdma_cm_event *event)
{
	struct endpoint *ep = &rep->ep;

	/* Replies that have come need not be asked for again. */
	conn_poll(ep->conn, false);

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_ERROR:
		fail_to_resolve(ep, error_of(event, -EHOSTUNREACH));
		break;
	case RDMA_CM_EVENT_REJECTED:
		endpoint_fail(ep, -ECONNREFUSED, "%s (RDMA reject reason %d)",
			      strerror(ECONNREFUSED), event->status);
		break;
	case RDMA_CM_EVENT_DISCONNECTED:
		endpoint_fail(ep, -ECONNRESET,
			      "the server closed the connection");
		break;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		endpoint_fail(ep, -ENETRESET, "the local link address changed");
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		endpoint_fail(ep, -ENODEV, "the RDMA device was removed");
		if (rep->watched.device)
			device_mark_gone(rep->watched.device);
		else
			rdma_devices_changed();
		break;
	default:
		endpoint_fail(ep, error_of(event, -EHOSTUNREACH),
			      "%s, status %d", rdma_event_str(event->event),
			      event->status);
	}
}

static void record_event(struct rdma_endpoint *rep,
			 const struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		endpoint_move(&rep->ep, EP_RESOLVED);
		break;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		endpoint_move(&rep->ep, EP_ROUTED);
		break;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
	case RDMA_CM_EVENT_ESTABLISHED: /* what iWARP says instead */
		if (rep->ep.state == EP_CONNECTING)
			private_data_decode(&rep->peer,
					    event->param.conn.private_data,
					    event->param.conn.private_data_len);
		endpoint_move(&rep->ep, EP_ESTABLISHED);
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
	case RDMA_CM_EVENT_ROUTE_ERROR:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		record_failure(rep, event);
		break;
	default:
		break; /* a listener's, or multicast */
	}
}

/*
 * Fetching an event touches the id, so the disconnect worker ends this watch,
 * and waits for it, before it destroys that.
 */
void cm_events_readable(struct loop_watch *watch)
{
	struct endpoint *ep = caa_container_of(watch, struct endpoint, control);
	struct rdma_endpoint *rep = rdma_endpoint(ep);
	struct rdma_cm_event *event;
	int error;

	fork_hold_off();
	error = rdma_get_cm_event(rep->events, &event) ? errno : 0;
	fork_allow();
	if (error == EAGAIN || error == EINTR)
		return;
	pthread_mutex_lock(&ep->conn->lock);
	if (error) {
		endpoint_fail(ep, -error, "rdma_get_cm_event: %s",
			      strerror(error));
		loop_unwatch(watch);
	} else {
		record_event(rep, event);
		rdma_ack_cm_event(event);
	}
	pthread_mutex_unlock(&ep->conn->lock);
}
