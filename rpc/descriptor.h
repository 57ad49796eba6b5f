/* SPDX-License-Identifier: BSD-3-Clause */
/* For the epoll sets of contexts and connections. */
#ifndef RPC_DESCRIPTOR_H
#define RPC_DESCRIPTOR_H

#include <stdint.h>
#include <sys/epoll.h>
#include <unistd.h>

/* Returns as epoll_ctl() does. */
static inline int add_to_epoll(int epoll_fd, int fd, uint32_t tag)
{
	struct epoll_event event = { .events = EPOLLIN, .data.u32 = tag };

	return epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static inline void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

#endif
