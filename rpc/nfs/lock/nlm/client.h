/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An NFSv3 attachment's locks. One thread, the manager, makes every call to the
 * lock service, one at a time. It starts when there is first work for it.
 *
 * Nothing listens for the server's calls, since the kernel's lockd and statd
 * may have those programs: a waiter polls, and a restart is found by asking.
 *
 * All is under the client's lock, which the manager drops for each call.
 */
#ifndef RPC_NFS_LOCK_NLM_CLIENT_H
#define RPC_NFS_LOCK_NLM_CLIENT_H

#include <urcu/hlist.h>

#include "rpc/nfs/ledger/records.h"
#include "rpc/nfs/lock/nlm/link.h"
#include "rpc/nfs/lock/nlm/roster.h"
#include "rpc/nfs/lock/range.h"

/* Finds a server that came back without a word, within its grace period. */
#define NLM_PROBE_PERIOD_MS 5000

/* An open inode's state. The counts can be read without the lock. */
struct nlm_inode {
	struct cds_hlist_head owners; /* those that have ranges */
	atomic_uint nr_owners;
	atomic_uint nr_lost;
};

/*
 * One owner's locks on one file. "ranges" is what its callers have been told.
 * Within "doubt" the server may hold more, until that is settled.
 */
struct nlm_owner {
	struct cds_list_head ranges;
	struct nlm_inode *inode; /* while it has ranges */
	struct cds_hlist_node inode_link;
	struct cds_list_head holder_link; /* while it has, and is not lost */
	bool lost;
	bool is_stray; /* the server has refused to unlock it */
	unsigned int round; /* in which its locks were last confirmed */
	struct nlm_incarnation granted_by;

	struct cds_list_head doubt_link; /* while it is in doubt */
	struct lock_range doubt;
	uint64_t first_ticket;
	uint64_t latest_ticket;

	uint64_t caller_id;
	uint32_t svid;
	struct rpcrdma_cred cred;
	struct rdmanfs_fh fh;
	struct ledger_nlm_owner *record; /* or NULL */
};

/* An operation's state */
struct nlm_call {
	struct cds_list_head link;
	struct nfs_op *op;
	struct lock_range request;
	uint64_t since; /* it began to wait for the server; in ms, as all times
			 */
	uint64_t due; /* of a waiter's next poll */
	unsigned int polls;
	uint64_t ticket; /* it ends when all doubts up to this are settled */
	int error;
};

struct nlm_client {
	/* These need no lock. Their times are in ns. */
	atomic_uint nr_with_ranges;
	/* The server had our locks then, so also on connections made by then.
	 */
	atomic_uint_least64_t confirmed_at;
	atomic_bool io_waits;
	atomic_uint nr_pings;
	atomic_uint_least64_t nfs_answers_since;
	sem_t wake;
	struct rdmanfs *fs;
	bool is_off; /* by nolock */

	pthread_mutex_t lock;
	struct cds_list_head holders;
	struct cds_list_head doubted; /* by first_ticket */
	uint64_t tickets;
	struct nlm_owner *in_use; /* by the manager */
	unsigned int nr_owners;
	uint64_t *svids; /* a bit for each of the block's */
	size_t first_free_word;
	bool has_strays;

	/* A call is on one of these. */
	struct cds_list_head ready;
	struct cds_list_head asleep;
	struct cds_list_head settling; /* by ticket */
	struct nlm_call *serving; /* the first that is ready, once it is sent */
	uint64_t next_poll;

	pthread_t manager;
	bool has_manager;
	uint64_t leave_by; /* not 0 while detaching */
	char refusal[512]; /* the cause of the latest ENOLCK */
	void (*notice)(void *context, const char *text); /* or NULL */
	void *notice_context;

	/* The manager's own */
	struct nlm_identity identity; /* its token is 0 until it has a roster */
	struct nlm_roster roster;
	struct ledger_nlm_client *record;
	struct nlm_link link;
	unsigned int round; /* a new link or grace period begins another */
	bool in_grace;
	bool reclaiming;
	bool has_service; /* as far as we know */
	bool unreachable;
	bool has_told_of_wait;
	unsigned int setbacks;
	uint64_t retry_at;
	uint64_t heard_at;
	uint64_t probe_at;
	uint64_t sweep_at; /* or 0 */
	uint64_t swept_at;
};

/* NFSv3's state begins with it. */
static inline struct nlm_client *nlm_client_of(const struct rdmanfs *fs)
{
	return fs->state;
}

static inline struct nlm_inode *nlm_inode_of(const struct rdmanfs_file *file)
{
	return nfs_inode_state(file->inode);
}

/* From 4 ms, doubling to half a second */
static inline unsigned int nlm_backoff_ms(unsigned int attempt)
{
	return 4U << (attempt < 7 ? attempt : 7);
}

#endif
