// SPDX-License-Identifier: BSD-3-Clause
/* Space, holes and copies. No walk comes first, so op->io takes the arguments.
 */
#include "rpc/fs/ranges.h"

#include <errno.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/path/request.h"

static void start_fallocate(struct fs_op *op, int status)
{
	(void)status;
	fs_fallocate(op, path_request_of(op)->flags, path_finish);
}

int rdmanfs_fs_fallocate(struct rdmanfs_fs_file *file, int mode,
			 uint64_t offset, uint64_t length,
			 const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_on_file(file, false, call, &request);

	if (rc)
		return rc;
	if (!length || length > INT64_MAX || offset > INT64_MAX)
		return path_discard(request, -EINVAL);
	if (offset + length > request->op.cache->info.max_file_size)
		return path_discard(request, -EFBIG);
	request->flags = mode;
	request->op.io.offset = offset;
	request->op.io.size = length;
	return path_run(request, start_fallocate);
}

static void sought(struct fs_op *op, int status)
{
	if (!status)
		*path_request_of(op)->found = op->io.offset;
	path_finish(op, status);
}

static void start_seek(struct fs_op *op, int status)
{
	(void)status;
	fs_seek(op, sought);
}

int rdmanfs_fs_lseek(struct rdmanfs_fs_file *file, uint64_t offset, int whence,
		     uint64_t *found, const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_on_file(file, false, call, &request);

	if (rc)
		return rc;
	if (whence != SEEK_DATA && whence != SEEK_HOLE)
		return path_discard(request, -EINVAL);
	if (offset > INT64_MAX)
		return path_discard(request, -ENXIO);
	request->found = found;
	request->op.io.offset = offset;
	request->op.io.whence = whence;
	return path_run(request, start_seek);
}

static void start_copy(struct fs_op *op, int status)
{
	(void)status;
	fs_copy_range(op, path_finish);
}

int rdmanfs_fs_copy_file_range(struct rdmanfs_fs_file *from,
			       uint64_t from_offset, struct rdmanfs_fs_file *to,
			       uint64_t to_offset, size_t count,
			       const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	struct fs_op *op;
	int rc = path_request_on_file(to, false, call, &request);

	if (rc)
		return rc;
	op = &request->op;
	if (!from)
		return path_discard(request, -EBADF);
	if (from->file->inode->cache != op->cache)
		return path_discard(request, -EXDEV);
	if (from_offset > INT64_MAX || to_offset > INT64_MAX)
		return path_discard(request, -EINVAL);
	from->users++;
	request->source = from;
	op->source = fs_file_get(from->file);
	op->other = fs_inode_get(op->source->inode);
	op->io.source_offset = from_offset;
	op->io.offset = to_offset;
	op->io.size = MIN(count, INT_MAX);
	return path_run(request, start_copy);
}
