// SPDX-License-Identifier: BSD-3-Clause
/* Whether an object has an ACL, and whether the server is worth asking. */
#include "rpc/nfs/calls/acl.h"

#include <errno.h>

#include "rpc/nfs/core/request.h"

/* Threads share these words, so write only what is news. */
static void add_bits(atomic_uint_least64_t *set, uint64_t bits)
{
	if (bits & ~*set)
		*set |= bits;
}

static void note_fsid(struct rdmanfs *fs, uint64_t fsid)
{
	add_bits(&fs->acls.fsid_ones, fsid);
	add_bits(&fs->acls.fsid_zeros, ~fsid);
}

void nfs_acl_note_object(struct rdmanfs *fs, const struct rdmanfs_attr *attr)
{
	if (attr->mode)
		note_fsid(fs, attr->fsid);
}

void nfs_acl_forget_objects(struct rdmanfs *fs)
{
	fs->acls.fsid_ones = 0;
	fs->acls.fsid_zeros = 0;
}

/* One file system's lack says nothing of another's (RFC 8881 section 5.4). */
static bool worth_asking(const struct rdmanfs *fs)
{
	bool several = fs->acls.fsid_ones & fs->acls.fsid_zeros;

	return !fs->acls.server_lacks &&
	       (!fs->acls.file_system_lacks || several);
}

static void answered(struct nfs_op *op, int status)
{
	struct rdmanfs *fs = op->fs;

	if (status == -EOPNOTSUPP && op->acl.lack == NFS_ACL_SERVER_LACKS)
		fs->acls.server_lacks = true;
	if (status == -EOPNOTSUPP &&
	    op->acl.lack == NFS_ACL_FILE_SYSTEM_LACKS) {
		note_fsid(fs, op->acl.fsid);
		fs->acls.file_system_lacks = true;
	}
	/* ERR_CHUNK: it did not fit the Reply chunk (RFC 8166 4.5.3). */
	nfs_request_finish(op, status == -EPROTO ? 1 : status);
}

static void ask(struct nfs_request *request)
{
	struct nfs_op *op = &request->op;

	op->acl.lack = NFS_ACL_NO_LACK;
	op->done = answered;
	if (worth_asking(op->fs))
		nfs_op_start(op);
	else
		nfs_op_complete_later(op, -EOPNOTSUPP);
}

int rdmanfs_has_acl(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    const struct rdmanfs_call *call)
{
	struct nfs_request *request;

	return nfs_request_on_handle(fs, NFS_HAS_ACL, fh, NULL, call, &request) ?:
		       nfs_request_run(request, ask);
}
