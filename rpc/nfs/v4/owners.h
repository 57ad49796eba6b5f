/* SPDX-License-Identifier: BSD-3-Clause */
/* The owners in a call's arguments and results, where the server uses names. */
#ifndef RPC_NFS_V4_OWNERS_H
#define RPC_NFS_V4_OWNERS_H

#include "rpc/nfs/v4/call.h"

/* As nfs_op_complete(), once the names in the results have become ids. */
void nfs4_complete_with_owners(struct nfs4_call *call, int status);
/* For a call that ends otherwise: maps those that need no waiting. */
void nfs4_settle_owners(struct nfs4_call *call);

/* For the build of a SETATTR: 0, NFS4_LATER or an error. */
int nfs4_name_new_owners(struct nfs4_call *call, new_fattr4 *fattr);
/* Its finish: goes again with names if the server has refused numbers. */
int nfs4_finish_setattr(struct nfs4_call *call, int status);

#endif
