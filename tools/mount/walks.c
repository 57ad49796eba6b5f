// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/walks.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tools/mount/caller.h"
#include "tools/mount/notifier.h"

#define LOOK_AGAIN_MS 1

static void go_on_walking(struct fs_op *op, int status)
{
	request_of(op)->only_walks = true;
	fs_op_resume(op, status);
}

/*
 * The name has no time-out, so expiring it changes nothing. A kernel that
 * cannot do that still takes the lock for a name that it does not have; later
 * ones need not.
 */
static void give_notice(struct fs_op *op)
{
	const struct mount *mount = mount_of(op);
	fuse_ino_t dir = node_id(op->inode);
	bool got_through;

	request_of(op)->probe.thread = gettid();
	if (mount->can_expire_names)
		got_through = !fuse_lowlevel_notify_expire_entry(
			mount->session, dir, op->name, strlen(op->name),
			FUSE_LL_EXPIRE_ONLY);
	else
		got_through = fuse_lowlevel_notify_inval_entry(
				      mount->session, dir, "/", 1) == -ENOENT;
	request_of(op)->probe.thread = 0;
	fs_op_done(op, got_through);
}

static void notice_ended(struct fs_op *op, int got_through)
{
	kernel_of(op->inode)->probing = false;
	fs_op_wake_all(&request_of(op)->probe.waiter,
		       got_through > 0 ? go_on_walking : fs_op_resume);
	fs_op_put(op);
}

/* A notice that waits for our caller's lock ends only once we have answered. */
static void looked_at_notice(struct fs_op *op, int stuck)
{
	struct request *job = request_of(op);

	if (stuck)
		fs_op_wake_all(&job->probe.waiter, fs_op_resume);
	if (cds_list_empty(&job->probe.waiter))
		fs_op_put(op);
	else
		rpcrdma_defer(mount_of(op)->client, &job->probe.look,
			      LOOK_AGAIN_MS);
}

static void look_at_notice(struct rpcrdma_task *task)
{
	struct request *job =
		caa_container_of(task, struct request, probe.look);
	pid_t thread = job->probe.thread;

	fs_op_run(&job->op, looked_at_notice,
		  thread && own_thread_is_stuck(thread));
}

void need_purpose(struct fs_op *op, fs_step_fn next)
{
	struct kernel_inode *kernel = kernel_of(op->inode);
	struct request *job = NULL;

	fs_op_push(op, next);
	/* One at a time, since each can hold a thread through an outage. */
	if (!kernel->probing && !op->abandoned)
		job = request_create_internal(mount_of(op), op->inode,
					      op->name);
	if (!job) {
		fs_op_resume(op, 0);
		return;
	}
	kernel->probing = true;
	job->probe.look.run = look_at_notice;
	CDS_INIT_LIST_HEAD(&job->probe.waiter);
	fs_op_get(&job->op); /* for the look; the first is the notice's */
	rpcrdma_defer(mount_of(op)->client, &job->probe.look, LOOK_AGAIN_MS);
	notifier_run(&job->op, NOTIFY_AT_ONCE, give_notice, notice_ended);
	fs_op_park(op, &job->probe.waiter);
}
