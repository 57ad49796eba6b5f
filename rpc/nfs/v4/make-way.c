// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/make-way.h"

#include "rpc/nfs/core/inode.h"

/* rsync opens a file afresh for each attribute that it sets. */
#define CHANGING_MS 10000

/* The manager sends these on after each thing that it does. */
static bool park_if(struct nfs4_call *call, bool in_the_way)
{
	if (!in_the_way || call->client->shut_down)
		return false;
	cds_list_add_tail(&call->link, &call->client->awaiting_recovery);
	return true;
}

static bool hurry_return(struct nfs4_client *client,
			 const struct rdmanfs_fh *fh)
{
	struct nfs4_delegation *delegation = nfs4_delegation_find(client, fh);

	if (delegation)
		nfs4_delegation_give_up(client, delegation, true);
	return delegation;
}

bool nfs4_make_way(struct nfs4_call *call)
{
	return park_if(call, hurry_return(call->client, call->op->fh));
}

static void end_change(struct nfs4_call *call)
{
	nfs4_delegations_give_up_file(call->client, call->op->fh);
}

bool nfs4_make_way_for_change(struct nfs4_call *call)
{
	struct nfs4_delegations *all = &call->client->delegations;
	struct nfs4_delegation *delegation =
		nfs4_delegation_find(call->client, call->op->fh);

	if (delegation) {
		/* A change of size is among the writes that a return awaits. */
		delegation->write_back_until = 0;
		all->changing = *call->op->fh;
		all->changing_until = nfs4_now_ms() + CHANGING_MS;
	}
	call->end = end_change;
	return nfs4_make_way(call);
}

static void end_naming(struct nfs4_call *call)
{
	struct nfs4_client *client = call->client;
	const struct nfs_op *op = call->op;
	struct rdmanfs_fh fh;

	if (!op->named.known) {
		nfs4_delegations_give_up_all(client);
		return;
	}
	if (op->named.source)
		nfs4_delegations_give_up_file(
			client, nfs_inode_handle(op->named.source, &fh));
	if (op->named.victim)
		nfs4_delegations_give_up_file(
			client, nfs_inode_handle(op->named.victim, &fh));
}

bool nfs4_make_way_for_naming(struct nfs4_call *call)
{
	struct nfs4_client *client = call->client;
	const struct nfs_op *op = call->op;
	bool in_the_way = false;
	struct rdmanfs_fh fh;

	call->end = end_naming;
	if (!op->named.known)
		return false;
	if (op->named.source)
		in_the_way = hurry_return(
			client, nfs_inode_handle(op->named.source, &fh));
	if (op->named.victim) {
		nfs_inode_handle(op->named.victim, &fh);
		in_the_way |= hurry_return(client, &fh);
		in_the_way |= nfs4_late_closes_hurry(client, &fh);
	}
	return park_if(call, in_the_way);
}
