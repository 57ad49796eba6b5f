// SPDX-License-Identifier: BSD-3-Clause
/*
 * Extended attributes (RFC 8276), and the ACL as one of them. The object's
 * attributes come first, so that what follows is no older than they are.
 */
#include <linux/xattr.h>
#include <sys/param.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/make-way.h"
#include "rpc/nfs/v4/session.h"

/* Enough to fill a list, if each brings a few names. */
#define MAX_LIST_ROUNDS 1024

static const char *key_of(const struct nfs_op *op)
{
	return op->name + XATTR_USER_PREFIX_LEN;
}

static void get_supported(struct nfs4_call *call)
{
	call->xattr.supported.told = false;
	nfs4_step(call, NFS4_GET_SUPPORTED, NULL, &call->xattr.supported);
}

static void note_acl_support(struct nfs4_call *call)
{
	const struct nfs4_supported *supported = &call->xattr.supported;

	if (supported->told && supported->acl)
		nfs_support_confirm(call->op->fs, NFS_FEATURE_ACLS);
	else if (supported->told)
		nfs_file_system_lacks(call->op->fs, NFS_FEATURE_ACLS);
}

static int status_of(struct nfs4_call *call, int status)
{
	switch (status ? call->rpc.compound.status : NFS4_OK) {
	case NFS4ERR_REP_TOO_BIG:
	case NFS4ERR_REQ_TOO_BIG:
	case NFS4ERR_RESOURCE:
		return -E2BIG;
	default:
		break;
	}
	if (call->op->xattr.kind != NFS_XATTR_NFS4_ACL)
		return nfs4_note_lack(call, NFS_FEATURE_XATTRS, status);
	note_acl_support(call);
	return status;
}

/* Getting */

static void begin_get(struct nfs4_call *call, enum nfs4_stat stat,
		      nfs4_finish_fn finish)
{
	nfs4_begin(call, stat, finish);
	nfs4_step(call, NFS4_GETATTR, NULL, &call->op->result->object.attr);
}

static void get_value(struct nfs4_call *call, enum nfs4_step_kind kind,
		      const void *args, uint32_t skip)
{
	call->xattr.value = (struct nfs4_value){
		.buffer = (char *)call->op->xattr.buffer + skip,
		.room = RDMANFS_MAX_XATTR - skip,
	};
	nfs4_step(call, kind, args, &call->xattr.value);
	call->rpc.compound.reply_max +=
		nfs4_reply_room(call, RDMANFS_MAX_XATTR);
}

static int finish_get(struct nfs4_call *call, int status)
{
	const struct nfs4_value *value = &call->xattr.value;

	status = status_of(call, status);
	if (status)
		return status;
	if (value->missing)
		return -EOPNOTSUPP;
	return value->too_long ? -E2BIG : (int)value->len;
}

static int end_list(struct nfs4_call *call, bool has_acl)
{
	char *list = call->op->xattr.buffer;
	uint32_t length = call->xattr.listed;

	if (!has_acl)
		return (int)length;
	if (length > RDMANFS_MAX_XATTR - sizeof(NFS4_ACL_XATTR))
		return -E2BIG;
	memmove(list + sizeof(NFS4_ACL_XATTR), list, length);
	memcpy(list, NFS4_ACL_XATTR, sizeof(NFS4_ACL_XATTR));
	return (int)(length + sizeof(NFS4_ACL_XATTR));
}

static int finish_list(struct nfs4_call *call, int status)
{
	struct nfs4_xattr_call *xattr = &call->xattr;
	const struct nfs4_value *names = &xattr->value;
	bool listed = nfs4_compound_ran(&call->rpc.compound, NFS4_LISTXATTRS);

	note_acl_support(call);
	status = status_of(call, status);
	if (status && status != -EOPNOTSUPP)
		return status;
	if (listed) {
		if (names->too_long || ++xattr->rounds == MAX_LIST_ROUNDS)
			return -E2BIG;
		if (!names->eof && !names->count)
			return -EBADMSG;
		xattr->listed += names->len;
		xattr->cookie = names->cookie;
		if (!names->eof)
			return NFS4_AGAIN;
	}
	return end_list(call, xattr->supported.told && xattr->supported.acl);
}

static int build_list(struct nfs4_call *call)
{
	LISTXATTRS4args *args = &call->args.listxattrs;
	const struct rdmanfs *fs = call->op->fs;
	bool has_names = nfs_worth_asking(fs, NFS_FEATURE_XATTRS);

	if (!has_names && nfs_support_is_confirmed(fs, NFS_FEATURE_ACLS))
		return end_list(call, true);
	nfs4_begin(call,
		   has_names ? NFS4_STAT_LISTXATTRS : NFS4_STAT_SERVER_CAPS,
		   finish_list);
	if (!call->xattr.rounds) {
		nfs4_step(call, NFS4_GETATTR, NULL,
			  &call->op->result->object.attr);
		get_supported(call);
	}
	if (!has_names)
		return NFS4_SEND;
	args->cookie = call->xattr.cookie;
	args->maxcount =
		MIN(RDMANFS_MAX_XATTR,
		    call->client->channel.maxresponsesize - NFS4_IO_OVERHEAD);
	get_value(call, NFS4_LISTXATTRS, args, call->xattr.listed);
	return NFS4_SEND;
}

int nfs4_build_get_xattr(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;

	if (op->xattr.kind == NFS_XATTR_NAMES) {
		call->xattr = (struct nfs4_xattr_call){ 0 };
		call->build = build_list;
		return build_list(call);
	}
	if (op->xattr.kind == NFS_XATTR_USER) {
		begin_get(call, NFS4_STAT_GETXATTR, finish_get);
		get_value(call, NFS4_GETXATTR, key_of(op), 0);
	} else {
		begin_get(call, NFS4_STAT_GETACL, finish_get);
		get_supported(call);
		get_value(call, NFS4_GET_ACL_VALUE, NULL, 0);
	}
	return NFS4_SEND;
}

/* Changing */

static int finish_change(struct nfs4_call *call, int status)
{
	if (!status && call->op->xattr.kind == NFS_XATTR_USER) {
		nfs4_note_change(&call->op->result->object,
				 &call->result.change);
		nfs4_delegation_modified(call->client, call->op->fh, 0, false);
	}
	return status_of(call, status);
}

static void set_acl(struct nfs4_call *call)
{
	const struct nfs_xattr *xattr = &call->op->xattr;

	call->xattr.value = (struct nfs4_value){ .buffer = xattr->buffer,
						 .len = xattr->size };
	nfs4_begin(call, NFS4_STAT_SETACL, finish_change);
	get_supported(call);
	nfs4_change(call, NFS4_SET_ACL_VALUE, &call->xattr.value,
		    &call->result.attrs_set);
}

static void set_user_xattr(struct nfs4_call *call)
{
	const struct nfs_xattr *xattr = &call->op->xattr;
	SETXATTR4args *args = &call->args.setxattr;

	*args = (SETXATTR4args){
		.key = (char *)key_of(call->op),
		.value = { xattr->size, xattr->buffer },
	};
	if (xattr->flags)
		args->option = xattr->flags == XATTR_CREATE ? SETXATTR4_CREATE :
							      SETXATTR4_REPLACE;
	nfs4_begin(call, NFS4_STAT_SETXATTR, finish_change);
	nfs4_change(call, NFS4_SETXATTR, args, &call->result.change);
}

/* A write delegation covers them, as it does data. */
static bool keeps_delegation(struct nfs4_call *call)
{
	const struct nfs4_delegation *delegation =
		nfs4_delegation_find(call->client, call->op->fh);

	return delegation && delegation->writes &&
	       call->op->xattr.kind == NFS_XATTR_USER;
}

int nfs4_build_set_xattr(struct nfs4_call *call)
{
	const struct nfs4_client *client = call->client;
	const struct nfs_op *op = call->op;

	if (client->ready &&
	    op->xattr.size + NFS4_IO_OVERHEAD > client->channel.maxrequestsize)
		return -E2BIG;
	if (!keeps_delegation(call) && nfs4_make_way_for_change(call))
		return NFS4_PARKED;
	if (op->xattr.kind == NFS_XATTR_NFS4_ACL) {
		set_acl(call);
	} else if (op->xattr.removes) {
		nfs4_begin(call, NFS4_STAT_REMOVEXATTR, finish_change);
		nfs4_change(call, NFS4_REMOVEXATTR, key_of(op),
			    &call->result.change);
	} else {
		set_user_xattr(call);
	}
	nfs4_describe_change(call);
	return NFS4_SEND;
}
