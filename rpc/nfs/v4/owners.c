// SPDX-License-Identifier: BSD-3-Clause
/*
 * A decoder may not wait for a name service, so it lists the owners that came
 * as names. The call is then kept from completing, and asks idmap.c again from
 * a task, until each has an id or is known to have none. A SETATTR sends
 * numbers until the server refuses one; from then on it waits likewise for
 * names.
 */
#include "rpc/nfs/v4/owners.h"

#include <errno.h>
#include <sys/param.h>
#include <urcu/compiler.h>

#include "rpc/nfs/v4/idmap.h"

#define LAST_DOUBLING 6U /* of the time between polls, from 1 ms */
/* About two minutes; but no time after a shutdown, when nothing is delayed. */
#define MAX_POLLS 2000

/* Returns whether all are settled. */
static bool map_names(struct nfs4_call *call, bool may_wait)
{
	struct nfs4_named_owner **link = &call->named_owners.first;

	while (*link) {
		struct nfs4_named_owner *named = *link;
		enum nfs4_idmap_answer answer =
			nfs4_idmap_find_id(&named->owner);

		if (answer == NFS4_IDMAP_PENDING && may_wait) {
			link = &named->next;
			continue;
		}
		if (answer == NFS4_IDMAP_KNOWN)
			*named->id = named->owner.id;
		else
			call->client->has_unknown[named->owner.kind] = true;
		*link = named->next;
		freelist_free(call->named_owners.spares, named);
	}
	return !call->named_owners.first;
}

void nfs4_settle_owners(struct nfs4_call *call)
{
	map_names(call, false);
}

static void poll_again(struct rpcrdma_task *task)
{
	struct nfs4_call *call = caa_container_of(task, struct nfs4_call, task);

	nfs4_complete_with_owners(call, call->op->deferred_status);
}

/* These change nothing, so a cancel need not leave them with unknown owners. */
static bool only_looks(enum nfs_proc proc)
{
	return proc == NFS_GETATTR || proc == NFS_ACCESS ||
	       proc == NFS_LOOKUP || proc == NFS_READDIR ||
	       proc == NFS_READ_WHOLE;
}

void nfs4_complete_with_owners(struct nfs4_call *call, int status)
{
	struct nfs_op *op = call->op;
	unsigned int polls = call->owner_polls++;

	if (map_names(call, true)) {
		nfs_op_complete(op, status);
		return;
	}
	if (op->cancelled || polls >= MAX_POLLS) {
		nfs4_settle_owners(call);
		if (op->cancelled && only_looks(op->proc))
			status = -ECANCELED;
		nfs_op_complete(op, status);
		return;
	}
	op->deferred_status = status;
	call->task.run = poll_again;
	nfs_op_defer(op, &call->task, 1U << MIN(polls, LAST_DOUBLING));
}

static bool sets_owner(const new_fattr4 *fattr, enum nfs4_owner_kind kind)
{
	return fattr->which &
	       (kind == NFS4_USER ? RDMANFS_SET_UID : RDMANFS_SET_GID);
}

int nfs4_name_new_owners(struct nfs4_call *call, new_fattr4 *fattr)
{
	const struct nfs4_client *client = call->client;
	bool pending = false;

	call->sent_numbers = !client->wants_names;
	for (int kind = 0; kind < NFS4_OWNER_KINDS; kind++) {
		struct nfs4_owner *owner = &call->new_owners[kind];
		enum nfs4_idmap_answer answer;

		if (!sets_owner(fattr, kind))
			continue;
		*owner = (struct nfs4_owner){
			.kind = kind,
			.id = kind == NFS4_USER ? fattr->attr->uid :
						  fattr->attr->gid,
		};
		/* Whoever copies it means an owner whom we cannot name. */
		if (owner->id == NFS4_UNKNOWN_ID && client->has_unknown[kind])
			return -EINVAL;
		if (call->sent_numbers)
			continue;
		answer = nfs4_idmap_find_name(owner);
		pending |= answer == NFS4_IDMAP_PENDING;
		if (answer == NFS4_IDMAP_KNOWN)
			fattr->owner_names[kind] = owner->name;
	}
	if (!pending)
		return 0;
	return ++call->owner_polls < MAX_POLLS ? NFS4_LATER : -ETIMEDOUT;
}

/* Some Linux servers say BADNAME. */
int nfs4_finish_setattr(struct nfs4_call *call, int status)
{
	const new_fattr4 *fattr = &call->args.setattr.obj_attributes;
	uint32_t refusal = call->rpc.compound.status;

	if (!status || !call->sent_numbers ||
	    (refusal != NFS4ERR_BADOWNER && refusal != NFS4ERR_BADNAME) ||
	    (!sets_owner(fattr, NFS4_USER) && !sets_owner(fattr, NFS4_GROUP)))
		return status;
	call->client->wants_names = true;
	return NFS4_AGAIN;
}
