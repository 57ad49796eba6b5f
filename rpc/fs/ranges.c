// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/ranges.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/revalidate.h"

bool fs_has_ranges(const struct fs_cache *cache)
{
	return nfs_version_has(cache->fs, NFS_FEATURE_SEEK);
}

bool fs_range_is_untouched(int status)
{
	return status == -EOPNOTSUPP || status == -EXDEV || status == -EBADF;
}

/* It counts as a write, so that what it does is not taken for another's. */
static const struct rdmanfs_call *begin_change(struct fs_op *op,
					       fs_step_fn next)
{
	op->inode->writes++;
	return fs_op_file_call(op, next);
}

static void end_change(struct fs_op *op, int status, uint64_t least_size)
{
	struct fs_inode *inode = op->inode;

	inode->writes--;
	if (!fs_range_is_untouched(status))
		inode->modified_at = fs_now(op->cache);
	if (status >= 0) {
		inode->attr.size = MAX(inode->attr.size, least_size);
		fs_inode_update(inode, &op->result.object, op->sent,
				FS_MODIFIED);
	} else if (!fs_range_is_untouched(status)) {
		fs_inode_outdate(inode);
	}
	fs_op_return(op, status);
}

static void allocated(struct fs_op *op, int status)
{
	end_change(op, status, op->io.offset + op->io.size);
}

static void deallocated(struct fs_op *op, int status)
{
	end_change(op, status, 0);
}

void fs_fallocate(struct fs_op *op, int mode, fs_step_fn next)
{
	struct rdmanfs_file *file = op->file->handle;

	fs_op_push(op, next);
	if (!fs_file_allows(op->file, FS_WRITES))
		fs_op_return(op, -EBADF);
	else if (!mode)
		fs_op_sent(op, rdmanfs_allocate(file, op->io.offset,
						op->io.size, &op->result,
						begin_change(op, allocated)));
	else if (mode == (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE))
		fs_op_sent(op,
			   rdmanfs_deallocate(file, op->io.offset, op->io.size,
					      &op->result,
					      begin_change(op, deallocated)));
	else
		fs_op_return(op, -EOPNOTSUPP);
}

static void copied(struct fs_op *op, int count)
{
	end_change(op, count, count > 0 ? op->io.offset + (size_t)count : 0);
}

static size_t left_in_source(const struct fs_op *op)
{
	uint64_t size = op->other->attr.size;

	return MIN(op->io.size, size - MIN(size, op->io.source_offset));
}

static void send_copy(struct fs_op *op, int status)
{
	if (status || !left_in_source(op))
		fs_op_return(op, status);
	else
		fs_op_sent(op,
			   rdmanfs_copy(op->source->handle,
					op->io.source_offset, op->file->handle,
					op->io.offset, left_in_source(op),
					&op->result, begin_change(op, copied)));
}

void fs_copy_range(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	if (!fs_file_allows(op->file, FS_WRITES) ||
	    !fs_file_allows(op->source, FS_READS))
		fs_op_return(op, -EBADF);
	else if (left_in_source(op) < op->io.size)
		fs_need_attr(op, op->other, send_copy);
	else
		send_copy(op, 0);
}

/* As lseek(2) allows, the whole file is data. */
static void seek_by_size(struct fs_op *op, int status)
{
	uint64_t size = op->inode->attr.size;

	if (!status && op->io.offset >= size)
		status = -ENXIO;
	if (!status && op->io.whence == SEEK_HOLE)
		op->io.offset = size;
	fs_op_return(op, status);
}

static void sought(struct fs_op *op, int status)
{
	if (status == -EOPNOTSUPP)
		fs_need_attr(op, op->inode, seek_by_size);
	else
		fs_op_return(op, status);
}

void fs_seek(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_op_sent(op,
		   rdmanfs_seek(op->file->handle, op->io.offset, op->io.whence,
				&op->io.offset, fs_op_file_call(op, sought)));
}
