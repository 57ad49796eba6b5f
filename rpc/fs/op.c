// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/op.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <urcu/compiler.h>

#include "rpc/fs/evict.h"

void fs_op_init(struct fs_op *op, struct fs_cache *cache,
		void (*free_op)(struct fs_op *op))
{
	op->cache = cache;
	op->free = free_op;
	atomic_init(&op->refs, 1);
	pthread_mutex_init(&op->lock, NULL);
	op->call.size = sizeof(op->call);
	op->call.done = fs_op_done;
	op->call.context = op;
	cache->nr_ops++;
}

static void free_bare_op(struct fs_op *op)
{
	free(op);
}

struct fs_op *fs_op_create(struct fs_cache *cache)
{
	struct fs_op *op = calloc(1, sizeof(*op));

	if (op)
		fs_op_init(op, cache, free_bare_op);
	return op;
}

void fs_op_get(struct fs_op *op)
{
	atomic_fetch_add_explicit(&op->refs, 1, memory_order_relaxed);
}

void fs_op_put(struct fs_op *op)
{
	struct fs_cache *cache = op->cache;

	if (--op->refs)
		return;
	fs_inode_put(op->victim);
	fs_inode_put(op->child);
	fs_inode_put(op->other);
	fs_inode_put(op->inode);
	pthread_mutex_destroy(&op->lock);
	op->free(op);
	cache->nr_ops--;
}

/* Steps */

void fs_op_run(struct fs_op *op, fs_step_fn step, int status)
{
	fs_op_get(op);
	fs_section_begin();
	pthread_mutex_lock(&op->lock);
	fs_hold(op->inode);
	fs_hold(op->other);
	fs_hold(op->child);
	fs_hold(op->victim);
	step(op, status);
	if (fs_cache_is_over(op->cache))
		fs_cache_evict(op->cache);
	fs_section_unlock();
	pthread_mutex_unlock(&op->lock);
	fs_op_put(op);
	fs_section_end();
}

static void run_scheduled(struct fs_work *work)
{
	struct fs_op *op = caa_container_of(work, struct fs_op, work);

	fs_op_run(op, op->step, op->step_status);
}

void fs_op_schedule(struct fs_op *op, fs_step_fn step, int status)
{
	op->step = step;
	op->step_status = status;
	op->work.run = run_scheduled;
	fs_after_unlock(&op->work);
}

static void run_unlocked(struct fs_work *work)
{
	struct fs_op *op = caa_container_of(work, struct fs_op, work);

	op->unlocked(op);
}

void fs_op_after_unlock(struct fs_op *op, void (*next)(struct fs_op *op))
{
	op->unlocked = next;
	op->work.run = run_unlocked;
	fs_after_unlock(&op->work);
}

void fs_op_push(struct fs_op *op, fs_step_fn next)
{
	assert(op->depth < FS_OP_DEPTH);
	op->stack[op->depth++] = next;
}

void fs_op_return(struct fs_op *op, int status)
{
	assert(op->depth);
	op->stack[--op->depth](op, status);
}

void fs_op_resume(struct fs_op *op, int status)
{
	fs_op_return(op, op->abandoned ? -ECANCELED : status);
}

/* Calls */

const struct rpcrdma_cred *fs_op_cred(struct fs_op *op)
{
	if (op->fetch_groups)
		op->fetch_groups(op);
	op->fetch_groups = NULL;
	return &op->cred;
}

const struct rdmanfs_call *fs_op_file_call(struct fs_op *op, fs_step_fn next)
{
	op->call.cred = NULL;
	op->step = next;
	op->result = (struct rdmanfs_result){ .size = sizeof(op->result) };
	op->sent = fs_now(op->cache);
	return &op->call;
}

const struct rdmanfs_call *fs_op_call(struct fs_op *op, fs_step_fn next)
{
	fs_op_file_call(op, next);
	op->call.cred = fs_op_cred(op);
	return &op->call;
}

void fs_op_sent(struct fs_op *op, int rc)
{
	if (rc < 0)
		fs_op_schedule(op, op->step, rc);
}

static void take_step(struct fs_op *op, int status)
{
	op->step(op, status);
}

void fs_op_done(void *op, int status)
{
	fs_op_run(op, take_step, status);
}

/* Waiting */

void fs_op_park(struct fs_op *op, struct cds_list_head *queue)
{
	if (op->abandoned) {
		fs_op_resume(op, 0);
		return;
	}
	op->parked = true;
	cds_list_add_tail(&op->work.link, queue);
}

void fs_op_wake(struct fs_op *op, fs_step_fn step)
{
	op->parked = false;
	cds_list_del(&op->work.link);
	fs_op_schedule(op, step, 0);
}

void fs_op_wake_all(struct cds_list_head *queue, fs_step_fn step)
{
	struct fs_op *op, *next;

	fs_for_each_parked(op, next, queue)
		fs_op_wake(op, step);
}

void fs_op_abandon(struct fs_op *op)
{
	op->abandoned = true;
	if (op->parked)
		fs_op_wake(op, fs_op_resume);
	else if (!op->must_complete)
		rdmanfs_cancel(op->cache->fs, op);
}
