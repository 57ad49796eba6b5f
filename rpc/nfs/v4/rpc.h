/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One compound's way to the server and back: its slot, what the reply says
 * about that, and how long to wait when the server is not ready.
 *
 *   begin, add steps, take a slot, send the request, examine the reply
 *
 * NFS4_IN_PROGRESS leaves the slot taken, and the compound must go again as it
 * was. Every other outcome gives the slot back. After that one or NFS4_DELAYED
 * the sender waits for nfs4_rpc_delay_ms(), in its own way: a user's call with
 * a task (dispatch.c), as does a path's check; the manager asleep (control.c).
 *
 * The client's lock is held for those that take the client.
 */
#ifndef RPC_NFS_V4_RPC_H
#define RPC_NFS_V4_RPC_H

#include "rpc/nfs/v4/client.h"

struct nfs4_rpc {
	/* Over all attempts; zero before the first */
	unsigned int delays;
	unsigned int delayed_ms;
	bool has_slot;
	uint32_t epoch; /* these two as they were when it took its slot */
	uint32_t generation;

	enum nfs4_stat stat;
	struct nfs4_slots *slots; /* NULL outside a session */
	uint32_t essential; /* steps; a later one's failure does not count */
	struct nfs4_sequence sequence;
	struct nfs4_compound compound;
};

/* Begins with a SEQUENCE, unless "slots" is NULL. */
void nfs4_rpc_begin(const struct nfs4_client *client, struct nfs4_rpc *rpc,
		    enum nfs4_stat stat, struct nfs4_slots *slots);

/* A free slot, or one whose call was given up; false if there is none. */
bool nfs4_rpc_take_slot(struct nfs4_client *client, struct nfs4_rpc *rpc);
bool nfs4_rpc_take_abandoned_slot(struct nfs4_client *client,
				  struct nfs4_rpc *rpc);

/* Adds the compound to a request that says how to send it, and for whom. */
void nfs4_rpc_fill(struct nfs4_rpc *rpc, struct rpcrdma_request *request);

/* Takes the RPC's status; after NFS4_UNKNOWN, *status says why. */
enum nfs4_outcome nfs4_rpc_examine(struct nfs4_client *client,
				   struct nfs4_rpc *rpc, int *status);
/* For one that will not be sent after all: NFS4_UNSENT or NFS4_UNKNOWN. */
void nfs4_rpc_give_up(struct nfs4_client *client, struct nfs4_rpc *rpc,
		      enum nfs4_outcome outcome);

/* The next wait, or -ETIMEDOUT once they add up to a limit that is not 0. */
int nfs4_rpc_delay_ms(struct nfs4_rpc *rpc, unsigned int limit_ms);

/* Whether its reply says that the server's restart has taken our state. */
bool nfs4_rpc_reports_restart(const struct nfs4_client *client,
			      const struct nfs4_rpc *rpc);
bool nfs4_rpc_reports_revoked_delegation(const struct nfs4_rpc *rpc);

#endif
