/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef RPC_NFS_ATTACHMENT_H
#define RPC_NFS_ATTACHMENT_H

#include "rpc/nfs/core/ops.h"

/* Without a client yet; NULL without memory. */
struct rdmanfs *nfs_attachment_create(const struct nfs_version *version,
				      const struct rdmanfs_options *options);
/* Leaves the server, if the version attached. No file is open. */
void nfs_attachment_destroy(struct rdmanfs *fs);
/* The same after a failure, whose message it keeps. Returns the error. */
int nfs_attachment_discard(struct rdmanfs *fs, int error);

enum nfs_pending {
	NFS_NOTHING_PENDING,
	NFS_CALLS_PENDING,
	NFS_DATA_PENDING,
};

/*
 * Runs callbacks until nothing is pending. While no data is at stake, a server
 * that is silent or slow is not waited for: the client is shut down.
 */
void nfs_attachment_drain(struct rdmanfs *fs,
			  enum nfs_pending (*pending)(struct rdmanfs *fs));

#endif
