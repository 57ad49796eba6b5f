// SPDX-License-Identifier: BSD-3-Clause
/*
 * One thread does one thing at a time, by blocking calls on a slot of its own.
 * Each round of work() takes the most urgent of:
 *
 *   recovery      the session is lost, or the server has restarted
 *   renewal       a third of the lease is over, or a reconnect asks for one
 *   back channel  it is down, and some connection is up
 *   lock polls    of the calls that wait for a lock
 *   reclaims      of the files that the server delayed
 *   returns       of delegations, as far as their last call
 *   cleanup       slots whose calls were given up, then unwanted state
 *   revocation    finding which stateids the server has taken
 *
 * Others ask for work by setting a field of the client and signalling
 * "changed". Users' calls wait while "ready" is clear, and are sent from here
 * once it is set. A DELAY about one file only puts that work off, so the lease
 * is still renewed. Once stopped, it gives back what it can and leaves the
 * server.
 */
#include "rpc/nfs/v4/manager.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/nfs/core/thread.h"
#include "rpc/nfs/v4/back-channel.h"
#include "rpc/nfs/v4/cleanup.h"
#include "rpc/nfs/v4/delegation-return.h"
#include "rpc/nfs/v4/dispatch.h"
#include "rpc/nfs/v4/lock-wait.h"
#include "rpc/nfs/v4/old-copies.h"
#include "rpc/nfs/v4/reclaim.h"
#include "rpc/nfs/v4/recovery.h"
#include "rpc/nfs/v4/session.h"
#include "rpc/nfs/v4/trunking.h"
#include "rpc/nfs/v4/unfinished.h"

/* A server may go on reporting a revocation of state that we never had. */
#define REVOCATION_INTERVAL_MS 1000
/* Or lose every session as soon as it is used. */
#define RECOVERY_INTERVAL_MS 50
/* How long detaching waits for a server that does not answer. */
#define SILENCE_MS 2000

/* When each is due, or allowed, next. */
struct schedule {
	uint64_t recovery;
	uint64_t reclaim;
	uint64_t renewal;
	uint64_t cleanup;
	uint64_t revocation_check;
	unsigned int failures;
	unsigned int reclaim_delays;
	unsigned int cleanup_delays;
};

static void note_renewal(const struct nfs4_client *client,
			 struct schedule *schedule, uint64_t now)
{
	schedule->renewal = now + client->lease_seconds * 1000 / 3;
}

static int replace_session(struct nfs4_client *client)
{
	/* Servers want CREATE_SESSION from the address of the EXCHANGE_ID. */
	int connection = nfs4_trunking_choose(client);

	return nfs4_find_old_copies(client, connection)		 ?:
		       nfs4_end_old_sessions(client, connection) ?:
		       nfs4_session_create(client, connection);
}

/* The session has outlived a restart, but opens and locks have not. */
static void keep_session(struct nfs4_client *client)
{
	client->ready = false;
	nfs4_epoch_begin(client);
	client->session_epoch = client->epoch;
}

/* Users' calls go on once each file has had its first chance. */
static int restore(struct nfs4_client *client)
{
	/* To take over is no recovery, unless the state has gone meanwhile. */
	uint32_t inherited_epoch = client->inheriting ? client->epoch : 0;
	int rc = 0;

	nfs4_delegations_give_up_all(client);
	if (client->ready)
		keep_session(client);
	else
		rc = replace_session(client);
	nfs4_returns_after_restart(client);
	rc = rc					  ?:
		     nfs4_stop_old_copies(client) ?:
		     nfs4_finish_old_locking(client);
	if (!rc && client->recovery_due)
		rc = nfs4_reclaim(client);
	if (rc && rc != -EINPROGRESS)
		return rc;
	client->fs->state_recoveries += client->epoch != inherited_epoch;
	client->ready = true;
	nfs4_trunking_review(client);
	nfs4_dispatch(client);
	return 0;
}

static int recover(struct nfs4_client *client, struct schedule *schedule)
{
	uint64_t now = nfs4_now_ms();
	struct rdmanfs_fh root;
	int rc;

	if (now < schedule->recovery &&
	    !nfs4_pause(client, schedule->recovery - now))
		return 0;
	schedule->recovery = nfs4_now_ms() + RECOVERY_INTERVAL_MS;

	rc = restore(client);
	if (rc)
		return rc;
	schedule->reclaim_delays = 0;
	schedule->reclaim = 0;
	/* The lease time may have changed; if this fails the old one stands. */
	nfs4_read_root(client, &root);
	note_renewal(client, schedule, now);
	return 0;
}

static int renew(struct nfs4_client *client)
{
	uint32_t flags;
	int rc = nfs4_renew_lease(client, &flags);

	if (!rc)
		nfs4_back_channel_note(client, flags);
	return rc;
}

static int reclaim_delayed(struct nfs4_client *client,
			   struct schedule *schedule)
{
	int rc = nfs4_reclaim(client);

	schedule->reclaim =
		nfs4_now_ms() + nfs4_backoff_ms(schedule->reclaim_delays++);
	return rc == -EINPROGRESS ? 0 : rc;
}

static int find_revoked(struct nfs4_client *client, struct schedule *schedule)
{
	int rc = nfs4_find_revoked(client);

	client->revocation_reported = rc != 0;
	schedule->revocation_check = nfs4_now_ms() + REVOCATION_INTERVAL_MS;
	return rc == -EINPROGRESS ? 0 : rc;
}

static bool needs_cleanup(struct nfs4_client *client)
{
	return client->slots.abandoned_count || nfs4_cleanup_ready(client);
}

/* Slots come first, so that no abandoned call runs after its undoing. */
static int clean_up(struct nfs4_client *client)
{
	if (client->slots.abandoned_count)
		return nfs4_settle_slot(client, &client->slots);
	return nfs4_cleanup_do(client);
}

/* The server may be busy for longer than the lease. */
static int clean_up_or_postpone(struct nfs4_client *client,
				struct schedule *schedule)
{
	int rc = clean_up(client);

	if (rc != -EINPROGRESS) {
		schedule->cleanup_delays = 0;
		return rc;
	}
	schedule->cleanup =
		nfs4_now_ms() + nfs4_backoff_ms(schedule->cleanup_delays++);
	return 0;
}

/* Does the most urgent thing, or waits for one. */
static int work(struct nfs4_client *client, struct schedule *schedule)
{
	uint64_t now = nfs4_now_ms();
	uint64_t bind = nfs4_back_channel_due(client);
	uint64_t poll = nfs4_lock_waiters_due(client);
	uint64_t wake = MIN(schedule->renewal, MIN(bind, poll));
	struct nfs4_delegation *delegation;

	if (!client->ready || client->restart_reported)
		return recover(client, schedule);
	/* Even under load: a reply that nobody has looked at proves nothing. */
	if (client->renew_now || now >= schedule->renewal) {
		client->renew_now = false;
		note_renewal(client, schedule, now);
		/* In case a check could not start, for lack of memory. */
		nfs4_trunking_review(client);
		return renew(client);
	}
	if (now >= bind)
		return nfs4_back_channel_bind(client);
	if (now >= poll) {
		nfs4_lock_waiters_wake(client, now);
		return 0;
	}
	if (client->recovery_due) {
		if (now >= schedule->reclaim)
			return reclaim_delayed(client, schedule);
		wake = MIN(wake, schedule->reclaim);
	}
	delegation = nfs4_return_next(client, &wake);
	if (delegation)
		return nfs4_return_step(client, delegation);
	if (client->late_closes.waiting_count) {
		if (now >= client->late_closes.due)
			nfs4_late_closes_release(client);
		wake = MIN(wake, client->late_closes.due);
	}
	if (needs_cleanup(client)) {
		if (now >= schedule->cleanup)
			return clean_up_or_postpone(client, schedule);
		wake = MIN(wake, schedule->cleanup);
	}
	if (client->revocation_reported) {
		if (now >= schedule->revocation_check)
			return find_revoked(client, schedule);
		wake = MIN(wake, schedule->revocation_check);
	}
	nfs4_wait(client, wake);
	return 0;
}

static void fail_soft_calls(struct nfs4_client *client,
			    const struct schedule *schedule, int rc)
{
	nfs4_lock_waiters_wake(client, nfs4_now_ms());
	/* Ours was given up, so those behind it are too. */
	if (nfs4_unanswered(rc))
		nfs4_fail_waiting(client, rc);
	else if (schedule->failures >= NFS4_MAX_FAILURES)
		nfs4_fail_waiting(client, -EIO);
}

static void failed(struct nfs4_client *client, struct schedule *schedule,
		   int rc)
{
	if (!nfs4_retries_for_ever(client))
		fail_soft_calls(client, schedule, rc);
	if (schedule->failures || rc != -ERESTART)
		nfs4_pause(client, nfs4_backoff_ms(schedule->failures));
	if (rc != -ENOTCONN)
		schedule->failures++;
}

/*
 * What we do not give back stays in others' way until the lease expires, so
 * that is worth a new session.
 */
static void leave(struct nfs4_client *client)
{
	nfs4_returns_finish(client, true);
	nfs4_late_closes_release(client);
	while (needs_cleanup(client)) {
		int rc = client->ready ? clean_up(client) : restore(client);

		if (client->shut_down || nfs4_unanswered(rc) ||
		    (rc && !nfs4_back_off(client, 0)))
			break;
	}
	nfs4_session_leave(client);
}

static void *manage(void *object)
{
	struct nfs4_client *client = object;
	struct schedule schedule = { 0 };

	pthread_mutex_lock(&client->lock);
	note_renewal(client, &schedule, nfs4_now_ms());
	while (!client->stopping && !client->shut_down) {
		int rc = work(client, &schedule);

		if (!rc)
			schedule.failures = 0;
		else if (!client->shut_down)
			failed(client, &schedule, rc);
		nfs4_requeue_recovering(client);
		nfs4_dispatch(client);
	}
	if (!client->shut_down)
		leave(client);

	client->shut_down = true;
	nfs4_forget_old_locking(client);
	nfs4_returns_finish(client, false);
	nfs4_requeue_recovering(client);
	nfs4_dispatch(client);
	client->manager_done = true;
	pthread_cond_broadcast(&client->changed);
	pthread_mutex_unlock(&client->lock);
	return NULL;
}

int nfs4_manager_start(struct nfs4_client *client)
{
	int rc = nfs_spawn(&client->manager, manage, client, "rdmanfs-state");

	client->attached = !rc;
	return rc;
}

void nfs4_manager_stop(struct nfs4_client *client)
{
	uint64_t replies;

	pthread_mutex_lock(&client->lock);
	client->stopping = true;
	pthread_cond_broadcast(&client->changed);
	do {
		uint64_t deadline = nfs4_now_ms() + SILENCE_MS;

		replies = client->control_replies;
		while (!client->manager_done && nfs4_now_ms() < deadline)
			nfs4_wait(client, deadline);
	} while (!client->manager_done && replies != client->control_replies);
	pthread_mutex_unlock(&client->lock);

	rpcrdma_shutdown(client->fs->client);
	pthread_join(client->manager, NULL);
}
