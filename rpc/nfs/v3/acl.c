// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v3/acl.h"

#include <errno.h>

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
		nfs_server_lacks(op->fs, NFS_FEATURE_ACLS);
		status = -EOPNOTSUPP;
	} else if (status == -EREMOTEIO && op->proc == NFS_HAS_ACL) {
		status = 1; /* Linux's SYSTEM_ERR: too long for it to encode */
	}
	nfs_op_complete(op, status);
}

static int submit(struct nfs_op *op, struct rpcrdma_request *request)
{
	bool sets = op->proc == NFS_SET_POSIX_ACLS;

	request->size = sizeof(*request);
	request->program = NFSACL_PROGRAM;
	request->version = NFSACL_VERSION;
	request->procedure = sets ? NFSACL_SETACL : NFSACL_GETACL;
	request->flags = sets ? RPCRDMA_CALL_UNSAFE : 0;
	request->stat_index = sets ? NFS3_STAT_SETACL : NFS3_STAT_GETACL;
	request->cred = op->cred;
	request->args = op;
	request->timeout_ms = op->fs->timeout_ms;
	request->done = replied;
	request->context = op;
	return rpcrdma_submit(op->fs->client, request);
}

/*
 * The count alone will not do. A plain mode is sent as four entries, and so is
 * an ACL whose mask, which the mode shows, allows more than its group has.
 */
int nfs3_start_has_acl(struct nfs_op *op)
{
	return submit(op, &(struct rpcrdma_request){
				  .encode = nfs3_encode_get_acls,
				  .decode = nfs3_decode_acl,
				  .result = op->state,
				  .reply_max = NFSACL_REPLY_BYTES(1),
			  });
}

int nfs3_start_get_acls(struct nfs_op *op)
{
	return submit(op, &(struct rpcrdma_request){
				  .encode = nfs3_encode_get_acls,
				  .decode = nfs3_decode_get_acls,
				  .result = op,
				  .reply_max = NFSACL_REPLY_BYTES(2),
			  });
}

int nfs3_start_set_acls(struct nfs_op *op)
{
	return submit(op, &(struct rpcrdma_request){
				  .encode = nfs3_encode_set_acls,
				  .decode = nfs3_decode_set_acls,
				  .result = op,
				  .reply_max = NFSACL_REPLY_BYTES(0),
			  });
}
