/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An endpoint is one attempt to connect and, if that works, one connection. It
 * is never reused. Each transport embeds this part, which has the life cycle:
 *
 *   - Whoever learns of something calls endpoint_move(), under the connection's
 *     lock. That only records it and queues work.
 *   - The connect worker takes each step forward, without the lock.
 *   - The disconnect worker alone destroys, whatever state was reached.
 */
#ifndef XPRT_ENDPOINT_H
#define XPRT_ENDPOINT_H

#include "xprt/address.h"
#include "xprt/fork.h"
#include "xprt/loop.h"
#include "xprt/rcu.h"
#include "xprt/request.h"
#include "xprt/state.h"
#include "xprt/worker.h"

struct conn;
struct endpoint;

enum xprt_memreg {
	MEMREG_AUTO,
	MEMREG_WINDOW,
	MEMREG_CALL,
	MEMREG_POOL,
};

struct transport {
	size_t endpoint_size; /* of a struct that begins with the endpoint */
	bool needs_link; /* it can leave only by its source's own interface */
	uint32_t events; /* to watch the descriptor for, to begin with */

	/*
	 * On the connect worker, without the lock: does what the state calls
	 * for. After EP_OPENING's step the endpoint can send.
	 */
	int (*step)(struct endpoint *ep, enum ep_state state,
		    struct cause *cause);

	/*
	 * The data path, under the lock. After "send" the request is the
	 * endpoint's until its reply or the endpoint's end; -EAGAIN asks for it
	 * again later, and any other error is the request's own. "flush" must
	 * follow before the lock is dropped. "poll" makes the reply upcalls;
	 * with "rearm" it also clears the descriptor's readiness.
	 */
	int (*send)(struct endpoint *ep, struct xprt_request *request);
	void (*flush)(struct endpoint *ep);
	void (*poll)(struct endpoint *ep, bool rearm);
	/*
	 * Like "send", for the reply to a call of the server's, which it
	 * copies. Without a message it says that the call's chunks are refused.
	 */
	int (*answer)(struct endpoint *ep, uint32_t xid, const void *message,
		      uint32_t length);

	/*
	 * On the disconnect worker, for an endpoint built to any extent. After
	 * "sever" the server can reach no call's memory.
	 */
	void (*sever)(struct endpoint *ep);
	void (*destroy)(struct endpoint *ep);
};

/* What the two sides settled on; fixed once the endpoint can send. */
struct endpoint_terms {
	union address source;
	union address server;
	char device[64];
	enum xprt_memreg memreg;
	bool remote_invalidation;
	bool acknowledged_sends; /* a completed Send proves the path */
	bool routes_by_query; /* to InfiniBand's subnet administrator */
	uint32_t inline_send;
	uint32_t inline_recv;
};

struct endpoint {
	/* One reference from creation, and one while it is connected. */
	struct urcu_ref ref;
	struct conn *conn;
	const struct transport *transport;
	struct work connect_work;
	struct work disconnect_work;
	struct work link_work; /* once ready: fails it if its link is down */

	/* The connect worker's until the endpoint can send. */
	struct endpoint_terms terms;
	char interface[IF_NAMESIZE]; /* gives the source, if not empty */
	struct loop_watch control; /* the transport's connection events */
	int fd; /* readable when "poll" has work */
	struct parent_fd fd_mark;

	/* The rest is under the connection's lock. */
	enum ep_state state;
	enum ep_state stepped; /* the last state whose step was begun */
	bool can_send;
	bool was_ready;
	bool probe_delivered;
	bool blame_calls; /* it died of a length, protection or access error */
	uint32_t fd_events;
	struct loop_watch data; /* the event thread's watch on fd */
	uint32_t credits; /* also read under RCU */
	uint32_t in_flight;
	uint64_t failed_at;
	struct cause cause;
};

/* These need the connection's lock. */
struct endpoint *endpoint_create(struct conn *conn);
void endpoint_move(struct endpoint *ep, enum ep_event event);
/* The first cause is the one that is kept. */
void endpoint_fail(struct endpoint *ep, int error, const char *format, ...)
	__attribute__((cold, format(printf, 3, 4)));
/* Changes what fd is watched for, by the application and in the background. */
void endpoint_set_events(struct endpoint *ep, uint32_t events);
void endpoint_update_watch(struct endpoint *ep);
void endpoint_update_muting(const struct endpoint *ep);

extern const struct transport rdma_transport;
extern const struct transport tcp_transport;

#endif
