/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_NFS_V3_ENCODE_H
#define RPC_NFS_V3_ENCODE_H

#include <rpc/rpc.h>

/* Encodes the arguments of op->state's procedure from a struct nfs_op. */
bool_t nfs3_encode(XDR *xdrs, void *object);
/* The same for a READ and a WRITE, which have only these. */
bool_t nfs3_encode_read(XDR *xdrs, void *object);
bool_t nfs3_encode_write(XDR *xdrs, void *object);

#endif
