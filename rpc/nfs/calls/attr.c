// SPDX-License-Identifier: BSD-3-Clause
/* Getting and setting attributes, in step with the file's writes. */
#include <errno.h>
#include <fcntl.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/alter.h"
#include "rpc/nfs/write/sync.h"
#include "rpc/sized.h"

#define SET_ANY ((RDMANFS_SET_MTIME_NOW << 1) - 1)
#define NSEC_PER_SEC 1000000000U

void nfs_request_finish_with_attr(struct nfs_op *op, int status)
{
	struct nfs_inode *inode = nfs_request_of(op)->inode;
	struct rdmanfs_result *result = op->result;

	nfs_support_note_object(op->fs, &result->object.attr);
	if (!status && inode)
		nfs_writeback_fix_size(inode->writeback, &result->object.attr);
	else if (!status)
		nfs_writeback_fix_size_of(op->fs,
					  result->fh.len ? &result->fh : op->fh,
					  &result->object.attr);
	nfs_request_finish(op, status);
}

static void send_getattr(struct nfs_op *op, int status)
{
	op->done = nfs_request_finish_with_attr;
	if (status)
		nfs_request_finish(op, status);
	else
		nfs_op_start(op);
}

static void start_getattr(struct nfs_request *request)
{
	struct nfs_op *op = &request->op;

	if (op->fs->early_writes)
		request->inode = nfs_inode_find(op->fs, op->fh);
	if (request->inode && request->inode->writeback->early_writes)
		nfs_writeback_flush(request->inode->writeback, request,
				    send_getattr);
	else
		send_getattr(op, 0);
}

int rdmanfs_getattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call)
{
	struct nfs_request *request;

	return nfs_request_on_handle(fs, NFS_GETATTR, fh, result, call, &request) ?:
		       nfs_request_run(request, start_getattr);
}

int rdmanfs_access(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		   uint32_t wanted, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (wanted & ~RDMANFS_ACCESS_ALL)
		return -EINVAL;
	rc = nfs_request_on_handle(fs, NFS_ACCESS, fh, result, call, &request);
	if (rc)
		return rc;
	request->op.access = wanted;
	request->op.done = nfs_request_finish_with_attr;
	return nfs_request_run(request, nfs_request_start);
}

static void changed(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	if (!status && request->inode)
		nfs_writeback_take_span(request->inode->writeback,
					&op->result->object);
	request->after_change(op, status);
}

static void send_change(struct nfs_op *op, int status)
{
	op->done = changed;
	if (status)
		changed(op, status);
	else
		nfs_op_start(op);
}

static struct nfs_inode *open_inode_of(const struct nfs_op *op)
{
	return op->file ? nfs_inode_get(op->file->inode) :
			  nfs_inode_find(op->fs, op->fh);
}

void nfs_request_start_after_writes(struct nfs_request *request,
				    nfs_done_fn next)
{
	request->after_change = next;
	request->inode = open_inode_of(&request->op);
	if (request->inode)
		nfs_writeback_sync(request->inode->writeback, request,
				   send_change);
	else
		send_change(&request->op, 0);
}

static void start_setattr(struct nfs_request *request)
{
	struct nfs_op *op = &request->op;

	if (!(op->set.which & RDMANFS_SET_SIZE)) {
		nfs_request_start_after_writes(request,
					       nfs_request_finish_with_attr);
		return;
	}
	request->inode = open_inode_of(op);
	op->done = nfs_request_finish_with_attr;
	if (request->inode)
		nfs_writeback_resize(request->inode->writeback, request);
	else
		nfs_op_start(op);
}

static int check_size(const struct rdmanfs *fs, uint64_t size)
{
	return size > fs->limits.max_file_size ? -EFBIG : 0;
}

int rdmanfs_setattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    const struct rdmanfs_attr *attr, unsigned int which,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (which & RDMANFS_SET_ATIME_NOW)
		which &= ~RDMANFS_SET_ATIME;
	if (which & RDMANFS_SET_MTIME_NOW)
		which &= ~RDMANFS_SET_MTIME;
	if ((which & ~SET_ANY) ||
	    ((which & RDMANFS_SET_ATIME) && attr->atime.nsec >= NSEC_PER_SEC) ||
	    ((which & RDMANFS_SET_MTIME) && attr->mtime.nsec >= NSEC_PER_SEC))
		return -EINVAL;
	rc = check_size(fs, which & RDMANFS_SET_SIZE ? attr->size : 0) ?:
		     nfs_request_on_handle(fs, NFS_SETATTR, fh, result, call,
					   &request);
	if (rc)
		return rc;
	request->op.set.attr = *attr;
	request->op.set.which = which;
	return nfs_request_run(request, start_setattr);
}

int rdmanfs_truncate(struct rdmanfs_file *file, uint64_t size,
		     struct rdmanfs_result *result,
		     const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (file->access == O_RDONLY)
		return -EBADF;
	rc = check_size(file->fs, size) ?:
		     nfs_request_on_file(file, NFS_SETATTR, result, call,
					 &request);
	if (rc)
		return rc;
	nfs_request_want_result(request);
	request->op.set.attr.size = size;
	/* As ftruncate(2) does, even if the size stays. */
	request->op.set.which = RDMANFS_SET_SIZE | RDMANFS_SET_MTIME_NOW;
	return nfs_request_run(request, start_setattr);
}

static void got_statfs(struct nfs_op *op, int status)
{
	if (!status)
		sized_copy_out(nfs_request_of(op)->statfs, &op->statfs,
			       sizeof(op->statfs));
	nfs_request_finish(op, status);
}

int rdmanfs_statfs(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		   struct rdmanfs_statfs *statfs,
		   const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (statfs->size < FIRST_STATFS_SIZE)
		return -EINVAL;
	rc = nfs_request_on_handle(fs, NFS_STATFS, fh, NULL, call, &request);
	if (rc)
		return rc;
	request->op.statfs = (struct rdmanfs_statfs){ 0 };
	request->statfs = statfs;
	request->op.done = got_statfs;
	return nfs_request_run(request, nfs_request_start);
}
