/* SPDX-License-Identifier: BSD-3-Clause */
/* GETACL of NFSACL, a program that no RFC defines, on NFS's connections. */
#ifndef RPC_NFS_V3_ACL_H
#define RPC_NFS_V3_ACL_H

#include "rpc/nfs/v3/decode.h"

#define NFSACL_PROGRAM 100227
#define NFSACL_VERSION 3
#define NFSACL_GETACL 1
#define NFSACL_MAX_ENTRIES 1024
/* What is asked for: the access ACL's entries, and their count */
#define NFSACL_ACCESS_ACL 0x3

#define NFS3_STAT_GETACL NFS3_PROCEDURES

int nfs3_start_has_acl(struct nfs_op *op);

/* Decodes the reply into a struct nfs3_call, whose count is the verdict. */
bool_t nfs3_decode_acl(XDR *xdrs, void *object);

#endif
