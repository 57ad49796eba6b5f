// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/old-copies.h"

#include "rpc/nfs/v4/control.h"

#define LEDGER_FORMAT_WITH_COPIES 2

_Static_assert(sizeof(stateid4) == 16, "the ledger keeps them whole");

void nfs4_record_copy(struct ledger_nfs4_copy *record,
		      const struct nfs4_call *call)
{
	const SEQUENCE4args *sequence = &call->rpc.sequence.args;
	const CLONE4args *range = &call->args.copy.range;

	record->synchronous = call->args.copy.synchronous;
	record->epoch = call->rpc.epoch;
	record->slot = sequence->slotid;
	record->sequence = sequence->sequenceid;
	memcpy(record->session, sequence->sessionid, sizeof(sessionid4));
	memcpy(record->source_stateid, &range->src_stateid, sizeof(stateid4));
	memcpy(record->stateid, &range->dst_stateid, sizeof(stateid4));
	record->source_offset = range->src_offset;
	record->offset = range->dst_offset;
	record->count = range->count;
	record->cred = *call->op->cred;
	record->source = *call->op->source->fh;
	record->fh = *call->op->fh;
	ledger_raise_format(call->op->fs->ledger, LEDGER_FORMAT_WITH_COPIES);
	ledger_publish(record, LEDGER_NFS4_COPY);
}

void nfs4_record_offload(struct ledger_nfs4_copy *record, const stateid4 *id)
{
	if (!record)
		return;
	memcpy(record->offload, id, sizeof(*id));
	ledger_fence();
	record->is_offloaded = true;
}

int nfs4_inherit_copies(struct nfs4_client *client)
{
	struct ledger *ledger = client->fs->ledger;
	struct ledger_nfs4_copy *record;

	ledger_for_each(record, ledger, LEDGER_NFS4_COPY) {
		if (!ledger_cred_is_whole(&record->cred) ||
		    !ledger_handle_is_whole(&record->source) ||
		    !ledger_handle_is_whole(&record->fh))
			return -EBADMSG;
		if (nfs_heirs_add(&client->old_copies,
				  ledger_ref_of(ledger, record), record))
			return -ENOMEM;
	}
	return 0;
}

static COPY4args args_of(const struct ledger_nfs4_copy *record)
{
	COPY4args args = {
		.range = { .src_offset = record->source_offset,
			   .dst_offset = record->offset,
			   .count = record->count },
		.consecutive = TRUE,
		.synchronous = record->synchronous,
	};

	memcpy(&args.range.src_stateid, record->source_stateid,
	       sizeof(stateid4));
	memcpy(&args.range.dst_stateid, record->stateid, sizeof(stateid4));
	return args;
}

/* With the steps of copy.c. If it had not run, it runs now, as its caller
 * meant. */
static int send_again(struct nfs4_client *client, int connection,
		      struct ledger_nfs4_copy *record)
{
	SEQUENCE4args sequence = { .sequenceid = record->sequence,
				   .slotid = record->slot,
				   .highest_slotid = record->slot,
				   .cachethis = TRUE };
	struct nfs4_named_owners owners = { .spares = &client->spare_owners };
	const COPY4args args = args_of(record);
	struct nfs4_control control;
	struct nfs4_compound *compound = &control.rpc.compound;
	const optional_stateid4 *offload;
	SEQUENCE4resok sequenced;
	struct rdmanfs_attr attr;
	verifier4 verifier = { 0 };
	COPY4resok copied;
	int rc;

	memcpy(sequence.sessionid, record->session, sizeof(sessionid4));
	nfs4_control_init_alone(&control, client, NFS4_STAT_COPY);
	control.connection = connection;
	control.cred = &record->cred;
	control.rpc.essential = 1; /* a later DELAY would be the cache's */
	compound->named_owners = &owners;
	nfs4_add(compound, NFS4_SEQUENCE, &sequence, &sequenced);
	nfs4_add(compound, NFS4_PUTFH, &record->source, NULL);
	nfs4_add(compound, NFS4_SAVEFH, NULL, NULL);
	nfs4_add(compound, NFS4_PUTFH, &record->fh, NULL);
	nfs4_add(compound, NFS4_GET_CHANGE, NULL, &attr.change);
	nfs4_add(compound, NFS4_COPY, &args, &copied);
	nfs4_add(compound, NFS4_COMMIT, NULL, verifier);
	rc = nfs4_control_run(&control, NFS4_GETATTR, NULL, &attr);
	nfs4_forget_named_owners(&owners, &attr);
	offload = &copied.response.callback_id;
	if (!rc && nfs4_compound_ran(compound, NFS4_COPY) && offload->present)
		nfs4_record_offload(record, &offload->optional_stateid4_u.id);
	/* The slot may since have served another call. */
	return rc == -EBADMSG ? 0 : rc;
}

int nfs4_find_old_copies(struct nfs4_client *client, int connection)
{
	int rc = 0;

	for (size_t i = 0; i < client->old_copies.count && !rc; i++) {
		struct ledger_nfs4_copy *record =
			client->old_copies.each[i].object;

		if (client->has_old_sessions && !record->is_offloaded)
			rc = send_again(client, connection, record);
	}
	return rc;
}

/* Whatever the server answers, the copy has ended. */
static int cancel(struct nfs4_client *client,
		  const struct ledger_nfs4_copy *record)
{
	struct nfs4_control control;
	stateid4 id;

	if (!record->is_offloaded || record->epoch != client->epoch)
		return 0;
	memcpy(&id, record->offload, sizeof(id));
	nfs4_control_init_file(&control, client, NFS4_STAT_OFFLOAD_CANCEL,
			       &record->fh, &record->cred);
	control.yields = false;
	return nfs4_control_run(&control, NFS4_OFFLOAD_CANCEL, &id, NULL);
}

int nfs4_stop_old_copies(struct nfs4_client *client)
{
	struct nfs_heirs *copies = &client->old_copies;

	for (; copies->count; copies->count--) {
		struct ledger_nfs4_copy *record =
			copies->each[copies->count - 1].object;
		int rc = cancel(client, record);

		if (rc)
			return rc;
		ledger_remove(client->fs->ledger, record);
	}
	return 0;
}
