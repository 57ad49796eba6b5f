// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/yield.h"

#include <sched.h>
#include <sys/param.h>

#include "rpc/fs/lasting.h"
#include "tools/common/clock.h"
#include "tools/mount/board.h"
#include "tools/mount/stalls.h"
#include "tools/mount/waiters.h"

#define PATIENCE_NS (30 * NS_PER_SEC)
#define WINDOW_STEP_NS (100 * NS_PER_MS)
#define MAX_WINDOW_NS (2 * NS_PER_SEC)

void yield_begin(struct mount *mount, struct yield *yield)
{
	*yield = (struct yield){ .deadline = now_ns() + PATIENCE_NS,
				 .window = WINDOW_STEP_NS };
	mount->writes_through = true;
}

static void open_gate(struct mount *mount, struct yield *yield)
{
	mount->gate = GATE_OPEN;
	yield->paused_at = 0;
	stalls_review(mount);
}

void yield_cancel(struct mount *mount, struct yield *yield)
{
	if (!yield->deadline)
		return;
	open_gate(mount, yield);
	mount->writes_through = false;
	yield->deadline = 0;
}

/* On NFSv3 nothing could keep a WRITE of ours from landing after the heir's. */
static bool is_at_rest(struct mount *mount)
{
	size_t requests = mount->nr_requests;

	return requests == waiters_for_locks(mount) &&
	       !fs_has_unstable_writes(mount->cache);
}

static bool shut_gate(struct mount *mount)
{
	mount->gate = GATE_SHUT;
	while (mount->nr_readers)
		sched_yield();
	if (is_at_rest(mount))
		return true;
	mount->gate = GATE_AJAR;
	return false;
}

static void pause_callers(struct mount *mount, struct yield *yield,
			  uint64_t now)
{
	yield->paused_at = now;
	mount->board->pause_began = now;
	mount->gate = GATE_AJAR;
	stalls_review(mount);
}

enum yield_progress yield_step(struct mount *mount, struct yield *yield,
			       const char **reason)
{
	uint64_t now = now_ns();

	if (fs_has_unstable_writes(mount->cache))
		fs_hurry_writes(mount->cache);
	else if (!yield->paused_at && !mount->lost_at &&
		 now >= yield->pause_from)
		pause_callers(mount, yield, now);

	if (yield->paused_at && is_at_rest(mount) && shut_gate(mount)) {
		waiters_leave_to_heir(mount);
		return YIELD_AT_REST;
	}
	if (yield->paused_at && now > yield->paused_at + yield->window) {
		open_gate(mount, yield);
		yield->pause_from = now + yield->window;
		yield->window =
			MIN(yield->window + WINDOW_STEP_NS, MAX_WINDOW_NS);
	}
	if (now < yield->deadline)
		return YIELD_UNDER_WAY;
	*reason = mount->lost_at ?
			  "the server cannot be reached" :
			  "the server has not finished the calls under way";
	yield_cancel(mount, yield);
	return YIELD_FAILED;
}
