// SPDX-License-Identifier: BSD-3-Clause
/*
 * An open is OPEN or CREATE and then, for O_TRUNC, a change of size in its turn
 * among the inode's writes. If that fails, the open ends as a close does.
 *
 * A close syncs, then waits for the file's users to go, which are its requests
 * and its unsettled writes, and only then sends CLOSE.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "rpc/nfs/calls/cached.h"
#include "rpc/nfs/write/alter.h"
#include "rpc/nfs/write/sync.h"

/* Flags that callers pass by habit, and that change nothing here. */
#define HARMLESS_FLAGS (O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_DIRECT)

/* A version with no such primitive has nothing to tell the server. */
static void start_optional(struct nfs_op *op)
{
	if (op->fs->version->start[op->proc])
		nfs_op_start(op);
	else
		nfs_op_complete_later(op, 0);
}

/* Closing */

static void closed(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	nfs_file_destroy(request->open.file);
	nfs_request_finish(op, request->open.error ?: status);
}

static void unused(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	(void)status;
	nfs_op_set_file(op, request->open.file);
	op->proc = NFS_CLOSE;
	op->done = closed;
	if (!op->fs->version->start[NFS_CLOSE]) {
		closed(op, 0);
		return;
	}
	nfs_request_want_result(request);
	nfs_op_start(op);
}

static void await_users(struct nfs_request *request)
{
	request->op.done = unused;
	request->open.file->closer = &request->op;
	nfs_file_put(request->open.file);
}

static void synced(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	if (request->open.file->access != O_RDONLY)
		request->open.error =
			nfs_writeback_take_error(request->open.file) ?: status;
	await_users(request);
}

static void start_close(struct nfs_request *request)
{
	struct rdmanfs_file *file = request->open.file;

	nfs_file_unpublish(file);
	/* Writes through other opens may rely on a reader's locks. */
	if (file->access == O_RDONLY && !file->has_locked)
		await_users(request);
	else
		nfs_writeback_sync(file->inode->writeback, request, synced);
}

int rdmanfs_close(struct rdmanfs_file *file, const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (!file)
		return -EBADF;
	rc = nfs_request_create(file->fs, NFS_CLOSE, NULL, call, &request);
	if (rc)
		return rc;
	request->open.file = file;
	request->open.error = 0;
	return nfs_request_run(request, start_close);
}

bool nfs_close_at_once(struct rdmanfs_file *file)
{
	const struct nfs_version *version = file->fs->version;
	bool writes = file->access != O_RDONLY;

	if (file->users != 1 || file->has_locked ||
	    (writes && nfs_inode_dirty(file->inode)) ||
	    (version->close_at_once ? !version->close_at_once(file) :
				      !!version->start[NFS_CLOSE]))
		return false;
	if (writes)
		nfs_writeback_take_error(file);
	nfs_file_unpublish(file);
	nfs_file_destroy(file);
	return true;
}

/* Opening */

/* The server has the file open. */
static void end_open(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct rdmanfs_file *file = request->open.file;

	if (status) {
		request->open.error = status;
		nfs_request_forbid_cancel(request);
		await_users(request);
		return;
	}
	nfs_file_publish(file);
	*request->open.out = file;
	nfs_request_finish(op, 0);
}

static void truncated(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct rdmanfs_result *result = &request->result;

	/* The open's result was put aside, since a retry clears op->result. */
	if (op->result->object.attr.mode)
		result->object = op->result->object;
	result->object.attr.size = 0;
	free(op->result);
	op->result = result;
	end_open(op, status);
}

static void truncate_opened(struct nfs_request *request)
{
	struct rdmanfs_file *file = request->open.file;
	struct nfs_op *op = &request->op;

	op->result = calloc(1, sizeof(*op->result));
	if (!op->result) {
		end_open(op, -ENOMEM);
		return;
	}
	nfs_op_set_file(op, file);
	if (file->access == O_RDONLY)
		op->file = NULL; /* its rights do not reach */
	op->proc = NFS_SETATTR;
	op->set.attr.size = 0;
	op->set.which = RDMANFS_SET_SIZE | RDMANFS_SET_MTIME_NOW;
	op->done = truncated;
	request->inode = nfs_inode_get(file->inode);
	nfs_writeback_resize(file->inode->writeback, request);
}

/* NFSv3's CREATE succeeds on whatever has the name. */
static int check_type(uint32_t mode)
{
	if (S_ISREG(mode))
		return 0;
	return S_ISDIR(mode) ? -EISDIR : -EEXIST;
}

/* A CREATE truncates too, but not in its turn among our own writes. */
static bool needs_truncation(struct nfs_request *request)
{
	return request->open.truncate &&
	       (request->op.proc != NFS_CREATE ||
		request->result.object.attr.size ||
		nfs_writeback_used(request->open.file->inode->writeback));
}

static void opened(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct rdmanfs_file *file = request->open.file;
	struct rdmanfs_attr *attr = &request->result.object.attr;
	bool by_name = op->proc != NFS_OPEN;

	if (!status && by_name)
		status = nfs_file_bind(file, &op->result->fh);
	if (status) {
		nfs_file_destroy(file);
		nfs_request_finish(op, status);
		return;
	}
	nfs_writeback_skip_old_errors(file);
	nfs_writeback_fix_size(file->inode->writeback, attr);
	if (by_name)
		status = check_type(attr->mode);
	if (!status && needs_truncation(request))
		truncate_opened(request);
	else
		end_open(op, status);
}

static void start_open(struct nfs_request *request)
{
	request->op.done = opened;
	start_optional(&request->op);
}

static int run_open(struct nfs_request *request, int flags, bool cached,
		    struct rdmanfs_file **out)
{
	struct nfs_op *op = &request->op;
	struct rdmanfs_file *file;

	file = nfs_file_create(op->fs, flags & O_ACCMODE, op->cred);
	if (!file || (op->proc == NFS_OPEN && nfs_file_bind(file, op->fh))) {
		if (file)
			nfs_file_destroy(file);
		nfs_request_put(request);
		return -ENOMEM;
	}
	file->cached = cached;
	op->file = file;
	request->open.file = file;
	request->open.out = out;
	request->open.truncate = flags & O_TRUNC;
	return nfs_request_run(request, start_open);
}

static int check_flags(int flags, int extra)
{
	int known = O_ACCMODE | O_TRUNC | HARMLESS_FLAGS | extra;

	return (flags & ~known) || (flags & O_ACCMODE) == O_ACCMODE ? -EINVAL :
								      0;
}

static int open_handle(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		       int flags, struct nfs_open_extras *extras,
		       struct rdmanfs_file **file,
		       struct rdmanfs_result *result,
		       const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	rc = check_flags(flags, 0) ?:
		     nfs_request_on_handle(fs, NFS_OPEN, fh, result, call,
					   &request);
	if (rc)
		return rc;
	if (!result)
		request->op.result = NULL;
	request->op.extras = extras;
	return run_open(request, flags, extras, file);
}

int rdmanfs_open(struct rdmanfs *fs, const struct rdmanfs_fh *fh, int flags,
		 struct rdmanfs_file **file, struct rdmanfs_result *result,
		 const struct rdmanfs_call *call)
{
	return open_handle(fs, fh, flags, NULL, file, result, call);
}

int nfs_open_cached(struct rdmanfs *fs, const struct rdmanfs_fh *fh, int flags,
		    struct nfs_open_extras *extras, struct rdmanfs_file **file,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call)
{
	return open_handle(fs, fh, flags, extras, file, result, call);
}

int nfs_open_name_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
			 const char *name, struct nfs_open_extras *extras,
			 struct rdmanfs_file **file,
			 struct rdmanfs_result *result,
			 const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (!fs->version->start[NFS_OPEN_NAME])
		return -EOPNOTSUPP;
	rc = nfs_request_on_name(fs, NFS_OPEN_NAME, dir, name, result, call,
				 &request);
	if (rc)
		return rc;
	request->op.extras = extras;
	return run_open(request, O_RDONLY, true, file);
}

struct rdmanfs_file *nfs_open_delegated(struct nfs_inode *inode, int access,
					const struct rpcrdma_cred *cred)
{
	struct rdmanfs_file *file = nfs_file_create(inode->fs, access, cred);
	struct rdmanfs_fh fh;

	if (!file)
		return NULL;
	file->cached = true;
	if (nfs_file_bind(file, nfs_inode_handle(inode, &fh)) ||
	    file->inode != inode || !inode->fs->version->open_at_once(file)) {
		nfs_file_destroy(file);
		return NULL;
	}
	nfs_writeback_skip_old_errors(file);
	nfs_file_publish(file);
	return file;
}

static int open_name(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		     const char *name, int flags, uint32_t mode, uint32_t umask,
		     bool cached, struct rdmanfs_file **file,
		     struct rdmanfs_result *result,
		     const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	rc = check_flags(flags, O_CREAT | O_EXCL) ?:
		     nfs_request_on_name(fs, NFS_CREATE, dir, name, result,
					 call, &request);
	if (rc)
		return rc;
	nfs_op_set_mode(&request->op, mode & ALLPERMS, umask);
	request->op.make.exclusive = flags & O_EXCL;
	request->op.make.truncate = (flags & (O_TRUNC | O_EXCL)) == O_TRUNC &&
				    (flags & O_ACCMODE) != O_RDONLY;
	return run_open(request, flags, cached, file);
}

int rdmanfs_create(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, int flags, uint32_t mode,
		   struct rdmanfs_file **file, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call)
{
	return open_name(fs, dir, name, flags, mode, 0, false, file, result,
			 call);
}

int nfs_create_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		      const char *name, int flags, uint32_t mode,
		      uint32_t umask, struct rdmanfs_file **file,
		      struct rdmanfs_result *result,
		      const struct rdmanfs_call *call)
{
	return open_name(fs, dir, name, flags, mode, umask, true, file, result,
			 call);
}
