/* SPDX-License-Identifier: BSD-3-Clause */
/* Changes of size, in their place among the writes. */
#ifndef RPC_NFS_WRITE_RESIZE_H
#define RPC_NFS_WRITE_RESIZE_H

#include "rpc/nfs/core/request.h"

/* Runs the request's SETATTR in its turn among the writes, then op.done. */
void nfs_writeback_resize(struct nfs_writeback *wb,
			  struct nfs_request *request);

#endif
