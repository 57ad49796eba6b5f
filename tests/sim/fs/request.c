// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/fs/request.h"

#include <errno.h>
#include <stdlib.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/revalidate.h"
#include "tests/sim/verbs/sim.h"

static __thread struct cds_list_head started; /* zero until it is first used */

static void request_free(struct fs_op *op)
{
	free(request_of(op));
}

struct request *request_on(const struct user *user, struct fs_inode *inode,
			   const char *name)
{
	struct request *request = sim_zalloc(sizeof(*request));

	fs_op_init(&request->op, user->cache, request_free);
	request->op.cred = user->cred;
	request->op.inode = fs_inode_get(inode);
	request->op.name = name;
	return request;
}

struct request *request_on_file(struct fs_file *file)
{
	const struct user user = { file->inode->cache, file->cred };
	struct request *request = request_on(&user, file->inode, NULL);

	request->op.file = fs_file_get(file);
	return request;
}

static void last_step(struct fs_op *op, int status)
{
	struct request *request = request_of(op);

	if (op->depth)
		sim_violation("an operation has ended with steps left");
	if (status == -ESTALE)
		fs_op_note_stale(op);
	request->status = status;
	fs_inode_stat(op->child ?: op->inode, &request->st);
	if (op->opened && !status && !op->abandoned)
		request->file = fs_file_hand_over(op);
	fs_op_drop_files(op);
	if (atomic_exchange(&request->ended, true))
		sim_violation("an operation has ended twice");
	rpcrdma_wake(rdmanfs_client(op->cache->fs), &request->woken);
	fs_op_put(op);
}

static void first_step(struct fs_op *op, int status)
{
	(void)status;
	request_of(op)->start(op, last_step);
}

struct request *request_start(struct request *request, request_fn start)
{
	if (!started.next)
		CDS_INIT_LIST_HEAD(&started);
	cds_list_add(&request->link, &started);
	request->start = start;
	fs_op_get(&request->op);
	fs_op_run(&request->op, first_step, 0);
	return request;
}

static void abandon(struct fs_op *op, int status)
{
	(void)status;
	fs_op_abandon(op);
}

void request_abandon(struct request *request)
{
	fs_op_run(&request->op, abandon, 0);
}

int request_wait(struct request *request)
{
	rpcrdma_wait(rdmanfs_client(request->op.cache->fs), &request->woken,
		     -1);
	return request->status;
}

int request_end(struct request *request)
{
	int status = request_wait(request);

	cds_list_del(&request->link);
	fs_op_put(&request->op);
	return status;
}

void requests_end_all(void)
{
	struct request *request, *next;

	if (!started.next)
		return;
	cds_list_for_each_entry(request, &started, link)
		request_abandon(request);
	cds_list_for_each_entry_safe(request, next, &started, link)
		request_end(request);
}
