/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The callback program (RFC 8881 section 20), and what it asks of delegations.
 */
#ifndef RPC_NFS_V4_CALLBACK_H
#define RPC_NFS_V4_CALLBACK_H

#include <urcu/hlist.h>

#include "rpc/nfs/v4/slot.h"

#define NFS4_CALLBACK_PROGRAM 0x40000000
#define NFS4_CALLBACK_MAX_OPS 8

/* In CB_RECALL_ANY's mask */
#define NFS4_RECALL_READ_DELEGATIONS 0x1
#define NFS4_RECALL_WRITE_DELEGATIONS 0x2

struct nfs4_client;

/*
 * Each runs with the client's lock held, on any thread, and must not wait. One
 * may run several times for one call of the server's. If it does not know the
 * delegation, it is asked again once the OPENs in flight have been answered.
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
	/*
	 * Optional. The back channel has gone down. Linux drops a recall that
	 * it cannot send, so every delegation must count as recalled.
	 */
	void (*lost)(struct nfs4_client *client);
};

/* A COPY that the server has yet to finish, and what CB_OFFLOAD says of it. */
struct nfs4_offload {
	struct cds_hlist_node link;
	stateid4 id;
	bool ended;
	uint32_t status;
	write_response4 response;
};

struct nfs4_back_channel {
	const struct nfs4_callback_hooks *hooks; /* NULL: no delegations */

	/* Its binding; see back-channel.c */
	bool up;
	int connection;
	uint64_t reconnects; /* that connection's, when it was bound */
	bool refused; /* in this session, and since the last reconnect */
	uint64_t bind_due;
	unsigned int setbacks; /* since the server last said that all is well */
	unsigned int faults; /* since it last reached us */

	/* Its one slot */
	bool called;
	uint32_t sequence; /* of the latest call */
	bool held; /* that call is waiting for some of these to be returned: */
	struct nfs4_slots slots_then;
};

/* Whether the server can call us, as far as we know. With the lock held. */
static inline bool nfs4_back_channel_up(const struct nfs4_back_channel *back)
{
	return back->up;
}

/* The "serve" of a struct rpcrdma_service, whose context is the client. */
int nfs4_callback_serve(void *context, const struct rpcrdma_reverse_call *call);

#endif
