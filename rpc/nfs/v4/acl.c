// SPDX-License-Identifier: BSD-3-Clause
/* Asking for an ACL, whose length nothing but the session limits. */
#include <errno.h>
#include <sys/param.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/session.h"

#define LEAST_ROOM 16384

/*
 * Over TCP room costs nothing, and a reply beyond it ends the connection. Over
 * RDMA room is pinned, and a reply that overflows a Reply chunk is refused
 * harmlessly; so allow little, but too much to do without a chunk.
 */
uint32_t nfs4_reply_room(const struct nfs4_call *call, uint32_t wanted)
{
	const struct rdmanfs_options *options = call->op->fs->options;

	if (rdmanfs_options_number(options, "tcp") == 1)
		return MIN(call->client->channel.maxresponsesize,
			   NFS_MAX_IO + NFS4_IO_OVERHEAD);
	return MAX(rdmanfs_options_number(options, "inline"), wanted);
}

static int finish_has_acl(struct nfs4_call *call, int status)
{
	const struct nfs4_acl *acl = &call->result.acl;
	struct nfs_op *op = call->op;

	if (call->rpc.compound.status == NFS4ERR_REP_TOO_BIG ||
	    call->rpc.compound.status == NFS4ERR_RESOURCE)
		return 1;
	if (status)
		return status;
	if (acl->told)
		return acl->exceeds_mode;
	if (acl->unsupported) {
		nfs_support_note_fsid(op->fs, acl->fsid);
		nfs_file_system_lacks(op->fs, NFS_FEATURE_ACLS);
	}
	return -EOPNOTSUPP;
}

int nfs4_build_has_acl(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_GETACL, finish_has_acl);
	nfs4_step(call, NFS4_GET_ACL, NULL, &call->result.acl);
	call->rpc.compound.reply_max += nfs4_reply_room(call, LEAST_ROOM);
	return NFS4_SEND;
}
