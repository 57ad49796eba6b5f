// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/unseen-open.h"

#include <stdio.h>

void nfs4_undo_unseen_open(struct nfs4_call *call)
{
	const struct nfs4_unseen_open *unseen = &call->unseen_open;
	struct nfs4_client *client = call->client;
	struct nfs4_open *open = unseen->open;
	const struct nfs_op *op = call->op;
	struct nfs4_cleanup *cleanup;

	if (!open || unseen->epoch != client->epoch)
		return;
	if (open->state.owner == unseen->owner) {
		if (nfs4_state_valid(client, &open->state))
			return;
		/* So that the cleanup cannot close what is opened next. */
		open->state.owner = ++client->last_owner;
	}
	cleanup = nfs4_cleanup_add(client, NFS4_CLEANUP_UNDO_OPEN, open);
	if (!cleanup)
		return;
	cleanup->fh = *op->fh;
	cleanup->open.owner = unseen->owner;
	cleanup->open.access = open->access;
	if (op->proc == NFS_CREATE)
		snprintf(cleanup->open.name, sizeof(cleanup->open.name), "%s",
			 op->name);
}

void nfs4_note_unseen_open(struct nfs4_call *call)
{
	const struct nfs4_unseen_open unseen = { call->open, call->open_owner,
						 call->epoch };

	if (unseen.owner != call->unseen_open.owner)
		nfs4_undo_unseen_open(call);
	call->unseen_open = unseen;
}
