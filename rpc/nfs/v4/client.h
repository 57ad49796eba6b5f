/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One NFSv4.1 client: its identity, its session, and what waits for them.
 *
 * Users' operations (dispatch.c) run on their callers' threads. While the
 * application is idle, the manager's thread (manager.c) renews the lease,
 * recovers and cleans up, and librpcrdma's internal work admits connections
 * (trunking.c).
 *
 * One mutex guards all of it, opens and locks included. It nests inside the
 * common code's locks and outside librpcrdma's, and is never held while
 * waiting.
 */
#ifndef RPC_NFS_V4_CLIENT_H
#define RPC_NFS_V4_CLIENT_H

#include <string.h>
#include <time.h>
#include <urcu/hlist.h>

#include "rpc/nfs/core/freelist.h"
#include "rpc/nfs/core/heirs.h"
#include "rpc/nfs/v4/callback.h"
#include "rpc/nfs/v4/slot.h"

/* Of a cached reply. Small, since servers trade this against slots. */
#define NFS4_CACHED_REPLY_MAX 896
/* How often a soft call lets the server lose its session or its stateid. */
#define NFS4_MAX_RETRIES 32
/* Refusals in a row, over about five seconds, that count as lasting. */
#define NFS4_MAX_FAILURES 10

/* A stat_index for each kind of compound; 0 is the NULL procedure's. */
enum nfs4_stat {
	NFS4_STAT_NULL,
	NFS4_STAT_READ,
	NFS4_STAT_WRITE,
	NFS4_STAT_COMMIT,
	NFS4_STAT_OPEN,
	NFS4_STAT_CLOSE,
	NFS4_STAT_SETATTR,
	NFS4_STAT_FSINFO,
	NFS4_STAT_LOCK,
	NFS4_STAT_LOCKT,
	NFS4_STAT_LOCKU,
	NFS4_STAT_ACCESS,
	NFS4_STAT_GETATTR,
	NFS4_STAT_LOOKUP,
	NFS4_STAT_LOOKUP_ROOT,
	NFS4_STAT_REMOVE,
	NFS4_STAT_RENAME,
	NFS4_STAT_LINK,
	NFS4_STAT_SYMLINK,
	NFS4_STAT_CREATE,
	NFS4_STAT_STATFS,
	NFS4_STAT_READLINK,
	NFS4_STAT_READDIR,
	NFS4_STAT_DELEGRETURN,
	NFS4_STAT_EXCHANGE_ID,
	NFS4_STAT_CREATE_SESSION,
	NFS4_STAT_DESTROY_SESSION,
	NFS4_STAT_SEQUENCE,
	NFS4_STAT_RECLAIM_COMPLETE,
	NFS4_STAT_TEST_STATEID,
	NFS4_STAT_FREE_STATEID,
	NFS4_STAT_DESTROY_CLIENTID,
	NFS4_STAT_GETACL,
	NFS4_STAT_READ_WHOLE,
	NFS4_STAT_WRITE_WHOLE,
	NFS4_STAT_BIND_CONN_TO_SESSION,
	NFS4_STAT_SETACL,
	NFS4_STAT_GETXATTR,
	NFS4_STAT_SETXATTR,
	NFS4_STAT_LISTXATTRS,
	NFS4_STAT_REMOVEXATTR,
	NFS4_STAT_SERVER_CAPS,
	NFS4_STAT_ALLOCATE,
	NFS4_STAT_DEALLOCATE,
	NFS4_STAT_SEEK,
	NFS4_STAT_CLONE,
	NFS4_STAT_COPY,
	NFS4_STAT_OFFLOAD_STATUS,
	NFS4_STAT_OFFLOAD_CANCEL,
	NFS4_STAT_COUNT
};

/* Where a connection leads */
enum nfs4_verdict {
	NFS4_PATH_SILENT, /* not known */
	NFS4_PATH_GOOD,
	NFS4_PATH_OTHER_SERVER,
	NFS4_PATH_NO_SESSION, /* the server's name, but not our session */
};

/* A connection's latest check, and what the counters were as that began. */
struct nfs4_path {
	uint64_t reconnects;
	uint32_t epoch;
	bool checking;
	enum nfs4_verdict verdict;
};

/* See delegation.h. */
struct nfs4_delegations {
	struct nfs_table table; /* by handle, until they are gone */
	struct cds_list_head kept; /* least recently used first */
	struct cds_list_head given_up;
	struct cds_list_head asks;
	unsigned int limit; /* of the next two together */
	unsigned int kept_count;
	unsigned int ask_count;
	unsigned int strangers; /* recalled, though we did not know of them */
	unsigned int plain_writers; /* open files, of users with no caches */
	bool refused; /* the last that we asked for */
	/* The last whose delegation was in our own way; not asked for meanwhile
	 */
	struct rdmanfs_fh changing;
	uint64_t changing_until;
	bool revoked; /* the server has one that is yet to be freed */
};

/* CLOSEs that wait for others, to go in one compound; see state.h. */
struct nfs4_late_closes {
	struct cds_list_head waiting; /* cleanups */
	unsigned int waiting_count;
	unsigned int count; /* with those that the manager has */
	uint64_t due;
};

struct nfs4_client {
	/* Fixed once attached */
	struct rdmanfs *fs;
	char owner[128];
	bool many_addresses;
	bool attached;
	pthread_t manager;
	struct rpcrdma_listener listener;
	struct freelist spare_owners; /* struct nfs4_named_owner */

	pthread_mutex_t lock;
	pthread_cond_t changed; /* for the manager, attach and detach */

	/* The client ID. An epoch, from 1, lasts while it keeps its state. */
	uint64_t incarnation; /* our verifier */
	EXCHANGE_ID4resok server;
	uint32_t epoch;
	uint32_t create_sequence;
	uint32_t lease_seconds;
	bool reclaim_due; /* RECLAIM_COMPLETE has not been sent */
	bool recovery_due; /* that, or some open has not been recovered */

	/* The session. The generation counts those we have had, from 1. */
	uint32_t generation;
	uint32_t session_epoch; /* in which it was made */
	bool ready; /* for users' calls: neither lost nor being recovered */
	channel_attrs4 channel;
	struct nfs4_slots slots;
	/* A user's slot stays taken for as long as the application is idle. */
	struct nfs4_slots manager_slot;
	unsigned int slots_taken;
	unsigned int old_slots_taken; /* of earlier sessions */
	struct nfs4_back_channel back;

	struct cds_list_head waiting; /* calls, for a slot or for recovery */
	struct cds_list_head awaiting_recovery; /* calls, for the manager */
	struct cds_list_head awaiting_turn; /* calls, at a file's locks */
	struct cds_list_head awaiting_lock; /* calls, between two LOCKs */
	struct cds_list_head lock_waiters; /* see lock-wait.c */

	struct cds_hlist_head offloads; /* struct nfs4_offload */

	struct cds_list_head opens;
	struct cds_list_head unchecked_opens; /* not yet reached by this pass */
	uint32_t pass;
	uint64_t last_owner; /* of opens and locks: numbers, never reused */

	struct nfs4_delegations delegations;

	/* The manager's work */
	struct nfs4_late_closes late_closes;
	struct cds_list_head cleanups;
	struct cds_list_head old_sessions; /* cleanups that wait for those */
	bool renew_now;
	bool revocation_reported;
	bool restart_reported;
	bool restart_flag_stuck; /* RECLAIM_COMPLETE does not clear it */
	uint64_t control_replies;
	bool stopping;
	unsigned int last_attempts; /* waited for since "stopping" was set */
	bool manager_done;
	bool shut_down;

	/* See record.h, inherit.h, unfinished.h and old-copies.h. */
	struct ledger_nfs4_client *record;
	struct nfs_heirs inherited_opens;
	struct nfs_heirs old_copies;
	bool has_old_sessions;
	bool inheriting; /* no call may change any lock yet */

	bool wants_names; /* the server has refused an owner's number */
	/* NFS4_UNKNOWN_ID has stood for a name; set without the lock. */
	atomic_bool has_unknown[NFS4_OWNER_KINDS];

	int home; /* the connection on which sessions are made */
	struct nfs4_path paths[RPCRDMA_MAX_CONNECTIONS];
};

struct nfs4_client *nfs4_client_create(struct rdmanfs *fs);
void nfs4_client_destroy(struct nfs4_client *client);

/* All that follow are called with the lock held, as is most of this folder. */

/* Whether calls outwait every refusal. Attaching and detaching never do. */
static inline bool nfs4_retries_for_ever(const struct nfs4_client *client)
{
	return client->fs->hard && !client->fs->timeout_ms;
}

static inline bool
nfs4_manager_has_own_session(const struct nfs4_client *client)
{
	return memcmp(client->slots.session, client->manager_slot.session,
		      sizeof(sessionid4)) != 0;
}

struct rpcrdma_connection_info
nfs4_connection_info(const struct nfs4_client *client, int connection);

/* How long to wait before a further attempt: growing, up to a second. */
unsigned int nfs4_backoff_ms(unsigned int attempts);

uint64_t nfs4_now_ms(void);
/* Waits for a change, but no longer than until the deadline. */
void nfs4_wait(struct nfs4_client *client, uint64_t deadline_ms);
/* Sleeps; false if that was cut short because the client is stopping. */
bool nfs4_pause(struct nfs4_client *client, unsigned int ms);
/*
 * Sleeps before a further attempt; false if there is to be none. A client that
 * is stopping has a few left in all, after short sleeps.
 */
bool nfs4_back_off(struct nfs4_client *client, unsigned int ms);

#endif
