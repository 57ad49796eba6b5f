// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/endpoint.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "xprt/clock.h"
#include "xprt/conn.h"

static void endpoint_free(struct urcu_ref *ref)
{
	free(caa_container_of(ref, struct endpoint, ref));
}

/* The disconnect worker still has its own when the connection's is dropped. */
static void never_the_last(struct urcu_ref *ref)
{
	(void)ref;
	assert(!"the connection's reference was dropped twice, or never taken");
}

static void trace_move(const struct endpoint *ep, enum ep_event event,
		       enum ep_state next)
{
	if (ep->conn->config->trace)
		fprintf(stderr,
			"rpcrdma[%d] %.3f connection %u: %s, %s -> %s%s%s\n",
			getpid(), (double)clock_now() / SEC, ep->conn->index,
			ep_event_name(event), ep_state_name(ep->state),
			ep_state_name(next), event == EP_FAILED ? ": " : "",
			event == EP_FAILED ? ep->cause.text : "");
}

static void stop_data_path(struct endpoint *ep)
{
	ep->can_send = false;
	ep->failed_at = clock_now();
	endpoint_set_events(ep, 0);
	rcu_publish(ep->conn->live, NULL);
}

void endpoint_move(struct endpoint *ep, enum ep_event event)
{
	enum ep_state state = ep->state;
	enum ep_state next = ep_next_state(state, event);

	if (next == state)
		return;
	trace_move(ep, event, next);
	ep->state = next;
	conn_clear_deadline(ep->conn);

	/* The only places where the connection's reference changes hands. */
	if (event == EP_ESTABLISHED)
		urcu_ref_get(&ep->ref);
	if (ep_state_is_connected(state) && !ep_state_is_connected(next))
		urcu_ref_put(&ep->ref, never_the_last);

	switch (next) {
	case EP_READY:
		ep->was_ready = true;
		rcu_publish(ep->conn->live, ep);
		conn_attempt_succeeded(ep->conn);
		break;
	case EP_CLOSING:
		stop_data_path(ep);
		work_queue(&ep->disconnect_work);
		break;
	case EP_CLOSED:
		conn_attempt_ended(ep->conn);
		break;
	default:
		work_queue(&ep->connect_work);
	}
}

void endpoint_fail(struct endpoint *ep, int error, const char *format, ...)
{
	va_list args;

	if (ep->state >= EP_CLOSING)
		return;
	va_start(args, format);
	cause_vset(&ep->cause, error, format, args);
	va_end(args);
	endpoint_move(ep, EP_FAILED);
}

void endpoint_update_watch(struct endpoint *ep)
{
	uint32_t wanted = ep->conn->attended_in_background ?
				  ep->fd_events :
				  ep->fd_events & EPOLLRDHUP;
	struct cause cause;

	if (loop_watch(&ep->data, wanted, &cause))
		endpoint_fail(ep, cause.error, "%s", cause.text);
}

/* Returns 0 or an errno. */
static int change_epoll(const struct endpoint *ep, int operation, bool shared)
{
	const struct conn *conn = ep->conn;
	struct epoll_event event = {
		.events = shared && conn->muted ? 0 : ep->fd_events,
		.data.u32 = conn->epoll_tag,
	};
	int epoll_fd = shared ? conn->shared_epoll_fd : conn->own_epoll_fd;

	return epoll_ctl(epoll_fd, operation, ep->fd, &event) ? errno : 0;
}

/* Unlike adding a descriptor, changing its events takes no memory. */
void endpoint_update_muting(const struct endpoint *ep)
{
	if (ep->fd_events)
		change_epoll(ep, EPOLL_CTL_MOD, true);
}

void endpoint_set_events(struct endpoint *ep, uint32_t events)
{
	int operation = ep->fd_events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
	int error, shared_error;

	if (events == ep->fd_events)
		return;
	if (!events)
		operation = EPOLL_CTL_DEL;
	ep->fd_events = events;
	error = change_epoll(ep, operation, false);
	shared_error = change_epoll(ep, operation, true);
	if (!error)
		error = shared_error;
	if (error && events)
		endpoint_fail(ep, -error, "epoll_ctl: %s", strerror(error));
	else
		endpoint_update_watch(ep);
}

static void data_ready(struct loop_watch *watch)
{
	struct endpoint *ep = caa_container_of(watch, struct endpoint, data);
	struct conn *conn = ep->conn;

	pthread_mutex_lock(&conn->lock);
	if (ep->can_send)
		conn->upcalls->attend(conn);
	pthread_mutex_unlock(&conn->lock);
}

static void start_data_path(struct endpoint *ep)
{
	ep->can_send = true;
	ep->data.fd = ep->fd;
	endpoint_set_events(ep, ep->transport->events);
	if (ep->can_send)
		ep->conn->upcalls->send_null(ep->conn);
}

/*
 * Resolving on a dead link leaves a neighbour entry that asks again only after
 * a second, which would delay the first attempt once the link is back.
 */
static int prepare_source(struct endpoint *ep, struct cause *cause)
{
	struct endpoint_terms *terms = &ep->terms;
	int rc = 0;

	if (ep->interface[0])
		rc = address_of_interface(ep->interface,
					  terms->server.sa.sa_family,
					  &terms->source, cause);
	if (!rc && ep->transport->needs_link)
		rc = address_check_link(&terms->source, cause);
	return rc;
}

static int take_step(struct endpoint *ep, enum ep_state state,
		     struct cause *cause)
{
	int rc = state == EP_RESOLVING ? prepare_source(ep, cause) : 0;

	return rc ? rc : ep->transport->step(ep, state, cause);
}

/* A step that fails at once takes the same path as an error event. */
static void connect_work(struct work *work)
{
	struct endpoint *ep =
		caa_container_of(work, struct endpoint, connect_work);
	struct conn *conn = ep->conn;
	struct cause cause;
	enum ep_state state;
	bool skipped;
	int rc;

	pthread_mutex_lock(&conn->lock);
	state = ep->state;
	skipped = state < EP_READY && state > ep->stepped + 1;
	if (skipped)
		endpoint_fail(ep, -EPROTO, "connection events out of order");
	if (ep->state >= EP_READY || state == ep->stepped) {
		pthread_mutex_unlock(&conn->lock);
		return;
	}
	ep->stepped = state;
	pthread_mutex_unlock(&conn->lock);

	rc = take_step(ep, state, &cause);

	pthread_mutex_lock(&conn->lock);
	if (rc) {
		endpoint_fail(ep, rc, "%s", cause.text);
	} else if (ep->state == state) {
		/* From now, so that waiting for this worker does not count. */
		conn_start_deadline(conn);
		if (state == EP_OPENING)
			start_data_path(ep);
	}
	pthread_mutex_unlock(&conn->lock);
}

/* Listing the interfaces waits for whoever is changing them. */
static void link_work(struct work *work)
{
	struct endpoint *ep =
		caa_container_of(work, struct endpoint, link_work);
	struct cause cause;

	if (!address_check_link(&ep->terms.source, &cause))
		return;
	pthread_mutex_lock(&ep->conn->lock);
	endpoint_fail(ep, cause.error, "%s", cause.text);
	pthread_mutex_unlock(&ep->conn->lock);
}

static void disconnect_work(struct work *work)
{
	struct endpoint *ep =
		caa_container_of(work, struct endpoint, disconnect_work);
	struct conn *conn = ep->conn;
	bool published;

	/* After this nothing else touches the transport's objects. */
	work_cancel(&ep->connect_work);
	work_cancel(&ep->link_work);
	pthread_mutex_lock(&conn->lock);
	loop_unwatch(&ep->control);
	pthread_mutex_unlock(&conn->lock);
	loop_barrier();

	ep->transport->sever(ep);
	pthread_mutex_lock(&conn->lock);
	published = ep->was_ready;
	conn_take_back(conn);
	pthread_mutex_unlock(&conn->lock);

	ep->transport->destroy(ep);
	pthread_mutex_lock(&conn->lock);
	endpoint_move(ep, EP_DESTROYED);
	pthread_mutex_unlock(&conn->lock);

	/* The connection may be gone by now. */
	if (published)
		rcu_await_readers();
	urcu_ref_put(&ep->ref, endpoint_free);
}

struct endpoint *endpoint_create(struct conn *conn)
{
	const struct transport *transport = conn->config->transport;
	struct endpoint *ep = calloc(1, transport->endpoint_size);

	if (!ep)
		return NULL;
	urcu_ref_init(&ep->ref);
	ep->conn = conn;
	ep->transport = transport;
	ep->connect_work.run = connect_work;
	ep->connect_work.worker = CONNECT_WORKER;
	ep->disconnect_work.run = disconnect_work;
	ep->disconnect_work.worker = DISCONNECT_WORKER;
	ep->link_work.run = link_work;
	ep->link_work.worker = CONNECT_WORKER;
	ep->data.ready = data_ready;
	ep->fd = -1;
	ep->credits = 1; /* RFC 8166 3.3.3 */
	return ep;
}
