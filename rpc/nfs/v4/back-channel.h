/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keeps one connection bound to the session's back channel. All but the first
 * two are called with the client's lock held.
 */
#ifndef RPC_NFS_V4_BACK_CHANNEL_H
#define RPC_NFS_V4_BACK_CHANNEL_H

#include "rpc/nfs/v4/client.h"

#define NFS4_BACK_CHANNEL_FLAGS                                                \
	(SEQ4_STATUS_CB_PATH_DOWN | SEQ4_STATUS_CB_PATH_DOWN_SESSION |         \
	 SEQ4_STATUS_BACKCHANNEL_FAULT)

/* Start and stop serving the callback program. */
void nfs4_back_channel_begin(struct nfs4_client *client);
void nfs4_back_channel_end(struct nfs4_client *client);

/* A connection's count of reconnects, from before a call that binds it. */
uint64_t nfs4_back_channel_mark(const struct nfs4_client *client,
				int connection);
/* There is a new session; "connection" is negative unless it was bound. */
void nfs4_back_channel_renew(struct nfs4_client *client, int connection,
			     uint64_t mark);

/* Some connection has come or gone. */
void nfs4_back_channel_review(struct nfs4_client *client);

/* Whether SEQUENCE's flags contradict what we know. */
static inline bool nfs4_back_channel_doubted(const struct nfs4_client *client,
					     uint32_t flags)
{
	/* The manager's own session has no back channel. */
	if (nfs4_manager_has_own_session(client))
		flags &= ~SEQ4_STATUS_CB_PATH_DOWN_SESSION;
	return client->back.up && flags & NFS4_BACK_CHANNEL_FLAGS;
}

/* Takes the flags of a reply to the manager, which cannot be out of date. */
void nfs4_back_channel_note(struct nfs4_client *client, uint32_t flags);

/* For the manager: when to bind next, or UINT64_MAX; and doing that. */
uint64_t nfs4_back_channel_due(const struct nfs4_client *client);
int nfs4_back_channel_bind(struct nfs4_client *client);

#endif
