/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A request is one call of a public function, from submission to its callback.
 * It goes through steps, each of which sets op.done to the next. No step fails
 * by returning: the caller's callback must not run inside the submission.
 *
 * Lock order: the pool's, then an inode's write-back lock or a version's own,
 * then librpcrdma's. No lock is taken inside fs->lock.
 */
#ifndef RPC_NFS_REQUEST_H
#define RPC_NFS_REQUEST_H

#include <errno.h>
#include <stddef.h>
#include <urcu/compiler.h>

#include "rpc/nfs/core/inherited.h"
#include "rpc/nfs/core/ops.h"
#include "rpc/sized.h"

/* The most RPCs that one read or write has in flight. */
#define NFS_MAX_PARALLEL_RPCS 16

struct nfs_read {
	char *buffer;
	uint64_t start;
	uint64_t end;
	/* The file is at least this long, whatever the server says. */
	uint64_t known_size;
	struct nfs_request *parent; /* of a part */
	/* Its parts share the rest. */
	atomic_uint_least64_t next;
	atomic_uint_least64_t eof_at;
	atomic_uint parts;
	atomic_int error;
	atomic_bool has_attr;
};

struct nfs_request {
	struct nfs_op op;
	struct nfs_shard *shard;
	/* These four: under the shard's lock */
	struct cds_list_head link;
	struct nfs_request *next_idle;
	const void *cancel_key;
	bool cancellable; /* never while it is idle */

	rdmanfs_done_fn done;
	void *context;
	struct rdmanfs_result *user_result; /* gets a copy of "result" */
	/* References; the file's lasts until the callback has returned. */
	struct rdmanfs_file *file;
	struct shared_ref *file_ref; /* NULL if it has one to itself */
	struct nfs_inode *inode;
	nfs_done_fn after_change; /* for nfs_request_start_after_writes() */

	/* For write/direct.c; it outlasts the call, and is freed with this. */
	struct nfs_write *own_write;

	/* While it waits for writes; under their lock */
	_Atomic(struct nfs_writeback *) waits_on;
	struct cds_list_head wait_link;
	uint64_t wait_for;

	union {
		struct nfs_read read;
		struct {
			struct nfs_write *lent;
			struct nfs_write *answered;
			void (*release)(void *context);
			void *context;
		} write;
		struct {
			struct nfs_write *write;
			nfs_done_fn next;
		} alter;
		struct {
			void *value; /* the caller's, or our copy of it */
			size_t size;
			void *fetched;
		} xattr;
		uint64_t *found;
		struct rdmanfs_statfs *statfs;
		struct nfs_limits *limits;
		struct nfs_whole_walk *walk;
		struct {
			char *text;
			size_t size;
		} readlink;
		struct {
			struct rdmanfs_cursor *cursor;
			struct rdmanfs_listing **listing;
		} readdir;
		struct rdmanfs_lock *conflict;
	};

	/* An open or a close, which may go through a resize */
	struct {
		struct rdmanfs_file *file;
		struct rdmanfs_file **out;
		bool truncate;
		int error;
	} open;

	/* Copies of the arguments, and the result in its current size */
	struct rpcrdma_cred cred;
	struct rdmanfs_fh fh;
	struct rdmanfs_fh to_dir;
	char name[RDMANFS_MAX_NAME + 1];
	char to_name[RDMANFS_MAX_NAME + 1];
	struct rdmanfs_result result;
	max_align_t state[];
};

static inline struct nfs_request *nfs_request_of(struct nfs_op *op)
{
	return caa_container_of(op, struct nfs_request, op);
}

/* A caller's "call", which may be NULL, in our own size; NULL if it is bad. */
static inline const struct rdmanfs_call *
nfs_call_input(const struct rdmanfs_call *call, struct rdmanfs_call *room)
{
	static const struct rdmanfs_call defaults = { .size = sizeof(*call) };

	return call ? sized_input(call, FIRST_CALL_SIZE, room, sizeof(*room)) :
		      &defaults;
}

/* What every public function refuses. "call" is from nfs_call_input(). */
static inline int nfs_call_check(const struct rdmanfs *fs, enum nfs_proc proc,
				 const struct rdmanfs_result *result,
				 const struct rdmanfs_call *call)
{
	if (nfs_is_inherited(fs))
		return nfs_refuse_inherited();
	if (result && result->size < FIRST_RESULT_SIZE)
		return -EINVAL;
	if (!call->done && rpcrdma_in_callback())
		return -EDEADLK;
	if (fs->stopped && proc != NFS_CLOSE && proc != NFS_COMMIT)
		return -ESHUTDOWN;
	return 0;
}

int nfs_pool_create(struct rdmanfs *fs);
void nfs_pool_destroy(struct rdmanfs *fs);
/* From now on only syncs and closes are accepted. Cancels the rest. */
void nfs_pool_stop(struct rdmanfs *fs);
bool nfs_pool_idle(struct rdmanfs *fs);

/*
 * Checks what every public function takes. op.result is set only if there is a
 * result to fill. The request goes to nfs_request_run() or nfs_request_put().
 */
int nfs_request_create(struct rdmanfs *fs, enum nfs_proc proc,
		       struct rdmanfs_result *result,
		       const struct rdmanfs_call *call,
		       struct nfs_request **request);
/* The same, with a copy of the handle and the credential, and a result. */
int nfs_request_on_handle(struct rdmanfs *fs, enum nfs_proc proc,
			  const struct rdmanfs_fh *fh,
			  struct rdmanfs_result *result,
			  const struct rdmanfs_call *call,
			  struct nfs_request **request);
/* The same, with a name in that directory. */
int nfs_request_on_name(struct rdmanfs *fs, enum nfs_proc proc,
			const struct rdmanfs_fh *dir, const char *name,
			struct rdmanfs_result *result,
			const struct rdmanfs_call *call,
			struct nfs_request **request);
/* As nfs_request_create(), holding the file. */
int nfs_request_on_file(struct rdmanfs_file *file, enum nfs_proc proc,
			struct rdmanfs_result *result,
			const struct rdmanfs_call *call,
			struct nfs_request **request);
/* A request that holds the file, with nothing checked; NULL without memory. */
struct nfs_request *nfs_request_take(struct rdmanfs_file *file,
				     enum nfs_proc proc,
				     const struct rdmanfs_call *call);
/* A part of a request on a file, which is cancelled with it; or NULL. */
struct nfs_request *nfs_request_part(struct nfs_request *parent);
void nfs_request_put(struct nfs_request *request);

void nfs_request_want_result(struct nfs_request *request);
/* The steps that are left run even if the request is, or was, cancelled. */
void nfs_request_forbid_cancel(struct nfs_request *request);

static inline bool nfs_handle_valid(const struct rdmanfs_fh *fh)
{
	return fh && fh->len && fh->len <= RDMANFS_MAX_HANDLE;
}

/*
 * nfs_request_on_file() for a read or a write, with "call" in our own size. No
 * argument can be in the result, so one of our size needs no copy.
 */
static inline int nfs_request_for_io(struct rdmanfs_file *file,
				     enum nfs_proc proc,
				     struct rdmanfs_result *result,
				     const struct rdmanfs_call *call,
				     struct nfs_request **request)
{
	int rc = nfs_call_check(file->fs, proc, result, call);

	if (rc)
		return rc;
	*request = nfs_request_take(file, proc, call);
	if (!*request)
		return -ENOMEM;
	if (result && result->size == sizeof(*result)) {
		(*request)->op.result = result;
		nfs_result_clear(result);
	} else if (result) {
		(*request)->user_result = result;
		nfs_request_want_result(*request);
	}
	return 0;
}

int nfs_request_run_blocking(struct nfs_request *request,
			     void (*first)(struct nfs_request *request));

/* Takes the first step, and waits for the last unless there is a callback. */
static inline int nfs_request_run(struct nfs_request *request,
				  void (*first)(struct nfs_request *request))
{
	if (!request->done)
		return nfs_request_run_blocking(request, first);
	first(request);
	return 0;
}

/* Runs the callback of a request that its last step will put afterwards. */
static inline void nfs_request_report(const struct nfs_request *request,
				      int status)
{
	if (request->user_result)
		sized_copy_out(request->user_result, &request->result,
			       sizeof(request->result));
	request->done(request->context, status);
}

/* A first step: starts the primitive, which ends in op.done. */
void nfs_request_start(struct nfs_request *request);
/* The same, or -EOPNOTSUPP if it is not worth asking for. */
void nfs_request_start_if(struct nfs_request *request, bool worth_asking);
/* The last step, and op.done to begin with. */
void nfs_request_finish(struct nfs_op *op, int status);
/* The same, with unwritten data counted in the object's size. */
void nfs_request_finish_with_attr(struct nfs_op *op, int status);
/*
 * A first step, for a change to op.fh that a write sent again would undo, or be
 * refused by: the primitive starts once earlier writes are stable, and its
 * result spans them. It ends in "next".
 */
void nfs_request_start_after_writes(struct nfs_request *request,
				    nfs_done_fn next);

#endif
