/* SPDX-License-Identifier: BSD-3-Clause */
/* NFSACL, a program that no RFC defines, on NFS's connections. */
#ifndef RPC_NFS_V3_ACL_H
#define RPC_NFS_V3_ACL_H

#include "rpc/nfs/core/posix-acl.h"
#include "rpc/nfs/v3/decode.h"

#define NFSACL_PROGRAM 100227
#define NFSACL_VERSION 3
#define NFSACL_GETACL 1
#define NFSACL_SETACL 2
#define NFSACL_MAX_ENTRIES NFS_MAX_ACL_ENTRIES
/* What is asked for: an ACL's entries, and their count */
#define NFSACL_ACCESS_ACL 0x3
#define NFSACL_DEFAULT_ACL 0xc
#define NFSACL_DEFAULT_TAG 0x1000 /* a flag */
/* Status, attributes, mask, two lists' counts and lengths, and entries */
#define NFSACL_REPLY_BYTES(lists)                                              \
	(4 + NFS3_POST_OP_BYTES + 4 + 16 + 12 * NFSACL_MAX_ENTRIES * (lists))

#define NFS3_STAT_GETACL NFS3_PROCEDURES
#define NFS3_STAT_SETACL (NFS3_STAT_GETACL + 1)

int nfs3_start_has_acl(struct nfs_op *op);
int nfs3_start_get_acls(struct nfs_op *op);
int nfs3_start_set_acls(struct nfs_op *op);

/* Decodes the reply into a struct nfs3_call, whose count is the verdict. */
bool_t nfs3_decode_acl(XDR *xdrs, void *object);

/* Each takes a struct nfs_op. A GETACL leaves its length in the call's count.
 */
bool_t nfs3_encode_get_acls(XDR *xdrs, void *object);
bool_t nfs3_decode_get_acls(XDR *xdrs, void *object);
bool_t nfs3_encode_set_acls(XDR *xdrs, void *object);
bool_t nfs3_decode_set_acls(XDR *xdrs, void *object);

#endif
