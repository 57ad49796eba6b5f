/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_NFS_ACL_H
#define RPC_NFS_ACL_H

#include "rpc/nfs/core/ops.h"

/* A caller may come to ask about this object, and so about its file system. */
void nfs_acl_note_object(struct rdmanfs *fs, const struct rdmanfs_attr *attr);
/* What was met on the way to the root will not be asked about. */
void nfs_acl_forget_objects(struct rdmanfs *fs);

#endif
