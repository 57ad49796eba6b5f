/* SPDX-License-Identifier: BSD-3-Clause */
/* The acl attribute (RFC 8881 section 6), judged as it is decoded. */
#ifndef RPC_NFS_V4_ACL_H
#define RPC_NFS_V4_ACL_H

#include "rpc/nfs/v4/attr.h"

struct nfs4_acl {
	bool told; /* there was an ACL to judge */
	bool exceeds_mode;
	bool unsupported; /* by the whole of this file system: */
	uint64_t fsid;
};

/* A GETATTR's arguments, and its result as a struct nfs4_acl. */
bool_t nfs4_encode_acl_request(XDR *xdrs, void *unused);
bool_t nfs4_decode_acl(XDR *xdrs, void *object);

#endif
