// SPDX-License-Identifier: BSD-3-Clause
/*
 * A copy on the server (RFC 7862 sections 4, 15.2 and 15.13), in stages:
 *
 *   CLONE --refused--> COPY [COMMIT] --offloaded--> waiting --> COMMIT
 *                       ^                              |          |
 *                       +---- lost, or forgotten ------+----------+
 *
 * It ends only when its bytes are stable, or the server has stopped writing
 * them: a copy that went on unseen could overwrite a later write.
 */
#include <sys/param.h>

#include "rpc/nfs/v4/build.h"
#include "rpc/nfs/v4/old-copies.h"

#define CLONE_ALIGNMENT 4096 /* no file system's blocks are known to us */
#define LEAST_OFFLOAD (16U << 20)
#define MAX_SYNCHRONOUS (64U << 20) /* to be answered well within "timeo" */
#define MAX_ATTEMPTS 8
/* The first poll's back-off, where CB_OFFLOAD should make it needless */
#define POLLS_SPARED 7

static int build_copy(struct nfs4_call *call);

static int go_to(struct nfs4_call *call, nfs4_build_fn stage)
{
	call->build = stage;
	return NFS4_AGAIN;
}

/* The server is not running it, as far as we can ever know. */
static void forget_copy(struct nfs4_call *call)
{
	if (call->must_finish)
		cds_hlist_del(&call->copying.offload.link);
	call->must_finish = false;
	ledger_remove(call->op->fs->ledger, call->copying.record);
	call->copying.record = NULL;
}

static int copy_again(struct nfs4_call *call)
{
	struct nfs4_copying *copying = &call->copying;

	forget_copy(call);
	copying->synchronous |= !copying->has_yielded;
	copying->retries = call->retries;
	return ++copying->attempts == MAX_ATTEMPTS ? -EIO :
						     go_to(call, build_copy);
}

static void note_modified(struct nfs4_call *call, uint64_t count)
{
	nfs4_delegation_modified(call->client, call->op->fh,
				 count ? call->op->range.offset + count : 0,
				 false);
}

/* Making it stable */

static int check_verifier(struct nfs4_call *call)
{
	const struct nfs4_copying *copying = &call->copying;

	if (memcmp(copying->verifier, copying->copied.writeverf,
		   sizeof(verifier4)) != 0)
		return copy_again(call);
	return (int)copying->copied.count;
}

static int finish_commit(struct nfs4_call *call, int status)
{
	if (status)
		return status;
	return call->copying.copied.committed == FILE_SYNC4 ?
		       (int)call->copying.copied.count :
		       check_verifier(call);
}

/* Even for what is stable, since it brings the attributes. */
static int build_commit(struct nfs4_call *call)
{
	nfs4_begin(call, NFS4_STAT_COMMIT, finish_commit);
	nfs4_change(call, NFS4_COMMIT, NULL, call->copying.verifier);
	nfs4_describe_change(call);
	return NFS4_SEND;
}

static int take_outcome(struct nfs4_call *call, const write_response4 *copied)
{
	if (copied->count > call->op->range.length)
		return -EBADMSG;
	call->copying.copied = *copied;
	note_modified(call, copied->count);
	return 0;
}

/* Waiting for the server */

static int offload_ended(struct nfs4_call *call)
{
	const struct nfs4_offload *offload = &call->copying.offload;

	forget_copy(call);
	/* Another client had time to write meanwhile. */
	call->op->result->object = (struct rdmanfs_change){ 0 };
	if (offload->status) {
		note_modified(call, 0);
		return nfs4_errno(offload->status);
	}
	return take_outcome(call, &offload->response) ?:
							go_to(call, build_commit);
}

static int finish_cancel(struct nfs4_call *call, int status)
{
	uint32_t refusal = call->rpc.compound.status;

	if (call->copying.offload.ended)
		return offload_ended(call);
	if (status && refusal != NFS4ERR_COMPLETE_ALREADY &&
	    !nfs4_stateid_refused(refusal)) {
		call->copying.cannot_cancel = true;
		return NFS4_AGAIN;
	}
	note_modified(call, 0);
	return copy_again(call);
}

static int finish_poll(struct nfs4_call *call, int status)
{
	const OFFLOAD_STATUS4resok *told = &call->result.offload_status;
	struct nfs4_copying *copying = &call->copying;
	struct nfs4_offload *offload = &copying->offload;

	copying->poll_due = nfs4_now_ms() + nfs4_backoff_ms(++copying->polls);
	if (offload->ended)
		return offload_ended(call);
	if (status && nfs4_stateid_refused(call->rpc.compound.status))
		return copy_again(call);
	copying->cannot_poll = status;
	if (status || !told->complete.present)
		return NFS4_AGAIN;
	/* With the verifier that came with the COPY's own reply. */
	offload->status = told->complete.optional_status4_u.status;
	offload->response.count = told->count;
	offload->response.committed = UNSTABLE4;
	return offload_ended(call);
}

static int ask_about_offload(struct nfs4_call *call, bool cancels)
{
	const stateid4 *id = &call->copying.offload.id;

	if (cancels) {
		nfs4_begin(call, NFS4_STAT_OFFLOAD_CANCEL, finish_cancel);
		nfs4_step(call, NFS4_OFFLOAD_CANCEL, id, NULL);
	} else {
		nfs4_begin(call, NFS4_STAT_OFFLOAD_STATUS, finish_poll);
		nfs4_step(call, NFS4_OFFLOAD_STATUS, id,
			  &call->result.offload_status);
	}
	call->judges_stateids = true;
	return NFS4_SEND;
}

static int build_wait(struct nfs4_call *call)
{
	const struct nfs4_copying *copying = &call->copying;
	int status;

	if (copying->offload.ended || copying->epoch != call->client->epoch) {
		status = copying->offload.ended ? offload_ended(call) :
						  copy_again(call);
		return status == NFS4_AGAIN ? NFS4_LATER : status;
	}
	if (copying->cannot_poll && copying->cannot_cancel)
		return -EIO;
	/* Without polls, a CB_OFFLOAD that was lost would leave us for ever. */
	if ((call->op->cancelled || copying->cannot_poll) &&
	    !copying->cannot_cancel)
		return ask_about_offload(call, true);
	if (call->client->shut_down || nfs4_now_ms() >= copying->poll_due)
		return ask_about_offload(call, false);
	call->rpc.delays = 0; /* the shortest: looking costs no call */
	return NFS4_LATER;
}

static int begin_waiting(struct nfs4_call *call, const write_response4 *begun)
{
	struct nfs4_copying *copying = &call->copying;

	copying->offload = (struct nfs4_offload){
		.id = begun->callback_id.optional_stateid4_u.id,
		.response = *begun,
	};
	cds_hlist_add_head(&copying->offload.link, &call->client->offloads);
	call->must_finish = true;
	nfs4_record_offload(copying->record, &copying->offload.id);
	copying->epoch = call->rpc.epoch;
	copying->cannot_poll = false;
	copying->cannot_cancel = false;
	copying->polls =
		nfs4_back_channel_up(&call->client->back) ? POLLS_SPARED : 0;
	copying->poll_due = nfs4_now_ms() + nfs4_backoff_ms(copying->polls);
	return go_to(call, build_wait);
}

/* Starting */

static int begin_range(struct nfs4_call *call, enum nfs4_stat stat,
		       nfs4_finish_fn finish)
{
	CLONE4args *args = &call->args.copy.range;
	struct nfs_op *op = call->op;
	stateid4 source, target;
	int rc = nfs4_source_stateid(call, op->source, &source) ?:
			 nfs4_begin_io(call, stat, finish, &target);

	if (rc)
		return rc;
	*args = (CLONE4args){ source, target, op->range.source_offset,
			      op->range.offset, op->range.length };
	call->judges_stateids = true;
	nfs4_save_first(call, op->source->fh);
	nfs4_step(call, NFS4_GET_CHANGE, NULL,
		  &op->result->object.change_before);
	return 0;
}

/* No status says which file's stateid it was. A READ and a WRITE will find out.
 */
static int copy_refused(struct nfs4_call *call, int status)
{
	struct nfs4_copying *copying = &call->copying;
	uint32_t refusal = call->rpc.compound.status;

	if (nfs4_stateid_refused(refusal))
		return -EXDEV;
	if (refusal != NFS4ERR_OFFLOAD_NO_REQS || copying->has_yielded)
		return nfs4_note_lack(call, NFS_FEATURE_COPY, status);
	copying->has_yielded = true;
	copying->synchronous = !copying->synchronous;
	copying->retries = call->retries;
	return NFS4_AGAIN;
}

static int finish_copy(struct nfs4_call *call, int status)
{
	const write_response4 *response = &call->result.copy.response;

	if (status)
		return copy_refused(call, status);
	if (response->callback_id.present)
		return begin_waiting(call, response);
	status = take_outcome(call, response);
	if (status)
		return status;
	if (!response->count || response->committed == FILE_SYNC4)
		return (int)response->count;
	return nfs4_compound_ran(&call->rpc.compound, NFS4_COMMIT) ?
		       check_verifier(call) :
		       go_to(call, build_commit);
}

/* Whether its reply was lost, though the server still has our state. */
static bool may_be_running_unseen(struct nfs4_call *call)
{
	struct nfs4_copying *copying = &call->copying;

	if (copying->synchronous || call->retries == copying->retries ||
	    !call->client->ready)
		return false;
	copying->retries = call->retries;
	return call->rpc.epoch == call->client->epoch;
}

static void record_copy(struct nfs4_call *call)
{
	nfs4_record_copy(call->copying.record, call);
}

/* Without a record, an heir could not stop it. */
static void make_record(struct nfs4_call *call)
{
	struct nfs4_copying *copying = &call->copying;
	struct ledger *ledger = call->op->fs->ledger;

	if (!ledger)
		return;
	forget_copy(call);
	copying->record = ledger_add(ledger, sizeof(*copying->record));
	if (copying->record)
		call->has_slot = record_copy;
	else
		copying->synchronous = true;
}

static int build_copy(struct nfs4_call *call)
{
	COPY4args *args = &call->args.copy;
	int rc;

	if (!nfs_worth_asking(call->op->fs, NFS_FEATURE_COPY))
		return -EOPNOTSUPP;
	if (may_be_running_unseen(call))
		return -EIO;
	rc = begin_range(call, NFS4_STAT_COPY, finish_copy);
	if (rc)
		return rc;
	make_record(call);
	if (call->copying.synchronous)
		args->range.count = MIN(args->range.count, MAX_SYNCHRONOUS);
	args->consecutive = TRUE;
	args->synchronous = call->copying.synchronous;
	args->source_servers = 0;
	nfs4_change(call, NFS4_COPY, args, &call->result.copy);
	nfs4_step(call, NFS4_COMMIT, NULL, call->copying.verifier);
	nfs4_describe_change(call);
	return NFS4_SEND;
}

static int finish_clone(struct nfs4_call *call, int status)
{
	if (!status) {
		note_modified(call, call->op->range.length);
		return (int)call->op->range.length;
	}
	/* Whatever was in its way, COPY may do without, or will name. */
	nfs4_note_lack(call, NFS_FEATURE_CLONE, status);
	call->copying.retries = call->retries;
	return go_to(call, build_copy);
}

static int build_clone(struct nfs4_call *call)
{
	int rc = begin_range(call, NFS4_STAT_CLONE, finish_clone);

	if (rc)
		return rc;
	nfs4_change(call, NFS4_CLONE, &call->args.copy.range, NULL);
	nfs4_describe_change(call);
	return NFS4_SEND;
}

int nfs4_build_copy(struct nfs4_call *call)
{
	const struct nfs_op *op = call->op;
	const struct nfs_range *range = &op->range;
	bool aligned =
		!((range->offset | range->source_offset) % CLONE_ALIGNMENT);

	call->copying = (struct nfs4_copying){
		.synchronous = range->length < LEAST_OFFLOAD,
	};
	call->end = forget_copy;
	call->build = aligned && nfs_worth_asking(op->fs, NFS_FEATURE_CLONE) ?
			      build_clone :
			      build_copy;
	return call->build(call);
}
