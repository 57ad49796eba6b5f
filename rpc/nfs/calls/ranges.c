// SPDX-License-Identifier: BSD-3-Clause
/* Space, holes and copies (RFC 7862), in step with the files' writes. */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/alter.h"
#include "rpc/nfs/write/sync.h"

/* A count must fit the status, and the next copy should stay aligned. */
#define MAX_COPY (1U << 30)

static int check_range(const struct rdmanfs *fs, uint64_t offset,
		       uint64_t length)
{
	uint64_t limit = fs->limits.max_file_size;

	if (!length)
		return -EINVAL;
	return offset > limit || length > limit - offset ? -EFBIG : 0;
}

static int request_to_alter(struct rdmanfs_file *file, enum nfs_proc proc,
			    uint64_t offset, uint64_t length,
			    struct rdmanfs_result *result,
			    const struct rdmanfs_call *call,
			    struct nfs_request **request)
{
	int rc = check_range(file->fs, offset, length) ?:
			 nfs_request_on_file(file, proc, result, call, request);

	if (rc)
		return rc;
	nfs_request_want_result(*request);
	(*request)->inode = nfs_inode_get(file->inode);
	(*request)->op.range =
		(struct nfs_range){ .offset = offset, .length = length };
	(*request)->op.done = nfs_request_finish_with_attr;
	return 0;
}

static void take_turn(struct nfs_request *request)
{
	nfs_writeback_alter(request->inode->writeback, request);
}

static int change_space(struct rdmanfs_file *file, enum nfs_proc proc,
			enum nfs_feature feature, uint64_t offset,
			uint64_t length, struct rdmanfs_result *result,
			const struct rdmanfs_call *call)
{
	struct nfs_request *request;

	if (file->access == O_RDONLY)
		return -EBADF;
	if (!nfs_worth_asking(file->fs, feature))
		return -EOPNOTSUPP;
	return request_to_alter(file, proc, offset, length, result, call, &request) ?:
		       nfs_request_run(request, take_turn);
}

int rdmanfs_allocate(struct rdmanfs_file *file, uint64_t offset,
		     uint64_t length, struct rdmanfs_result *result,
		     const struct rdmanfs_call *call)
{
	return change_space(file, NFS_ALLOCATE, NFS_FEATURE_ALLOCATE, offset,
			    length, result, call);
}

int rdmanfs_deallocate(struct rdmanfs_file *file, uint64_t offset,
		       uint64_t length, struct rdmanfs_result *result,
		       const struct rdmanfs_call *call)
{
	return change_space(file, NFS_DEALLOCATE, NFS_FEATURE_DEALLOCATE,
			    offset, length, result, call);
}

/*
 * The server is to look at these bytes, and at the size. Writes that it has
 * only answered will not do: it may have lost them since.
 */
static void after_writes_from(struct nfs_request *request,
			      const struct rdmanfs_file *file, uint64_t offset,
			      nfs_done_fn next)
{
	struct nfs_writeback *wb = file->inode->writeback;
	bool unstable;

	pthread_mutex_lock(&wb->lock);
	unstable = nfs_writeback_may_be_unstable_locked(wb, offset, UINT64_MAX);
	pthread_mutex_unlock(&wb->lock);
	if (unstable)
		nfs_writeback_sync(wb, request, next);
	else
		next(&request->op, 0);
}

static void sought(struct nfs_op *op, int status)
{
	if (!status)
		*nfs_request_of(op)->found = op->range.offset;
	nfs_request_finish(op, status);
}

static void send_seek(struct nfs_op *op, int status)
{
	op->done = sought;
	if (status)
		sought(op, status);
	else
		nfs_op_start(op);
}

static void start_seek(struct nfs_request *request)
{
	after_writes_from(request, request->file, request->op.range.offset,
			  send_seek);
}

int rdmanfs_seek(struct rdmanfs_file *file, uint64_t offset, int whence,
		 uint64_t *found, const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (whence != SEEK_DATA && whence != SEEK_HOLE)
		return -EINVAL;
	if (!nfs_worth_asking(file->fs, NFS_FEATURE_SEEK))
		return -EOPNOTSUPP;
	if (offset > INT64_MAX)
		return -ENXIO;
	rc = nfs_request_on_file(file, NFS_SEEK, NULL, call, &request);
	if (rc)
		return rc;
	request->op.range =
		(struct nfs_range){ .offset = offset, .whence = whence };
	request->found = found;
	return nfs_request_run(request, start_seek);
}

static void copied(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct rdmanfs_file *source = op->source;

	if (status >= 0)
		nfs_writeback_fix_size(request->inode->writeback,
				       &op->result->object.attr);
	nfs_request_finish(op, status);
	nfs_file_put(source);
}

static void source_is_stable(struct nfs_op *op, int status)
{
	op->done = copied;
	if (status)
		copied(op, status);
	else
		take_turn(nfs_request_of(op));
}

static void start_copy(struct nfs_request *request)
{
	after_writes_from(request, request->op.source,
			  request->op.range.source_offset, source_is_stable);
}

int rdmanfs_copy(struct rdmanfs_file *from, uint64_t from_offset,
		 struct rdmanfs_file *to, uint64_t to_offset, size_t count,
		 struct rdmanfs_result *result, const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (from->access == O_WRONLY || to->access == O_RDONLY)
		return -EBADF;
	if (!nfs_worth_asking(to->fs, NFS_FEATURE_COPY) &&
	    !nfs_worth_asking(to->fs, NFS_FEATURE_CLONE))
		return -EOPNOTSUPP;
	/* A call has one credential, and COPY needs two files (15.2.3). */
	if (from->fs != to->fs || from->inode == to->inode ||
	    from->cred.uid != to->cred.uid)
		return -EXDEV;
	if (from_offset > INT64_MAX)
		return -EINVAL;
	rc = request_to_alter(to, NFS_COPY, to_offset, MIN(count, MAX_COPY),
			      result, call, &request);
	if (rc)
		return rc;
	request->op.source = nfs_file_get(from);
	request->op.range.source_offset = from_offset;
	return nfs_request_run(request, start_copy);
}
