/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Our record of the opens and locks that the server holds for us.
 *
 * Each open file has an open owner of its own, so no OPEN can race with a CLOSE
 * of the same state, and users never share any. Stateids are kept with seqid 0,
 * "the latest" (RFC 8881 section 8.2.2), so none is ever old.
 *
 * Everything here is called with the client's lock held.
 */
#ifndef RPC_NFS_V4_STATE_H
#define RPC_NFS_V4_STATE_H

#include <urcu/hlist.h>

#include "rpc/nfs/v4/client.h"
#include "rpc/nfs/lock/range.h"

/* The most CLOSEs and DELEGRETURNs in a compound, each with a PUTFH */
#define NFS4_CLEANUP_BATCH ((NFS4_MAX_STEPS - 1) / 2)

struct nfs4_state {
	stateid4 id;
	uint32_t epoch; /* in which the server granted it; 0 for none */
	uint64_t owner;
};

/* It outlives its file while a lock-owner rests on it. */
struct nfs4_open {
	struct cds_list_head link; /* in opens or unchecked_opens */
	unsigned int refs;
	struct nfs4_state state;
	uint32_t access; /* OPEN4_SHARE_ACCESS_* */
	uint32_t refused_epoch; /* in which we may not open it again */
	/* Of its recovery after a restart; see reclaim.c */
	uint32_t recovered_epoch;
	uint32_t delayed_epoch;
	unsigned int faults;
	bool missed_grace;
	struct rdmanfs_fh fh;
	struct rpcrdma_cred cred;
	struct cds_list_head lock_owners;
	/* What it rests on, if the server has not been told of it */
	struct nfs4_delegation *delegation;
	struct cds_list_head delegation_link;
	bool closes_late;
	bool has_file; /* since it was inherited */
	struct ledger_nfs4_state *record;
};

/*
 * One of the caller's lock owners on one file, while it has locks there. All
 * of them rest on one open, whichever open file they were taken through,
 * because servers tie a lock owner to one open owner.
 */
struct nfs4_lock_owner {
	struct cds_hlist_node inode_link;
	struct cds_list_head open_link;
	struct nfs4_open *open; /* a reference */
	uint64_t caller_id; /* struct rdmanfs_lock's "owner" */
	struct nfs4_state state;
	struct cds_list_head ranges;
	uint64_t change; /* the file's, as last seen under these locks; or 0 */
	uint32_t recovered_epoch;
	uint32_t pass; /* the last that checked it */
	bool listed;
	bool in_call;
	bool in_recovery;
	bool freeing; /* a call of ours may have freed its stateid */
	bool lost; /* its ranges only remain to fail I/O until unlocked */
	struct ledger_nfs4_lock_owner *record;
	struct lock_range unfinished; /* see unfinished.h; it holds its file */
};

/* A struct nfs_inode's state; zeroed is empty. */
struct nfs4_inode {
	struct cds_hlist_head lock_owners;
	const void *turn; /* the one call that may change them */
};

/* A struct rdmanfs_file's state */
struct nfs4_file {
	struct nfs4_open *open;
	bool is_plain_writer;
};

enum nfs4_cleanup_kind {
	NFS4_CLEANUP_CLOSE,
	NFS4_CLEANUP_UNLOCK, /* all of a lock stateid, and free it */
	NFS4_CLEANUP_UNDO_LOCK, /* a first LOCK that was given up */
	NFS4_CLEANUP_UNDO_OPEN, /* an OPEN that was given up */
	NFS4_CLEANUP_RETURN_DELEGATION,
	NFS4_CLEANUP_DESTROY_SESSION,
	NFS4_CLEANUP_REOPEN, /* before the delegation that it rested on goes */
};

/* State that we no longer want, for the manager to give back in this epoch. */
struct nfs4_cleanup {
	struct cds_list_head link;
	enum nfs4_cleanup_kind kind;
	struct rdmanfs_fh fh;
	struct rpcrdma_cred cred;
	struct ledger_nfs4_state *record;
	/* If set, it is called in the place of free(3). */
	void (*free)(struct nfs4_client *client, struct nfs4_cleanup *cleanup);
	union {
		stateid4 stateid;
		LOCK4args lock;
		struct {
			uint64_t owner;
			uint32_t access;
			/* Folders' names and the file's, from "fh"; or empty */
			char names[RDMANFS_MAX_NAME + 1];
			unsigned int folders;
		} open;
		sessionid4 session;
		struct nfs4_open *reopened; /* a reference */
	};
};

static inline struct nfs4_open *nfs4_open_of(const struct rdmanfs_file *file)
{
	return ((struct nfs4_file *)file->state)->open;
}

static inline struct nfs4_inode *nfs4_inode_of(const struct rdmanfs_file *file)
{
	return nfs_inode_state(file->inode);
}

static inline bool nfs4_state_valid(const struct nfs4_client *client,
				    const struct nfs4_state *state)
{
	return state->epoch == client->epoch;
}

void nfs4_state_set(struct nfs4_state *state, const stateid4 *id,
		    uint32_t epoch);

/* The server has lost all of our state, which is now to be reclaimed. */
void nfs4_epoch_begin(struct nfs4_client *client);
/* Whether its own open, or a lock on its inode, has yet to be recovered. */
bool nfs4_file_in_recovery(const struct nfs4_client *client,
			   const struct rdmanfs_file *file);

/* The OPEN4_SHARE_ACCESS_* that a file's access mode needs. */
uint32_t nfs4_share_access(const struct rdmanfs_file *file);

/* Gives a file its open, with no state and no handle yet. */
int nfs4_open_create(struct nfs4_client *client, struct rdmanfs_file *file);
/* The last reference leaves any state to the manager to close. */
void nfs4_open_put(struct nfs4_client *client, struct nfs4_open *open);
/* An OPEN by handle; the caller may change the claim. */
void nfs4_open_args(const struct nfs4_client *client,
		    const struct nfs4_open *open, OPEN4args *args);
/* Turns that into an OPEN that creates the name. */
void nfs4_open_to_create(OPEN4args *args, const char *name, uint32_t mode,
			 bool exclusive, bool truncate);
/* Records an OPEN's grant, and has any delegation returned. */
void nfs4_open_granted(struct nfs4_client *client, struct nfs4_open *open,
		       const OPEN4resok *grant, uint32_t epoch);
/* Has all that an OPEN granted in this epoch given back. */
void nfs4_open_decline(struct nfs4_client *client, const struct nfs4_open *open,
		       const OPEN4resok *grant);
void nfs4_open_leave_delegation(struct nfs4_open *open);
/* Loses its state and its locks. The next use opens it again. */
void nfs4_open_lose(struct nfs4_client *client, struct nfs4_open *open);

struct nfs4_lock_owner *nfs4_lock_owner_find(const struct nfs4_inode *inode,
					     uint64_t owner);
struct nfs4_lock_owner *nfs4_lock_owner_create(struct nfs4_client *client,
					       const struct rdmanfs_file *file,
					       uint64_t owner);
/* Frees it, unless it has ranges or is in use. */
void nfs4_lock_owner_retire(struct nfs4_client *client,
			    struct nfs4_lock_owner *lock_owner);
void nfs4_lock_owner_lose(struct nfs4_client *client,
			  struct nfs4_lock_owner *lock_owner);
/* Notes a change attribute that a call of that epoch saw. */
void nfs4_lock_owners_saw(const struct nfs4_inode *inode, uint64_t change,
			  uint32_t epoch);
void nfs4_lock_args(const struct nfs4_client *client,
		    const struct nfs4_lock_owner *lock_owner,
		    const struct lock_range *range, LOCK4args *args);

/* Whether a status says that the server does not honour a stateid. */
bool nfs4_stateid_refused(uint32_t status);

/* Drops a file's locks and its open, without a call. */
void nfs4_file_forget(struct nfs4_client *client, struct rdmanfs_file *file);

/*
 * Queues a cleanup, for the caller to fill in; "open" may be NULL. Returns NULL
 * without memory: the server then keeps the state until we detach.
 */
struct nfs4_cleanup *nfs4_cleanup_add(struct nfs4_client *client,
				      enum nfs4_cleanup_kind kind,
				      const struct nfs4_open *open);
/* Takes it off its list too. */
void nfs4_cleanup_free(struct nfs4_client *client,
		       struct nfs4_cleanup *cleanup);
void nfs4_cleanups_discard(struct nfs4_client *client);

/*
 * A cached file's CLOSE is late: it waits a moment for others, and the manager
 * sends them together. False if too many are, and this one must go by itself.
 */
bool nfs4_open_close_late(struct nfs4_client *client, struct nfs4_open *open);
/* Makes cleanups of those that wait. */
void nfs4_late_closes_release(struct nfs4_client *client);
/* Has a file's sent soon, and returns whether it has any. */
bool nfs4_late_closes_hurry(struct nfs4_client *client,
			    const struct rdmanfs_fh *fh);

#endif
