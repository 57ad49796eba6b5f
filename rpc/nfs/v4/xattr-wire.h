/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Extended attributes (RFC 8276), and the acl attribute as plain bytes. What is
 * too long for its buffer is left unread, so these steps must come last.
 */
#ifndef RPC_NFS_V4_XATTR_WIRE_H
#define RPC_NFS_V4_XATTR_WIRE_H

#include "rpc/nfs/v4/attr.h"

struct nfs4_value {
	char *buffer; /* the caller sets these two */
	uint32_t room;
	uint32_t len;
	bool too_long;
	bool missing; /* the server left the ACL out */
	/* Of LISTXATTRS, which gives names as listxattr(2) does */
	bool_t eof;
	uint32_t count; /* with those that Linux could not have */
	uint64_t cookie;
};

/* Each of these has a struct nfs4_value. */
bool_t nfs4_decode_xattr(XDR *xdrs, void *object);
bool_t nfs4_decode_xattr_names(XDR *xdrs, void *object);
bool_t nfs4_decode_acl_value(XDR *xdrs, void *object);
bool_t nfs4_encode_acl_value(XDR *xdrs, void *object); /* SETATTR4args */

bool_t nfs4_encode_acl_value_request(XDR *xdrs, void *unused);

#endif
