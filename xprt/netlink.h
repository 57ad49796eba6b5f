/* SPDX-License-Identifier: BSD-3-Clause */
/* Kernel notifications, read on the event thread. */
#ifndef XPRT_NETLINK_H
#define XPRT_NETLINK_H

#include <stddef.h>

#include "xprt/fork.h"
#include "xprt/loop.h"

struct netlink_listener {
	int bus;
	unsigned int groups;
	/* Picks the messages that matter; NULL takes all. */
	bool (*matters)(const char *message, size_t length);
	/* Runs once for a burst of them, and also when some were lost. */
	void (*notify)(void);

	struct mnl_socket *socket;
	struct loop_watch watch;
	struct parent_fd mark;
};

int netlink_listen(struct netlink_listener *listener, struct cause *cause);
void netlink_close(struct netlink_listener *listener);

#endif
