/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A connection is one path to the server, kept up by a series of endpoints.
 * Unless it says otherwise, every function here needs the connection's lock.
 */
#ifndef XPRT_CONN_H
#define XPRT_CONN_H

#include <pthread.h>

#include "xprt/endpoint.h"
#include "xprt/region.h"

#define CONN_XID_BUCKETS 256

enum xprt_resvport {
	RESVPORT_IF_PERMITTED,
	RESVPORT_ALWAYS,
	RESVPORT_NEVER,
};

/* Shared by a client's connections, and never changed. */
struct conn_config {
	const struct transport *transport;
	struct memory *memory;
	enum xprt_memreg memreg;
	enum xprt_resvport resvport;
	unsigned int nconnect;
	uint32_t credits;
	uint32_t reverse_credits; /* 0 if the server may not call us */
	uint32_t inline_size;
	uint8_t tos;
	uint8_t ack_timeout;
	uint64_t timeo;
	bool trace;
};

struct conn_path {
	/* Tried in turn until one has worked; then only that one. */
	const struct address_entry *servers;
	unsigned int nr_servers;
	struct address_entry local; /* may be empty */
};

/* All are made with the lock held. */
struct conn_upcalls {
	/* To open an endpoint, or to test the path of a ready one. */
	void (*send_null)(struct conn *conn);
	/* The server can no longer reach the request's memory. */
	void (*reply)(struct conn *conn, struct xprt_request *request,
		      const struct xprt_reply *reply);
	/* The server calls us. The message is lent; NULL if it has chunks. */
	void (*called)(struct conn *conn, uint32_t xid, const uint8_t *message,
		       size_t length);
	/* On the event thread: the endpoint has something to poll. */
	void (*attend)(struct conn *conn);
	/* The endpoint is severed, and every request is the caller's again. */
	void (*lost)(struct conn *conn, const struct endpoint *ep);
	/* Whether a call in doubt needs the source address to stay. */
	bool (*needs_source)(struct conn *conn);
};

struct conn_counters {
	uint64_t attempts;
	uint64_t reconnects;
	uint64_t bad_replies;
	uint64_t inline_calls;
	uint64_t read_chunks;
	uint64_t write_chunks;
	uint64_t reply_chunks;
	uint64_t long_calls;
	uint64_t copied_bytes;
	uint64_t registrations;
	uint64_t window_binds;
	uint64_t local_invalidations;
	uint64_t remote_invalidations;
	uint64_t doorbells;
};

struct conn {
	/* Set by the owner before conn_init(). */
	const struct conn_config *config;
	const struct conn_upcalls *upcalls;
	struct conn_path path;
	unsigned int index;
	/* Each endpoint's fd joins these epoll sets. */
	int own_epoll_fd;
	int shared_epoll_fd;
	uint32_t epoll_tag; /* with this; it can be set until conn_start() */

	struct cds_list_head all; /* under the process-wide list's lock */

	/* Over the rest, the endpoint's data path and the owner's calls. */
	pthread_mutex_t lock;
	pthread_cond_t ended;
	struct endpoint *ep; /* NULL while backing off */
	struct endpoint *live; /* RCU: ep, while it is ready */
	bool stopping;
	bool attended_in_background;
	bool muted; /* in the shared epoll set */

	/* Of the last endpoint that became ready; no server before that. */
	struct endpoint_terms committed;
	struct cause last_failure;
	unsigned int failures; /* attempts since the last ready endpoint */
	unsigned int streak; /* ends since an endpoint last lived a while */
	uint64_t ready_at;
	uint64_t outage_began; /* or the last news of a link, if later */
	uint64_t flapping_began; /* the same, for news that followed a calm */
	uint64_t step_began;
	uint64_t due; /* the step's deadline, or the end of the back-off */
	struct loop_timer timer;

	struct conn_counters counters;
	struct xprt_request *by_xid[CONN_XID_BUCKETS];
};

/* Without the lock. The end is stop, await_stop, loop_barrier(), destroy. */
void conn_init(struct conn *conn);
void conn_await_stop(struct conn *conn);
void conn_destroy(struct conn *conn);
/* Without the lock: visits each connection of the process under its lock. */
void conn_for_each(void (*visit)(struct conn *conn, void *argument),
		   void *argument);

void conn_start(struct conn *conn);
void conn_stop(struct conn *conn);
/* A link or a port changed: test the path, or try again at once. */
void conn_recheck(struct conn *conn);
/* Our port went down: drop the endpoint unless its link is soon back. */
void conn_doubt_link(struct conn *conn);
/* Has the event thread poll as replies come, for nobody else may. */
void conn_attend_in_background(struct conn *conn, bool attend);
/* Keeps replies from waking those who sleep on the shared epoll set. */
void conn_mute(struct conn *conn, bool mute);
/* How long a NULL may go unanswered on this endpoint. */
uint64_t conn_null_patience(const struct conn *conn);

/* The data path */

static inline bool conn_can_send(const struct conn *conn)
{
	return conn->ep && conn->ep->can_send;
}

/* One credit is kept for the probe, if there are two (RFC 8267 6.7.2). */
static inline bool conn_has_credit(const struct conn *conn, bool probe)
{
	const struct endpoint *ep = conn->ep;

	return conn_can_send(conn) &&
	       (ep->in_flight + !probe < ep->credits || !ep->in_flight);
}

/* Needs a credit; see struct transport. */
static inline int conn_send(struct conn *conn, struct xprt_request *request)
{
	struct endpoint *ep = conn->ep;
	int rc = ep->transport->send(ep, request);
	struct xprt_request **bucket;

	if (rc)
		return rc;
	ep->in_flight++;
	bucket = &conn->by_xid[request->xid % CONN_XID_BUCKETS];
	request->next_by_xid = *bucket;
	*bucket = request;
	return 0;
}

static inline void conn_flush(struct conn *conn)
{
	if (conn_can_send(conn))
		conn->ep->transport->flush(conn->ep);
}

static inline void conn_poll(struct conn *conn, bool rearm)
{
	if (conn_can_send(conn))
		conn->ep->transport->poll(conn->ep, rearm);
}

/* For the transports */

/* The link to the request with this XID, which is NULL if there is none. */
static inline struct xprt_request **conn_find(struct conn *conn, uint32_t xid)
{
	struct xprt_request **link = &conn->by_xid[xid % CONN_XID_BUCKETS];

	while (*link && (*link)->xid != xid)
		link = &(*link)->next_by_xid;
	return link;
}

/* Takes the request out of the table, so that a second reply finds none. */
static inline struct xprt_request *conn_claim(struct conn *conn, uint32_t xid)
{
	struct xprt_request **link = conn_find(conn, xid);
	struct xprt_request *request = *link;

	if (request)
		*link = request->next_by_xid;
	else
		conn->counters.bad_replies++;
	return request;
}

static inline void conn_deliver(struct conn *conn, struct xprt_request *request,
				const struct xprt_reply *reply)
{
	conn->ep->in_flight--;
	conn->upcalls->reply(conn, request, reply);
}

/* For the endpoint's life cycle */

void conn_start_deadline(struct conn *conn);
void conn_clear_deadline(struct conn *conn);
void conn_attempt_succeeded(struct conn *conn);
void conn_take_back(struct conn *conn);
void conn_attempt_ended(struct conn *conn);

#endif
