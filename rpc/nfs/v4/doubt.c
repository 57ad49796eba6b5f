// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/doubt.h"

#include <stdio.h>

void nfs4_resolve_doubt(struct nfs4_call *call)
{
	const struct nfs4_doubt *doubt = &call->doubt;
	struct nfs4_client *client = call->client;
	struct nfs4_open *open = doubt->open;
	const struct nfs_op *op = call->op;
	struct nfs4_chore *chore;

	if (!open || doubt->epoch != client->epoch)
		return;
	if (open->state.owner == doubt->owner) {
		if (nfs4_state_valid(client, &open->state))
			return;
		/* So that the chore cannot close what is opened next. */
		open->state.owner = ++client->last_owner;
	}
	chore = nfs4_chore_add(client, NFS4_CHORE_UNDO_OPEN, open);
	if (!chore)
		return;
	chore->fh = *op->fh;
	chore->open.owner = doubt->owner;
	chore->open.access = open->access;
	if (op->proc == NFS_CREATE)
		snprintf(chore->open.name, sizeof(chore->open.name), "%s",
			 op->name);
}

void nfs4_doubt_open(struct nfs4_call *call)
{
	const struct nfs4_doubt doubt = { call->open, call->open_owner,
					  call->epoch };

	if (doubt.owner != call->doubt.owner)
		nfs4_resolve_doubt(call);
	call->doubt = doubt;
}
