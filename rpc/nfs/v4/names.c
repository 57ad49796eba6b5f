// SPDX-License-Identifier: BSD-3-Clause
/* The operations that need no open file. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/make-way.h"

/* A reply's headers and the directory's attributes, with room to spare */
#define READDIR_OVERHEAD 1024

static void get_attr(struct nfs4_call *call, struct rdmanfs_change *change)
{
	nfs4_step(call, NFS4_GETATTR, NULL, &change->attr);
}

/* The attributes were read later, so another change may have come between. */
void nfs4_note_change(struct rdmanfs_change *change, const change_info4 *info)
{
	change->change_before = info->before;
	change->atomic = info->atomic && change->attr.mode &&
			 change->attr.change == info->after;
}

int nfs4_build_getattr(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_GETATTR, NULL);
	get_attr(call, &call->op->result->object);
	return NFS4_SEND;
}

static int finish_access(struct nfs4_call *call, int status)
{
	if (!status)
		call->op->result->access =
			call->result.access.access & call->op->access;
	return status;
}

int nfs4_build_access(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_ACCESS, finish_access);
	nfs4_step(call, NFS4_ACCESS, &call->op->access, &call->result.access);
	nfs4_rest_is_optional(call);
	get_attr(call, &call->op->result->object);
	return NFS4_SEND;
}

int nfs4_build_lookup(struct nfs4_call *call)
{
	struct nfs_op *op = call->op;

	nfs4_begin(call, NFS4_STAT_LOOKUP, NULL);
	/* First, so that a missing name also comes with them. */
	get_attr(call, &op->result->dir);
	if (!strcmp(op->name, ".."))
		nfs4_step(call, NFS4_LOOKUPP, NULL, NULL);
	else
		nfs4_step(call, NFS4_LOOKUP, op->name, NULL);
	nfs4_step(call, NFS4_GETFH, NULL, &op->result->fh);
	get_attr(call, &op->result->object);
	return NFS4_SEND;
}

static int finish_readlink(struct nfs4_call *call, int status)
{
	return status ? status : (int)call->data.len;
}

/* By Reply chunk: Linux fills a Write chunk from four bytes before the text. */
int nfs4_build_readlink(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_READLINK, finish_readlink);
	call->data.buffer = call->op->io.buffer;
	call->data.room = call->op->io.count;
	nfs4_step(call, NFS4_READLINK, NULL, &call->data);
	call->rpc.compound.reply_max += call->data.room;
	return NFS4_SEND;
}

void nfs4_describe_new(struct nfs4_call *call)
{
	struct rdmanfs_result *result = call->op->result;

	nfs4_step(call, NFS4_GETFH, NULL, &result->fh);
	get_attr(call, &result->object);
	nfs4_step(call, NFS4_PUTFH, call->op->fh, NULL);
	get_attr(call, &result->dir);
}

static int build_describe_again(struct nfs4_call *call)
{
	struct rdmanfs_result *result = call->op->result;

	if (!result->fh.len)
		return nfs4_build_lookup(call);
	nfs4_begin(call, NFS4_STAT_GETATTR, NULL);
	nfs4_step(call, NFS4_PUTFH, &result->fh, NULL);
	get_attr(call, &result->object);
	return NFS4_SEND;
}

int nfs4_finish_new(struct nfs4_call *call, const change_info4 *info)
{
	struct rdmanfs_result *result = call->op->result;

	nfs4_note_change(&result->dir, info);
	if (result->object.attr.mode)
		return 0;
	call->build = build_describe_again;
	return NFS4_AGAIN;
}

static int finish_make(struct nfs4_call *call, int status)
{
	return status ? status :
			nfs4_finish_new(call, &call->result.create.cinfo);
}

int nfs4_build_make(struct nfs4_call *call)
{
	CREATE4args *args = &call->args.create;
	createtype4 *type = &args->objtype;
	struct nfs_op *op = call->op;
	bool symlink = op->proc == NFS_SYMLINK;

	if (nfs4_need_umask_known(call))
		return NFS4_SEND;
	*args = (CREATE4args){ .objname = (char *)op->name };
	nfs4_set_new_mode(call, &args->createattrs);
	if (symlink) {
		type->type = NF4LNK;
		type->createtype4_u.linkdata = (char *)op->make.text;
	} else if (op->proc == NFS_MKDIR) {
		type->type = NF4DIR;
	} else {
		type->type = nfs4_type_of(op->make.mode);
		type->createtype4_u.devdata =
			(specdata4){ op->make.rdev_major, op->make.rdev_minor };
	}
	nfs4_begin(call, symlink ? NFS4_STAT_SYMLINK : NFS4_STAT_CREATE,
		   finish_make);
	nfs4_change(call, NFS4_CREATE, args, &call->result.create);
	nfs4_describe_new(call);
	return NFS4_SEND;
}

static int finish_directory_change(struct nfs4_call *call, int status)
{
	if (!status)
		nfs4_note_change(&call->op->result->dir, &call->result.change);
	return status;
}

int nfs4_build_link(struct nfs4_call *call)
{
	struct nfs_op *op = call->op;

	if (nfs4_make_way_for_change(call))
		return NFS4_PARKED;
	nfs4_begin(call, NFS4_STAT_LINK, finish_directory_change);
	nfs4_step(call, NFS4_SAVEFH, NULL, NULL);
	nfs4_step(call, NFS4_PUTFH, op->to_dir, NULL);
	nfs4_change(call, NFS4_LINK, op->to_name, &call->result.change);
	get_attr(call, &op->result->dir);
	nfs4_step(call, NFS4_PUTFH, op->fh, NULL);
	get_attr(call, &op->result->object);
	return NFS4_SEND;
}

static int finish_remove(struct nfs4_call *call, int status)
{
	if (status && call->rpc.compound.status == NFS4ERR_SAME)
		return -EISDIR;
	if (status && call->rpc.compound.status == NFS4ERR_NOT_SAME)
		return -ENOTDIR;
	return finish_directory_change(call, status);
}

/* REMOVE takes a name of any type, so the type is checked on the way. */
int nfs4_build_remove(struct nfs4_call *call)
{
	struct nfs_op *op = call->op;

	if (op->proc == NFS_REMOVE && nfs4_make_way_for_naming(call))
		return NFS4_PARKED;
	nfs4_begin(call, NFS4_STAT_REMOVE, finish_remove);
	nfs4_step(call, NFS4_LOOKUP, op->name, NULL);
	nfs4_step(call,
		  op->proc == NFS_RMDIR ? NFS4_IF_DIRECTORY :
					  NFS4_IF_NOT_DIRECTORY,
		  NULL, NULL);
	nfs4_step(call, NFS4_PUTFH, op->fh, NULL);
	nfs4_change(call, NFS4_REMOVE, op->name, &call->result.change);
	get_attr(call, &op->result->dir);
	return NFS4_SEND;
}

static int finish_rename(struct nfs4_call *call, int status)
{
	struct rdmanfs_result *result = call->op->result;

	if (status)
		return status;
	nfs4_note_change(&result->dir, &call->result.rename.source_cinfo);
	nfs4_note_change(&result->to_dir, &call->result.rename.target_cinfo);
	return 0;
}

int nfs4_build_rename(struct nfs4_call *call)
{
	struct nfs_op *op = call->op;

	if (nfs4_make_way_for_naming(call))
		return NFS4_PARKED;
	call->args.rename =
		(RENAME4args){ (char *)op->name, (char *)op->to_name };
	nfs4_begin(call, NFS4_STAT_RENAME, finish_rename);
	nfs4_step(call, NFS4_SAVEFH, NULL, NULL);
	nfs4_step(call, NFS4_PUTFH, op->to_dir, NULL);
	nfs4_change(call, NFS4_RENAME, &call->args.rename,
		    &call->result.rename);
	get_attr(call, &op->result->to_dir);
	nfs4_step(call, NFS4_PUTFH, op->fh, NULL);
	get_attr(call, &op->result->dir);
	return NFS4_SEND;
}

int nfs4_build_statfs(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_STATFS, NULL);
	nfs4_step(call, NFS4_GET_STATFS, NULL, &call->op->statfs);
	return NFS4_SEND;
}

int nfs4_build_limits(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_FSINFO, NULL);
	nfs4_step(call, NFS4_GET_LIMITS, NULL, &call->op->limits);
	return NFS4_SEND;
}

static int finish_readdir(struct nfs4_call *call, int status)
{
	return call->rpc.compound.status == NFS4ERR_NOT_SAME ? -ESPIPE : status;
}

int nfs4_build_readdir(struct nfs4_call *call)
{
	uint32_t room =
		call->client->channel.maxresponsesize - READDIR_OVERHEAD;
	READDIR4args *args = &call->args.readdir;
	struct nfs_op *op = call->op;

	args->cookie = op->readdir.cookie;
	memcpy(args->cookieverf, op->readdir.verifier, sizeof(verifier4));
	args->maxcount = op->readdir.size < room ? op->readdir.size : room;
	args->dircount = args->maxcount;
	args->attr_request =
		op->readdir.plus ? NFS4_ENTRY_PLUS_ATTRS : NFS4_ENTRY_ATTRS;

	nfs4_begin(call, NFS4_STAT_READDIR, finish_readdir);
	get_attr(call, &op->result->object);
	nfs4_step(call, NFS4_READDIR, args, op->readdir.listing);
	call->rpc.compound.reply_max += args->maxcount;
	return NFS4_SEND;
}
