// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/supervise.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rpc/fs/lasting.h"
#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/util.h"
#include "tools/mount/board.h"
#include "tools/mount/link.h"
#include "tools/mount/log.h"
#include "tools/mount/process.h"
#include "tools/mount/stalls.h"
#include "tools/mount/waiters.h"
#include "tools/mount/watch.h"
#include "tools/mount/yield.h"

#define YIELD_STEP_MS 1
#define KEEPER_PERIOD_NS NS_PER_SEC
/* An idle daemon has shown its health by living so long. */
#define HEALTHY_AGE_NS NS_PER_SEC

struct supervisor {
	struct mount *mount;
	char **argv;
	uint64_t started;
	int link; /* -1 without a keeper */
	pid_t keeper; /* if we started it */
	uint64_t keeper_started;
	struct yield yield;
	bool stop;
};

static void tell_keeper(const struct supervisor *supervisor,
			enum link_type type, const char *text)
{
	struct link_message message = { .type = type };

	(void)snprintf(message.text, sizeof(message.text), "%s", text);
	link_send(supervisor->link, &message, -1);
}

static void start_keeper(struct supervisor *supervisor)
{
	const struct mount *mount = supervisor->mount;
	const struct launch launch = {
		.role = ROLE_KEEPER,
		.argv = supervisor->argv,
		.path = "/proc/self/exe",
		.board = BOARD_FD,
		.ledger = LEDGER_FD,
		.device = fuse_session_fd(mount->session),
	};
	int rc;

	if (supervisor->keeper)
		waitpid(supervisor->keeper, NULL, 0);
	supervisor->keeper = 0;
	supervisor->keeper_started = now_ns();
	rc = process_launch(&launch, &supervisor->keeper, &supervisor->link);
	if (rc)
		message(LOG_ERR, "%s: cannot start a keeper: %s",
			mount->settings->directory, strerror(-rc));
}

static void keeper_died(struct supervisor *supervisor)
{
	message(LOG_ERR, "%s: the keeper has died; starting another",
		supervisor->mount->settings->directory);
	close(supervisor->link);
	supervisor->link = -1;
	yield_cancel(supervisor->mount, &supervisor->yield);
}

static void hear_keeper(struct supervisor *supervisor)
{
	struct mount *mount = supervisor->mount;
	struct link_message said;
	int fd;

	if (link_receive(supervisor->link, &said, &fd))
		keeper_died(supervisor);
	else if (said.type == LINK_YIELD)
		yield_begin(mount, &supervisor->yield);
	else if (said.type == LINK_CARRY_ON || said.type == LINK_FLUSH)
		yield_cancel(mount, &supervisor->yield);
	if (said.type == LINK_FLUSH) {
		mount->writes_through = true;
		fs_hurry_writes(mount->cache);
	}
	supervisor->stop |= said.type == LINK_STOP;
	if (fd >= 0)
		close(fd);
}

static void take_signals(struct supervisor *supervisor, int signal_fd)
{
	for (int number; (number = process_next_signal(signal_fd));)
		if (number == SIGHUP)
			log_hangup(supervisor->mount->settings->directory);
		else if (supervisor->link >= 0)
			tell_keeper(supervisor, LINK_SIGNALLED,
				    strsignal(number));
		else
			supervisor->stop = true;
}

static void keep_board(const struct supervisor *supervisor)
{
	struct mount *mount = supervisor->mount;

	mount->board->lost_locks = mount->cache->fs->lost_locks;
	if (!mount->nr_resent &&
	    now_ns() > supervisor->started + HEALTHY_AGE_NS)
		mount->board->healthy = true;
	if (mount->lost_at && mount->has_inherited)
		stalls_look_at_connections(mount);
}

/* The heir takes over as after a crash, which needs nothing more of us. */
static void step_towards_rest(struct supervisor *supervisor)
{
	struct mount *mount = supervisor->mount;
	const char *reason = NULL;
	enum yield_progress progress =
		yield_step(mount, &supervisor->yield, &reason);

	if (progress == YIELD_FAILED)
		tell_keeper(supervisor, LINK_REFUSED, reason);
	if (progress != YIELD_AT_REST)
		return;
	keep_board(supervisor);
	mount->board->yielded = true;
	tell_keeper(supervisor, LINK_YIELDED, "");
	_exit(EXIT_SUCCESS);
}

static void await_events(struct supervisor *supervisor, int signal_fd)
{
	struct mount *mount = supervisor->mount;
	struct pollfd fds[] = {
		{ .fd = signal_fd, .events = POLLIN },
		{ .fd = mount->event_fd, .events = POLLIN },
		{ .fd = supervisor->link, .events = POLLIN },
	};
	int wait_ms = waiters_check(mount);
	eventfd_t events;

	poll(fds, ARRAY_SIZE(fds),
	     supervisor->yield.deadline ? YIELD_STEP_MS : wait_ms);
	if (fds[0].revents)
		take_signals(supervisor, signal_fd);
	if (fds[1].revents)
		eventfd_read(mount->event_fd, &events);
	if (fds[2].revents)
		hear_keeper(supervisor);
}

void supervise(struct mount *mount, struct workers *workers, int signal_fd,
	       char **argv)
{
	struct supervisor supervisor = { .mount = mount,
					 .argv = argv,
					 .started = now_ns(),
					 .link = LINK_FD };

	while (!supervisor.stop && !mount_workers_session_ended(workers)) {
		if (supervisor.link < 0 &&
		    now_ns() > supervisor.keeper_started + KEEPER_PERIOD_NS)
			start_keeper(&supervisor);
		mount_workers_place(workers);
		await_events(&supervisor, signal_fd);
		if (supervisor.yield.deadline)
			step_towards_rest(&supervisor);
		/* Its page drops would keep the gate ajar. */
		if (!supervisor.yield.paused_at)
			watch_open_files(mount);
		keep_board(&supervisor);
	}
	yield_cancel(mount, &supervisor.yield);
}
