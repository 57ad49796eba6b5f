// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/restart.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/mount/process.h"
#include "tools/mount/dying.h"
#include "tools/mount/settings.h"

/* Of daemons in a row that were of no use */
#define FAILURES_AT_ONCE 2
#define FAILURES_WITH_RESEND 5 /* then a request may be the cause */
#define MAX_FAILURES 12
#define FIRST_BACK_OFF_NS (25 * NS_PER_MS)
#define MAX_BACK_OFF_NS (3 * NS_PER_SEC)
/* It was not what it inherited that killed a daemon which has lived so long. */
#define LONG_LIFE_NS (10 * NS_PER_SEC)

int kept_start(const struct keeper *keeper, enum start_cause cause,
	       struct kept *kept)
{
	const struct launch launch = {
		.role = kept == &keeper->heir ? ROLE_HEIR : ROLE_DAEMON,
		.argv = keeper->argv,
		.path = cause == START_UPGRADE ? keeper->board->program : NULL,
		.program = keeper->program_fd,
		.board = keeper->board_fd,
		.ledger = keeper->ledger_fd,
		.device = -1,
	};
	int rc;

	*kept = NO_DAEMON;
	kept->cause = cause;
	rc = process_launch(&launch, &kept->pid, &kept->link);
	if (!rc && (kept->pid_fd = pidfd_open(kept->pid, 0)) < 0) {
		rc = -errno;
		kill(kept->pid, SIGKILL);
		waitpid(kept->pid, NULL, 0);
		close(kept->link);
	}
	if (rc) {
		*kept = NO_DAEMON;
		(void)snprintf(kept->reason, sizeof(kept->reason), "%s",
			       strerror(-rc));
	}
	return rc;
}

int kept_give_device(struct keeper *keeper)
{
	struct kept *daemon = &keeper->daemon;
	int device = keeper->kept_device;

	if (device < 0)
		device = device_clone(keeper->device);
	if (device < 0)
		return fail(device, "cannot open the FUSE device again: %s",
			    strerror(-device));
	/* A thread that was being killed may have read one more. */
	if (keeper->fate == REQUESTS_RESENT)
		device_resend(keeper->device);
	keeper->kept_device = -1;
	daemon->device = device;
	link_send(daemon->link,
		  &(struct link_message){ .type = LINK_DEVICE,
					  .cause = daemon->cause,
					  .fate = keeper->fate },
		  device);
	return 0;
}

static void let_go(struct keeper *keeper, struct kept *kept, bool fail_requests)
{
	if (kept->link >= 0)
		close(kept->link);
	if (kept->pid)
		dying_add(&keeper->dying, kept->pid_fd, kept->device,
			  keeper->board->latest_unique, fail_requests);
	*kept = NO_DAEMON;
}

void kept_dismiss(struct keeper *keeper, struct kept *kept)
{
	if (kept->pid)
		pidfd_send_signal(kept->pid_fd, SIGKILL, NULL, 0);
	let_go(keeper, kept, true);
}

/* Only for a child of ours that has gone; otherwise si_pid is 0. */
static siginfo_t end_of(const struct kept *kept)
{
	siginfo_t info = { 0 };

	if (kept->pid)
		waitid(P_PIDFD, (id_t)kept->pid_fd, &info,
		       WEXITED | WNOHANG | WNOWAIT);
	return info;
}

void kept_describe_end(const struct kept *kept, char *text, size_t size)
{
	siginfo_t info = end_of(kept);

	if (*kept->reason && !kept->serving_since)
		(void)snprintf(text, size, "could not start: %s", kept->reason);
	else if (!info.si_pid)
		(void)snprintf(text, size, "has died");
	else if (info.si_code == CLD_EXITED)
		(void)snprintf(text, size, "exited with status %d",
			       info.si_status);
	else
		(void)snprintf(text, size, "died of signal %d (%s)",
			       info.si_status, strsignal(info.si_status));
}

int kept_exit_status(const struct kept *kept)
{
	siginfo_t info = end_of(kept);

	if (!info.si_pid)
		return 0;
	return info.si_code == CLD_EXITED ? info.si_status : EXIT_MOUNT_FAILURE;
}

void restart_after_yield(struct keeper *keeper)
{
	keeper->board->yielded = false;
	keeper->board->healthy = false;
	/* It keeps a descriptor too, in case a thread is stuck. */
	keeper->kept_device = fcntl(keeper->daemon.device, F_DUPFD_CLOEXEC, 0);
	keeper->fate = REQUESTS_KEPT;
	keeper->failures = 0;
	keeper->restart_at = 0;
	let_go(keeper, &keeper->daemon, false);
}

static bool was_of_use(const struct keeper *keeper)
{
	uint64_t since = keeper->daemon.serving_since;

	return keeper->board->healthy ||
	       (since && now_ns() - since > LONG_LIFE_NS);
}

/* At once, since a caller can be killed only while its request is unread. */
static bool resend(struct keeper *keeper)
{
	bool resent = keeper->failures <= FAILURES_WITH_RESEND &&
		      !device_resend(keeper->device);

	if (keeper->daemon.serving_since || keeper->fate != REQUESTS_FAILED)
		keeper->fate = resent ? REQUESTS_RESENT : REQUESTS_FAILED;
	return resent;
}

static uint64_t back_off(unsigned int failures)
{
	if (failures <= FAILURES_AT_ONCE)
		return 0;
	return MIN(FIRST_BACK_OFF_NS << (failures - FAILURES_AT_ONCE - 1),
		   MAX_BACK_OFF_NS);
}

bool restart_after_crash(struct keeper *keeper)
{
	struct board *board = keeper->board;
	struct kept *daemon = &keeper->daemon;
	char end[sizeof(daemon->reason) + 32];
	uint64_t now = now_ns();
	bool resent;

	keeper->failures = was_of_use(keeper) ? 0 : keeper->failures + 1;
	board->healthy = false;
	if (daemon->serving_since)
		board->pause_began = now;
	board_stall_begin(board, now);
	kept_describe_end(daemon, end, sizeof(end));
	resent = daemon->device < 0 || resend(keeper);
	let_go(keeper, daemon, !resent);

	if (keeper->failures >= MAX_FAILURES) {
		message(LOG_ERR,
			"%s: the daemon %s; giving up after %u in a row, so unwritten data is lost; mount again to replace the dead mount",
			board->directory, end, keeper->failures);
		return false;
	}
	keeper->restart_at = now + back_off(keeper->failures);
	message(LOG_ERR, "%s: the daemon %s; starting another%s%s",
		board->directory, end,
		keeper->restart_at > now ? " after a pause" : "",
		resent ? "" : "; the requests that it had read have failed");
	return true;
}
