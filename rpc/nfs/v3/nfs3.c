// SPDX-License-Identifier: BSD-3-Clause
/*
 * NFSv3 (RFC 1813): which calls make up each primitive.
 *
 * Most are one call. After each reply, next_call() asks for what a success left
 * out, such as a new object's handle, and other_call() for a stand-in for what
 * the server lacks. JUKEBOX repeats the current call after a delay.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/lock/nlm/nlm.h"
#include "rpc/nfs/v3/acl.h"
#include "rpc/nfs/v3/decode.h"
#include "rpc/nfs/v3/encode.h"
#include "rpc/nfs/v3/mount.h"

#define BIT(n) (1U << (n))

/* What a server's reply cache keeps, because running it twice does harm: these,
 * and WRITE. */
#define UNSAFE_PROCEDURES                                                      \
	(BIT(NFSPROC3_SETATTR) | BIT(NFSPROC3_CREATE) | BIT(NFSPROC3_MKDIR) |  \
	 BIT(NFSPROC3_SYMLINK) | BIT(NFSPROC3_MKNOD) | BIT(NFSPROC3_REMOVE) |  \
	 BIT(NFSPROC3_RMDIR) | BIT(NFSPROC3_RENAME) | BIT(NFSPROC3_LINK))

static const enum nfsproc3 first_calls[NFS_PROC_COUNT] = {
	[NFS_GETATTR] = NFSPROC3_GETATTR,   [NFS_SETATTR] = NFSPROC3_SETATTR,
	[NFS_ACCESS] = NFSPROC3_ACCESS,	    [NFS_LOOKUP] = NFSPROC3_LOOKUP,
	[NFS_READLINK] = NFSPROC3_READLINK, [NFS_MKDIR] = NFSPROC3_MKDIR,
	[NFS_SYMLINK] = NFSPROC3_SYMLINK,   [NFS_MKNOD] = NFSPROC3_MKNOD,
	[NFS_LINK] = NFSPROC3_LINK,	    [NFS_REMOVE] = NFSPROC3_REMOVE,
	[NFS_RMDIR] = NFSPROC3_RMDIR,	    [NFS_RENAME] = NFSPROC3_RENAME,
	[NFS_STATFS] = NFSPROC3_FSSTAT,	    [NFS_LIMITS] = NFSPROC3_FSINFO,
	[NFS_READDIR] = NFSPROC3_READDIR,   [NFS_CREATE] = NFSPROC3_CREATE,
	[NFS_COMMIT] = NFSPROC3_COMMIT,
};

struct nfs3_state {
	struct nlm_client locks; /* first: see nlm_client_of() */
	struct mountd *mountd;
};

static void replied(void *context, int status);

static int send_call(struct nfs_op *op)
{
	const struct nfs3_call *call = op->state;
	struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = call->procedure,
		.flags = nfs_op_call_flags(op),
		.cred = op->cred,
		.encode = nfs3_encode,
		.args = op,
		.decode = nfs3_decode,
		.result = op,
		.reply_max = nfs3_reply_max(op),
		.timeout_ms = op->fs->timeout_ms,
		.stat_index = call->procedure,
		.done = replied,
		.context = op,
	};

	if (UNSAFE_PROCEDURES & BIT(call->procedure))
		request.flags |= RPCRDMA_CALL_UNSAFE;
	if (op->proc == NFS_SETATTR && op->set.which & RDMANFS_SET_SIZE &&
	    nlm_guard(op))
		request.may_send = nlm_may_resize;
	/* An item that is placed directly (RFC 8267 4) */
	if (call->procedure == NFSPROC3_SYMLINK)
		request.send_data = op->make.text;
	return rpcrdma_submit(op->fs->client, &request);
}

/* What is still needed to have a new object's handle and attributes. */
static enum nfsproc3 next_for_object(struct nfs_op *op)
{
	const struct nfs3_call *call = op->state;

	if (!call->found.len)
		return NFSPROC3_LOOKUP;
	if (op->proc == NFS_CREATE && op->make.exclusive && !call->guarded &&
	    (call->procedure == NFSPROC3_CREATE ||
	     call->procedure == NFSPROC3_LOOKUP))
		return NFSPROC3_SETATTR;
	if (!op->result->object.attr.mode)
		return NFSPROC3_GETATTR;
	op->result->fh = call->found;
	return NFSPROC3_NULL;
}

/* The call that follows one that succeeded; NULL for none. */
static enum nfsproc3 next_call(struct nfs_op *op)
{
	const struct nfs3_call *call = op->state;

	switch (op->proc) {
	case NFS_LOOKUP:
	case NFS_CREATE:
	case NFS_MKDIR:
	case NFS_SYMLINK:
	case NFS_MKNOD:
		return next_for_object(op);
	case NFS_LIMITS:
		return call->procedure == NFSPROC3_FSINFO ? NFSPROC3_PATHCONF :
							    NFSPROC3_NULL;
	default:
		return NFSPROC3_NULL;
	}
}

/* The call that stands in for one that the server lacks; NULL for none. */
static enum nfsproc3 other_call(struct nfs_op *op)
{
	struct nfs3_call *call = op->state;

	if (call->procedure == NFSPROC3_READDIRPLUS)
		return NFSPROC3_READDIR;
	if (call->procedure == NFSPROC3_CREATE && op->make.exclusive &&
	    !call->guarded) {
		call->guarded = true;
		return NFSPROC3_CREATE;
	}
	if (call->procedure == NFSPROC3_PATHCONF)
		call->status = NFS3_OK;
	return NFSPROC3_NULL;
}

static void replied(void *context, int status)
{
	struct nfs_op *op = context;
	struct nfs3_call *call = op->state;
	enum nfsproc3 next = NFSPROC3_NULL;

	if (status) {
		nfs_op_complete(op, status);
		return;
	}
	if (call->status == NFS3ERR_JUKEBOX) {
		nfs_op_retry(op);
		return;
	}
	if (call->status == NFS3_OK)
		next = next_call(op);
	else if (call->status == NFS3ERR_NOTSUPP)
		next = other_call(op);
	if (next != NFSPROC3_NULL) {
		call->procedure = next;
		status = send_call(op);
		if (!status)
			return;
	} else {
		status = call->status ? nfs_status_errno(call->status) :
					(int)call->count;
	}
	nfs_op_complete(op, status);
}

static int start(struct nfs_op *op)
{
	struct nfs3_call *call = op->state;

	/* A retry goes on from the call that the server put off. */
	if (op->retries)
		return send_call(op);
	call->procedure = first_calls[op->proc];
	if (op->proc == NFS_READDIR && op->readdir.plus)
		call->procedure = NFSPROC3_READDIRPLUS;
	call->guarded = false;
	call->found.len = 0;
	return send_call(op);
}

static void io_replied(void *context, int status)
{
	struct nfs_op *op = context;
	const struct nfs3_call *call = op->state;

	if (status || call->status != NFS3_OK)
		replied(op, status);
	else
		nfs_op_complete(op, (int)call->count);
}

/* READ and WRITE have paths of their own, on which every instruction counts. */
static int start_read(struct nfs_op *op)
{
	struct nfs3_call *call = op->state;
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = NFSPROC3_READ,
		.cred = op->cred,
		.encode = nfs3_encode_read,
		.args = op,
		.decode = nfs3_decode_read,
		.result = op,
		.recv_data = op->io.buffer,
		.recv_len = op->io.count,
		.reply_max = NFS3_READ_REPLY_BYTES,
		.stat_index = NFSPROC3_READ,
		.done = io_replied,
		.context = op,
		.may_send = nlm_guard(op),
	};

	call->procedure = NFSPROC3_READ;
	return rpcrdma_submit(op->fs->client, &request);
}

static int start_write(struct nfs_op *op)
{
	struct nfs3_call *call = op->state;
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = NFSPROC3_WRITE,
		.flags = RPCRDMA_CALL_UNSAFE | nfs_op_call_flags(op),
		.cred = op->cred,
		.encode = nfs3_encode_write,
		.args = op,
		.decode = nfs3_decode_write,
		.result = op,
		.send_data = op->io.buffer,
		.reply_max = NFS3_WRITE_REPLY_BYTES,
		.timeout_ms = op->fs->timeout_ms,
		.stat_index = NFSPROC3_WRITE,
		.done = io_replied,
		.context = op,
		.may_send = nlm_guard(op),
	};

	call->procedure = NFSPROC3_WRITE;
	return rpcrdma_submit(op->fs->client, &request);
}

static void cancel(struct nfs_op *op)
{
	rpcrdma_cancel(op->fs->client, op);
	nlm_cancel(op);
}

static bool close_at_once(struct rdmanfs_file *file)
{
	(void)file;
	return true;
}

static struct nfs3_state *create_state(struct rdmanfs *fs)
{
	struct nfs3_state *state = calloc(1, sizeof(*state));

	if (state)
		nlm_client_init(&state->locks, fs);
	fs->state = state;
	return state;
}

static int attach(struct rdmanfs *fs, struct nfs_attach *wanted)
{
	struct nfs3_state *state = create_state(fs);
	int rc = state ? nfs3_mount(fs, wanted, &state->mountd) :
			 nfs_fail(-ENOMEM, "out of memory");

	if (!rc)
		nlm_attach(fs);
	return rc;
}

static int inherit(struct rdmanfs *fs)
{
	struct nfs3_state *state = create_state(fs);

	return state ? nfs3_mount_inherit(fs, &state->mountd) : -ENOMEM;
}

static void detach(struct rdmanfs *fs)
{
	struct nfs3_state *state = fs->state;

	nlm_detach(fs);
	nfs3_unmount(fs, state->mountd);
}

static void destroy(struct rdmanfs *fs)
{
	struct nfs3_state *state = fs->state;

	nlm_client_destroy(&state->locks);
	free(state->mountd);
	free(state);
}

static const char *const stat_names[NFS3_STAT_SETACL + 1] = {
	"NULL",	  "GETATTR", "SETATTR",	 "LOOKUP", "ACCESS",  "READLINK",
	"READ",	  "WRITE",   "CREATE",	 "MKDIR",  "SYMLINK", "MKNOD",
	"REMOVE", "RMDIR",   "RENAME",	 "LINK",   "READDIR", "READDIRPLUS",
	"FSSTAT", "FSINFO",  "PATHCONF", "COMMIT", "GETACL",  "SETACL",
};

const struct nfs_version nfs3_version = {
	.number = 3,
	.op_size = MAX(sizeof(struct nfs3_call), sizeof(struct nlm_call)),
	.inode_size = sizeof(struct nlm_inode),
	.stat_names = stat_names,
	.stat_count = NFS3_STAT_SETACL + 1,
	.attach = attach,
	.detach = detach,
	.destroy = destroy,
	.start = {
		[NFS_GETATTR] = start,
		[NFS_SETATTR] = start,
		[NFS_ACCESS] = start,
		[NFS_HAS_ACL] = nfs3_start_has_acl,
		[NFS_GET_POSIX_ACLS] = nfs3_start_get_acls,
		[NFS_SET_POSIX_ACLS] = nfs3_start_set_acls,
		[NFS_LOOKUP] = start,
		[NFS_READLINK] = start,
		[NFS_MKDIR] = start,
		[NFS_SYMLINK] = start,
		[NFS_MKNOD] = start,
		[NFS_LINK] = start,
		[NFS_REMOVE] = start,
		[NFS_RMDIR] = start,
		[NFS_RENAME] = start,
		[NFS_STATFS] = start,
		[NFS_LIMITS] = start,
		[NFS_READDIR] = start,
		[NFS_CREATE] = start,
		[NFS_READ] = start_read,
		[NFS_WRITE] = start_write,
		[NFS_COMMIT] = start,
		[NFS_CLOSE] = nlm_start_close,
		[NFS_LOCK] = nlm_start_lock,
		[NFS_TEST_LOCK] = nlm_start_lock,
	},
	.cancel = cancel,
	.forget = nlm_forget,
	.close_at_once = close_at_once,
	.inherit = inherit,
	.resume = nlm_resume,
};
