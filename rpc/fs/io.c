// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/io.h"

#include <errno.h>
#include <sys/param.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/first-read.h"

int fs_read_at_once(struct fs_op *op, void *buffer)
{
	if (!op->file->first_read)
		return -ENODATA;
	op->sent = fs_now(op->cache);
	op->result.object.attr.mode = 0;
	return fs_first_read_take(op->inode, &op->file->first_read, buffer,
				  op->io.size, op->io.offset);
}

#define MAX_LOCKED_COPY (16U << 10)
#define BLOCK_SIZE 4096 /* glibc's stride */

void fs_read_send(struct fs_op *op, void *buffer, fs_step_fn next)
{
	fs_op_sent(op, rdmanfs_read(op->file->handle, buffer, op->io.size,
				    op->io.offset, &op->result,
				    fs_op_file_call(op, next)));
}

void fs_read_end(struct fs_op *op)
{
	fs_inode_update(op->inode, &op->result.object, op->sent, FS_SEEN);
}

int fs_write_fit(struct fs_op *op)
{
	uint64_t limit = op->cache->info.max_file_size;

	if (op->io.offset >= limit)
		return -EFBIG;
	op->io.size = MIN(op->io.size, limit - op->io.offset);
	return 0;
}

void fs_write_widen(struct fs_op *op, const char *data)
{
	const struct fs_inode *inode = op->inode;

	op->io.widened = op->io.size == 1 && !*data &&
			 op->io.kind == RDMANFS_WRITE_BUFFERED &&
			 op->io.offset == inode->attr.size + BLOCK_SIZE - 1 &&
			 inode->unsynced_since && !op->file->handle->has_locked;
}

void fs_write_begin(struct fs_op *op)
{
	struct fs_inode *inode = op->inode;

	inode->writes++;
	op->cache->nr_writes++;
	op->io.size_before = inode->attr.size;
	inode->attr.size = MAX(inode->attr.size, op->io.offset + op->io.size);
}

void fs_write_send(struct fs_op *op, const void *data, fs_step_fn next)
{
	static char zeros[BLOCK_SIZE];
	size_t gap = op->io.widened ? BLOCK_SIZE - 1 : 0;

	fs_op_sent(op,
		   rdmanfs_write(op->file->handle, gap ? zeros : data,
				 op->io.size + gap, op->io.offset - gap,
				 op->io.kind, op->io.blind ? NULL : &op->result,
				 fs_op_file_call(op, next)));
}

bool fs_write_at_once(struct fs_op *op, const void *data)
{
	if (op->io.kind != RDMANFS_WRITE_BUFFERED || op->io.widened ||
	    op->io.size > MAX_LOCKED_COPY)
		return false;
	op->sent = fs_now(op->cache);
	return nfs_write_at_once(op->file->handle, data, op->io.size,
				 op->io.offset);
}

void fs_write_end(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->inode;
	uint64_t end = op->io.offset + op->io.size;

	inode->writes--;
	op->cache->nr_writes--;
	inode->modified_at = fs_now(op->cache);
	if (op->io.kind != RDMANFS_WRITE_STABLE) {
		inode->unsynced_since = inode->unsynced_since ?: op->sent;
		inode->written_at = inode->modified_at;
	}
	if (status < 0) {
		if (end > op->io.size_before && inode->attr.size == end)
			inode->attr.size = op->io.size_before;
		fs_inode_outdate(inode);
	} else if (op->io.kind == RDMANFS_WRITE_STABLE) {
		fs_inode_update(inode, &op->result.object, op->sent,
				FS_MODIFIED);
	}
}

static void report_to_fsync(struct fs_op *op, int status)
{
	fs_op_return(
		op, status ?: fs_error_for_fsync(op->inode, &op->file->errors));
}

void fs_fsync(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_need_synced(op, op->inode, report_to_fsync);
}

static void report_to_close(struct fs_op *op, int status)
{
	fs_op_return(
		op, status ?: fs_error_for_close(op->inode, &op->file->errors));
}

void fs_flush(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	if (fs_file_allows(op->file, FS_WRITES))
		fs_need_synced(op, op->inode, report_to_close);
	else
		fs_op_return(op, 0);
}
