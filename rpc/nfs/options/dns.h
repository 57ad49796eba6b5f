/* SPDX-License-Identifier: BSD-3-Clause */
/* remoteports=dns: the addresses that the server's name stands for. */
#ifndef RPC_NFS_OPTIONS_DNS_H
#define RPC_NFS_OPTIONS_DNS_H

#include "rpc/nfs/options/table.h"

/*
 * Puts a list of addresses in the place of "dns", and leaves any other value
 * be. With AF_UNSPEC, all are of the family of localports, or of the first.
 */
int nfs_options_resolve(struct rdmanfs_options *options, const char *server,
			int family);

#endif
