// SPDX-License-Identifier: BSD-3-Clause
/* ALLOCATE, DEALLOCATE and SEEK (RFC 7862 sections 15.1, 15.4 and 15.11). */
#include <unistd.h>

#include "rpc/nfs/v4/build.h"

static int finish_allocate(struct nfs4_call *call, int status)
{
	const struct nfs_op *op = call->op;
	bool grows = op->proc == NFS_ALLOCATE;

	if (nfs4_compound_ran(&call->rpc.compound,
			      grows ? NFS4_ALLOCATE : NFS4_DEALLOCATE))
		nfs4_delegation_modified(
			call->client, op->fh,
			grows ? op->range.offset + op->range.length : 0, false);
	return nfs4_note_lack(
		call, grows ? NFS_FEATURE_ALLOCATE : NFS_FEATURE_DEALLOCATE,
		status);
}

int nfs4_build_allocate(struct nfs4_call *call)
{
	ALLOCATE4args *args = &call->args.allocate;
	struct nfs_op *op = call->op;
	bool grows = op->proc == NFS_ALLOCATE;
	int rc = nfs4_begin_io(
		call, grows ? NFS4_STAT_ALLOCATE : NFS4_STAT_DEALLOCATE,
		finish_allocate, &args->stateid);

	if (rc)
		return rc;
	args->offset = op->range.offset;
	args->length = op->range.length;
	nfs4_step(call, NFS4_GET_CHANGE, NULL,
		  &op->result->object.change_before);
	nfs4_change(call, grows ? NFS4_ALLOCATE : NFS4_DEALLOCATE, args, NULL);
	/* Linux leaves the zeros at a hole's two ends in its page cache. */
	if (!grows)
		nfs4_change(call, NFS4_COMMIT, NULL, call->result.verifier);
	nfs4_describe_change(call);
	return NFS4_SEND;
}

static int finish_seek(struct nfs4_call *call, int status)
{
	const SEEK4resok *found = &call->result.seek;
	struct nfs_range *range = &call->op->range;

	if (status)
		return nfs4_note_lack(call, NFS_FEATURE_SEEK, status);
	if (found->eof && range->whence == SEEK_DATA)
		return -ENXIO;
	if (found->offset < range->offset)
		return found->eof ? -ENXIO : -EBADMSG;
	if (found->offset > INT64_MAX)
		return -EBADMSG;
	range->offset = found->offset;
	return 0;
}

int nfs4_build_seek(struct nfs4_call *call)
{
	const struct nfs_range *range = &call->op->range;
	SEEK4args *args = &call->args.seek;
	int rc = nfs4_begin_io(call, NFS4_STAT_SEEK, finish_seek,
			       &args->stateid);

	if (rc)
		return rc;
	args->offset = range->offset;
	args->what = range->whence == SEEK_DATA ? NFS4_CONTENT_DATA :
						  NFS4_CONTENT_HOLE;
	nfs4_step(call, NFS4_SEEK, args, &call->result.seek);
	return NFS4_SEND;
}
