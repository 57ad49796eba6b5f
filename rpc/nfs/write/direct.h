/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_NFS_WRITE_DIRECT_H
#define RPC_NFS_WRITE_DIRECT_H

#include "rpc/nfs/core/request.h"

/*
 * Sends a stable write, which has its callback, unless it needs several WRITEs
 * or must wait its turn. After false the request is as it was.
 */
bool nfs_write_directly(struct nfs_request *request);

#endif
