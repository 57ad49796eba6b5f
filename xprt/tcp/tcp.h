/* SPDX-License-Identifier: BSD-3-Clause */
/* RPC over TCP, behind the same operations as RDMA. */
#ifndef XPRT_TCP_TCP_H
#define XPRT_TCP_TCP_H

#include <sys/epoll.h>

#include "xprt/conn.h"
#include "xprt/tcp/record.h"

#define TCP_EVENTS (EPOLLIN | EPOLLRDHUP)

/* A reply to the server's call, until it is written. */
struct tcp_answer {
	struct xprt_request request;
	uint8_t bytes[REVERSE_REPLY_MAX];
};

struct tcp_endpoint {
	struct endpoint ep;
	struct record_reader reader;
	uint32_t nr_large; /* requests in flight that have a large "in" */
	uint32_t usual_position; /* of such an item in its reply; or 0 */
	uint32_t gap_len; /* in the record that is coming; or 0 */

	/* A ring of the requests that are not wholly written yet. */
	struct xprt_request **unsent;
	uint32_t first_unsent;
	uint32_t nr_unsent;
	size_t written; /* of the first */
	struct tcp_answer answers[REVERSE_CREDITS];
};

static inline struct tcp_endpoint *tcp_endpoint(struct endpoint *ep)
{
	return caa_container_of(ep, struct tcp_endpoint, ep);
}

/* TCP has no credits; this many calls, with the probe, are sent ahead. */
static inline uint32_t tcp_window(const struct endpoint *ep)
{
	return ep->conn->config->credits + 1;
}

static inline uint32_t tcp_unsent_room(const struct endpoint *ep)
{
	return tcp_window(ep) + REVERSE_CREDITS;
}

int tcp_answer(struct endpoint *ep, uint32_t xid, const void *message,
	       uint32_t length);
int tcp_send(struct endpoint *ep, struct xprt_request *request);
void tcp_flush(struct endpoint *ep);
void tcp_poll(struct endpoint *ep, bool rearm);

#endif
