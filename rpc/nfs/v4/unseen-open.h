/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An OPEN may have run though we never see its grant: it was cancelled or given
 * up, or its session was lost. The server would keep that open until we detach.
 */
#ifndef RPC_NFS_V4_UNSEEN_OPEN_H
#define RPC_NFS_V4_UNSEEN_OPEN_H

#include "rpc/nfs/v4/call.h"

/* Notes that the OPEN which the call last sent is such a one. */
void nfs4_note_unseen_open(struct nfs4_call *call);
/* As the call ends: has it undone, unless another OPEN got the same state. */
void nfs4_undo_unseen_open(struct nfs4_call *call);

#endif
