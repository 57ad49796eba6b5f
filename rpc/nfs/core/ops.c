// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/ops.h"

#include <errno.h>
#include <sys/param.h>
#include <urcu/compiler.h>

#define FIRST_DELAY_MS 8U
#define LAST_DOUBLING 7U /* about a second */
#define BOUNDED_RETRIES 10 /* about four seconds */

static struct nfs_op *op_of(struct rpcrdma_task *task)
{
	return caa_container_of(task, struct nfs_op, task);
}

void nfs_op_defer(const struct nfs_op *op, struct rpcrdma_task *task,
		  unsigned int delay_ms)
{
	if (op->internal)
		rpcrdma_defer_internal(op->fs->client, task, delay_ms);
	else
		rpcrdma_defer(op->fs->client, task, delay_ms);
}

static void run_completion(struct rpcrdma_task *task)
{
	struct nfs_op *op = op_of(task);

	nfs_op_complete(op, op->deferred_status);
}

void nfs_op_complete_later(struct nfs_op *op, int status)
{
	op->deferred_status = status;
	op->task.run = run_completion;
	nfs_op_defer(op, &op->task, 0);
}

void nfs_op_hand_back(struct nfs_op *op, int status)
{
	if (rpcrdma_on_library_thread())
		nfs_op_complete_later(op, status);
	else
		nfs_op_complete(op, status);
}

static void run_start(struct rpcrdma_task *task)
{
	nfs_op_resume(op_of(task));
}

static void resume_later(struct nfs_op *op, unsigned int attempt)
{
	op->task.run = run_start;
	nfs_op_defer(op, &op->task,
		     FIRST_DELAY_MS << MIN(attempt, LAST_DOUBLING));
}

void nfs_op_retry(struct nfs_op *op)
{
	if (op->result)
		nfs_result_clear(op->result);
	if (op->cancelled)
		nfs_op_complete_later(op, -ECANCELED);
	else if (op->fs->timeout_ms && op->retries >= BOUNDED_RETRIES)
		nfs_op_complete_later(op, -ETIMEDOUT);
	else
		resume_later(op, op->retries++);
}

/* RFC 1813 2.6, RFC 8881 15.1 */
int nfs_status_errno(uint32_t status)
{
	static const struct {
		uint32_t status;
		int error;
	} errors[] = {
		{ 0, 0 },
		{ 1, EPERM },
		{ 2, ENOENT },
		{ 5, EIO },
		{ 6, ENXIO },
		{ 13, EACCES },
		{ 17, EEXIST },
		{ 18, EXDEV },
		{ 19, ENODEV },
		{ 20, ENOTDIR },
		{ 21, EISDIR },
		{ 22, EINVAL },
		{ 27, EFBIG },
		{ 28, ENOSPC },
		{ 30, EROFS },
		{ 31, EMLINK },
		{ 63, ENAMETOOLONG },
		{ 66, ENOTEMPTY },
		{ 69, EDQUOT },
		{ 70, ESTALE },
		{ 71, EREMOTE },
		{ 10001, ESTALE }, /* BADHANDLE */
		{ 10003, ESPIPE }, /* BAD_COOKIE */
		{ 10004, EOPNOTSUPP },
		{ 10005, EMSGSIZE }, /* TOOSMALL */
		{ 10007, EPERM }, /* BADTYPE, as mknod(2) has it */
	};

	for (size_t i = 0; i < CAA_ARRAY_SIZE(errors); i++)
		if (errors[i].status == status)
			return -errors[i].error;
	return -EREMOTEIO;
}
