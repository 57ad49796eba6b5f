/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An attachment that came through fork() has its parent's state on the server,
 * and its locks may be held for ever. Every public function asks here first.
 */
#ifndef RPC_NFS_INHERITED_H
#define RPC_NFS_INHERITED_H

#include <urcu/compiler.h>

#include "rpc/nfs/core/ops.h"

/* Differs from that of every ancestor. */
extern unsigned int nfs_fork_generation __attribute__((visibility("hidden")));

/* Sets the thread's message, and returns -ECHILD. */
int nfs_refuse_inherited(void) __attribute__((cold));

static inline bool nfs_is_inherited(const struct rdmanfs *fs)
{
	return caa_unlikely(fs->generation != nfs_fork_generation);
}

#endif
