// SPDX-License-Identifier: BSD-3-Clause
/*
 * A whole file by its path, in one compound. After a LOOKUP for each folder:
 *
 *   read    LOOKUP GETFH GETATTR ACCESS READ
 *   write   GETFH SAVEFH OPEN GETFH WRITE CLOSE GETATTR RESTOREFH GETATTR
 *
 * A read opens nothing, and uses the anonymous stateid. Servers let that read a
 * file which the caller only owns or may execute, so ACCESS has the last word.
 *
 * A write has an open owner of its own, so its CLOSE touches no other open, and
 * passes the current stateid along (RFC 8881 section 16.2.3.1.2). What matters
 * comes first, since the reply may outgrow the server's cache.
 *
 * Once the OPEN has run it is not repeated, which O_EXCL or the new mode might
 * forbid. If the compound stops short, the manager closes the file, and what is
 * not yet stable is written by handle with the anonymous stateid. So the call
 * never holds state that would have to be reclaimed.
 */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/session.h"
#include "rpc/nfs/v4/unseen-open.h"

/* Besides the folders' LOOKUPs, and with SEQUENCE and PUTFH */
#define READ_STEPS 7
#define WRITE_STEPS 11
#define FIRST_LOOKUP 2

/* A message without its data: the usual overhead, and the path */
#define OVERHEAD (NFS4_IO_OVERHEAD + NFS4_PATH_OVERHEAD)
/* A write's reply up to its CLOSE, with two handles and without LOOKUPs */
#define CACHED_BYTES (256 + 2 * RDMANFS_MAX_HANDLE)
#define LOOKUP_REPLY_BYTES 8

/* How many WRITEs may make nothing stable. */
#define MAX_STALLS 8

static void blame(struct nfs_op *op, unsigned int names)
{
	size_t length = 0;

	while (names--)
		length += strlen(op->name + length) + 1;
	op->whole.blamed = length ? length - 1 : 0;
}

/* For a compound that stopped before it had read or changed anything. */
static int walk_error(struct nfs4_call *call, int status)
{
	const struct nfs4_compound *compound = &call->rpc.compound;
	uint32_t at = compound->succeeded;

	switch (compound->status) {
	case NFS4ERR_SYMLINK:
	case NFS4ERR_WRONG_TYPE:
	case NFS4ERR_RESOURCE:
	case NFS4ERR_REQ_TOO_BIG:
	case NFS4ERR_REP_TOO_BIG:
	case NFS4ERR_REP_TOO_BIG_TO_CACHE:
	case NFS4ERR_TOO_MANY_OPS:
		return -EOPNOTSUPP;
	default:
		break;
	}
	if (at < FIRST_LOOKUP) {
		blame(call->op, 0);
	} else if (compound->steps[at].kind == NFS4_LOOKUP) {
		bool of_folder = status == -ENOTDIR || status == -EACCES ||
				 status == -ESTALE;

		blame(call->op, at - FIRST_LOOKUP + !of_folder);
	}
	return status;
}

/* Reading */

/* What open(2) would say, which comes before anything that READ says. */
static int check_open(const struct nfs4_call *call)
{
	const ACCESS4resok *access = &call->result.access;
	uint32_t mode = call->op->result->object.attr.mode;

	if ((!S_ISREG(mode) && !S_ISDIR(mode)) ||
	    !(access->supported & RDMANFS_ACCESS_READ))
		return -EOPNOTSUPP;
	if (!(access->access & RDMANFS_ACCESS_READ))
		return -EACCES;
	return S_ISDIR(mode) ? -EISDIR : 0;
}

static int finish_read(struct nfs4_call *call, int status)
{
	struct rdmanfs_result *result = call->op->result;
	const struct nfs4_data *data = &call->data;
	int refusal;

	if (!nfs4_compound_ran(&call->rpc.compound, NFS4_ACCESS))
		return walk_error(call, status);
	refusal = check_open(call);
	if (refusal) {
		if (data->len)
			memset(data->buffer, 0, data->len);
		return refusal;
	}
	if (status)
		return walk_error(call, status);
	result->eof = data->eof || data->len == result->object.attr.size;
	if (!result->eof && data->len < call->op->whole.size)
		return -EOPNOTSUPP;
	return (int)data->len;
}

/* READ is last, so that the server can send the data without a copy. */
int nfs4_build_read_whole(struct nfs4_call *call)
{
	static const uint32_t access = RDMANFS_ACCESS_READ;
	const channel_attrs4 *channel = &call->client->channel;
	struct nfs_op *op = call->op;
	uint32_t count = MIN(op->whole.size, op->fs->limits.rsize);

	if (READ_STEPS + op->whole.folders >
	    MIN(channel->maxoperations, NFS4_MAX_STEPS))
		return -EOPNOTSUPP;
	count = MIN(count, channel->maxresponsesize - OVERHEAD);

	nfs4_begin(call, NFS4_STAT_READ_WHOLE, finish_read);
	nfs4_add_lookups(&call->rpc.compound, op->name, op->whole.folders + 1);
	nfs4_step(call, NFS4_GETFH, NULL, &op->result->fh);
	nfs4_step(call, op->whole.brief ? NFS4_GET_BRIEF : NFS4_GETATTR, NULL,
		  &op->result->object.attr);
	nfs4_step(call, NFS4_ACCESS, &access, &call->result.access);
	call->data = (struct nfs4_data){ op->whole.buffer, .room = count };
	if (count) {
		call->args.read = (READ4args){ .count = count };
		call->placed = true;
		nfs4_step(call, NFS4_READ, &call->args.read, &call->data);
	}
	return NFS4_SEND;
}

/* Writing */

static void add_write(struct nfs4_call *call, stateid4 stateid)
{
	const struct nfs_whole *file = &call->op->whole;
	struct nfs4_whole_write *whole = &call->whole;

	whole->write = (WRITE4args){
		.stateid = stateid,
		.offset = whole->stable,
		.stable = FILE_SYNC4,
		.data.data_val = (char *)file->buffer + whole->stable,
		.data.data_len = file->size - whole->stable,
	};
	call->send_data = whole->write.data.data_val;
	nfs4_step(call, NFS4_WRITE, &whole->write, &whole->written);
}

static int build_rest(struct nfs4_call *call);

/* After a WRITE that succeeded */
static int count_written(struct nfs4_call *call)
{
	struct nfs4_whole_write *whole = &call->whole;
	const WRITE4resok *written = &whole->written;
	bool stable = written->committed == FILE_SYNC4 ||
		      (nfs4_compound_ran(&call->rpc.compound, NFS4_COMMIT) &&
		       !memcmp(written->writeverf, whole->verifier,
			       sizeof(verifier4)));

	if (written->count > whole->write.data.data_len)
		return -EBADMSG;
	if (stable && written->count)
		whole->stable += written->count;
	else if (++whole->stalls == MAX_STALLS)
		return -EIO;
	if (whole->stable == call->op->whole.size)
		return 0;
	whole->needs_commit |= !stable;
	call->build = build_rest;
	return NFS4_AGAIN;
}

/* The file has been changed, so this must not pass for a call to make again. */
static int write_error(int status)
{
	return status == -EOPNOTSUPP ? -EIO : status;
}

static int finish_rest(struct nfs4_call *call, int status)
{
	return status ? write_error(status) : count_written(call);
}

static int build_rest(struct nfs4_call *call)
{
	struct rdmanfs_result *result = call->op->result;

	nfs4_begin(call, NFS4_STAT_WRITE, finish_rest);
	/* The directory may be gone by now. */
	call->rpc.compound.steps[FIRST_LOOKUP - 1].args = &result->fh;
	add_write(call, (stateid4){ 0 });
	if (call->whole.needs_commit)
		nfs4_step(call, NFS4_COMMIT, NULL, call->whole.verifier);
	nfs4_rest_is_optional(call);
	result->object.attr.mode = 0;
	nfs4_step(call, NFS4_GETATTR, NULL, &result->object.attr);
	return NFS4_SEND;
}

static int open_error(struct nfs4_call *call, int status)
{
	const struct nfs4_compound *compound = &call->rpc.compound;
	bool exclusive = call->op->whole.exclusive;

	if (compound->steps[compound->succeeded].kind != NFS4_OPEN)
		return walk_error(call, status);
	if (status == -EISDIR && exclusive)
		return -EEXIST;
	/* Servers may say these of a link or a special file. */
	if (status == -ENOTDIR || status == -EINVAL ||
	    compound->status == NFS4ERR_BADTYPE ||
	    (status == -EEXIST && !exclusive))
		return -EOPNOTSUPP;
	return walk_error(call, status);
}

static void leave_closed(struct nfs4_call *call)
{
	struct nfs4_open *open = &call->whole.open;
	struct nfs4_client *client = call->client;

	open->fh = call->op->result->fh;
	nfs4_delegations_give_up_file(client, &open->fh);
	if (nfs4_compound_ran(&call->rpc.compound, NFS4_CLOSE))
		nfs4_open_granted(client, open, &call->result.open,
				  call->rpc.epoch);
	else if (call->rpc.epoch == client->epoch)
		nfs4_open_decline(client, open, &call->result.open);
	/* An earlier attempt had the same owner, and so the same state. */
	call->unseen_open.open = NULL;
}

static int finish_write(struct nfs4_call *call, int status)
{
	const struct nfs4_compound *compound = &call->rpc.compound;
	struct nfs_op *op = call->op;

	if (status)
		return open_error(call, status);
	/* No look-up can mend this: the name may be another file's by now. */
	if (!op->result->fh.len) {
		nfs4_note_unseen_open(call);
		return -EREMOTEIO;
	}
	leave_closed(call);
	nfs4_note_change(&op->result->dir, &call->result.open.cinfo);
	if (!op->whole.size)
		return 0;
	if (nfs4_compound_ran(compound, NFS4_WRITE))
		return count_written(call);
	/* What has no errno is the protocol's own trouble, such as a DELAY. */
	status = nfs4_errno(compound->status);
	if (status != -EREMOTEIO)
		return write_error(status);
	call->build = build_rest;
	return NFS4_AGAIN;
}

static bool write_fits(const struct nfs4_call *call)
{
	const channel_attrs4 *channel = &call->client->channel;
	const struct nfs_whole *file = &call->op->whole;

	return WRITE_STEPS + file->folders <=
		       MIN(channel->maxoperations, NFS4_MAX_STEPS) &&
	       file->size <= call->op->fs->limits.wsize &&
	       file->size + OVERHEAD <= channel->maxrequestsize &&
	       CACHED_BYTES + LOOKUP_REPLY_BYTES * file->folders <=
		       channel->maxresponsesize_cached;
}

static void add_open(struct nfs4_call *call, const char *name)
{
	const struct nfs_whole *file = &call->op->whole;
	struct nfs4_open *open = &call->whole.open;
	OPEN4args *args = &call->args.open;

	nfs4_open_args(call->client, open, args);
	nfs4_open_to_create(args, name, file->mode, file->exclusive,
			    !file->exclusive);
	nfs4_use_state(call, open, &open->state);
	nfs4_change(call, NFS4_OPEN, args, &call->result.open);
}

static int build_write(struct nfs4_call *call)
{
	static const CLOSE4args close = { .open_stateid.seqid = 1 };
	struct nfs_op *op = call->op;
	struct rdmanfs_result *result = op->result;
	const char *name;

	if (!write_fits(call))
		return -EOPNOTSUPP;
	nfs4_begin(call, NFS4_STAT_WRITE_WHOLE, finish_write);
	name = nfs4_add_lookups(&call->rpc.compound, op->name,
				op->whole.folders);
	nfs4_step(call, NFS4_GETFH, NULL, &op->whole.parent);
	nfs4_step(call, NFS4_SAVEFH, NULL, NULL);
	add_open(call, name);
	nfs4_step(call, NFS4_GETFH, NULL, &result->fh);
	if (op->whole.size)
		add_write(call, NFS4_CURRENT_STATEID);
	nfs4_step(call, NFS4_CLOSE, &close, &call->whole.closed);
	nfs4_step(call, NFS4_GETATTR, NULL, &result->object.attr);
	nfs4_step(call, NFS4_RESTOREFH, NULL, NULL);
	nfs4_step(call, NFS4_GETATTR, NULL, &result->dir.attr);
	return NFS4_SEND;
}

int nfs4_build_write_whole(struct nfs4_call *call)
{
	call->whole = (struct nfs4_whole_write){
		.open.state.owner = ++call->client->last_owner,
		.open.access = OPEN4_SHARE_ACCESS_WRITE,
		.open.cred = *call->op->cred,
	};
	call->build = build_write;
	return build_write(call);
}
