// SPDX-License-Identifier: BSD-3-Clause
/*
 * A request may end at once, from the caches, or be woken by another's step. So
 * its callback is run directly only when the thread is in a callback of
 * librpcrdma and in no function of ours; otherwise it becomes a task. A
 * blocking caller is only woken, and retires its request itself.
 */
#include "rpc/fs/path/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/fs/path/dir.h"
#include "rpc/fs/revalidate.h"
#include "rpc/nfs/core/error.h"
#include "rpc/nfs/core/inherited.h"
#include "rpc/sized.h"

struct waiter {
	struct cds_list_head link;
	int woken;
};

static __thread bool in_our_function;

int path_fail(int error)
{
	if (error == -ECHILD)
		return nfs_refuse_inherited();
	return nfs_fail(error, "%s", strerror(-error));
}

struct fs_inode *path_root(const struct path_request *request)
{
	return request->dir ? request->dir->inode : request->op.cache->root;
}

/* Making and freeing */

static void recycle(struct fs_op *op)
{
	struct path_request *request = path_request_of(op);

	path_cursor_destroy(&request->paths[0]);
	path_cursor_destroy(&request->paths[1]);
	path_dir_put(request->dir);
	if (request->transfer.iov != &request->transfer.one)
		free(request->transfer.iov);
	if (request->transfer.borrowed.data)
		nfs_copy_free(op->cache->fs, &request->transfer.borrowed);
	else
		free(request->transfer.bounce);
	freelist_free(&request->fs->idle, request);
}

static int take(struct rdmanfs_fs *fs, bool closes,
		struct path_request **request)
{
	if (fs->stopped && !closes)
		return -ESHUTDOWN;
	*request = freelist_alloc(&fs->idle);
	if (!*request)
		return -ENOMEM;
	memset(*request, 0, sizeof(**request));
	return 0;
}

static void copy_cred(struct rpcrdma_cred *to,
		      const struct rdmanfs_fs_cred *from)
{
	_Static_assert(RDMANFS_FS_MAX_GROUPS == RPCRDMA_MAX_GROUPS, "AUTH_SYS");

	*to = (struct rpcrdma_cred){ .uid = from->uid,
				     .gid = from->gid,
				     .ngroups = from->ngroups };
	memcpy(to->groups, from->groups, from->ngroups * sizeof(*to->groups));
}

static int create(struct rdmanfs_fs *fs, bool closes,
		  const struct rdmanfs_fs_call *call,
		  struct path_request **request)
{
	static const struct rdmanfs_fs_call defaults = { .size = sizeof(
								 *call) };
	struct rdmanfs_fs_call room;
	struct path_request *new;
	int rc;

	if (nfs_is_inherited(fs->cache->fs))
		return -ECHILD;
	call = call ? sized_input(call, FIRST_FS_CALL_SIZE, &room,
				  sizeof(room)) :
		      &defaults;
	if (!call || (call->cred && call->cred->ngroups > RPCRDMA_MAX_GROUPS) ||
	    (call->dir && call->dir->fs != fs))
		return -EINVAL;
	if (!call->done && rpcrdma_in_callback())
		return -EDEADLK;
	rc = take(fs, closes, &new);
	if (rc)
		return rc;
	fs_op_init(&new->op, fs->cache, recycle);
	new->op.cred = fs->cache->fs->cred;
	if (call->cred)
		copy_cred(&new->op.cred, call->cred);
	new->fs = fs;
	new->dir = path_dir_get(call->dir);
	new->done = call->done;
	new->context = call->context;
	*request = new;
	return 0;
}

int path_request_create(struct rdmanfs_fs *fs, const char *path,
			const char *second, const struct rdmanfs_fs_call *call,
			struct path_request **request)
{
	int rc = path ? create(fs, false, call, request) : -EFAULT;
	struct path_cursor *paths;

	if (rc)
		return path_fail(rc);
	paths = (*request)->paths;
	(*request)->at = paths;
	if (path_cursor_init(&paths[0], path) ||
	    (second && path_cursor_init(&paths[1], second)))
		return path_discard(*request, -ENOMEM);
	return 0;
}

int path_request_on_file(struct rdmanfs_fs_file *file, bool closes,
			 const struct rdmanfs_fs_call *call,
			 struct path_request **request)
{
	struct fs_op *op;
	int rc;

	if (!file)
		return path_fail(-EBADF);
	rc = create(file->file->inode->cache->upper, closes, call, request);
	if (rc)
		return path_fail(rc);
	file->users++;
	(*request)->file = file;
	op = &(*request)->op;
	op->file = fs_file_get(file->file);
	op->inode = fs_inode_get(op->file->inode);
	op->cred = op->file->cred;
	return 0;
}

static void run_step(struct fs_op *op, fs_step_fn step)
{
	bool outer = in_our_function;

	in_our_function = true;
	fs_op_run(op, step, 0);
	in_our_function = outer;
}

void path_file_put(struct rdmanfs_fs_file *file)
{
	if (file && !--file->users)
		run_step(file->closer, file->closer->step);
}

int path_discard(struct path_request *request, int error)
{
	fs_file_put(request->op.file);
	path_file_put(request->file);
	fs_op_put(&request->op);
	return path_fail(error);
}

/* Running */

static int report(const struct path_request *request)
{
	if (request->status >= 0)
		return request->status;
	return request->at ? path_cursor_fail(request->at, request->status) :
			     path_fail(request->status);
}

static void retire(struct path_request *request)
{
	struct rdmanfs_fs *fs = request->fs;

	path_file_put(request->file);
	path_file_put(request->source);
	pthread_mutex_lock(&fs->lock);
	cds_list_del(&request->link);
	while (cds_list_empty(&fs->active) && !cds_list_empty(&fs->waiters)) {
		struct waiter *waiter =
			cds_list_first_entry(&fs->waiters, struct waiter, link);

		cds_list_del(&waiter->link);
		rpcrdma_wake(fs->client, &waiter->woken);
	}
	pthread_mutex_unlock(&fs->lock);
	fs_op_put(&request->op);
}

int path_run(struct path_request *request, fs_step_fn first)
{
	struct rdmanfs_fs *fs = request->fs;
	bool blocks = !request->done;
	int status;

	request->first = first;
	pthread_mutex_lock(&fs->lock);
	cds_list_add(&request->link, &fs->active);
	pthread_mutex_unlock(&fs->lock);
	run_step(&request->op, first);
	if (!blocks)
		return 0;
	/* It can neither time out nor, as was checked, be in a callback. */
	rpcrdma_wait(fs->client, &request->woken, -1);
	status = report(request);
	retire(request);
	return status;
}

static void call_back(struct rpcrdma_task *task)
{
	struct path_request *request =
		caa_container_of(task, struct path_request, task);

	request->done(request->context, report(request));
	retire(request);
}

static void complete(struct fs_op *op)
{
	struct path_request *request = path_request_of(op);
	struct rpcrdma_client *client = request->fs->client;

	request->task.run = call_back;
	if (!request->done)
		rpcrdma_wake(client, &request->woken);
	/* A chain of calls that the caches answer must let others in. */
	else if (in_our_function || !rpcrdma_in_callback() || !op->sent)
		rpcrdma_defer(client, &request->task, 0);
	else
		call_back(&request->task);
}

void path_insist(struct fs_op *op)
{
	path_request_of(op)->insists = true;
	op->abandoned = false;
}

void path_finish(struct fs_op *op, int status)
{
	struct path_request *request = path_request_of(op);

	fs_op_drop_files(op);
	if (status == -ESTALE && request->at && !request->retried &&
	    !request->insists) {
		request->retried = true;
		fs_op_note_stale(op);
		op->attr_fetched = NULL;
		fs_op_schedule(op, request->first, 0);
		return;
	}
	request->status = status;
	fs_op_after_unlock(op, complete);
}

int rdmanfs_fs_wait(struct rdmanfs_fs *fs)
{
	struct waiter waiter = { .woken = 0 };
	bool busy;

	if (nfs_is_inherited(fs->cache->fs))
		return nfs_refuse_inherited();
	if (rpcrdma_in_callback())
		return path_fail(-EDEADLK);
	pthread_mutex_lock(&fs->lock);
	busy = !cds_list_empty(&fs->active);
	if (busy)
		cds_list_add(&waiter.link, &fs->waiters);
	pthread_mutex_unlock(&fs->lock);
	return busy ? rpcrdma_wait(fs->client, &waiter.woken, -1) : 0;
}

/* Cancelling */

static void abandon(struct fs_op *op, int status)
{
	(void)status;
	if (!path_request_of(op)->insists)
		fs_op_abandon(op);
}

/* A NULL context stands for all. */
static void cancel(struct rdmanfs_fs *fs, const void *context)
{
	struct path_request *request, *chosen = NULL;

	pthread_mutex_lock(&fs->lock);
	cds_list_for_each_entry(request, &fs->active, link) {
		if (request->cancelled ||
		    (context && request->context != context))
			continue;
		request->cancelled = true;
		fs_op_get(&request->op);
		request->next_cancelled = chosen;
		chosen = request;
	}
	pthread_mutex_unlock(&fs->lock);
	while ((request = chosen)) {
		chosen = request->next_cancelled;
		run_step(&request->op, abandon);
		fs_op_put(&request->op);
	}
}

void rdmanfs_fs_cancel(struct rdmanfs_fs *fs, const void *context)
{
	if (context && !nfs_is_inherited(fs->cache->fs))
		cancel(fs, context);
}

void path_requests_stop(struct rdmanfs_fs *fs)
{
	fs->stopped = true;
	cancel(fs, NULL);
}
