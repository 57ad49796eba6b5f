// SPDX-License-Identifier: BSD-3-Clause
/* When to try, from which address, and for how long. */
#include "xprt/conn.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#include "xprt/clock.h"
#include "xprt/fork.h"

/* A step's deadline starts short, and grows with the outage's age. */
#define RESOLVE_DEADLINE (100 * MSEC)
#define CONNECT_DEADLINE (500 * MSEC)
#define LONGEST_DEADLINE (5 * SEC)
#define DEADLINE_PER_AGE 10
#define ATTEMPTS_PER_PATIENT_ONE 5
/* Nothing waits on a first connection, and caches are cold. */
#define FIRST_DEADLINE_FACTOR 4

#define FIRST_BACKOFF (5 * MSEC)
#define EARLY_BACKOFF_MAX (200 * MSEC)
#define EARLY_OUTAGE (10 * SEC)
#define BACKOFF_MAX (2 * SEC)
#define STABLE_AFTER SEC

/*
 * A connection outlives a flap this short. It also lets the kernel finish with
 * the link: Soft-RoCE's connection manager dies of a packet sent meanwhile.
 */
#define LINK_GRACE (500 * MSEC)

/* Resolutions that race can leave a QP with a zero MAC. */
#define RESOLVE_SPACING (2 * MSEC)
/* Failures before a source that was not configured may be given up. */
#define SOURCE_TRIES 8
/* Where a Send completes without the peer having seen it. */
#define UNACKNOWLEDGED_PATIENCE (5 * SEC)

/* Taken before any connection's lock. */
static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;
static CDS_LIST_HEAD(all_conns);

static void set_due(struct conn *conn, uint64_t due)
{
	conn->due = due;
	loop_timer_set(&conn->timer, due);
}

void conn_clear_deadline(struct conn *conn)
{
	set_due(conn, NEVER);
}

static bool has_connected(const struct conn *conn)
{
	return conn->committed.server.sa.sa_family != AF_UNSPEC;
}

/*
 * News of a link makes the outage young. On a host where such news never ends,
 * some attempts must ignore it, or a slow server would never be reached.
 */
static uint64_t outage_age(const struct conn *conn, uint64_t now)
{
	if (now - conn->flapping_began >= EARLY_OUTAGE &&
	    !((conn->failures + 1) % ATTEMPTS_PER_PATIENT_ONE))
		return now - conn->flapping_began;
	return now - conn->outage_began;
}

static uint64_t step_deadline(const struct conn *conn, uint64_t now)
{
	uint64_t allowed = conn->ep->state < EP_CONNECTING ? RESOLVE_DEADLINE :
							     CONNECT_DEADLINE;

	/* A busy administrator takes seconds, and each attempt asks anew. */
	if (conn->ep->state == EP_ROUTING && conn->ep->terms.routes_by_query)
		allowed = LONGEST_DEADLINE;
	if (!has_connected(conn))
		allowed *= FIRST_DEADLINE_FACTOR;
	allowed = MAX(allowed, outage_age(conn, now) / DEADLINE_PER_AGE);
	return conn->step_began + MIN(allowed, LONGEST_DEADLINE);
}

void conn_start_deadline(struct conn *conn)
{
	conn->step_began = clock_now();
	set_due(conn, step_deadline(conn, conn->step_began));
}

uint64_t conn_null_patience(const struct conn *conn)
{
	return conn->ep->terms.acknowledged_sends ?
		       conn->config->timeo :
		       MIN(conn->config->timeo, UNACKNOWLEDGED_PATIENCE);
}

void conn_doubt_link(struct conn *conn)
{
	if (conn->live && conn->due == NEVER)
		set_due(conn, clock_now() + LINK_GRACE);
}

static void check_link(struct conn *conn)
{
	conn->due = NEVER;
	work_queue(&conn->ep->link_work);
}

static void deadline_passed(struct conn *conn, uint64_t now)
{
	struct endpoint *ep = conn->ep;

	if (ep->can_send) {
		uint64_t due = conn->step_began + conn_null_patience(conn);

		conn->upcalls->attend(conn);
		if (ep->state != EP_OPENING)
			return;
		/* The path works; the NULL may be behind busy threads. */
		if (ep->probe_delivered && now < due) {
			set_due(conn, due);
			return;
		}
	}
	endpoint_fail(ep, -ETIMEDOUT, "no answer in %u ms while %s",
		      (unsigned int)((now - conn->step_began) / MSEC),
		      ep_state_name(ep->state));
}

static uint64_t backoff(const struct conn *conn, uint64_t now)
{
	uint64_t longest = now - conn->outage_began < EARLY_OUTAGE ?
				   EARLY_BACKOFF_MAX :
				   BACKOFF_MAX;
	uint64_t delay;
	uint8_t jitter;

	if (!conn->streak)
		return 0;
	if (getrandom(&jitter, sizeof(jitter), GRND_NONBLOCK) < 0)
		jitter = (uint8_t)now;
	delay = MIN(FIRST_BACKOFF << MIN(conn->streak - 1, 16), longest);
	return delay - delay / 2 * jitter / UINT8_MAX;
}

/* Whether it is this attempt's turn; if not, when to ask again. */
static bool may_resolve(uint64_t now, uint64_t *turn)
{
	static uint64_t next_turn; /* the event thread's */

	*turn = next_turn;
	if (now < next_turn && next_turn - now <= RESOLVE_SPACING)
		return false;
	next_turn = now + RESOLVE_SPACING;
	return true;
}

/* A link that has not been down for long is worth waiting for. */
static bool source_may_return(const struct conn *conn)
{
	return conn->last_failure.error == -ENETDOWN &&
	       clock_now() - conn->outage_began < EARLY_OUTAGE;
}

/* Nothing holds a TCP port between attempts, and its next owner may stay. */
static bool port_is_taken(const struct conn *conn)
{
	return conn->failures >= SOURCE_TRIES &&
	       conn->last_failure.error == -EADDRINUSE;
}

/*
 * The server's reply cache knows a call by its source, so an attempt starts
 * from the one that last worked. If that keeps failing and no call needs it,
 * every other attempt goes by the configuration instead.
 */
static void choose_addresses(struct conn *conn, struct endpoint *ep)
{
	const struct conn_path *path = &conn->path;

	if (has_connected(conn)) {
		ep->terms.server = conn->committed.server;
		if (conn->failures < SOURCE_TRIES || conn->failures % 2 ||
		    source_may_return(conn) ||
		    conn->upcalls->needs_source(conn)) {
			ep->terms.source = conn->committed.source;
			if (port_is_taken(conn))
				address_set_port(&ep->terms.source, 0);
			return;
		}
	} else {
		ep->terms.server =
			path->servers[conn->failures % path->nr_servers]
				.address;
	}
	ep->terms.source = path->local.address;
	memcpy(ep->interface, path->local.interface, sizeof(ep->interface));
}

static void begin_attempt(struct conn *conn, uint64_t now)
{
	uint64_t turn;

	if (!may_resolve(now, &turn)) {
		set_due(conn, turn);
		return;
	}
	conn->ep = endpoint_create(conn);
	if (!conn->ep) {
		set_due(conn, now + EARLY_BACKOFF_MAX);
		return;
	}
	conn->counters.attempts++;
	choose_addresses(conn, conn->ep);
	endpoint_move(conn->ep, EP_START);
}

static void timer_expired(struct loop_timer *timer)
{
	struct conn *conn = caa_container_of(timer, struct conn, timer);
	uint64_t now;

	pthread_mutex_lock(&conn->lock);
	now = clock_now();
	if (now >= conn->due) {
		if (conn->live)
			check_link(conn);
		else if (conn->ep)
			deadline_passed(conn, now);
		else
			begin_attempt(conn, now);
	}
	pthread_mutex_unlock(&conn->lock);
}

void conn_attempt_succeeded(struct conn *conn)
{
	conn->counters.reconnects += has_connected(conn);
	conn->committed = conn->ep->terms;
	conn->failures = 0;
	conn->ready_at = clock_now();
}

void conn_take_back(struct conn *conn)
{
	const struct endpoint *ep = conn->ep;

	conn->last_failure = ep->cause;
	conn->streak++;
	if (ep->was_ready) {
		conn->outage_began = conn->flapping_began = ep->failed_at;
		if (ep->failed_at - conn->ready_at >= STABLE_AFTER)
			conn->streak = 0;
	} else {
		conn->failures++;
	}
	memset(conn->by_xid, 0, sizeof(conn->by_xid));
	conn->upcalls->lost(conn, ep);
}

void conn_attempt_ended(struct conn *conn)
{
	uint64_t now = clock_now();
	/* An attempt that waited out its deadline has paused enough. */
	uint64_t from =
		conn->ep->cause.error == -ETIMEDOUT ? conn->step_began : now;

	conn->ep = NULL;
	if (conn->stopping)
		pthread_cond_broadcast(&conn->ended);
	else
		set_due(conn, from + backoff(conn, now));
}

void conn_recheck(struct conn *conn)
{
	uint64_t now = clock_now();

	if (conn->live) {
		conn->upcalls->send_null(conn);
		return;
	}
	if (now - conn->outage_began >= EARLY_OUTAGE)
		conn->flapping_began = now;
	conn->outage_began = now;
	conn->streak = 0;
	if (conn->due == NEVER)
		return;
	if (!conn->ep)
		set_due(conn, now);
	else if (!conn->ep->probe_delivered)
		set_due(conn, MIN(conn->due, step_deadline(conn, now)));
}

void conn_attend_in_background(struct conn *conn, bool attend)
{
	conn->attended_in_background = attend;
	if (conn_can_send(conn))
		endpoint_update_watch(conn->ep);
}

void conn_mute(struct conn *conn, bool mute)
{
	conn->muted = mute;
	if (conn->ep)
		endpoint_update_muting(conn->ep);
}

void conn_init(struct conn *conn)
{
	pthread_mutex_init(&conn->lock, NULL);
	pthread_cond_init(&conn->ended, NULL);
	conn->timer.expired = timer_expired;
	conn->due = NEVER;

	pthread_mutex_lock(&all_lock);
	cds_list_add_tail(&conn->all, &all_conns);
	pthread_mutex_unlock(&all_lock);
}

void conn_start(struct conn *conn)
{
	conn->outage_began = conn->flapping_began = clock_now();
	set_due(conn, conn->outage_began);
}

void conn_stop(struct conn *conn)
{
	conn->stopping = true;
	conn_clear_deadline(conn);
	if (conn->ep)
		endpoint_fail(conn->ep, -ESHUTDOWN, "shut down");
}

void conn_await_stop(struct conn *conn)
{
	pthread_mutex_lock(&all_lock);
	cds_list_del(&conn->all);
	pthread_mutex_unlock(&all_lock);

	pthread_mutex_lock(&conn->lock);
	while (conn->ep)
		pthread_cond_wait(&conn->ended, &conn->lock);
	pthread_mutex_unlock(&conn->lock);
}

void conn_destroy(struct conn *conn)
{
	pthread_cond_destroy(&conn->ended);
	pthread_mutex_destroy(&conn->lock);
}

void conn_for_each(void (*visit)(struct conn *conn, void *argument),
		   void *argument)
{
	struct conn *conn;

	pthread_mutex_lock(&all_lock);
	cds_list_for_each_entry(conn, &all_conns, all) {
		pthread_mutex_lock(&conn->lock);
		visit(conn, argument);
		pthread_mutex_unlock(&conn->lock);
	}
	pthread_mutex_unlock(&all_lock);
}

static void forget_connections(void)
{
	pthread_mutex_init(&all_lock, NULL);
	CDS_INIT_LIST_HEAD(&all_conns);
}
AFTER_FORK_IN_CHILD(forget_connections)
