// SPDX-License-Identifier: BSD-3-Clause
/*
 * fcntl(2) and flock(2) locks, and FLUSH, which ends the former. As nfs(5) has
 * it, a lock is a point of coherence: we write before it, and read anew after.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <urcu/compiler.h>

#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/need.h"
#include "tools/mount/ops.h"
#include "tools/mount/sync.h"
#include "tools/mount/transfers.h"

/*
 * A flock(2) ends with a RELEASE, which close(2) does not wait for. So one that
 * is refused is tried again after 1, 4, 16 and 64 ms, in case its holder on
 * another mount has just closed it.
 */
#define FLOCK_RETRIES 4
#define FLOCK_PAUSE_MS(retries_left)                                           \
	(1U << 2 * (FLOCK_RETRIES - (retries_left)))

static void unlocked(struct request *rq, int status)
{
	node_settle(rq->node, rq->ticket);
	reply_status(rq, rq->lock.error ? rq->lock.error : status);
}

/* Even for a caller that was killed: nobody else would. The node is unsettled.
 */
static void send_unlock(struct request *rq)
{
	if (rq->mount->info.version == 3) {
		unlocked(rq, 0);
		return;
	}
	rq->must_complete = true;
	rq->lock.range.type = F_UNLCK;
	request_sent(rq, rdmanfs_lock(rq->file->handle, &rq->lock.range, 0,
				      request_file_call(rq, unlocked)));
}

static int error_of_writes(struct request *rq, int status)
{
	if (status || !file_allows(rq->file, FILE_WRITES))
		return status;
	return file_error_for_close(rq->file);
}

static void report_and_unlock(struct request *rq, int status)
{
	if (!rq->lock.error)
		rq->lock.error = error_of_writes(rq, status);
	send_unlock(rq);
}

static void sync_and_unlock(struct request *rq, int status)
{
	rq->lock.error = status;
	need_synced(rq, rq->node, report_and_unlock);
}

static void lock_is_ready(struct request *rq, int status)
{
	if (!status)
		status = file_add_lock_owner(rq->file, rq->lock.range.owner);
	if (!status) {
		reply_status(rq, 0);
		return;
	}
	rq->lock.error = status;
	rq->ticket = node_unsettle(rq->node);
	send_unlock(rq);
}

static void tell_size(struct request *rq, int status)
{
	if (status)
		lock_is_ready(rq, status);
	else
		need_size_told(rq, lock_is_ready);
}

/*
 * A server's clock can be too coarse to show a change, so the pages go anyway.
 * But not again while the kernel has yet to learn that the file has shrunk: it
 * would ignore the answer that is telling it so.
 */
static void refresh_pages(struct request *rq, int status)
{
	const struct rdmanfs_lock *range = &rq->lock.range;
	struct node *node = rq->node;

	if (status) {
		lock_is_ready(rq, status);
		return;
	}
	if (!node->kernel.may_be_long)
		node_doubt_data(node);
	need_true_pages(rq, node,
			range->length ? range->offset + range->length :
					UINT64_MAX,
			tell_size);
}

static void get_attr(struct request *rq, int status)
{
	if (status)
		lock_is_ready(rq, status);
	else
		need_new_attr(rq, rq->node, refresh_pages);
}

static void send_lock(struct request *rq, int status);

static void pause_ended(struct rpcrdma_task *task)
{
	request_done(caa_container_of(task, struct request, lock.pause), 0);
}

static void try_again(struct request *rq, int status)
{
	send_lock(rq, rq->abandoned ? -EINTR : status);
}

static void locked(struct request *rq, int status)
{
	rq->interruptible = false;
	if (status == -EAGAIN && rq->lock.retries) {
		rq->step = try_again;
		rq->lock.pause.run = pause_ended;
		rpcrdma_defer(rq->mount->client, &rq->lock.pause,
			      FLOCK_PAUSE_MS(rq->lock.retries--));
	} else if (status) {
		reply_status(rq, status);
	} else {
		need_synced(rq, rq->node, get_attr);
	}
}

static void send_lock(struct request *rq, int status)
{
	if (status) {
		reply_status(rq, status);
		return;
	}
	rq->interruptible = rq->lock.flags & RDMANFS_LOCK_WAIT;
	request_sent(rq, rdmanfs_lock(rq->file->handle, &rq->lock.range,
				      rq->lock.flags,
				      request_file_call(rq, locked)));
}

static void sync_and_lock(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		need_synced(rq, rq->node, send_lock);
}

static void set_lock(struct request *rq)
{
	int type = rq->lock.range.type;

	if (type == F_UNLCK) {
		rq->ticket = node_unsettle(rq->node);
		need_mappings_written(rq, sync_and_unlock);
	} else if (rq->mount->info.version == 3) {
		reply_status(rq, -ENOLCK);
	} else if (!file_allows(rq->file,
				type == F_WRLCK ? FILE_WRITES : FILE_READS)) {
		/* Only flock(2) gets this far with such a lock. */
		reply_status(rq, -EBADF);
	} else {
		need_settled(rq, rq->node, sync_and_lock);
	}
}

static struct request *lock_request(fuse_req_t req, fuse_ino_t id,
				    const struct fuse_file_info *fi,
				    const struct flock *lock, bool wait)
{
	struct request *rq = request_create_on_file(req, id, fi);

	if (!rq)
		return NULL;
	rq->lock.range = (struct rdmanfs_lock){
		.owner = fi->lock_owner,
		.offset = (uint64_t)lock->l_start,
		.length = (uint64_t)lock->l_len,
		.type = lock->l_type,
	};
	rq->lock.flags = wait ? RDMANFS_LOCK_WAIT : 0;
	return rq;
}

static void op_setlk(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi,
		     struct flock *lock, int wait)
{
	struct request *rq = lock_request(req, id, fi, lock, wait);

	if (rq)
		request_start(rq, set_lock);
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
	if (!rq)
		return;
	rq->lock.retries = FLOCK_RETRIES;
	request_start(rq, set_lock);
}

static void tested(struct request *rq, int status)
{
	const struct rdmanfs_lock *found = &rq->lock.range;
	struct flock lock = { .l_type = (short)found->type };

	if (found->offset <= INT64_MAX)
		lock.l_start = (off_t)found->offset;
	if (found->length <= (uint64_t)(INT64_MAX - lock.l_start))
		lock.l_len = (off_t)found->length;
	if (!status && rq->req)
		fuse_reply_lock(request_claim(rq), &lock);
	reply_status(rq, status);
}

static void send_test(struct request *rq, int status)
{
	if (status)
		reply_status(rq, status);
	else
		request_sent(
			rq, rdmanfs_test_lock(rq->file->handle, &rq->lock.range,
					      request_file_call(rq, tested)));
}

static void test_lock(struct request *rq)
{
	need_settled(rq, rq->node, send_test);
}

static void op_getlk(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi,
		     struct flock *lock)
{
	struct request *rq = lock_request(req, id, fi, lock, false);

	if (rq)
		request_start(rq, test_lock);
}

static void flushed(struct request *rq, int status)
{
	reply_status(rq, error_of_writes(rq, status));
}

static void sync_for_close(struct request *rq, int status)
{
	uint64_t owner = rq->lock.range.owner;

	if (node_has_lock_owner(rq->node, owner)) {
		node_remove_lock_owner(rq->node, owner);
		rq->ticket = node_unsettle(rq->node);
		sync_and_unlock(rq, status);
	} else if (!status && file_allows(rq->file, FILE_WRITES)) {
		need_synced(rq, rq->node, flushed);
	} else {
		reply_status(rq, status);
	}
}

/* So that the RELEASE is in the kernel's queue when close(2) returns. */
static void flush(struct request *rq)
{
	need_read_ahead_done(rq, sync_for_close);
}

static void op_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	struct request *rq =
		lock_request(req, id, fi, &(struct flock){ 0 }, false);

	if (rq)
		request_start(rq, flush);
}

void add_lock_ops(struct fuse_lowlevel_ops *ops)
{
	ops->getlk = op_getlk;
	ops->setlk = op_setlk;
	ops->flock = op_flock;
	ops->flush = op_flush;
}
