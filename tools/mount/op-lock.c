// SPDX-License-Identifier: BSD-3-Clause
/*
 * fcntl(2) and flock(2) locks, and FLUSH, which ends the former. The kernel's
 * pages are written before an unlock, and read anew after a lock.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/file-lock.h"
#include "rpc/fs/io.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/log.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"
#include "tools/mount/transfers.h"
#include "tools/mount/writeback.h"

static void unlock(struct fs_op *op, int status)
{
	fs_unlock(op, status, reply_synced);
}

static void lock_is_ready(struct fs_op *op, int status)
{
	if (!status) {
		reply_status(op, 0);
		return;
	}
	fs_unlock_begin(op);
	unlock(op, status);
}

static void tell_size(struct fs_op *op, int status)
{
	if (!status && writeback_is_too_long(op->inode))
		status = -ESTALE;
	if (status || is_written_back(op->inode))
		lock_is_ready(op, status);
	else
		need_size_told(op, lock_is_ready);
}

/*
 * A server's clock can be too coarse to show a change, so the pages go anyway.
 * But not again while the kernel has yet to learn that the file has shrunk: it
 * would ignore the answer that is telling it so.
 */
static void refresh_pages(struct fs_op *op, int status)
{
	const struct rdmanfs_lock *range = &op->locking.range;

	if (status) {
		log_lock_refusal(mount_of(op), status);
		reply_status(op, status);
		return;
	}
	if (!kernel_of(op->inode)->may_be_long || is_written_back(op->inode))
		fs_inode_doubt_contents(op->inode);
	need_true_pages(op, op->inode,
			range->length ? range->offset + range->length :
					UINT64_MAX,
			tell_size);
}

static void set_lock(struct fs_op *op)
{
	if (op->locking.range.type == F_UNLCK) {
		fs_unlock_begin(op);
		need_mappings_written(op, unlock);
	} else if (writeback_is_stale(request_of(op))) {
		reply_status(op, -ESTALE);
	} else if (is_written_back(op->inode) && !writeback_can_lock(op)) {
		reply_status(op, -ENOLCK);
	} else {
		fs_lock(op, refresh_pages);
	}
}

static struct request *lock_request(fuse_req_t req, fuse_ino_t id,
				    const struct fuse_file_info *fi,
				    const struct flock *lock, bool wait)
{
	struct request *rq = request_create_on_file(req, id, fi);

	if (!rq)
		return NULL;
	rq->op.locking.range = (struct rdmanfs_lock){
		.owner = fi->lock_owner,
		.offset = (uint64_t)lock->l_start,
		.length = (uint64_t)lock->l_len,
		.type = lock->l_type,
	};
	rq->op.locking.flags = wait ? RDMANFS_LOCK_WAIT : 0;
	rq->may_wait_for_lock = wait;
	return rq;
}

static void op_setlk(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi,
		     struct flock *lock, int wait)
{
	request_start(lock_request(req, id, fi, lock, wait), set_lock);
}

/* On the server it is a lock on every byte, owned by the open file. */
static void op_flock(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi,
		     int operation)
{
	struct flock lock = { .l_type = F_UNLCK };
	struct request *rq;

	if (operation & LOCK_SH)
		lock.l_type = F_RDLCK;
	else if (operation & LOCK_EX)
		lock.l_type = F_WRLCK;
	rq = lock_request(req, id, fi, &lock, !(operation & LOCK_NB));
	if (rq)
		rq->op.locking.retries = FS_LOCK_RETRIES;
	request_start(rq, set_lock);
}

static void tested(struct fs_op *op, int status)
{
	const struct rdmanfs_lock *found = &op->locking.range;
	struct flock lock = { .l_type = (short)found->type };
	struct request *rq = request_of(op);

	if (found->offset <= INT64_MAX)
		lock.l_start = (off_t)found->offset;
	if (found->length <= (uint64_t)(INT64_MAX - lock.l_start))
		lock.l_len = (off_t)found->length;
	log_lock_refusal(mount_of(op), status);
	if (!status && rq->req)
		fuse_reply_lock(request_claim(rq), &lock);
	reply_status(op, status);
}

static void test_lock(struct fs_op *op)
{
	fs_test_lock(op, tested);
}

static void op_getlk(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi,
		     struct flock *lock)
{
	request_start(lock_request(req, id, fi, lock, false), test_lock);
}

static void sync_for_close(struct fs_op *op, int status)
{
	if (fs_remove_lock_owner(op->inode, op->locking.range.owner)) {
		fs_unlock_begin(op);
		unlock(op, status);
	} else if (status) {
		reply_status(op, status);
	} else {
		fs_flush(op, reply_synced);
	}
}

/* So that the RELEASE is in the kernel's queue when close(2) returns. */
static void flush(struct fs_op *op)
{
	need_read_ahead_done(op, sync_for_close);
}

static void op_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	request_start(lock_request(req, id, fi, &(struct flock){ 0 }, false),
		      flush);
}

void add_lock_ops(struct fuse_lowlevel_ops *ops)
{
	ops->getlk = op_getlk;
	ops->setlk = op_setlk;
	ops->flock = op_flock;
	ops->flush = op_flush;
}
