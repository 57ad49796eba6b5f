/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What attaching needs from the options, beyond rdmanfs_options_number() and
 * rdmanfs_options_text(). These names are read that way:
 *   "vers"           NULL (any), "3", "4" (4.2, then 4.1), "4.1" or "4.2"
 *   "rsize", "wsize" rounded as nfs(5) says; 0 for the most the server takes
 *   "mountport"      0 to ask rpcbind
 *   "mountproto"     "tcp" or "udp"
 *   "mounthost"      NULL for the server itself
 */
#ifndef RPC_NFS_OPTIONS_H
#define RPC_NFS_OPTIONS_H

#include <rdmanfs.h>
#include <stdint.h>

/*
 * Fills in all but the program and the version. The strings are borrowed from
 * the options and the target. A URL's port is recorded in the options, and is
 * an error if port= differs. remoteports=dns is looked up, and is from then on
 * a plain list, in the options too.
 */
int nfs_options_config(struct rdmanfs_options *options,
		       const struct rdmanfs_target *target,
		       struct rpcrdma_config *config);

/* Records what was agreed with the server. The minor version is 0 on v3. */
void nfs_options_set_version(struct rdmanfs_options *options, uint32_t version,
			     uint32_t minor_version);
void nfs_options_set_sizes(struct rdmanfs_options *options, uint32_t rsize,
			   uint32_t wsize);

#endif
