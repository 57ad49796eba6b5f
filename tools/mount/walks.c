// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/walks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <urcu/compiler.h>

#include "tools/mount/caller.h"
#include "tools/mount/notifier.h"

#define LOOK_AGAIN_MS 1

static void go_on(struct request *rq)
{
	request_resume(rq, 0);
}

static void go_on_walking(struct request *rq)
{
	rq->only_walks = true;
	go_on(rq);
}

static void job_put(struct request *job)
{
	if (--job->probe.users)
		return;
	free(job->probe.name);
	request_destroy(job);
}

/*
 * The name has no time-out, so expiring it changes nothing. A kernel that
 * cannot do that still takes the lock for a name that it does not have; later
 * ones need not.
 */
static void give_notice(struct request *job)
{
	const struct mount *mount = job->mount;
	fuse_ino_t dir = node_id(mount, job->node);
	const char *name = job->probe.name;
	bool got_through;

	job->probe.thread = gettid();
	if (mount->can_expire_names)
		got_through = !fuse_lowlevel_notify_expire_entry(
			mount->session, dir, name, strlen(name),
			FUSE_LL_EXPIRE_ONLY);
	else
		got_through = fuse_lowlevel_notify_inval_entry(
				      mount->session, dir, "/", 1) == -ENOENT;
	job->probe.thread = 0;
	request_done(job, got_through);
}

static void notice_ended(struct request *job, int got_through)
{
	job->node->kernel.probing = false;
	requests_release(&job->probe.waiter,
			 got_through > 0 ? go_on_walking : go_on);
	job_put(job);
}

/* A notice that waits for our caller's lock ends only once we have answered. */
static void look_at_notice(struct rpcrdma_task *task)
{
	struct request *job =
		caa_container_of(task, struct request, probe.look);
	struct mount *mount = job->mount;
	pid_t thread = job->probe.thread;
	bool stuck = thread && own_thread_is_stuck(thread);

	mount_lock(mount);
	if (stuck)
		requests_release(&job->probe.waiter, go_on);
	if (cds_list_empty(&job->probe.waiter))
		job_put(job);
	else
		rpcrdma_defer(mount->client, task, LOOK_AGAIN_MS);
	mount_unlock(mount);
}

void need_purpose(struct request *rq, step_fn next)
{
	struct node *dir = rq->node;
	/* One at a time, since each can hold a thread through an outage. */
	char *name = dir->kernel.probing ? NULL : strdup(rq->name);
	struct request *job = name ? request_create_internal(rq->mount) : NULL;

	rq->resume = next;
	if (!job) {
		free(name);
		go_on(rq);
		return;
	}
	dir->kernel.probing = true;
	job->node = node_get(dir);
	job->probe.name = name;
	job->probe.users = 2; /* the notice, and the look at it */
	job->probe.look.run = look_at_notice;
	CDS_INIT_LIST_HEAD(&job->probe.waiter);
	request_park(rq, &job->probe.waiter);
	rpcrdma_defer(job->mount->client, &job->probe.look, LOOK_AGAIN_MS);
	notifier_run(job, NOTIFY_AT_ONCE, give_notice, notice_ended);
}
