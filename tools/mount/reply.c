// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/reply.h"

#include <errno.h>
#include <sys/param.h>

#include "tools/mount/handles.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/kernel-refs.h"
#include "tools/mount/writeback.h"

static void send_attr(struct request *rq)
{
	struct fs_inode *inode = rq->op.inode;
	struct stat st;
	double seconds = kernel_attr_tell(rq, inode, &st);

	/*
	 * After a refresh the kernel passes this answer on but does not take
	 * it in, and a mapping of the size that we gave would fault.
	 */
	if (rq->refreshed && kernel_of(inode)->may_be_short)
		st.st_size = (off_t)MIN((uint64_t)st.st_size, rq->size_cap);
	fuse_reply_attr(request_claim(rq), &st, seconds);
}

void reply_attr(struct fs_op *op, int status)
{
	if (status >= 0 && request_of(op)->req)
		send_attr(request_of(op));
	reply_status(op, status);
}

bool send_entry(struct request *rq, const struct fuse_file_info *fi)
{
	struct fs_inode *child = rq->op.child;
	struct fuse_entry_param entry = { 0 };
	fuse_req_t req;

	if (rq->req && node_obtain(child))
		request_fail(rq, -ENOMEM);
	req = request_claim(rq);
	if (!req)
		return false;
	writeback_give_inode(rq, child);
	entry.ino = node_id(child);
	entry.entry_timeout =
		kernel_name_lend(rq->op.inode, rq->op.name, child);
	entry.attr_timeout = kernel_attr_tell(rq, child, &entry.attr);
	writeback_limit_name(child, &entry);
	kernel_refs_add(child);
	rq->named = !(fi ? fuse_reply_create(req, &entry, fi) :
			   fuse_reply_entry(req, &entry));
	if (!rq->named)
		kernel_refs_forget(child->stub, 1);
	return rq->named;
}

void reply_absent(struct fs_op *op)
{
	struct request *rq = request_of(op);
	struct fuse_entry_param entry = {
		.entry_timeout = kernel_name_lend(op->inode, op->name, NULL),
	};

	if (entry.entry_timeout > 0 && rq->req)
		fuse_reply_entry(request_claim(rq), &entry);
	reply_status(op, -ENOENT);
}

void reply_entry(struct fs_op *op, int status)
{
	if (status >= 0)
		send_entry(request_of(op), NULL);
	reply_status(op, status);
}

void reply_synced(struct fs_op *op, int status)
{
	if (!status && kernel_file_of(op->file)->lost_writes &&
	    fs_file_allows(op->file, FS_WRITES))
		status = -ESTALE;
	/* Until it has been answered, a later daemon must report it again. */
	if (status) {
		request_fail(request_of(op), status);
		handle_note(op->file);
	}
	reply_status(op, status);
}
