/* SPDX-License-Identifier: BSD-3-Clause */
/* Changes that bring no data, in their place among the writes. */
#ifndef RPC_NFS_WRITE_ALTER_H
#define RPC_NFS_WRITE_ALTER_H

#include "rpc/nfs/core/request.h"

/* Runs the request's SETATTR in its turn among the writes, then op.done. */
void nfs_writeback_resize(struct nfs_writeback *wb,
			  struct nfs_request *request);
/* The same for an ALLOCATE, a DEALLOCATE or a COPY, over op.range. */
void nfs_writeback_alter(struct nfs_writeback *wb, struct nfs_request *request);

#endif
