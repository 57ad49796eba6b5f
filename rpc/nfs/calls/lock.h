/* SPDX-License-Identifier: BSD-3-Clause */
/* What the layer above may ask about locks. */
#ifndef RPC_NFS_CALLS_LOCK_H
#define RPC_NFS_CALLS_LOCK_H

#include <rdmanfs.h>

/* Returns the status. For -ENOLCK, rdmanfs_last_error() then has the cause. */
int nfs_lock_explain(struct rdmanfs *fs, int status);
/* For trouble that no call returns. "notice" must not call the library. */
void nfs_lock_set_notices(struct rdmanfs *fs,
			  void (*notice)(void *context, const char *text),
			  void *context);

#endif
