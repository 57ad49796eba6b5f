// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/netlink.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <sys/epoll.h>

#define MESSAGES_PER_ROUND 64

static void netlink_readable(struct loop_watch *watch)
{
	struct netlink_listener *listener =
		caa_container_of(watch, struct netlink_listener, watch);
	bool news = false;
	char message[8192];

	for (int i = 0; i < MESSAGES_PER_ROUND; i++) {
		ssize_t length = mnl_socket_recvfrom(listener->socket, message,
						     sizeof(message));

		if (length < 0 && errno == EAGAIN)
			break;
		if (length < 0 || !listener->matters ||
		    listener->matters(message, (size_t)length))
			news = true;
	}
	if (news)
		listener->notify();
}

int netlink_listen(struct netlink_listener *listener, struct cause *cause)
{
	int rc;

	listener->socket =
		mnl_socket_open2(listener->bus, SOCK_CLOEXEC | SOCK_NONBLOCK);
	if (!listener->socket)
		return cause_from_errno(cause, "cannot open a netlink socket");
	listener->watch = (struct loop_watch){
		.ready = netlink_readable,
		.fd = mnl_socket_get_fd(listener->socket),
	};
	if (mnl_socket_bind(listener->socket, listener->groups,
			    MNL_SOCKET_AUTOPID))
		rc = cause_from_errno(cause, "cannot bind a netlink socket");
	else
		rc = loop_watch(&listener->watch, EPOLLIN, cause);
	if (rc) {
		mnl_socket_close(listener->socket);
		listener->socket = NULL;
		return rc;
	}
	parent_fd_mark(&listener->mark, listener->watch.fd);
	return 0;
}

void netlink_close(struct netlink_listener *listener)
{
	loop_unwatch(&listener->watch);
	loop_barrier();
	parent_fd_unmark(&listener->mark);
	mnl_socket_close(listener->socket);
	listener->socket = NULL;
}
