// SPDX-License-Identifier: BSD-3-Clause
/*
 * Opening files. For a layer with caches an OPEN asks for a delegation, and
 * brings what would otherwise be the next calls:
 *
 *   OPEN GETATTR ACCESS READ
 *
 * The data is of use only under a delegation, so it is not asked for while the
 * server refuses those.
 */
#include <errno.h>
#include <fcntl.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/make-way.h"
#include "rpc/nfs/v4/record.h"
#include "rpc/nfs/v4/unseen-open.h"

static int open_error(const struct nfs4_call *call, int status)
{
	return call->rpc.compound.status == NFS4ERR_SYMLINK ? -ELOOP : status;
}

static void end_open(struct nfs4_call *call)
{
	nfs4_ask_end(call->client, &call->opening.ask);
	ledger_remove(call->client->fs->ledger, call->opening.record);
}

/* Its writes would pass the caches that trust a delegation. */
static bool is_plain_writer(const struct rdmanfs_file *file)
{
	return !file->cached && file->access != O_RDONLY;
}

static int create_open(struct nfs4_call *call)
{
	struct rdmanfs_file *file = call->op->file;

	if (nfs4_open_create(call->client, file))
		return -ENOMEM;
	CDS_INIT_LIST_HEAD(&call->opening.ask.link);
	call->opening.record = NULL;
	call->end = end_open;
	if (is_plain_writer(file)) {
		((struct nfs4_file *)file->state)->is_plain_writer = true;
		call->client->delegations.plain_writers++;
	}
	return 0;
}

/*
 * Begins the file's first OPEN, whose arguments the caller may still change.
 * What is opened only to be written is likely to be another client's to read.
 */
static int begin_open(struct nfs4_call *call, nfs4_finish_fn finish)
{
	const struct nfs_op *op = call->op;
	struct rdmanfs_file *file = op->file;

	if (!nfs4_open_of(file) && create_open(call))
		return -ENOMEM;
	ledger_remove(op->fs->ledger, call->opening.record);
	call->opening.record = nfs4_record_add_opening(
		call->client, nfs4_open_of(file), op->fh,
		op->proc == NFS_OPEN ? NULL : op->name);
	nfs4_open_args(call->client, nfs4_open_of(file), &call->args.open);
	if (file->cached && file->access != O_WRONLY &&
	    nfs4_ask_begin(call->client, &call->opening.ask,
			   call->op->proc == NFS_OPEN ? call->op->fh : NULL))
		call->args.open.share_access &=
			~OPEN4_SHARE_ACCESS_WANT_NO_DELEG;
	nfs4_begin(call, NFS4_STAT_OPEN, finish);
	/* As in a look-up: so that a missing name also comes with them. */
	if (call->op->proc == NFS_OPEN_NAME)
		nfs4_step(call, NFS4_GETATTR, NULL,
			  &call->op->result->dir.attr);
	nfs4_use_state(call, nfs4_open_of(file), &nfs4_open_of(file)->state);
	nfs4_change(call, NFS4_OPEN, &call->args.open, &call->result.open);
	return 0;
}

static void opened(struct nfs4_call *call, const struct rdmanfs_fh *fh)
{
	struct nfs4_client *client = call->client;
	struct rdmanfs_file *file = call->op->file;
	struct nfs4_open *open = nfs4_open_of(file);

	open->fh = *fh;
	if (is_plain_writer(file))
		nfs4_delegations_give_up_file(client, fh);
	if (file->cached && call->rpc.epoch == client->epoch &&
	    !nfs_file_bind(file, fh))
		nfs4_delegation_take(client, &call->opening.ask, file,
				     &call->op->result->object.attr,
				     &call->result.open.delegation);
	nfs4_open_granted(client, open, &call->result.open, call->rpc.epoch);
}

static void add_extras(struct nfs4_call *call, struct nfs_open_extras *extras)
{
	const struct nfs4_client *client = call->client;
	struct nfs4_opening *opening = &call->opening;

	nfs4_step(call, NFS4_ACCESS, &extras->access, &opening->access);
	if (!extras->size || extras->size > client->fs->limits.rsize ||
	    cds_list_empty(&opening->ask.link) || client->delegations.refused)
		return;
	opening->read = (READ4args){ .stateid = NFS4_CURRENT_STATEID,
				     .count = extras->size };
	call->data = (struct nfs4_data){ extras->data, .room = extras->size };
	call->placed = true;
	nfs4_step(call, NFS4_READ, &opening->read, &call->data);
	/* The reply is too big to keep, and this OPEN can be made twice. */
	call->rpc.sequence.args.cachethis = FALSE;
}

static void take_extras(struct nfs4_call *call, struct nfs_open_extras *extras)
{
	const struct nfs4_compound *compound = &call->rpc.compound;
	struct rdmanfs_result *result = call->op->result;

	if (nfs4_compound_ran(compound, NFS4_ACCESS)) {
		extras->has_access = true;
		result->access = call->opening.access.access & extras->access;
	}
	if (nfs4_compound_ran(compound, NFS4_READ)) {
		extras->has_data = call->data.len == result->object.attr.size;
		extras->count = call->data.len;
	}
}

static int finish_open(struct nfs4_call *call, int status)
{
	if (status)
		return open_error(call, status);
	opened(call, call->op->fh);
	if (call->op->extras)
		take_extras(call, call->op->extras);
	return 0;
}

static bool conflicts(struct nfs4_client *client,
		      const struct rdmanfs_file *file)
{
	const struct nfs4_delegation *delegation;

	if (file->access == O_RDONLY)
		return false;
	delegation = nfs4_delegation_find(client, file->fh);
	return delegation && !(delegation->writes && file->cached);
}

int nfs4_build_open(struct nfs4_call *call)
{
	struct nfs_op *op = call->op;
	int rc;

	if (conflicts(call->client, op->file) && nfs4_make_way(call))
		return NFS4_PARKED;
	rc = begin_open(call, finish_open);
	if (rc)
		return rc;
	if (op->result)
		nfs4_step(call, NFS4_GETATTR, NULL, &op->result->object.attr);
	if (op->extras)
		add_extras(call, op->extras);
	return NFS4_SEND;
}

static int opened_by_name(struct nfs4_call *call, int status)
{
	const struct rdmanfs_fh *fh = &call->op->result->fh;

	if (status)
		return open_error(call, status);
	/* No look-up can mend this: the name may be another file's by now. */
	if (!fh->len) {
		nfs4_note_unseen_open(call);
		return -EREMOTEIO;
	}
	opened(call, fh);
	return 0;
}

static int finish_open_name(struct nfs4_call *call, int status)
{
	status = opened_by_name(call, status);
	if (!status)
		take_extras(call, call->op->extras);
	return status;
}

int nfs4_build_open_name(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;
	int rc = begin_open(call, finish_open_name);

	if (rc)
		return rc;
	call->args.open.claim.claim = CLAIM_NULL;
	call->args.open.claim.open_claim4_u.file = (char *)op->name;
	nfs4_step(call, NFS4_GETFH, NULL, &op->result->fh);
	nfs4_step(call, NFS4_GETATTR, NULL, &op->result->object.attr);
	add_extras(call, op->extras);
	return NFS4_SEND;
}

static int finish_create(struct nfs4_call *call, int status)
{
	return opened_by_name(call, status) ?:
		       nfs4_finish_new(call, &call->result.open.cinfo);
}

int nfs4_build_create(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;
	int rc = nfs4_need_umask_known(call) ?: begin_open(call, finish_create);

	if (rc)
		return rc;
	nfs4_open_to_create(&call->args.open, op->name, op->make.mode,
			    op->make.exclusive, op->make.truncate);
	nfs4_set_new_mode(call,
			  &call->args.open.openhow.openflag4_u.how.createattrs);
	nfs4_describe_new(call);
	return NFS4_SEND;
}

static int finish_reopen(struct nfs4_call *call, int status)
{
	struct nfs4_open *open = call->open;

	if (status == -EACCES && call->op->proc != NFS_LOCK) {
		open->refused_epoch = call->rpc.epoch;
		return NFS4_AGAIN;
	}
	if (status)
		return status;
	if (open->state.owner == call->open_owner) {
		nfs4_open_granted(call->client, open, &call->result.open,
				  call->rpc.epoch);
		if (open->state.epoch == call->rpc.epoch)
			open->access |= call->args.open.share_access &
					~OPEN4_SHARE_ACCESS_WANT_NO_DELEG;
		nfs4_record_open(open);
	} else if (call->rpc.epoch == call->client->epoch) {
		nfs4_open_decline(call->client, open, &call->result.open);
	}
	return NFS4_AGAIN;
}

/* Calls that do this at the same time use one owner, and get one stateid. */
int nfs4_build_reopen(struct nfs4_call *call, struct nfs4_open *open,
		      uint32_t access)
{
	nfs4_open_args(call->client, open, &call->args.open);
	call->args.open.share_access |= access;
	nfs4_begin(call, NFS4_STAT_OPEN, finish_reopen);
	nfs4_use_state(call, open, &open->state);
	nfs4_change(call, NFS4_OPEN, &call->args.open, &call->result.open);
	return NFS4_SEND;
}
