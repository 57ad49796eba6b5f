// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v3/acl.h"

#include <errno.h>

/* Status, attributes, mask, two lists' counts and lengths, and entries */
#define REPLY_BYTES (4 + NFS3_POST_OP_BYTES + 4 + 16 + 12 * NFSACL_MAX_ENTRIES)

/*
 * The count alone will not do. A plain mode is sent as four entries, and so is
 * an ACL whose mask, which the mode shows, allows more than its group has.
 */
static bool_t encode(XDR *xdrs, void *object)
{
	const struct rdmanfs_fh *fh = object;
	nfs_fh3 handle = { .data = { fh->len, (char *)fh->data } };
	uint32_t mask = NFSACL_ACCESS_ACL;

	return xdr_nfs_fh3(xdrs, &handle) && xdr_uint32_t(xdrs, &mask);
}

static void replied(void *context, int status)
{
	struct nfs_op *op = context;
	const struct nfs3_call *call = op->state;

	if (!status && call->status == NFS3ERR_JUKEBOX) {
		nfs_op_retry(op);
		return;
	}
	if (!status) {
		status = nfs_status_errno(call->status) ?: (int)call->count;
	} else if (status == -EPROTONOSUPPORT || status == -ENOSYS) {
		op->acl.lack = NFS_ACL_SERVER_LACKS;
		status = -EOPNOTSUPP;
	} else if (status == -EREMOTEIO) {
		status = 1; /* Linux's SYSTEM_ERR: too long for it to encode */
	}
	nfs_op_complete(op, status);
}

int nfs3_start_has_acl(struct nfs_op *op)
{
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.program = NFSACL_PROGRAM,
		.version = NFSACL_VERSION,
		.procedure = NFSACL_GETACL,
		.cred = op->cred,
		.encode = encode,
		.args = op->fh,
		.decode = nfs3_decode_acl,
		.result = op->state,
		.reply_max = REPLY_BYTES,
		.timeout_ms = op->fs->timeout_ms,
		.stat_index = NFS3_STAT_GETACL,
		.done = replied,
		.context = op,
	};

	return rpcrdma_submit(op->fs->client, &request);
}
