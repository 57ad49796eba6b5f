/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_NFS_ACL_H
#define RPC_NFS_ACL_H

#include "rpc/nfs/core/ops.h"

#define nfs_acl_forget_objects nfs_support_forget_objects

#endif
