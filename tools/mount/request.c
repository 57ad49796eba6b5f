// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/mount/buffers.h"
#include "tools/mount/file.h"
#include "tools/mount/names.h"
#include "tools/mount/rollback.h"
#include "tools/mount/waiters.h"

void mount_lock(struct mount *mount)
{
	pthread_mutex_lock(&mount->lock);
}

void mount_unlock(struct mount *mount)
{
	struct request *rq, *next;
	CDS_LIST_HEAD(due);

	cds_list_splice(&mount->unlocked, &due);
	CDS_INIT_LIST_HEAD(&mount->unlocked);
	pthread_mutex_unlock(&mount->lock);
	cds_list_for_each_entry_safe(rq, next, &due, queue)
		rq->unlocked(rq);
}

void mount_await_intake(struct mount *mount)
{
	pthread_rwlock_wrlock(&mount->intake);
	pthread_rwlock_unlock(&mount->intake);
}

void request_after_unlock(struct request *rq, void (*next)(struct request *rq))
{
	rq->unlocked = next;
	cds_list_add_tail(&rq->queue, &rq->mount->unlocked);
}

void request_postpone(struct request *rq, void (*next)(struct request *rq))
{
	rq->unlocked = next;
	cds_list_add_tail(&rq->queue, &rq->mount->postponed);
}

void requests_resume_postponed(struct mount *mount)
{
	cds_list_splice(&mount->postponed, &mount->unlocked);
	CDS_INIT_LIST_HEAD(&mount->postponed);
}

static struct request *request_alloc(struct mount *mount, size_t extra)
{
	struct request *rq = calloc(1, sizeof(*rq) + extra);

	if (!rq)
		return NULL;
	rq->mount = mount;
	rq->started = now_ns();
	rq->call.size = sizeof(rq->call);
	rq->call.done = request_done;
	rq->call.context = rq;
	return rq;
}

struct request *request_create(fuse_req_t req, fuse_ino_t id, const char *name,
			       const char *to_name)
{
	const struct fuse_ctx *caller = fuse_req_ctx(req);
	size_t size = name ? strlen(name) + 1 : 0;
	size_t to_size = to_name ? strlen(to_name) + 1 : 0;
	struct request *rq =
		request_alloc(fuse_req_userdata(req), size + to_size);

	if (!rq) {
		fuse_reply_err(req, ENOMEM);
		return NULL;
	}
	rq->req = req;
	rq->pid = caller->pid;
	rq->cred.uid = caller->uid;
	rq->cred.gid = caller->gid;
	rq->node = node_of(rq->mount, id);
	if (name)
		rq->name = memcpy(rq->storage, name, size);
	if (to_name)
		rq->to_name = memcpy(rq->storage + size, to_name, to_size);
	return rq;
}

struct request *request_create_on_file(fuse_req_t req, fuse_ino_t id,
				       const struct fuse_file_info *fi)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (rq)
		rq->file = handle_pointer(fi->fh);
	return rq;
}

struct request *request_create_internal(struct mount *mount)
{
	struct request *rq = request_alloc(mount, 0);

	if (rq)
		mount->nr_requests++;
	return rq;
}

void request_start(struct request *rq, void (*first)(struct request *rq))
{
	struct mount *mount = rq->mount;

	mount_lock(mount);
	mount->nr_requests++;
	cds_list_add_tail(&rq->waiting, &mount->waiting);
	node_get(rq->node);
	node_get(rq->other);
	if (rq->file)
		file_get(rq->file);
	waiters_note(rq);
	if (mount->stopping && !rq->mapped)
		reply_status(rq, -ENOTCONN);
	else
		first(rq);
	mount_unlock(mount);
}

void request_drop_buffer(struct request *rq)
{
	struct buffer *buffer = rq->buffer;

	rq->buffer = NULL;
	buffer_put(buffer);
}

void request_destroy(struct request *rq)
{
	struct mount *mount = rq->mount;

	buffer_put(rq->buffer);
	file_put(rq->file);
	node_put(mount, rq->victim);
	node_put(mount, rq->child);
	node_put(mount, rq->other);
	node_put(mount, rq->node);
	mount->nr_requests--;
	free(rq);
}

const struct rpcrdma_cred *request_cred(struct request *rq)
{
	if (!rq->has_groups && rq->req && rq->pid) {
		/* AUTH_SYS has room for the first 16 only. */
		int count = fuse_req_getgroups(rq->req, RPCRDMA_MAX_GROUPS,
					       rq->cred.groups);

		rq->cred.ngroups = MIN(MAX(count, 0), RPCRDMA_MAX_GROUPS);
	}
	rq->has_groups = true;
	return &rq->cred;
}

const struct rdmanfs_call *request_file_call(struct request *rq, step_fn next)
{
	rq->call.cred = NULL;
	rq->step = next;
	rq->result = (struct rdmanfs_result){ .size = sizeof(rq->result) };
	rq->sent = now_ns();
	return &rq->call;
}

const struct rdmanfs_call *request_call(struct request *rq, step_fn next)
{
	request_file_call(rq, next);
	rq->call.cred = request_cred(rq);
	return &rq->call;
}

void request_sent(struct request *rq, int rc)
{
	if (rc < 0)
		rq->step(rq, rc);
}

void request_sent_unlocked(struct request *rq, int rc)
{
	if (rc < 0)
		request_done(rq, rc);
}

void request_done(void *context, int status)
{
	struct request *rq = context;
	struct mount *mount = rq->mount;

	mount_lock(mount);
	rq->step(rq, status);
	mount_unlock(mount);
}

void request_resume(struct request *rq, int status)
{
	rq->resume(rq, rq->abandoned ? -EINTR : status);
}

void request_park(struct request *rq, struct cds_list_head *queue)
{
	if (rq->abandoned) {
		request_resume(rq, 0);
		return;
	}
	rq->parked = true;
	cds_list_add_tail(&rq->queue, queue);
}

void request_unpark(struct request *rq)
{
	rq->parked = false;
	rq->parked_until = 0;
	cds_list_del(&rq->queue);
}

static void resume_unlocked(struct request *rq)
{
	rq->step = request_resume;
	request_done(rq, 0);
}

void request_stop_waiting(struct request *rq)
{
	request_unpark(rq);
	request_after_unlock(rq, resume_unlocked);
}

void requests_release(struct cds_list_head *queue,
		      void (*next)(struct request *rq))
{
	CDS_LIST_HEAD(due);

	cds_list_splice(queue, &due);
	CDS_INIT_LIST_HEAD(queue);
	while (!cds_list_empty(&due)) {
		struct request *rq =
			cds_list_first_entry(&due, struct request, queue);

		request_unpark(rq);
		next(rq);
	}
}

fuse_req_t request_claim(struct request *rq)
{
	fuse_req_t req = rq->req;

	if (req)
		cds_list_del(&rq->waiting);
	rq->req = NULL;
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

/* On ESTALE the kernel walks the path once more, which must not be cached. */
static void suspect(struct node *node)
{
	if (!node)
		return;
	node->stale = true;
	node_expire(node);
	names_distrust_path(node);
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

void reply_status(struct request *rq, int status)
{
	if (status == -ESTALE) {
		suspect(rq->node);
		suspect(rq->other);
	}
	request_fail(rq, status);
	request_destroy(rq);
}

void request_abandon(struct request *rq, int status)
{
	/* Steps that are still to come cannot ask any more. */
	request_cred(rq);
	request_fail(rq, status);
	if (rq->mapped)
		return;
	rq->abandoned = true;
	if (rq->parked)
		request_stop_waiting(rq);
	else if (!rq->must_complete)
		rdmanfs_cancel(rq->mount->fs, rq);
}
