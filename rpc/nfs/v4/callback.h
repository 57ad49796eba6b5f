/* SPDX-License-Identifier: BSD-3-Clause */
/* What the server's calls (RFC 8881 section 20) ask of delegations. */
#ifndef RPC_NFS_V4_CALLBACK_H
#define RPC_NFS_V4_CALLBACK_H

#include "rpc/nfs/v4/compound.h"

struct nfs4_client;

/* In CB_RECALL_ANY's mask */
#define NFS4_RECALL_READ_DELEGATIONS 0x1
#define NFS4_RECALL_WRITE_DELEGATIONS 0x2

/*
 * Each runs with the client's lock held, on any thread, and must not wait. Its
 * status goes to the server. A call about a delegation whose OPEN we have not
 * finished with is answered NFS4ERR_DELAY, and does not come here.
 */
struct nfs4_callback_hooks {
	/* NFS4ERR_BAD_STATEID if there is no such delegation */
	uint32_t (*recall)(struct nfs4_client *client, const stateid4 *stateid,
			   const struct rdmanfs_fh *fh, bool truncate);
	/* NFS4ERR_BADHANDLE if the file has no write delegation */
	uint32_t (*getattr)(struct nfs4_client *client,
			    const struct rdmanfs_fh *fh, uint64_t *change,
			    uint64_t *size);
	/* Keep no more than that many, of those types. */
	void (*recall_any)(struct nfs4_client *client, uint32_t keep,
			   uint32_t types);
};

struct nfs4_back_channel {
	const struct nfs4_callback_hooks *hooks; /* NULL: no delegations */
	bool up;
};

/* Whether the server can call us, as far as we know. With the lock held. */
static inline bool nfs4_back_channel_up(const struct nfs4_back_channel *back)
{
	return back->up;
}

#endif
