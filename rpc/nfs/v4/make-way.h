/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Getting our own state out of the way of our own change to a file. A server
 * would recall the delegation and delay the change; or, as Linux does, let it
 * pass, and leave us trusting what it has made false.
 */
#ifndef RPC_NFS_V4_MAKE_WAY_H
#define RPC_NFS_V4_MAKE_WAY_H

#include "rpc/nfs/v4/call.h"

/*
 * For build. Each returns true if it has parked the call, until the manager has
 * done its part.
 */

/* Has the delegation of op->fh returned. */
bool nfs4_make_way(struct nfs4_call *call);
/* The same, and again at the end if one has been granted meanwhile. */
bool nfs4_make_way_for_change(struct nfs4_call *call);
/* Likewise for op->named, whose victim's late CLOSEs are sent too. */
bool nfs4_make_way_for_naming(struct nfs4_call *call);

#endif
