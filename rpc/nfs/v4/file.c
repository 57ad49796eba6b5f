// SPDX-License-Identifier: BSD-3-Clause
/*
 * The operations that need a stateid.
 *
 * I/O carries a lock's stateid if one fits, and otherwise the open's, or that
 * of the delegation on which the open rests. If that has been lost, the call
 * first goes out as an OPEN and is then built again. If the file may no longer
 * be opened, it carries the anonymous stateid.
 */
#include <errno.h>
#include <string.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/make-way.h"
#include "rpc/nfs/v4/owners.h"

static void get_attr_if_wanted(struct nfs4_call *call)
{
	struct rdmanfs_result *result = call->op->result;

	if (result)
		nfs4_step(call, NFS4_GETATTR, NULL, &result->object.attr);
}

/* Lock-owners must know of our own changes, to tell them from others'. */
void nfs4_describe_change(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;

	get_attr_if_wanted(call);
	if (!op->file || !nfs4_inode_of(op->file)->lock_owners.next)
		return;
	if (op->result)
		call->change = &op->result->object.attr.change;
	else
		nfs4_get_change(call);
}

/* Whether its stateid has the rights that this I/O needs. */
static bool can_carry(const struct nfs4_lock_owner *lock_owner,
		      const struct nfs4_call *call,
		      const struct rdmanfs_file *file, uint32_t access)
{
	const struct nfs4_open *open = lock_owner->open;

	return nfs4_state_valid(call->client, &lock_owner->state) &&
	       !lock_owner->freeing && open->access & access &&
	       open->cred.uid == file->cred.uid;
}

/*
 * A lock's stateid if there is one (RFC 8881 section 8.2.5), so that the server
 * refuses I/O under a lock that it revoked. We do not know whose I/O this is,
 * so any lock on the inode may be meant to cover it. NULL: one has been lost.
 */
static const struct nfs4_state *choose_state(const struct nfs4_call *call,
					     const struct rdmanfs_file *file,
					     uint32_t access)
{
	const struct nfs4_state *state = &nfs4_open_of(file)->state;
	struct nfs4_lock_owner *lock_owner;
	bool own = false;

	cds_hlist_for_each_entry_2(
		lock_owner, &nfs4_inode_of(file)->lock_owners, inode_link) {
		if (lock_owner->lost)
			return NULL;
		if (own || !can_carry(lock_owner, call, file, access))
			continue;
		state = &lock_owner->state;
		own = lock_ranges_of(&lock_owner->ranges, file);
	}
	return state;
}

int nfs4_begin_io(struct nfs4_call *call, enum nfs4_stat stat,
		  nfs4_finish_fn finish, stateid4 *stateid)
{
	bool reads = call->op->proc == NFS_READ || call->op->proc == NFS_SEEK;
	const struct nfs4_state *state = choose_state(
		call, call->op->file,
		reads ? OPEN4_SHARE_ACCESS_READ : OPEN4_SHARE_ACCESS_WRITE);
	struct nfs4_open *open = nfs4_open_of(call->op->file);
	struct nfs4_client *client = call->client;

	if (!state)
		return -EIO;
	if (nfs4_state_valid(client, state)) {
		nfs4_begin(call, stat, finish);
		*stateid = nfs4_use_state(call, open, state);
		return 0;
	}
	if (open->delegation) {
		nfs4_begin(call, stat, finish);
		nfs4_use_state(call, open, state);
		*stateid = call->stateid = open->delegation->cleanup.stateid;
		return 0;
	}
	if (open->refused_epoch != client->epoch)
		return nfs4_build_reopen(call, open, 0);
	/*
	 * Its mode no longer allows the open, as for a file made read-only from
	 * the start. The server judges each anonymous call, as on NFSv3.
	 */
	nfs4_begin(call, stat, finish);
	*stateid = (stateid4){ 0 };
	return 0;
}

int nfs4_source_stateid(const struct nfs4_call *call,
			const struct rdmanfs_file *file, stateid4 *stateid)
{
	const struct nfs4_state *state =
		choose_state(call, file, OPEN4_SHARE_ACCESS_READ);
	const struct nfs4_open *open = nfs4_open_of(file);

	if (!state)
		return -EIO;
	if (nfs4_state_valid(call->client, state))
		*stateid = state->id;
	else if (open->delegation)
		*stateid = open->delegation->cleanup.stateid;
	else
		*stateid = (stateid4){ 0 };
	return 0;
}

static int finish_read(struct nfs4_call *call, int status)
{
	if (status)
		return status;
	call->op->io.eof = call->data.eof;
	return (int)call->data.len;
}

/* No attributes: a READ that is last in its compound is sent without a copy. */
int nfs4_build_read(struct nfs4_call *call)
{
	const struct nfs_io *io = &call->op->io;
	READ4args *args = &call->args.read;
	int rc = nfs4_begin_io(call, NFS4_STAT_READ, finish_read,
			       &args->stateid);

	if (rc)
		return rc;
	args->offset = io->offset;
	args->count = io->count;
	call->placed = true;
	call->data.buffer = io->buffer;
	call->data.room = io->count;
	nfs4_step(call, NFS4_READ, args, &call->data);
	return NFS4_SEND;
}

static int finish_write(struct nfs4_call *call, int status)
{
	const WRITE4resok *result = &call->result.write;
	struct nfs_io *io = &call->op->io;

	if (status)
		return status;
	if (result->count > io->count)
		return -EBADMSG;
	nfs4_delegation_modified(call->client, call->op->fh,
				 io->offset + result->count, false);
	io->stable = result->committed == FILE_SYNC4;
	memcpy(io->verifier, result->writeverf, sizeof(io->verifier));
	return (int)result->count;
}

int nfs4_build_write(struct nfs4_call *call)
{
	const struct nfs_io *io = &call->op->io;
	WRITE4args *args = &call->args.write;
	int rc = nfs4_begin_io(call, NFS4_STAT_WRITE, finish_write,
			       &args->stateid);

	if (rc)
		return rc;
	args->offset = io->offset;
	args->stable = io->stable ? FILE_SYNC4 : UNSTABLE4;
	args->data.data_val = io->buffer;
	args->data.data_len = io->count;
	call->send_data = io->buffer;
	if (io->wants_before)
		nfs4_step(call, NFS4_GET_CHANGE, NULL,
			  &call->op->result->object.change_before);
	nfs4_change(call, NFS4_WRITE, args, &call->result.write);
	nfs4_describe_change(call);
	return NFS4_SEND;
}

int nfs4_build_commit(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_COMMIT, NULL);
	nfs4_change(call, NFS4_COMMIT, NULL, call->op->io.verifier);
	get_attr_if_wanted(call);
	return NFS4_SEND;
}

static int finish_resize(struct nfs4_call *call, int status)
{
	const struct nfs_op *op = call->op;

	if (!status)
		nfs4_delegation_modified(call->client, op->fh,
					 op->set.attr.size, true);
	return nfs4_finish_setattr(call, status);
}

/* A write delegation allows a change of size, as it does a write. */
static bool keeps_delegation(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;
	const struct nfs4_delegation *delegation =
		nfs4_delegation_find(call->client, op->fh);

	return delegation && delegation->writes && op->file &&
	       op->file->cached &&
	       (op->set.which & ~RDMANFS_SET_MTIME_NOW) == RDMANFS_SET_SIZE;
}

int nfs4_build_setattr(struct nfs4_call *call)
{
	SETATTR4args *args = &call->args.setattr;
	struct nfs_op *op = call->op;
	new_fattr4 fattr = { .attr = &op->set.attr,
			     .which = op->set.which,
			     .mode = op->set.attr.mode };
	int rc = nfs4_name_new_owners(call, &fattr);

	if (rc)
		return rc;
	if (!keeps_delegation(call) && nfs4_make_way_for_change(call))
		return NFS4_PARKED;
	if (op->file && op->set.which & RDMANFS_SET_SIZE) {
		rc = nfs4_begin_io(call, NFS4_STAT_SETATTR, finish_resize,
				   &args->stateid);
		if (rc)
			return rc;
	} else {
		nfs4_begin(call, NFS4_STAT_SETATTR, nfs4_finish_setattr);
		args->stateid = (stateid4){ 0 };
	}
	args->obj_attributes = fattr;
	nfs4_change(call, NFS4_SETATTR, args, &call->result.attrs_set);
	nfs4_describe_change(call);
	return NFS4_SEND;
}
