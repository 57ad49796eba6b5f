// SPDX-License-Identifier: BSD-3-Clause
/*
 * A new object's mode and umask (RFC 8275). Whether the server takes the two is
 * asked when that first matters, since an heir makes no call before it serves.
 */
#include "rpc/nfs/v4/build.h"

static int finish_asking(struct nfs4_call *call, int status)
{
	struct rdmanfs *fs = call->op->fs;

	if (status)
		return status;
	if (call->result.supported.mode_umask)
		nfs_support_confirm(fs, NFS_FEATURE_UMASK);
	else
		nfs_server_lacks(fs, NFS_FEATURE_UMASK);
	return NFS4_AGAIN;
}

int nfs4_need_umask_known(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;

	if (!op->make.umask || !nfs_worth_asking(op->fs, NFS_FEATURE_UMASK) ||
	    nfs_support_is_confirmed(op->fs, NFS_FEATURE_UMASK))
		return 0;
	nfs4_begin(call, NFS4_STAT_SERVER_CAPS, finish_asking);
	nfs4_step(call, NFS4_GET_SUPPORTED, NULL, &call->result.supported);
	return NFS4_SEND;
}

void nfs4_set_new_mode(const struct nfs4_call *call, new_fattr4 *fattr)
{
	const struct nfs_op *op = call->op;

	fattr->which |= RDMANFS_SET_MODE;
	fattr->mode = op->make.mode;
	if (nfs_support_is_confirmed(op->fs, NFS_FEATURE_UMASK))
		fattr->umask = op->make.umask;
	else
		fattr->mode &= ~op->make.umask;
}
