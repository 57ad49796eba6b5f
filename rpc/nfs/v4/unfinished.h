/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * For the manager of a client that was inherited: the calls that the earlier
 * process left with the server. These return as nfs4_control_send() does.
 */
#ifndef RPC_NFS_V4_UNFINISHED_H
#define RPC_NFS_V4_UNFINISHED_H

#include "rpc/nfs/v4/control.h"

/*
 * Before a session is made. Afterwards none of those calls can begin, and the
 * server has finished those that had.
 */
int nfs4_end_old_sessions(struct nfs4_client *client, int connection);
/* With a session: sends again each LOCK and LOCKU that may have run. */
int nfs4_finish_old_locking(struct nfs4_client *client);
/* In its place, if there is to be no session. */
void nfs4_forget_old_locking(struct nfs4_client *client);

#endif
