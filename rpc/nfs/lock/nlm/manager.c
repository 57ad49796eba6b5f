// SPDX-License-Identifier: BSD-3-Clause
/*
 * Its work, most urgent first: a link, confirming the locks, what dead
 * attachments left, what is in doubt, and new calls. So the server is as our
 * record says whenever a LOCK goes out.
 */
#include "rpc/nfs/lock/nlm/manager.h"

#include <sys/param.h>

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/core/thread.h"
#include "rpc/nfs/lock/nlm/queue.h"
#include "rpc/nfs/lock/nlm/reach.h"
#include "rpc/nfs/lock/nlm/recovery.h"
#include "rpc/nfs/lock/nlm/serve.h"

/*
 * Linux drops a call while it recalls a delegation, so we must ask again. But
 * not soon: a call that is only slow could then run after later ones.
 */
#define FIRST_TIMEOUT_MS 10000U
#define LAST_TIMEOUT_MS 60000U
#define LEAVE_MS 2000
#define SWEEP_AGAIN_MS 2000
#define LONGEST_SLEEP_MS 3600000

static bool must_leave(const struct nlm_client *client)
{
	return client->leave_by && nfs_now_ms() >= client->leave_by;
}

/* "soft" and detaching bound the wait for the lock service too. */
static void end_overdue_calls(struct nlm_client *client)
{
	const struct rdmanfs_options *options = client->fs->options;
	uint64_t now = nfs_now_ms(), limit;

	if (client->fs->stopped)
		nlm_calls_fail(client, UINT64_MAX, -ESHUTDOWN);
	if (client->fs->hard)
		return;
	limit = 100 * rdmanfs_options_number(options, "timeo") *
		(rdmanfs_options_number(options, "retrans") + 1);
	if (now > client->heard_at + limit)
		nlm_calls_fail(client, now - limit,
			       rdmanfs_options_number(options, "softerr") ?
				       -ETIMEDOUT :
				       -EIO);
}

/* During a long call, for which I/O need not wait if NFS can vouch. */
static bool gives_up(void *context)
{
	struct nlm_client *client = context;
	bool leaves;

	pthread_mutex_lock(&client->lock);
	end_overdue_calls(client);
	if (client->nr_with_ranges &&
	    nfs_now_ns() > client->confirmed_at + NS_PER_SEC)
		nlm_ping_nfs(client);
	leaves = must_leave(client);
	pthread_mutex_unlock(&client->lock);
	return leaves;
}

struct sweep {
	struct nlm_client *client;
	bool is_put_off;
};

static bool free_orphan(struct nlm_orphan *orphan, void *context)
{
	struct sweep *sweep = context;
	struct nlm_link link = { .identity = &orphan->identity,
				 .resvport = sweep->client->fs->resvport,
				 .timeout_ms = FIRST_TIMEOUT_MS,
				 .gives_up = gives_up,
				 .context = sweep->client };
	struct nlm_message unlock;
	bool freed_all = true;
	int rc = 0;

	/* Live calls would wait while we tried a dead path. */
	if (!nlm_nfs_is_up_at(sweep->client, orphan->identity.server)) {
		sweep->is_put_off = true;
		return false;
	}
	if (gives_up(sweep->client) || nlm_link_open(&link))
		return false;
	/* A refusal may be down to our port; another attachment's may do. */
	while (!nlm_is_put_off(rc) && nlm_orphan_next(orphan, &unlock)) {
		rc = gives_up(sweep->client) ? -ENOTCONN :
					       nlm_link_call(&link, &unlock);
		if (nlm_has_unlocked(rc))
			nlm_orphan_strike(orphan);
		else
			freed_all = false;
	}
	nlm_link_close(&link);
	sweep->is_put_off |= rc == -EINPROGRESS;
	return freed_all;
}

static void sweep_orphans(struct nlm_client *client)
{
	struct sweep sweep = { .client = client };

	pthread_mutex_unlock(&client->lock);
	nlm_orphans_visit(client->fs->client, free_orphan, &sweep);
	pthread_mutex_lock(&client->lock);
	client->swept_at = nfs_now_ms();
	client->sweep_at =
		sweep.is_put_off ? client->swept_at + SWEEP_AGAIN_MS : 0;
}

static bool needs_link(struct nlm_client *client)
{
	return nlm_check_is_due(client) || !cds_list_empty(&client->doubted) ||
	       !cds_list_empty(&client->ready);
}

static int take_step(struct nlm_client *client)
{
	uint64_t served = client->link.nr_served;
	bool checks = nlm_check_is_due(client);
	int rc;

	if (!nlm_link_is_open(&client->link))
		return nlm_connect(client);
	if (checks)
		rc = nlm_check(client);
	else if (cds_list_empty(&client->doubted))
		rc = nlm_serve_next(client);
	else
		rc = nlm_settle_next(client);
	if (client->link.nr_served == served || rc == -ENOTCONN)
		return rc;
	client->setbacks = 0;
	/* A check's calls may have been reclaims. */
	if (!checks)
		nlm_note_no_grace(client);
	return rc;
}

static void back_off(struct nlm_client *client, int status)
{
	if (status == -EINPROGRESS && nlm_note_grace(client))
		return;
	client->retry_at = nfs_now_ms() + nlm_backoff_ms(client->setbacks++);
	end_overdue_calls(client);
	nlm_ping_nfs(client);
	/* Some may no longer be under any lock. */
	rpcrdma_release_held(client->fs->client);
	if (client->leave_by)
		client->leave_by = 1;
}

static void drop_broken_link(struct nlm_client *client)
{
	struct nlm_link *link = &client->link;

	if (!nlm_link_is_open(link))
		return;
	if (!link->broken && (client->nr_owners || !nlm_path_is_dead(client)))
		return;
	if (link->timed_out)
		link->timeout_ms = MIN(2 * link->timeout_ms, LAST_TIMEOUT_MS);
	nlm_disconnect(client);
	nlm_begin_round(client);
}

static void sleep_until(struct nlm_client *client, uint64_t due)
{
	struct timespec until;

	due = MIN(due, nfs_now_ms() + LONGEST_SLEEP_MS);
	until = (struct timespec){ (time_t)(due / 1000),
				   (long)(due % 1000 * 1000000) };
	pthread_mutex_unlock(&client->lock);
	sem_clockwait(&client->wake, CLOCK_MONOTONIC, &until);
	while (!sem_trywait(&client->wake))
		continue;
	pthread_mutex_lock(&client->lock);
}

static void rest(struct nlm_client *client)
{
	bool has_locks = !cds_list_empty(&client->holders);
	uint64_t due = MIN(client->next_poll, client->sweep_at ?: UINT64_MAX);

	client->setbacks = 0;
	client->unreachable = false;
	client->link.timeout_ms = FIRST_TIMEOUT_MS;
	if (!has_locks && atomic_exchange(&client->io_waits, false))
		rpcrdma_release_held(client->fs->client);
	if (has_locks)
		due = MIN(due, client->probe_at);
	sleep_until(client, due);
}

static void *run(void *context)
{
	struct nlm_client *client = context;

	if (client->record)
		nlm_roster_resume(&client->roster, client->identity.token);
	pthread_mutex_lock(&client->lock);
	while (!must_leave(client)) {
		uint64_t now = nfs_now_ms();
		int rc = 0;

		drop_broken_link(client);
		nlm_calls_poll(client);
		if (client->sweep_at && now >= client->sweep_at &&
		    !nlm_check_is_due(client))
			sweep_orphans(client);
		else if (!needs_link(client) && client->leave_by)
			break;
		else if (!needs_link(client))
			rest(client);
		else if (now < client->retry_at)
			sleep_until(client, client->retry_at);
		else
			rc = take_step(client);
		if (rc)
			back_off(client, rc);
	}
	pthread_mutex_unlock(&client->lock);
	nlm_link_close(&client->link);
	nlm_roster_close(&client->roster,
			 !client->nr_owners && !client->has_strays);
	return NULL;
}

int nlm_manager_wake(struct nlm_client *client)
{
	int rc;

	if (client->has_manager)
		return sem_post(&client->wake);
	client->link = (struct nlm_link){ .identity = &client->identity,
					  .resvport = client->fs->resvport,
					  .timeout_ms = FIRST_TIMEOUT_MS,
					  .gives_up = gives_up,
					  .context = client,
					  .on_break = &client->wake };
	rc = nfs_spawn(&client->manager, run, client, "rdmanfs-locks");
	client->has_manager = !rc;
	return rc ? -ENOMEM : 0;
}

void nlm_manager_stop(struct nlm_client *client)
{
	if (!client->has_manager)
		return;
	pthread_mutex_lock(&client->lock);
	client->leave_by = nfs_now_ms() + LEAVE_MS;
	pthread_mutex_unlock(&client->lock);
	sem_post(&client->wake);
	pthread_join(client->manager, NULL);
	client->has_manager = false;
}
