// SPDX-License-Identifier: BSD-3-Clause
/*
 * FALLOCATE, COPY_FILE_RANGE and LSEEK. The first two are among the file's
 * WRITEs, so no READ of their range brings old bytes. The kernel writes its
 * pages of the range before it asks, and drops them afterwards.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/ranges.h"
#include "tools/mount/handles.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/ops.h"
#include "tools/mount/transfers.h"
#include "tools/mount/writeback.h"

static struct request *create_for_range(fuse_req_t req, fuse_ino_t id,
					const struct fuse_file_info *fi,
					off_t offset, size_t size)
{
	struct request *rq = request_create_on_file(req, id, fi);

	if (!rq)
		return NULL;
	rq->needs_no_attr = false;
	rq->op.io.offset = (uint64_t)offset;
	rq->op.io.size = size;
	rq->transfer.kernel_offset = (uint64_t)offset;
	return rq;
}

/* False if it has been refused. */
static bool begin_change(struct request *rq)
{
	if (writeback_is_stale(rq)) {
		reply_status(&rq->op, -ESTALE);
		return false;
	}
	transfer_begin(rq, &kernel_of(rq->op.inode)->writes);
	transfers_overtake(rq);
	return true;
}

/* After a failure the kernel keeps its pages and its size, whatever was done.
 */
static void end_change(struct request *rq, int status, uint64_t least_size)
{
	struct fs_inode *inode = rq->op.inode;
	uint64_t size = kernel_of(inode)->safe_size;

	transfer_end(rq);
	if (fs_range_is_untouched(status))
		return;
	kernel_attr_disturbed(inode);
	if (status >= 0 && rq->req) {
		node_set_safe_size(inode, MAX(size, least_size));
		return;
	}
	if (is_written_back(inode))
		kernel_of(inode)->may_be_short |= size < inode->attr.size;
	else
		kernel_size_lost(inode);
	fs_inode_outdate(inode);
	kernel_pages_catch_up(inode);
}

static void reply_allocated(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	bool grows = !(rq->transfer.flags & FALLOC_FL_KEEP_SIZE);

	end_change(rq, status, grows ? op->io.offset + op->io.size : 0);
	reply_status(op, status);
}

static void allocate(struct fs_op *op)
{
	struct request *rq = request_of(op);

	if (begin_change(rq))
		fs_fallocate(op, rq->transfer.flags, reply_allocated);
}

static void op_fallocate(fuse_req_t req, fuse_ino_t id, int mode, off_t offset,
			 off_t length, struct fuse_file_info *fi)
{
	struct request *rq =
		create_for_range(req, id, fi, offset, (size_t)length);

	if (rq)
		rq->transfer.flags = mode;
	request_start(rq, allocate);
}

/*
 * Given EOPNOTSUPP, the kernel copies by itself. That is best too where the
 * server finds the source shorter than the kernel does, whose pages may have
 * the rest; or refuses a reader whose file is open already.
 */
static void reply_copied(struct fs_op *op, int count)
{
	struct request *rq = request_of(op);

	if (!count || count == -EINVAL || count == -EACCES)
		count = -EOPNOTSUPP;
	end_change(rq, count, op->io.offset + (size_t)MAX(count, 0));
	if (count > 0 && rq->req)
		fuse_reply_write(request_claim(rq), (size_t)count);
	reply_status(op, count);
}

/*
 * The kernel drops the pages at both ends whole, and with them what a mapping
 * has stored beside the range meanwhile. It must copy such parts by itself.
 */
static size_t size_for_server(const struct fs_op *op)
{
	uint64_t page = (uint64_t)getpagesize();
	uint64_t size =
		MAX(op->inode->attr.size, kernel_of(op->inode)->safe_size);

	if (!fs_file_for(op->inode, FS_READS | FS_WRITES))
		return op->io.size;
	if (op->io.offset % page && op->io.offset - op->io.offset % page < size)
		return 0;
	return op->io.offset + op->io.size >= size ?
		       op->io.size :
		       op->io.size - op->io.size % page;
}

static void copy_range(struct fs_op *op)
{
	struct request *rq = request_of(op);

	op->io.size = size_for_server(op);
	if (is_written_back(op->other) &&
	    kernel_file_of(op->source)->node != node_id(op->other))
		reply_status(op, -ESTALE);
	else if (begin_change(rq))
		fs_copy_range(op, reply_copied);
}

static void op_copy_file_range(fuse_req_t req, fuse_ino_t from,
			       off_t from_offset,
			       struct fuse_file_info *from_fi, fuse_ino_t to,
			       off_t to_offset, struct fuse_file_info *to_fi,
			       size_t size, int flags)
{
	struct fs_file *source =
		file_of_handle(fuse_req_userdata(req), from_fi->fh);
	struct request *rq;

	(void)from, (void)flags;
	if (!source) {
		fuse_reply_err(req, ESTALE);
		return;
	}
	rq = create_for_range(req, to, to_fi, to_offset, size);
	if (!rq)
		return;
	rq->op.source = fs_file_get(source);
	rq->op.other = fs_inode_get(source->inode);
	rq->op.io.source_offset = (uint64_t)from_offset;
	request_start(rq, copy_range);
}

static void reply_offset(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	if (!status && rq->req)
		fuse_reply_lseek(request_claim(rq), (off_t)op->io.offset);
	reply_status(op, status);
}

static void seek_on_server(struct fs_op *op, int status)
{
	if (status)
		reply_status(op, status);
	else
		fs_seek(op, reply_offset);
}

/* The kernel does not write its pages first, and they would look like holes. */
static void seek(struct fs_op *op)
{
	if (writeback_is_stale(request_of(op)))
		reply_status(op, -ESTALE);
	else
		need_mappings_written(op, seek_on_server);
}

static void op_lseek(fuse_req_t req, fuse_ino_t id, off_t offset, int whence,
		     struct fuse_file_info *fi)
{
	struct request *rq = create_for_range(req, id, fi, offset, 0);

	if (rq)
		rq->op.io.whence = whence;
	request_start(rq, seek);
}

void add_range_ops(struct fuse_lowlevel_ops *ops)
{
	ops->fallocate = op_fallocate;
	ops->copy_file_range = op_copy_file_range;
	ops->lseek = op_lseek;
}
