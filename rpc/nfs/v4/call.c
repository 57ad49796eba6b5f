// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/call.h"

void nfs4_begin(struct nfs4_call *call, enum nfs4_stat stat,
		nfs4_finish_fn finish)
{
	call->finish = finish;
	call->has_slot = NULL;
	call->open = NULL;
	call->change = NULL;
	call->send_data = NULL;
	call->placed = false;
	call->judges_stateids = false;
	nfs4_rpc_begin(call->client, &call->rpc, stat, &call->client->slots);
	call->named_owners.spares = &call->client->spare_owners;
	call->rpc.compound.named_owners = &call->named_owners;
	nfs4_step(call, NFS4_PUTFH, call->op->fh, NULL);
}

void nfs4_save_first(struct nfs4_call *call, const struct rdmanfs_fh *fh)
{
	struct nfs4_compound *compound = &call->rpc.compound;

	compound->steps[compound->count - 1].args = fh;
	nfs4_step(call, NFS4_SAVEFH, NULL, NULL);
	nfs4_step(call, NFS4_PUTFH, call->op->fh, NULL);
}

void nfs4_step(struct nfs4_call *call, enum nfs4_step_kind kind,
	       const void *args, void *result)
{
	nfs4_add(&call->rpc.compound, kind, args, result);
}

void nfs4_rest_is_optional(struct nfs4_call *call)
{
	call->rpc.essential = call->rpc.compound.count;
}

void nfs4_change(struct nfs4_call *call, enum nfs4_step_kind kind,
		 const void *args, void *result)
{
	nfs4_step(call, kind, args, result);
	nfs4_rest_is_optional(call);
	call->rpc.sequence.args.cachethis = TRUE;
}

void nfs4_get_change(struct nfs4_call *call)
{
	nfs4_step(call, NFS4_GET_CHANGE, NULL, &call->lone_change);
	call->change = &call->lone_change;
}

stateid4 nfs4_use_state(struct nfs4_call *call, struct nfs4_open *open,
			const struct nfs4_state *state)
{
	call->open = open;
	call->open_owner = open->state.owner;
	call->stateid = state->id;
	return state->id;
}

int nfs4_note_lack(struct nfs4_call *call, enum nfs_feature feature, int status)
{
	uint32_t refusal = status ? call->rpc.compound.status : NFS4_OK;

	if (refusal == NFS4ERR_OP_ILLEGAL)
		nfs_server_lacks(call->op->fs, feature);
	else if (refusal == NFS4ERR_NOTSUPP)
		nfs_file_system_lacks(call->op->fs, feature);
	else
		return status;
	return -EOPNOTSUPP;
}
