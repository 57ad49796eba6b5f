/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A copy that the server runs by itself outlives the process that asked for it,
 * and could overwrite what an heir writes. So each COPY is recorded as it was
 * sent. An heir sends it again on its slot, gets the reply from the server's
 * cache, and cancels what that names. All is called with the client's lock.
 */
#ifndef RPC_NFS_V4_OLD_COPIES_H
#define RPC_NFS_V4_OLD_COPIES_H

#include "rpc/nfs/ledger/records.h"
#include "rpc/nfs/v4/call.h"

/* Fills in a new record, once the call has its slot. */
void nfs4_record_copy(struct ledger_nfs4_copy *record,
		      const struct nfs4_call *call);
/* NULL will do for a record. */
void nfs4_record_offload(struct ledger_nfs4_copy *record, const stateid4 *id);

/* Before the manager starts. */
int nfs4_inherit_copies(struct nfs4_client *client);
/*
 * For the manager, which they answer as nfs4_control_send() does: the first
 * before the old sessions end, and the second before any user's call.
 */
int nfs4_find_old_copies(struct nfs4_client *client, int connection);
int nfs4_stop_old_copies(struct nfs4_client *client);

#endif
