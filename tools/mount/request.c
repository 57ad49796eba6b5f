// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/request.h"

#include <errno.h>
#include <linux/fuse.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/fs/revalidate.h"
#include "tools/common/clock.h"
#include "tools/mount/board.h"
#include "tools/mount/buffers.h"
#include "tools/mount/caller.h"
#include "tools/mount/handles.h"
#include "tools/mount/rollback.h"
#include "tools/mount/waiters.h"

__thread struct arrival arrival;

static bool holds_back_health(const struct request *rq)
{
	return rq->resent && !rq->as_read;
}

/* A request that kills each daemon in turn must count against them all. */
static void count_served(struct mount *mount, const struct request *rq)
{
	if (holds_back_health(rq))
		mount->nr_resent--;
	if (!mount->board->healthy) {
		mount->has_served |= !rq->resent;
		if (mount->has_served && !mount->nr_resent)
			mount->board->healthy = true;
	}
	if (!rq->left)
		mount->nr_requests--;
}

static void request_free(struct fs_op *op)
{
	struct request *rq = request_of(op);
	struct mount *mount = mount_of(op);

	ledger_remove(mount->ledger, rq->intent);
	ledger_remove(mount->ledger, rq->retry);
	if (rq->node)
		count_served(mount, rq);
	free(rq->xattr_value);
	free(rq->as_read);
	free(rq);
}

static struct request *request_alloc(struct mount *mount,
				     struct fs_inode *inode, const char *name,
				     const char *to_name)
{
	size_t size = name ? strlen(name) + 1 : 0;
	size_t to_size = to_name ? strlen(to_name) + 1 : 0;
	struct request *rq = calloc(1, sizeof(*rq) + size + to_size);

	if (!rq)
		return NULL;
	fs_op_init(&rq->op, mount->cache, request_free);
	rq->started = now_ns();
	rq->op.inode = fs_inode_get(inode);
	if (name)
		rq->op.name = memcpy(rq->storage, name, size);
	if (to_name)
		rq->op.to_name = memcpy(rq->storage + size, to_name, to_size);
	return rq;
}

static void fetch_groups(struct fs_op *op)
{
	const struct request *rq = request_of(op);

	if (rq->req && rq->pid)
		op->cred.ngroups = caller_groups(rq->pid, op->cred.groups,
						 RPCRDMA_MAX_GROUPS);
}

static bool take_arrival(struct mount *mount, struct request *rq)
{
	const struct fuse_in_header *header = arrival.header;

	if (header->opcode == FUSE_SETLKW) {
		rq->as_read = malloc(header->len);
		if (!rq->as_read)
			return false;
		memcpy(rq->as_read, header, header->len);
	}
	rq->unique = header->unique & ~UNIQUE_RESENT;
	rq->op.tag = rq->unique;
	rq->resent = header->unique & UNIQUE_RESENT;
	rq->intent = arrival.intent;
	rq->had_begun = rq->intent;
	arrival.intent = NULL;
	if (holds_back_health(rq))
		mount->nr_resent++;
	mount->nr_requests++;
	return true;
}

struct request *request_create(fuse_req_t req, fuse_ino_t id, const char *name,
			       const char *to_name)
{
	const struct fuse_ctx *caller = fuse_req_ctx(req);
	struct mount *mount = fuse_req_userdata(req);
	struct fs_inode *inode = inode_get(mount, id);
	struct request *rq =
		inode ? request_alloc(mount, inode, name, to_name) : NULL;

	fs_inode_put(inode);
	if (!rq || !take_arrival(mount, rq)) {
		if (rq)
			fs_op_put(&rq->op);
		fuse_reply_err(req, inode ? ENOMEM : ESTALE);
		return NULL;
	}
	rq->req = req;
	rq->node = id;
	rq->pid = caller->pid;
	rq->op.cred.uid = caller->uid;
	rq->op.cred.gid = caller->gid;
	rq->op.fetch_groups = fetch_groups;
	return rq;
}

struct request *request_create_on_file(fuse_req_t req, fuse_ino_t id,
				       const struct fuse_file_info *fi)
{
	const struct mount *mount = fuse_req_userdata(req);
	struct fs_file *file = file_of_handle(mount, fi->fh);
	struct request *rq;

	if (!file && !mount->settings->kernel_opens) {
		fuse_reply_err(req, ESTALE);
		return NULL;
	}
	rq = request_create(req, id, NULL, NULL);
	if (!rq)
		return NULL;
	rq->op.file = fs_file_get(file);
	/* It must keep its place among the file's others; see intake.c. */
	rq->needs_no_attr = true;
	return rq;
}

struct request *request_create_internal(struct mount *mount,
					struct fs_inode *inode,
					const char *name)
{
	return request_alloc(mount, inode, name, NULL);
}

static void take_first_step(struct fs_op *op, int status)
{
	/* What to do about a file that has gone is the step's to say. */
	if (status && status != -ESTALE)
		reply_status(op, status);
	else
		request_of(op)->first(op);
}

static void fetch_others_attr(struct fs_op *op, int status)
{
	if (!status && node_lacks_attr(op->other))
		fs_need_attr(op, op->other, take_first_step);
	else
		take_first_step(op, status);
}

/* Within the first step, so that it cannot be abandoned before that. */
static void begin(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	struct mount *mount = mount_of(op);

	(void)status;
	pthread_mutex_lock(&mount->lock);
	cds_list_add_tail(&rq->waiting, &mount->waiting);
	pthread_mutex_unlock(&mount->lock);
	waiters_note(rq);
	if (mount->stopping && !rq->mapped)
		reply_status(op, -ENOTCONN);
	else if (!rq->needs_no_attr && node_lacks_attr(op->inode))
		fs_need_attr(op, op->inode, fetch_others_attr);
	else
		fetch_others_attr(op, 0);
}

void request_start(struct request *rq, void (*first)(struct fs_op *op))
{
	if (!rq)
		return;
	rq->first = first;
	fs_op_run(&rq->op, begin, 0);
}

void request_postpone(struct request *rq, void (*next)(struct fs_op *op))
{
	struct mount *mount = mount_of(&rq->op);

	rq->op.unlocked = next;
	pthread_mutex_lock(&mount->lock);
	cds_list_add_tail(&rq->queue, &mount->postponed);
	pthread_mutex_unlock(&mount->lock);
}

void requests_resume_postponed(struct mount *mount)
{
	struct request *rq, *next;
	CDS_LIST_HEAD(due);

	pthread_mutex_lock(&mount->lock);
	cds_list_splice(&mount->postponed, &due);
	CDS_INIT_LIST_HEAD(&mount->postponed);
	pthread_mutex_unlock(&mount->lock);
	cds_list_for_each_entry_safe(rq, next, &due, queue)
		rq->op.unlocked(&rq->op);
}

fuse_req_t request_claim(struct request *rq)
{
	struct mount *mount = mount_of(&rq->op);
	fuse_req_t req = rq->req;

	if (!req)
		return NULL;
	pthread_mutex_lock(&mount->lock);
	cds_list_del(&rq->waiting);
	rq->req = NULL;
	pthread_mutex_unlock(&mount->lock);
	return req;
}

static int errno_for(int status)
{
	switch (-status) {
	case ECANCELED:
		return EINTR;
	case ENOSYS: /* the kernel would never send this request again */
		return EOPNOTSUPP;
	case EBADMSG:
	case EPROTO:
	case ESHUTDOWN:
		return EIO;
	default:
		return status < 0 ? -status : 0;
	}
}

void request_fail(struct request *rq, int status)
{
	fuse_req_t req = request_claim(rq);

	if (!req)
		return;
	if (rq->direct_write)
		rollback_note_failure(rq);
	fuse_reply_err(req, errno_for(status));
}

void reply_status(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	/* The kernel walks the path once more, which must not be cached. */
	if (status == -ESTALE)
		fs_op_note_stale(op);
	request_fail(rq, status);
	buffer_drop(&rq->buffer);
	fs_op_drop_files(op);
	fs_op_put(op);
}

void request_abandon(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	if (!rq->req)
		return;
	/* Steps that are still to come cannot ask any more. */
	fs_op_cred(op);
	request_fail(rq, status);
	if (rq->mapped)
		return;
	fs_op_abandon(op);
	buffer_stop_waiting(rq);
}
