/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Our record of delegations (RFC 8881 section 10.4).
 *
 *   asked for --> kept --> given up --> a cleanup --> gone
 *
 * Only one that is kept serves opens, and shows in its inode, which it pins.
 * Anyone may give one up; the manager does the rest (delegation-return.c).
 *
 * Everything here is called with the client's lock held.
 */
#ifndef RPC_NFS_V4_DELEGATION_H
#define RPC_NFS_V4_DELEGATION_H

#include "rpc/nfs/v4/state.h"

struct nfs4_delegation {
	struct nfs4_cleanup cleanup; /* its file and its stateid */
	struct cds_lfht_node node;
	struct cds_list_head link; /* in "kept", then in "given_up" */
	struct nfs_inode *inode; /* pinned until it is a cleanup */
	struct cds_list_head opens; /* that the server does not know of */
	uint32_t epoch;
	uint64_t used_at;
	bool writes;
	bool kept;
	bool recalled;
	bool urgent; /* someone waits for its return */

	/* For CB_GETATTR */
	uint64_t change; /* as granted */
	uint64_t size;
	bool modified;

	/* Of its return */
	uint64_t write_back_until; /* how long to wait for that */
	uint64_t last_write; /* to wait for; 0 until we have looked */
	uint64_t retry_at;
	unsigned int delays;
};

/* An OPEN that asks for one, from its building to its end. */
struct nfs4_ask {
	struct cds_list_head link; /* empty unless it asks */
	const struct rdmanfs_fh *fh; /* NULL if it goes by name */
	/* Files whose grant may be void already: a bit for each, by hash */
	uint64_t spoilt;
};

struct nfs4_delegation *nfs4_delegation_find(struct nfs4_client *client,
					     const struct rdmanfs_fh *fh);

/* From now on the server may have some of ours to call about. */
void nfs4_delegations_expect_calls(struct nfs4_client *client);

/* Returns whether the OPEN should ask, having made room. */
bool nfs4_ask_begin(struct nfs4_client *client, struct nfs4_ask *ask,
		    const struct rdmanfs_fh *fh);
void nfs4_ask_end(struct nfs4_client *client, struct nfs4_ask *ask);
/*
 * Keeps what the OPEN of that file was granted in this epoch, if it can, and
 * then takes it out of the grant. "attr" is from the same compound.
 */
void nfs4_delegation_take(struct nfs4_client *client, struct nfs4_ask *ask,
			  struct rdmanfs_file *file,
			  const struct rdmanfs_attr *attr,
			  open_delegation4 *grant);

/* Gives the file an open that rests on a delegation, if there is one. */
bool nfs4_delegation_open(struct nfs4_client *client,
			  struct rdmanfs_file *file);
/* Its opens will each open the file when they are next used. */
void nfs4_delegation_drop_opens(struct nfs4_delegation *delegation);
/* After a WRITE up to that offset, or a change to that size. */
void nfs4_delegation_modified(struct nfs4_client *client,
			      const struct rdmanfs_fh *fh, uint64_t size,
			      bool exact);

void nfs4_delegation_give_up(struct nfs4_client *client,
			     struct nfs4_delegation *delegation, bool urgent);
/* These two also refuse what is on its way to us. */
void nfs4_delegations_give_up_file(struct nfs4_client *client,
				   const struct rdmanfs_fh *fh);
void nfs4_delegations_give_up_all(struct nfs4_client *client);

/* A call that was sent at that nfs_lease_clock_ms() has renewed the lease. */
void nfs4_delegations_renewed(struct nfs4_client *client, uint64_t sent);

/* Frees one that has no inode and no opens, and is in no list. */
void nfs4_delegation_free(struct nfs4_client *client,
			  struct nfs4_cleanup *cleanup);

#endif
