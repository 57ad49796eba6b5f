// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/waiters.h"

#include <errno.h>
#include <sys/eventfd.h>

#include "tools/common/clock.h"
#include "tools/mount/caller.h"

#define BUSY_PERIOD_MS 100
#define IDLE_PERIOD_MS 500
/* A younger request will have been answered before anyone notices. */
#define PATIENCE_NS (100 * NS_PER_MS)
/* Keeps an outage cheap; with more callers than this they take turns. */
#define CALLERS_PER_CHECK 16

static bool should_abandon(const struct request *rq, enum caller_state state)
{
	/* A signal that we cannot identify counts only if it might matter. */
	if (state == CALLER_UNKNOWN)
		return rq->mount->lost_at && fuse_req_interrupted(rq->req);
	return state == CALLER_KILLED;
}

static void end_optional_waits(struct mount *mount)
{
	uint64_t now = now_ns();
	struct request *rq;

	cds_list_for_each_entry(rq, &mount->waiting, waiting) {
		if (rq->interruptible && fuse_req_interrupted(rq->req))
			rdmanfs_cancel(mount->fs, rq);
		if (rq->parked_until && rq->parked_until < now)
			request_stop_waiting(rq);
	}
}

/* Threads may displace each other. */
static pid_t *killed_slot(const struct request *rq)
{
	return &rq->mount->killed[(unsigned int)rq->pid % THREAD_SLOTS];
}

/* A killed process goes on to close its files, one request after another. */
static bool was_killed(const struct request *rq)
{
	return rq->pid && *killed_slot(rq) == rq->pid;
}

void waiters_note(const struct request *rq)
{
	if (was_killed(rq))
		eventfd_write(rq->mount->event_fd, 1);
}

static enum caller_state look_at_caller(const struct request *rq)
{
	enum caller_state state =
		rq->pid ? caller_state(rq->pid) : CALLER_UNKNOWN;

	if (state == CALLER_KILLED || was_killed(rq))
		*killed_slot(rq) = state == CALLER_KILLED ? rq->pid : 0;
	return state;
}

static void abandon_killed(struct mount *mount)
{
	enum caller_state state = CALLER_UNKNOWN;
	uint64_t old = now_ns() - PATIENCE_NS;
	int budget = CALLERS_PER_CHECK;
	struct request *rq, *next;
	CDS_LIST_HEAD(checked);
	pid_t pid = 0;

	cds_list_for_each_entry_safe(rq, next, &mount->waiting, waiting) {
		bool known = was_killed(rq);

		if (rq->mapped || (rq->started > old && !known))
			continue;
		if (rq->pid != pid) {
			if (!known && budget-- <= 0)
				continue;
			pid = rq->pid;
			state = look_at_caller(rq);
		}
		cds_list_del(&rq->waiting);
		cds_list_add_tail(&rq->waiting, &checked);
		if (should_abandon(rq, state))
			request_abandon(rq, -EINTR);
	}
	cds_list_splice(&checked, mount->waiting.prev);
}

int waiters_check(struct mount *mount)
{
	bool idle;

	mount_lock(mount);
	end_optional_waits(mount);
	abandon_killed(mount);
	requests_resume_postponed(mount);
	idle = cds_list_empty(&mount->waiting);
	mount_unlock(mount);
	return idle ? IDLE_PERIOD_MS : BUSY_PERIOD_MS;
}

void waiters_fail_all(struct mount *mount, bool mapped_too)
{
	struct request *rq, *next;

	mount_lock(mount);
	cds_list_for_each_entry_safe(rq, next, &mount->waiting, waiting)
		if (mapped_too || !rq->mapped)
			request_abandon(rq, -ENOTCONN);
	requests_resume_postponed(mount);
	mount_unlock(mount);
}
