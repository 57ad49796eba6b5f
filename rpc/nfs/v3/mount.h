/* SPDX-License-Identifier: BSD-3-Clause */
/* The MOUNT protocol (RFC 1813 appendix I): an NFSv3 attachment's root. */
#ifndef RPC_NFS_V3_MOUNT_H
#define RPC_NFS_V3_MOUNT_H

#include "rpc/nfs/core/ops.h"

struct mountd;

/* These two set *kept even if they fail; free() it. */
int nfs3_mount(struct rdmanfs *fs, struct nfs_attach *attach,
	       struct mountd **kept);
int nfs3_mount_inherit(struct rdmanfs *fs, struct mountd **kept);
void nfs3_unmount(struct rdmanfs *fs, struct mountd *mountd);

#endif
