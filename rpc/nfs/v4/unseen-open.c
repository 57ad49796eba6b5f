// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/unseen-open.h"

#include <string.h>

#include "rpc/nfs/v4/record.h"

static void copy_names(struct nfs4_cleanup *cleanup, const char *names,
		       unsigned int folders)
{
	size_t size = 0;

	for (unsigned int i = 0; i <= folders; i++)
		size += strlen(names + size) + 1;
	memcpy(cleanup->open.names, names, size);
	cleanup->open.folders = folders;
}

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
		nfs4_record_open(open);
	}
	cleanup = nfs4_cleanup_add(client, NFS4_CLEANUP_UNDO_OPEN, open);
	if (!cleanup)
		return;
	cleanup->fh = *op->fh;
	cleanup->open.owner = unseen->owner;
	cleanup->open.access = open->access;
	if (op->proc == NFS_CREATE || op->proc == NFS_OPEN_NAME)
		copy_names(cleanup, op->name, 0);
	else if (op->proc == NFS_WRITE_WHOLE)
		copy_names(cleanup, op->name, op->whole.folders);
	if (!cleanup->open.folders)
		cleanup->record = nfs4_record_add_opening(
			client,
			&(struct nfs4_open){ .state.owner = unseen->owner,
					     .access = open->access,
					     .cred = open->cred },
			op->fh, cleanup->open.names);
}

void nfs4_note_unseen_open(struct nfs4_call *call)
{
	const struct nfs4_unseen_open unseen = { call->open, call->open_owner,
						 call->rpc.epoch };

	if (unseen.owner != call->unseen_open.owner)
		nfs4_undo_unseen_open(call);
	call->unseen_open = unseen;
}
