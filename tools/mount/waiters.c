// SPDX-License-Identifier: BSD-3-Clause
/*
 * The list of waiting requests has a lock that comes after theirs. So we pick
 * references from it first, and then take a step in each, in which it may turn
 * out to have been answered.
 */
#include "tools/mount/waiters.h"

#include <errno.h>
#include <linux/fuse.h>
#include <sched.h>
#include <sys/eventfd.h>

#include "tools/common/clock.h"
#include "tools/mount/caller.h"

#define BUSY_PERIOD_MS 100
#define IDLE_PERIOD_MS 500
/* A younger request will have been answered before anyone notices. */
#define PATIENCE_NS (100 * NS_PER_MS)
/* Keeps an outage cheap; with more callers than this they take turns. */
#define CALLERS_PER_CHECK 16

static void pick_locked(struct request *rq, struct cds_list_head *picked)
{
	fs_op_get(&rq->op);
	cds_list_add_tail(&rq->review, picked);
}

static void step_in_each(struct mount *mount,
			 bool (*wanted_locked)(const struct request *rq),
			 fs_step_fn step, int status)
{
	struct request *rq, *next;
	CDS_LIST_HEAD(picked);

	pthread_mutex_lock(&mount->lock);
	cds_list_for_each_entry(rq, &mount->waiting, waiting)
		if (!wanted_locked || wanted_locked(rq))
			pick_locked(rq, &picked);
	pthread_mutex_unlock(&mount->lock);
	cds_list_for_each_entry_safe(rq, next, &picked, review) {
		fs_op_run(&rq->op, step, status);
		fs_op_put(&rq->op);
	}
}

static bool is_overdue(const struct request *rq)
{
	uint64_t until = rq->parked_until;

	return until && until < now_ns();
}

static bool is_interrupted_lock(const struct request *rq)
{
	return rq->may_wait_for_lock && rq->req &&
	       fuse_req_interrupted(rq->req);
}

static bool has_wait_to_end(const struct request *rq)
{
	return is_overdue(rq) || is_interrupted_lock(rq);
}

static void end_optional_wait(struct fs_op *op, int status)
{
	(void)status;
	if (is_interrupted_lock(request_of(op)) && op->locking.waiting)
		rdmanfs_cancel(op->cache->fs, op);
	if (is_overdue(request_of(op)) && op->parked)
		fs_op_wake(op, fs_op_resume);
}

/* Threads may displace each other. */
static _Atomic pid_t *killed_slot(const struct request *rq)
{
	return &mount_of(&rq->op)->killed[(unsigned int)rq->pid % THREAD_SLOTS];
}

/* A killed process goes on to close its files, one request after another. */
static bool was_killed(const struct request *rq)
{
	return rq->pid && *killed_slot(rq) == rq->pid;
}

void waiters_note(const struct request *rq)
{
	if (was_killed(rq))
		eventfd_write(mount_of(&rq->op)->event_fd, 1);
}

static enum caller_state look_at_caller(const struct request *rq)
{
	enum caller_state state =
		rq->pid ? caller_state(rq->pid) : CALLER_UNKNOWN;

	if (state == CALLER_KILLED || was_killed(rq))
		*killed_slot(rq) = state == CALLER_KILLED ? rq->pid : 0;
	return state;
}

/* Those that are picked go to the end of the list. */
static void pick_suspects(struct mount *mount, struct cds_list_head *picked)
{
	uint64_t old = now_ns() - PATIENCE_NS;
	int budget = CALLERS_PER_CHECK;
	struct request *rq;
	pid_t pid = 0;

	pthread_mutex_lock(&mount->lock);
	cds_list_for_each_entry(rq, &mount->waiting, waiting) {
		bool known = was_killed(rq);

		if (rq->mapped || (rq->started > old && !known) ||
		    (rq->pid != pid && !known && budget-- <= 0))
			continue;
		pid = rq->pid;
		pick_locked(rq, picked);
	}
	cds_list_for_each_entry(rq, picked, review) {
		cds_list_del(&rq->waiting);
		cds_list_add_tail(&rq->waiting, &mount->waiting);
	}
	pthread_mutex_unlock(&mount->lock);
}

static void abandon_if_interrupted(struct fs_op *op, int status)
{
	fuse_req_t req = request_of(op)->req;

	if (req && fuse_req_interrupted(req))
		request_abandon(op, status);
}

static void abandon_killed(struct mount *mount)
{
	enum caller_state state = CALLER_UNKNOWN;
	struct request *rq, *next;
	CDS_LIST_HEAD(picked);
	pid_t pid = 0;

	pick_suspects(mount, &picked);
	cds_list_for_each_entry_safe(rq, next, &picked, review) {
		if (rq->pid != pid)
			state = look_at_caller(rq);
		pid = rq->pid;
		if (state == CALLER_KILLED)
			fs_op_run(&rq->op, request_abandon, -EINTR);
		/* A signal that we cannot identify counts in an outage only. */
		else if (state == CALLER_UNKNOWN && mount->lost_at)
			fs_op_run(&rq->op, abandon_if_interrupted, -EINTR);
		fs_op_put(&rq->op);
	}
}

int waiters_check(struct mount *mount)
{
	bool idle;

	step_in_each(mount, has_wait_to_end, end_optional_wait, 0);
	abandon_killed(mount);
	requests_resume_postponed(mount);
	pthread_mutex_lock(&mount->lock);
	idle = cds_list_empty(&mount->waiting);
	pthread_mutex_unlock(&mount->lock);
	return idle ? IDLE_PERIOD_MS : BUSY_PERIOD_MS;
}

static bool can_be_left(const struct request *rq)
{
	return rq->as_read && rq->req && !fuse_req_interrupted(rq->req);
}

size_t waiters_for_locks(struct mount *mount)
{
	const struct request *rq;
	size_t count = 0;

	pthread_mutex_lock(&mount->lock);
	cds_list_for_each_entry(rq, &mount->waiting, waiting)
		count += can_be_left(rq);
	pthread_mutex_unlock(&mount->lock);
	return count;
}

static void leave_to_heir(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);
	struct waiter_record *waiter;

	if (!rq->req)
		return;
	waiter = ledger_add(mount_of(op)->ledger,
			    sizeof(*waiter) + rq->as_read->len);
	if (waiter) {
		memcpy(waiter->request, rq->as_read, rq->as_read->len);
		request_claim(rq);
		ledger_publish(waiter, RECORD_WAITER);
	} else {
		request_fail(rq, status);
	}
	rq->left = true;
	mount_of(op)->nr_requests--;
}

void waiters_leave_to_heir(struct mount *mount)
{
	step_in_each(mount, can_be_left, leave_to_heir, -ENOLCK);
	/* A worker may be in the middle of answering one that we missed. */
	while (mount->nr_requests)
		sched_yield();
}

static bool has_caller(const struct request *rq)
{
	return !rq->mapped;
}

void waiters_fail_all(struct mount *mount, bool mapped_too)
{
	step_in_each(mount, mapped_too ? NULL : has_caller, request_abandon,
		     -ENOTCONN);
	requests_resume_postponed(mount);
}
