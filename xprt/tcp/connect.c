// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/tcp/tcp.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <rpc/rpc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

static void advance(struct endpoint *ep, enum ep_event event)
{
	pthread_mutex_lock(&ep->conn->lock);
	endpoint_move(ep, event);
	pthread_mutex_unlock(&ep->conn->lock);
}

static void set_int_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

/*
 * A source with a port is the last endpoint's, and is kept because the server's
 * reply cache knows calls by it.
 */
static int bind_source(struct endpoint *ep, struct cause *cause)
{
	enum xprt_resvport resvport = ep->conn->config->resvport;
	union address source = ep->terms.source;

	source.sa.sa_family = ep->terms.server.sa.sa_family;
	if (address_port(&source)) {
		set_int_option(ep->fd, SOL_SOCKET, SO_REUSEADDR, 1);
	} else if (resvport != RESVPORT_NEVER) {
		if (!bindresvport_sa(ep->fd, &source.sa))
			return 0;
		if (resvport == RESVPORT_ALWAYS)
			return cause_from_errno(
				cause, "cannot bind a port below 1024");
		address_set_port(&source, 0);
	}
	if (bind(ep->fd, &source.sa, address_size(&source)))
		return cause_from_errno(cause,
					"cannot bind the source address");
	return 0;
}

static int open_socket(struct endpoint *ep, struct cause *cause)
{
	/* A reset drops what is unsent, and frees the port for the next. */
	static const struct linger reset = { .l_onoff = 1 };
	int family = ep->terms.server.sa.sa_family;

	ep->fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (ep->fd < 0)
		return cause_from_errno(cause, "socket");
	parent_fd_mark(&ep->fd_mark, ep->fd);
	setsockopt(ep->fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	set_int_option(ep->fd, IPPROTO_TCP, TCP_NODELAY, 1);
	set_int_option(ep->fd, family == AF_INET6 ? IPPROTO_IPV6 : IPPROTO_IP,
		       family == AF_INET6 ? IPV6_TCLASS : IP_TOS,
		       ep->conn->config->tos);
	return bind_source(ep, cause);
}

static void connect_finished(struct loop_watch *watch)
{
	struct endpoint *ep = caa_container_of(watch, struct endpoint, control);
	socklen_t size = sizeof(int);
	int error;

	if (getsockopt(ep->fd, SOL_SOCKET, SO_ERROR, &error, &size))
		error = errno;
	pthread_mutex_lock(&ep->conn->lock);
	loop_unwatch(watch);
	if (error)
		endpoint_fail(ep, -error, "%s", strerror(error));
	else
		endpoint_move(ep, EP_ESTABLISHED);
	pthread_mutex_unlock(&ep->conn->lock);
}

static int start_connect(struct endpoint *ep, struct cause *cause)
{
	const union address *server = &ep->terms.server;
	int error = 0;

	if (connect(ep->fd, &server->sa, address_size(server)))
		error = errno;
	/* SO_REUSEADDR let us bind a port whose owner has the same server. */
	if (error == EADDRNOTAVAIL && address_port(&ep->terms.source))
		error = EADDRINUSE;
	if (error && error != EINPROGRESS)
		return cause_set(cause, -error, "%s", strerror(error));
	ep->control.ready = connect_finished;
	ep->control.fd = ep->fd;
	return loop_watch(&ep->control, EPOLLOUT, cause);
}

static int prepare_stream(struct endpoint *ep, struct cause *cause)
{
	struct tcp_endpoint *tcp = tcp_endpoint(ep);
	socklen_t size = sizeof(ep->terms.source);

	if (getsockname(ep->fd, &ep->terms.source.sa, &size))
		return cause_from_errno(cause, "getsockname");
	/* With nothing listening, TCP can connect a socket to itself. */
	if (!memcmp(&ep->terms.source, &ep->terms.server, size))
		return cause_set(cause, -ECONNREFUSED, "%s",
				 strerror(ECONNREFUSED));
	tcp->unsent =
		calloc(tcp_unsent_room(ep), sizeof(struct xprt_request *));
	if (!tcp->unsent)
		return cause_set(cause, -ENOMEM, "out of memory");
	/* The kernel retransmits, and tells us when it gives up. */
	ep->terms.acknowledged_sends = true;
	return 0;
}

static int tcp_step(struct endpoint *ep, enum ep_state state,
		    struct cause *cause)
{
	int rc;

	switch (state) {
	case EP_RESOLVING:
		fork_hold_off();
		rc = open_socket(ep, cause);
		fork_allow();
		if (!rc)
			advance(ep, EP_RESOLVED);
		return rc;
	case EP_ROUTING:
		advance(ep, EP_ROUTED);
		return 0;
	case EP_CONNECTING:
		return start_connect(ep, cause);
	default:
		return prepare_stream(ep, cause);
	}
}

static void tcp_sever(struct endpoint *ep)
{
	parent_fd_close(&ep->fd_mark);
}

static void tcp_destroy(struct endpoint *ep)
{
	struct tcp_endpoint *tcp = tcp_endpoint(ep);

	record_reader_destroy(&tcp->reader);
	free(tcp->unsent);
}

const struct transport tcp_transport = {
	.endpoint_size = sizeof(struct tcp_endpoint),
	.events = TCP_EVENTS,
	.step = tcp_step,
	.send = tcp_send,
	.flush = tcp_flush,
	.poll = tcp_poll,
	.answer = tcp_answer,
	.sever = tcp_sever,
	.destroy = tcp_destroy,
};
