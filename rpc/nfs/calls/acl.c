// SPDX-License-Identifier: BSD-3-Clause
/* Whether an object has an ACL. */
#include <errno.h>

#include "rpc/nfs/core/request.h"

static void answered(struct nfs_op *op, int status)
{
	/* ERR_CHUNK: it did not fit the Reply chunk (RFC 8166 4.5.3). */
	nfs_request_finish(op, status == -EPROTO ? 1 : status);
}

static void ask(struct nfs_request *request)
{
	request->op.done = answered;
	nfs_request_start_if(
		request, nfs_worth_asking(request->op.fs, NFS_FEATURE_ACLS));
}

int rdmanfs_has_acl(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    const struct rdmanfs_call *call)
{
	struct nfs_request *request;

	return nfs_request_on_handle(fs, NFS_HAS_ACL, fh, NULL, call, &request) ?:
		       nfs_request_run(request, ask);
}
