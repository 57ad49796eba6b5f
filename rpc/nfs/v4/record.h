/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps the ledger in step with the client ID and its state, for inherit.h.
 * Each is called with the client's lock, and does nothing without a ledger.
 */
#ifndef RPC_NFS_V4_RECORD_H
#define RPC_NFS_V4_RECORD_H

#include "rpc/nfs/ledger/records.h"
#include "rpc/nfs/v4/state.h"

int nfs4_record_add_client(struct nfs4_client *client);
void nfs4_record_client(const struct nfs4_client *client);
/* Before the session is used. The second is the manager's own. */
void nfs4_record_session(const struct nfs4_client *client, bool second,
			 const sessionid4 session);

int nfs4_record_add_open(const struct nfs4_client *client,
			 struct nfs4_open *open);
void nfs4_record_open(const struct nfs4_open *open);
/* For an OPEN that is about to be sent; the name may be NULL. Or NULL. */
void *nfs4_record_add_opening(const struct nfs4_client *client,
			      const struct nfs4_open *open,
			      const struct rdmanfs_fh *fh, const char *name);
/* For one that has a stateid. With no room, an heir does not give it back. */
void nfs4_record_cleanup(const struct nfs4_client *client,
			 struct nfs4_cleanup *cleanup);
void nfs4_record_cleanup_end(const struct nfs4_client *client,
			     struct nfs4_cleanup *cleanup);

int nfs4_record_add_lock_owner(const struct nfs4_client *client,
			       struct nfs4_lock_owner *lock_owner);
void nfs4_record_lock_owner(const struct nfs4_lock_owner *lock_owner);
/* With no room, an heir takes its locks for lost. */
void nfs4_record_ranges(const struct nfs4_client *client,
			struct nfs4_lock_owner *lock_owner);
/* Before a LOCK or LOCKU is sent; NULL once its outcome has been recorded. */
void nfs4_record_request(const struct nfs4_lock_owner *lock_owner,
			 const struct lock_range *request);
void nfs4_record_lock_owner_end(const struct nfs4_client *client,
				const struct nfs4_lock_owner *lock_owner);

#endif
