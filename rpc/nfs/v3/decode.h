/* SPDX-License-Identifier: BSD-3-Clause */
/* NFSv3 replies. This needs no client, so that it can be fuzzed alone. */
#ifndef RPC_NFS_V3_DECODE_H
#define RPC_NFS_V3_DECODE_H

#include "rpc/nfs/core/ops.h"
#include "rpc/nfs/v3/nfs3_prot.h"

#define NFS3_PROCEDURES (NFSPROC3_COMMIT + 1)

/* Encoded sizes */
#define NFS3_FATTR_BYTES 84
#define NFS3_POST_OP_BYTES (4 + NFS3_FATTR_BYTES)
#define NFS3_WCC_BYTES (4 + 24 + NFS3_POST_OP_BYTES)
/* Status, attributes, count, eof and length */
#define NFS3_READ_REPLY_BYTES (4 + NFS3_POST_OP_BYTES + 12)
/* Status, attributes, count, stability and verifier */
#define NFS3_WRITE_REPLY_BYTES (4 + NFS3_WCC_BYTES + 8 + NFS3_VERFSIZE)

/* An operation's state. Some take several calls, of which this is the last. */
struct nfs3_call {
	enum nfsproc3 procedure;
	uint32_t status;
	uint32_t count; /* bytes read or written */
	bool guarded; /* the server has no exclusive CREATE */
	/* Kept here, since a retry clears the result. */
	struct rdmanfs_fh found;
};

/* Decodes the reply to op->state's procedure into a struct nfs_op. */
bool_t nfs3_decode(XDR *xdrs, void *object);
/* The same for a READ alone, and for a WRITE. */
bool_t nfs3_decode_read(XDR *xdrs, void *object);
bool_t nfs3_decode_write(XDR *xdrs, void *object);

/* A post_op_attr, for the replies of other programs. */
bool nfs3_decode_post_op(XDR *xdrs, struct rdmanfs_change *change);

/* The most that the reply can take, apart from directly placed data. */
uint32_t nfs3_reply_max(const struct nfs_op *op);

struct nfs3_mounted {
	uint32_t status;
	struct rdmanfs_fh fh;
	bool takes_auth_sys;
};

/* Decodes the reply to MNT (RFC 1813 5.2.1) into a struct nfs3_mounted. */
bool_t nfs3_decode_mounted(XDR *xdrs, void *object);

/* Decodes rpcbind's reply to GETADDR into an unsigned int; 0 for none. */
bool_t nfs3_decode_address_port(XDR *xdrs, void *object);

#endif
