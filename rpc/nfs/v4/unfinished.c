// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/unfinished.h"

#include <errno.h>
#include <fcntl.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/v4/record.h"
#include "rpc/nfs/v4/recovery.h"

/* Whatever the server answers, it has had its say. */
static int end_session(struct nfs4_client *client, int connection,
		       const char *session)
{
	BIND_CONN_TO_SESSION4 args = { .dir = CDFC4_FORE }, bound;
	struct nfs4_control control;
	int rc;

	memcpy(args.sessionid, session, sizeof(args.sessionid));
	for (bool is_bound = false;; is_bound = true) {
		nfs4_control_init_alone(&control, client,
					NFS4_STAT_DESTROY_SESSION);
		control.connection = connection;
		rc = nfs4_control_run(&control, NFS4_DESTROY_SESSION,
				      args.sessionid, NULL);
		if (rc || is_bound ||
		    control.rpc.compound.status !=
			    NFS4ERR_CONN_NOT_BOUND_TO_SESSION)
			return rc;
		nfs4_control_init_alone(&control, client,
					NFS4_STAT_BIND_CONN_TO_SESSION);
		control.connection = connection;
		rc = nfs4_control_run(&control, NFS4_BIND_CONN_TO_SESSION,
				      &args, &bound);
		if (rc)
			return rc;
	}
}

/*
 * As nfs4_settle_slot() does. Ganesha would destroy the session at once, and
 * finish such a call after we had done it again.
 */
static int await_old_call(struct nfs4_client *client, int connection,
			  uint32_t slot)
{
	SEQUENCE4args args = { .sequenceid = client->record->unanswered[slot],
			       .slotid = slot,
			       .highest_slotid = slot };
	struct nfs4_control control;
	SEQUENCE4resok result;
	int rc;

	memcpy(args.sessionid, client->record->sessions[0],
	       sizeof(args.sessionid));
	nfs4_control_init_alone(&control, client, NFS4_STAT_SEQUENCE);
	control.connection = connection;
	control.rpc.compound.reply_max = NFS4_CACHED_REPLY_MAX;
	rc = nfs4_control_run(&control, NFS4_SEQUENCE, &args, &result);
	/* The answer may be that call's, from the server's cache. */
	if (rc && rc != -EBADMSG)
		return rc;
	client->record->unanswered[slot] = 0;
	return 0;
}

static int await_old_calls(struct nfs4_client *client, int connection)
{
	int rc = 0;

	for (uint32_t slot = 0; slot < LEDGER_NFS4_SLOTS && !rc; slot++)
		if (client->record->unanswered[slot])
			rc = await_old_call(client, connection, slot);
	return rc;
}

int nfs4_end_old_sessions(struct nfs4_client *client, int connection)
{
	static const sessionid4 none;
	int rc = client->has_old_sessions ?
			 await_old_calls(client, connection) :
			 0;

	if (rc)
		return rc;
	for (size_t i = 0; i < 2 && client->has_old_sessions; i++) {
		char *session = client->record->sessions[i];

		if (memcmp(session, none, sizeof(none)) != 0)
			rc = end_session(client, connection, session);
		if (rc)
			return rc;
		memset(session, 0, sizeof(none));
	}
	client->has_old_sessions = false;
	return 0;
}

static int send_once(struct nfs4_client *client,
		     const struct nfs4_lock_owner *lock_owner,
		     stateid4 *stateid, uint32_t *status)
{
	const struct lock_range *request = &lock_owner->unfinished;
	const struct nfs4_open *open = lock_owner->open;
	bool unlock = request->type == F_UNLCK;
	const LOCKU4args locku = { .locktype = WRITE_LT,
				   .lock_stateid = lock_owner->state.id,
				   .offset = request->first,
				   .length = lock_range_length(request) };
	struct nfs4_control control;
	LOCK4args lock;
	int rc;

	nfs4_lock_args(client, lock_owner, request, &lock);
	nfs4_control_init_file(&control, client,
			       unlock ? NFS4_STAT_LOCKU : NFS4_STAT_LOCK,
			       &open->fh, &open->cred);
	rc = unlock ? nfs4_control_run(&control, NFS4_LOCKU, &locku, stateid) :
		      nfs4_control_run(&control, NFS4_LOCK, &lock, stateid);
	*status = control.rpc.compound.status;
	return rc;
}

/*
 * Returns 1 if the server now has the range as it was asked. In a grace period
 * it cannot have run before, and waiting would cost other locks their reclaim.
 */
static int send_again(struct nfs4_client *client,
		      struct nfs4_lock_owner *lock_owner)
{
	bool unlock = lock_owner->unfinished.type == F_UNLCK;
	unsigned int delays = 0;
	stateid4 stateid;
	uint32_t status;
	int rc;

	if (lock_owner->lost ||
	    !nfs4_state_valid(client, unlock ? &lock_owner->state :
					       &lock_owner->open->state))
		return unlock;
	while ((rc = send_once(client, lock_owner, &stateid, &status)) ==
		       -EINPROGRESS &&
	       status != NFS4ERR_GRACE)
		if (!nfs4_back_off(client, nfs4_backoff_ms(delays++)))
			return -ECANCELED;
	if (rc && rc != -EINPROGRESS)
		return rc;
	if (!unlock && status == NFS4_OK)
		nfs4_state_set(&lock_owner->state, &stateid, client->epoch);
	return unlock || status == NFS4_OK;
}

static int forget(struct nfs4_client *client,
		  struct nfs4_lock_owner *lock_owner)
{
	struct rdmanfs_file *file =
		(struct rdmanfs_file *)lock_owner->unfinished.file;

	(void)client;
	if (!file)
		return 0;
	lock_owner->unfinished.file = NULL;
	nfs4_record_request(lock_owner, NULL);
	nfs_file_put(file);
	return 0;
}

static int finish(struct nfs4_client *client,
		  struct nfs4_lock_owner *lock_owner)
{
	struct lock_range_reserve reserve = { 0 };
	int rc;

	if (!lock_owner->unfinished.file)
		return 0;
	rc = lock_range_reserve_fill(&reserve) ?:
						 send_again(client, lock_owner);
	if (rc > 0) {
		lock_ranges_apply(&lock_owner->ranges, &lock_owner->unfinished,
				  &reserve);
		nfs4_record_lock_owner(lock_owner);
		nfs4_record_ranges(client, lock_owner);
	}
	lock_range_reserve_free(&reserve);
	return rc < 0 ? rc : forget(client, lock_owner);
}

static int finish_on(struct nfs4_client *client, struct nfs4_open *open)
{
	return nfs4_visit_lock_owners(client, open, finish);
}

int nfs4_finish_old_locking(struct nfs4_client *client)
{
	int rc = client->inheriting ? nfs4_visit_opens(client, finish_on) : 0;

	if (!rc)
		client->inheriting = false;
	return rc;
}

static int forget_on(struct nfs4_client *client, struct nfs4_open *open)
{
	return nfs4_visit_lock_owners(client, open, forget);
}

void nfs4_forget_old_locking(struct nfs4_client *client)
{
	if (client->inheriting)
		nfs4_visit_opens(client, forget_on);
	client->inheriting = false;
}
