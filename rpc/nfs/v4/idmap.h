/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * This machine's names for users and groups (RFC 8881 section 5.9), cached for
 * the whole process. A name service may be slow, or keep its files on our own
 * mount, so only a thread of its own asks it, and callers come back later.
 */
#ifndef RPC_NFS_V4_IDMAP_H
#define RPC_NFS_V4_IDMAP_H

#include "rpc/nfs/v4/attr.h"

#define NFS4_IDMAP_ENTRIES 4096
#define NFS4_IDMAP_KNOWN_MS 600000
#define NFS4_IDMAP_UNKNOWN_MS 30000
/* Nobody waits while one look-up has taken longer than this. */
#define NFS4_IDMAP_PATIENCE_MS 10000

enum nfs4_idmap_answer {
	NFS4_IDMAP_KNOWN,
	NFS4_IDMAP_UNKNOWN,
	NFS4_IDMAP_PENDING, /* ask again */
};

/*
 * Each fills in the other half of the owner if it is known. They never block,
 * and their lock is an innermost one.
 */
enum nfs4_idmap_answer nfs4_idmap_find_id(struct nfs4_owner *owner);
enum nfs4_idmap_answer nfs4_idmap_find_name(struct nfs4_owner *owner);

#endif
