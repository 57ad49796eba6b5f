// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/calls/lock.h"

#include <errno.h>
#include <fcntl.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/lock/nlm/nlm.h"
#include "rpc/nfs/write/sync.h"

int nfs_lock_explain(struct rdmanfs *fs, int status)
{
	if (status != -ENOLCK)
		return status;
	if (fs->version == &nfs3_version)
		return nlm_explain(fs);
	return nfs_fail(status, "the server does not give such a lock");
}

void nfs_lock_set_notices(struct rdmanfs *fs,
			  void (*notice)(void *context, const char *text),
			  void *context)
{
	if (fs->version == &nfs3_version)
		nlm_set_notices(fs, notice, context);
}

static void answered(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	if (!status && request->conflict)
		*request->conflict = op->lock;
	nfs_request_finish(op, nfs_lock_explain(op->fs, status));
}

static void synced(struct nfs_op *op, int status)
{
	op->done = answered;
	if (status)
		nfs_request_finish(op, status);
	else
		nfs_op_start(op);
}

/* Writes are stable before the lock that they were made under changes. */
static void start_lock(struct nfs_request *request)
{
	nfs_writeback_sync(request->file->inode->writeback, request, synced);
}

/* A blocking call may have been answered on another thread. */
static int run(struct nfs_request *request,
	       void (*first)(struct nfs_request *request))
{
	struct rdmanfs *fs = request->op.fs;

	return nfs_lock_explain(fs, nfs_request_run(request, first));
}

static int prepare(struct rdmanfs_file *file, enum nfs_proc proc,
		   const struct rdmanfs_lock *lock,
		   const struct rdmanfs_call *call,
		   struct nfs_request **request)
{
	int rc;

	if ((lock->type != F_RDLCK && lock->type != F_WRLCK &&
	     (lock->type != F_UNLCK || proc == NFS_TEST_LOCK)) ||
	    lock->length > UINT64_MAX - lock->offset)
		return -EINVAL;
	rc = nfs_request_on_file(file, proc, NULL, call, request);
	if (rc)
		return rc;
	nfs_request_want_result(*request);
	(*request)->op.lock = *lock;
	(*request)->op.done = answered;
	(*request)->conflict = NULL;
	(*request)->op.waits = false;
	return 0;
}

int rdmanfs_lock(struct rdmanfs_file *file, const struct rdmanfs_lock *lock,
		 unsigned int flags, const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (flags & ~RDMANFS_LOCK_WAIT)
		return -EINVAL;
	rc = prepare(file, NFS_LOCK, lock, call, &request);
	if (rc)
		return rc;
	request->op.waits = flags & RDMANFS_LOCK_WAIT;
	if (lock->type != F_UNLCK)
		file->has_locked = true;
	return run(request, start_lock);
}

int rdmanfs_test_lock(struct rdmanfs_file *file, struct rdmanfs_lock *lock,
		      const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc = prepare(file, NFS_TEST_LOCK, lock, call, &request);

	if (rc)
		return rc;
	request->conflict = lock;
	return run(request, nfs_request_start);
}
