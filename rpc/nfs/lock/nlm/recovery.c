// SPDX-License-Identifier: BSD-3-Clause
/*
 * NLM has no stateids and no leases, and a server that has lost a lock does not
 * say so. While our link lasts it has not restarted. On a new one we ask, as a
 * stranger, whether each owner's bytes are free:
 *
 *   in a grace period          the locks are reclaimed
 *   the service has restarted  they are lost: others may have had them since
 *   free                       they are lost
 *   taken                      they are ours, if we can take them again
 *
 * Only an exclusive TEST can see a shared lock, and for that Linux opens the
 * file for writing, even in a grace period. So a reader asks a shared one.
 */
#include "rpc/nfs/lock/nlm/recovery.h"

#include <fcntl.h>

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/lock/nlm/owner.h"
#include "rpc/nfs/lock/nlm/serve.h"

/* A state number goes up by 2 at a restart, unless it is a time. */
#define STATE_STEP 2
#define MAX_STATE_STEPS 16
#define STATE_PATIENCE_NS (10 * NS_PER_SEC)

static struct nlm_owner *first_holder(struct nlm_client *client)
{
	return cds_list_empty(&client->holders) ?
		       NULL :
		       cds_list_first_entry(&client->holders, struct nlm_owner,
					    holder_link);
}

static void move_to_end(struct nlm_client *client, struct nlm_owner *owner)
{
	if (cds_list_empty(&owner->holder_link))
		return;
	cds_list_del(&owner->holder_link);
	cds_list_add_tail(&owner->holder_link, &client->holders);
}

void nlm_begin_round(struct nlm_client *client)
{
	client->round++;
	client->in_grace = false;
}

bool nlm_note_grace(struct nlm_client *client)
{
	if (client->in_grace)
		return false;
	nlm_begin_round(client);
	client->in_grace = true;
	client->reclaiming |= !cds_list_empty(&client->holders);
	return true;
}

static void read_state(struct nlm_client *client)
{
	pthread_mutex_unlock(&client->lock);
	nlm_link_read_state(&client->link);
	pthread_mutex_lock(&client->lock);
}

/* A server may set its state number only after its lock service is up. */
void nlm_note_no_grace(struct nlm_client *client)
{
	struct nlm_owner *owner;

	if (!client->in_grace)
		return;
	client->in_grace = false;
	read_state(client);
	if (client->link.broken)
		return;
	cds_list_for_each_entry(owner, &client->holders, holder_link)
		if (owner->round == client->round)
			nlm_owner_confirm(client, owner);
}

static uint32_t state_change(const struct nlm_incarnation *then,
			     const struct nlm_incarnation *now)
{
	return then->state && now->state ? now->state - then->state : 0;
}

static bool has_restarted(const struct nlm_incarnation *then,
			  const struct nlm_incarnation *now)
{
	return then->port != now->port || state_change(then, now);
}

/* Then a whole grace period may have passed (RFC 8881 8.4.3). */
static bool has_restarted_twice(const struct nlm_incarnation *then,
				const struct nlm_incarnation *now)
{
	uint32_t steps = state_change(then, now) / STATE_STEP;

	return steps > 1 && steps <= MAX_STATE_STEPS;
}

/* Asks a stranger's TEST of one byte: an exclusive one, if there is any. */
static struct nlm_message test_of(const struct nlm_client *client,
				  struct nlm_owner *owner, bool *exclusive)
{
	const struct lock_range shared = { .last = UINT64_MAX,
					   .type = F_RDLCK };
	const struct lock_range *range =
		lock_ranges_conflict(&owner->ranges, &shared);
	struct nlm_message test = nlm_owner_message(
		owner, range ?: lock_ranges_from(&owner->ranges, 0));

	*exclusive = range;
	test.procedure = NLM_TEST;
	test.svid = nlm_roster_svid(&client->roster, NLM_STRANGER);
	test.last = test.first;
	return test;
}

/* The ranges may shrink meanwhile, and settling then makes up for us. */
static int lock_again(struct nlm_client *client, struct nlm_owner *owner,
		      bool reclaim)
{
	const struct lock_range *range;
	uint64_t offset = 0;
	int rc = 0;

	while (!rc && (range = lock_ranges_from(&owner->ranges, offset))) {
		struct nlm_message message = nlm_owner_message(owner, range);

		message.reclaim = reclaim;
		offset = range->last + 1;
		rc = nlm_ask(client, &message);
		if (!offset)
			break;
	}
	return rc;
}

/*
 * Some servers' TEST overlooks shared locks. If it does not see this one even
 * once it is taken again, it has told us nothing.
 */
static bool test_is_blind(struct nlm_client *client, struct nlm_owner *owner,
			  struct nlm_message *test)
{
	struct nlm_message lock = *test;

	lock.procedure = NLM_LOCK;
	lock.svid = owner->svid;
	lock.exclusive = false;
	return !nlm_ask(client, &lock) && !nlm_ask(client, test);
}

/* With the strongest TEST that the owner may ask. */
static int ask_if_free(struct nlm_client *client, struct nlm_owner *owner,
		       struct nlm_message *test)
{
	int rc;

	if (test->exclusive ||
	    lock_ranges_from(&owner->ranges, 0)->file->access == O_RDONLY)
		return nlm_ask(client, test);
	test->exclusive = true;
	rc = nlm_ask(client, test);
	if (!rc || rc == -EAGAIN || nlm_is_put_off(rc))
		return rc;
	test->exclusive = false;
	return nlm_ask(client, test);
}

/* Nothing else may show that a shared lock is lost. */
static bool awaits_state(const struct nlm_link *link,
			 const struct nlm_owner *owner)
{
	return owner->granted_by.state && !link->incarnation.state &&
	       nfs_now_ns() < link->opened_at + STATE_PATIENCE_NS;
}

/* Returns 0 if its locks are good, a status to try again, or another. */
static int regain(struct nlm_client *client, struct nlm_owner *owner)
{
	const struct nlm_incarnation *now = &client->link.incarnation;
	bool exclusive;
	struct nlm_message test = test_of(client, owner, &exclusive);
	int rc = ask_if_free(client, owner, &test);

	if (rc == -EINPROGRESS) {
		if (!client->in_grace)
			return rc;
		if (has_restarted_twice(&owner->granted_by, now))
			return -EIO;
		rc = lock_again(client, owner, true);
		/* So Linux refuses a reclaim that is too late. */
		return rc == -EINPROGRESS ? -EIO : rc;
	}
	if (rc == -ENOTCONN)
		return rc;
	if (has_restarted(&owner->granted_by, now))
		return -EIO;
	if (!exclusive && awaits_state(&client->link, owner)) {
		read_state(client);
		return -ENOTCONN;
	}
	if (!rc && test.exclusive &&
	    (exclusive || !test_is_blind(client, owner, &test)))
		return -EIO;
	if (rc && (rc != -EAGAIN || (exclusive && test.holder.type != F_WRLCK)))
		return -EIO;
	return lock_again(client, owner, false);
}

static int confirm_all(struct nlm_client *client)
{
	struct nlm_owner *owner;
	int rc = 0;

	while (!nlm_is_put_off(rc) && (owner = first_holder(client)) &&
	       owner->round != client->round) {
		client->in_use = owner;
		rc = regain(client, owner);
		client->in_use = NULL;
		if (!rc) {
			nlm_owner_confirm(client, owner);
			move_to_end(client, owner);
		} else if (!nlm_is_put_off(rc)) {
			nlm_owner_lose(client, owner);
		}
		nlm_owner_retire(client, owner);
	}
	return nlm_is_put_off(rc) ? rc : 0;
}

/* The owners take turns, since an operator can clear locks too. */
static int probe(struct nlm_client *client, struct nlm_owner *owner)
{
	bool exclusive;
	struct nlm_message test = test_of(client, owner, &exclusive);
	int rc;

	move_to_end(client, owner);
	rc = nlm_ask(client, &test);
	if (rc == -EINPROGRESS && client->in_grace)
		return 0;
	if (nlm_is_put_off(rc))
		return rc;
	nlm_note_no_grace(client);
	if (!rc && exclusive)
		nlm_begin_round(client);
	return 0;
}

bool nlm_check_is_due(struct nlm_client *client)
{
	const struct nlm_owner *owner = first_holder(client);

	return client->reclaiming ||
	       (owner && (client->io_waits || owner->round != client->round ||
			  nfs_now_ms() >= client->probe_at));
}

int nlm_check(struct nlm_client *client)
{
	struct nlm_owner *owner = first_holder(client);
	uint64_t began_at;
	int rc = 0;

	client->io_waits = false;
	began_at = nfs_now_ns();
	if (owner && owner->round == client->round)
		rc = probe(client, owner);
	rc = rc ?: confirm_all(client);
	if (rc) {
		client->io_waits = true;
		return rc;
	}
	client->fs->state_recoveries += client->reclaiming;
	client->reclaiming = false;
	client->probe_at = nfs_now_ms() + NLM_PROBE_PERIOD_MS;
	client->confirmed_at = began_at;
	rpcrdma_release_held(client->fs->client);
	return 0;
}
