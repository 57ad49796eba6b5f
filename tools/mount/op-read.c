// SPDX-License-Identifier: BSD-3-Clause
/* READ. Its data moves while the lock is not held. */
#include "tools/mount/buffers.h"
#include "tools/mount/file.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/ops.h"
#include "tools/mount/refill.h"
#include "tools/mount/transfers.h"

static void await_writes(struct request *rq);

static void read_failed(struct request *rq, int status)
{
	request_fail(rq, status);
	transfer_end(rq);
	reply_status(rq, status);
}

static void send_data(struct request *rq)
{
	struct mount *mount = rq->mount;

	fuse_reply_buf(rq->io.claimed, rq->buffer->data, rq->io.count);
	mount_lock(mount);
	transfer_end(rq);
	request_destroy(rq);
	mount_unlock(mount);
}

static void was_read(struct request *rq, int status)
{
	if (status < 0 || !rq->req) {
		read_failed(rq, status);
		return;
	}
	node_update(rq->mount, rq->node, &rq->result.object, rq->sent,
		    NODE_SEEN);
	if (rq->io.overtaken) {
		request_drop_buffer(rq);
		await_writes(rq);
		return;
	}
	rq->io.count = (size_t)status;
	if (!rq->io.direct)
		refill_note(rq);
	if (!rq->io.direct && rq->io.count < rq->io.size)
		kernel_size_cut(rq, rq->io.offset + rq->io.count);
	rq->io.claimed = request_claim(rq);
	request_after_unlock(rq, send_data);
}

static void submit_read(struct request *rq)
{
	request_sent_unlocked(
		rq, rdmanfs_read(rq->file->handle, rq->buffer->data,
				 rq->io.size, rq->io.offset, &rq->result,
				 request_file_call(rq, was_read)));
}

static void read_has_buffer(struct request *rq, int status)
{
	if (status)
		read_failed(rq, status);
	else
		request_after_unlock(rq, submit_read);
}

/* Only now, since the writes may have been waiting for a buffer too. */
static void take_buffer(struct request *rq, int status)
{
	rq->io.overtaken = false;
	if (status)
		read_failed(rq, status);
	else
		need_buffer(rq, rq->io.size, read_has_buffer);
}

static void await_writes(struct request *rq)
{
	need_writes_done(rq, take_buffer);
}

static void start_read(struct request *rq)
{
	transfer_begin(rq, rq->io.direct ? NULL : &rq->node->reads);
	rq->node->kernel.has_pages |= !rq->io.direct;
	await_writes(rq);
}

static void op_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *fi)
{
	struct request *rq = request_create_on_file(req, id, fi);

	if (!rq)
		return;
	rq->io.size = size;
	rq->io.offset = (uint64_t)offset;
	rq->io.direct = is_direct(fi);
	request_start(rq, start_read);
}

void add_read_ops(struct fuse_lowlevel_ops *ops)
{
	ops->read = op_read;
}
