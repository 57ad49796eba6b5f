// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rpc/fs/lasting.h"
#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/rendezvous.h"
#include "tools/common/util.h"
#include "tools/mount/log.h"
#include "tools/mount/mountpoint.h"
#include "tools/mount/process.h"
#include "tools/mount/dying.h"
#include "tools/mount/restart.h"
#include "tools/mount/upgrade.h"

#define NAME "rdmanfs-keeper"
#define LOOK_MS 200 /* at whether the daemon is dying */
#define HASTY_LOOK_MS 1
#define STATUS_MS 10
#define LAST_STATUS_MS 10000
/* At shutdown those who use the mount are told to stop when we are. */
#define STOP_GRACE_NS (3 * NS_PER_SEC)
#define UNMOUNT_PERIOD_NS (100 * NS_PER_MS)

struct loop {
	struct keeper keeper;
	const struct settings *settings; /* NULL if we took over */
	int signal_fd;
	int listener;
	int ready_fd;
	bool replaces; /* a dead mount, so there must always be one */
	bool has_said_why; /* it cannot mount */
	bool ended;
	int status;

	uint64_t stop_by; /* or 0 */
	uint64_t unmount_at;
	pid_t unmounter;
	bool told_daemon;
};

static void end(struct loop *loop, int status)
{
	loop->ended = true;
	loop->status = status;
}

/* The beginning */

static void go_to_background(struct loop *loop)
{
	if (loop->ready_fd < 0)
		return;
	prctl(PR_SET_PDEATHSIG, 0);
	setsid();
	process_go_quiet();
	if (write(loop->ready_fd, "", 1) < 0)
		message(LOG_NOTICE, "the mount command has gone");
	close(loop->ready_fd);
	loop->ready_fd = -1;
}

static int listen_for_calls(struct loop *loop)
{
	loop->listener = rendezvous_listen(RENDEZVOUS_KEEPER,
					   loop->keeper.board->device);
	if (loop->listener < 0)
		return fail(loop->listener, "cannot listen: %s",
			    strerror(-loop->listener));
	fcntl(loop->listener, F_SETFL, O_NONBLOCK);
	return 0;
}

static int mount_now(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;
	dev_t device = 0;

	loop->replaces = mountpoint_is_dead(loop->settings->directory);
	keeper->device = mountpoint_mount(loop->settings, &device);
	if (keeper->device < 0)
		return keeper->device;
	keeper->board->device = device;
	return listen_for_calls(loop);
}

/* Without a link, the daemon leaves the server and exits. */
static void close_link(struct kept *kept)
{
	close(kept->link);
	kept->link = -1;
}

static void daemon_attached(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;

	if ((keeper->device < 0 && mount_now(loop)) ||
	    kept_give_device(keeper)) {
		loop->has_said_why = true;
		close_link(&keeper->daemon);
	}
}

static void daemon_serves(struct loop *loop, int program_fd)
{
	struct keeper *keeper = &loop->keeper;

	keeper->has_served = true;
	keeper->daemon.serving_since = now_ns();
	if (program_fd >= 0)
		dup3(program_fd, keeper->program_fd, O_CLOEXEC);
	loop->told_daemon = false;
	upgrade_note_serving(keeper);
	go_to_background(loop);
}

/* Stopping */

static void begin_stopping(struct loop *loop, const char *why)
{
	struct keeper *keeper = &loop->keeper;

	if (!keeper->has_served) {
		end(loop, EXIT_MOUNT_FAILURE);
		return;
	}
	if (loop->stop_by)
		return;
	message(LOG_NOTICE, "%s: %s; unmounting", keeper->board->directory,
		why);
	loop->stop_by = now_ns() + STOP_GRACE_NS;
	keeper->restart_at = 0;
	if (keeper->daemon.serving_since)
		link_say(keeper->daemon.link, LINK_FLUSH);
}

static bool has_unmounted(struct loop *loop)
{
	int status = 0;

	if (loop->unmounter <= 0 ||
	    waitpid(loop->unmounter, &status, WNOHANG) != loop->unmounter)
		return false;
	loop->unmounter = 0;
	return !status;
}

/* A busy mount is left dead: to detach it would uncover a local folder. */
static void tend_stop(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;
	uint64_t now = now_ns();
	bool unmounted;

	if (!loop->stop_by)
		return;
	upgrade_fail(keeper, "the mount is being stopped");
	if (loop->told_daemon || !keeper->daemon.serving_since)
		return;
	unmounted = has_unmounted(loop);
	if (!unmounted && now < loop->stop_by) {
		if (loop->unmounter > 0 || now < loop->unmount_at)
			return;
		loop->unmount_at = now + UNMOUNT_PERIOD_NS;
		loop->unmounter = mountpoint_unmount(
			keeper->board->directory, keeper->board->device, false);
		return;
	}
	if (!unmounted)
		message(LOG_WARNING,
			"%s is busy; it stays mounted, and fails every call",
			keeper->board->directory);
	link_say(keeper->daemon.link, LINK_STOP);
	loop->told_daemon = true;
}

static void take_signals(struct loop *loop)
{
	for (int number; (number = process_next_signal(loop->signal_fd));)
		if (number == SIGHUP)
			log_hangup(loop->keeper.board->directory);
		else
			begin_stopping(loop, strsignal(number));
}

/* Daemons */

static void act_on(struct loop *loop, struct kept *from,
		   const struct link_message *said, int fd)
{
	struct keeper *keeper = &loop->keeper;

	switch (said->type) {
	case LINK_BACKGROUND:
		go_to_background(loop);
		break;
	case LINK_ATTACHED:
		from->attached = true;
		if (from == &keeper->heir)
			link_say(keeper->daemon.link, LINK_YIELD);
		else
			daemon_attached(loop);
		break;
	case LINK_SERVING:
		daemon_serves(loop, fd);
		break;
	case LINK_REFUSED:
		memcpy(from->reason, said->text, sizeof(from->reason));
		if (from->serving_since)
			upgrade_fail(keeper, "%s; the old daemon carries on",
				     said->text);
		break;
	case LINK_SIGNALLED:
		begin_stopping(loop, said->text);
		break;
	default: /* LINK_YIELDED only wakes us */
		break;
	}
}

static void hear(struct loop *loop, struct kept *from)
{
	struct pollfd link = { .fd = from->link, .events = POLLIN };
	struct link_message said;
	int fd;

	while (from->link >= 0 && poll(&link, 1, 0) > 0) {
		if (link_receive(from->link, &said, &fd)) {
			close_link(from);
			return;
		}
		act_on(loop, from, &said, fd);
		if (fd >= 0)
			close(fd);
	}
}

static void hand_over(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;

	restart_after_yield(keeper);
	if (!keeper->heir.attached)
		return;
	keeper->daemon = keeper->heir;
	keeper->heir = NO_DAEMON;
	daemon_attached(loop);
}

/* It has said why, if it could. */
static void first_daemon_failed(struct loop *loop)
{
	const struct kept *daemon = &loop->keeper.daemon;
	char text[sizeof(daemon->reason) + 32];

	kept_describe_end(daemon, text, sizeof(text));
	if (!daemon->pid || !(*daemon->reason || loop->has_said_why))
		message(LOG_ERR, "the daemon %s", text);
	end(loop, kept_exit_status(daemon) ?: EXIT_MOUNT_FAILURE);
}

static void daemon_crashed(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;
	struct kept *daemon = &keeper->daemon;
	char text[sizeof(daemon->reason) + 32];

	kept_describe_end(daemon, text, sizeof(text));
	if (daemon->cause >= START_UPGRADE && !daemon->serving_since)
		upgrade_fail(
			keeper,
			"the new daemon %s; the old program takes over again",
			text);
	upgrade_interrupt(keeper);
	if (!restart_after_crash(keeper) ||
	    (loop->stop_by && keeper->failures > 1))
		end(loop, EXIT_MOUNT_FAILURE);
}

/* How long its exit status is worth waiting for. */
static int patience_for_status_ms(const struct keeper *keeper)
{
	if (!keeper->has_served || keeper->board->finished)
		return LAST_STATUS_MS;
	return keeper->board->yielded ? 0 : STATUS_MS;
}

static void daemon_is_dying(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;
	struct kept *daemon = &keeper->daemon;

	hear(loop, daemon);
	poll(&(struct pollfd){ .fd = daemon->pid_fd, .events = POLLIN }, 1,
	     patience_for_status_ms(keeper));
	if (!keeper->has_served)
		first_daemon_failed(loop);
	else if (keeper->board->finished)
		end(loop, kept_exit_status(daemon));
	else if (keeper->board->yielded)
		hand_over(loop);
	else
		daemon_crashed(loop);
}

static void tend_daemon(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;
	struct kept *daemon = &keeper->daemon;

	if (daemon->pid && process_is_dying(daemon->pid, daemon->pid_fd))
		daemon_is_dying(loop);
	if (loop->ended || daemon->pid || now_ns() < keeper->restart_at ||
	    !kept_start(keeper,
			keeper->has_served ? START_RESTART : START_MOUNT,
			daemon))
		return;
	if (keeper->has_served)
		daemon_crashed(loop);
	else
		first_daemon_failed(loop);
}

/* The loop */

static int patience_ms(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;
	int for_dying = dying_tend(&keeper->dying), ms = LOOK_MS;

	if (keeper->board->yielded || !keeper->daemon.pid)
		ms = HASTY_LOOK_MS;
	else if (loop->stop_by)
		ms = LOOK_MS / 20;
	return for_dying < 0 ? ms : MIN(ms, for_dying);
}

static void await_events(struct loop *loop)
{
	const struct keeper *keeper = &loop->keeper;
	struct pollfd fds[] = {
		{ .fd = loop->listener },	 { .fd = loop->signal_fd },
		{ .fd = keeper->daemon.link },	 { .fd = keeper->heir.link },
		{ .fd = keeper->daemon.pid_fd }, { .fd = keeper->heir.pid_fd },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i].events = POLLIN;
	poll(fds, ARRAY_SIZE(fds), patience_ms(loop));
	if (fds[0].revents)
		upgrade_take_call(&loop->keeper, loop->listener);
}

static void finish(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;
	int wait_ms;

	upgrade_fail(keeper, "the mount has ended");
	if (loop->listener >= 0)
		close(loop->listener);
	kept_dismiss(keeper, &keeper->daemon);
	if (!keeper->has_served && keeper->device >= 0 && !loop->replaces)
		waitpid(mountpoint_unmount(keeper->board->directory,
					   keeper->board->device, true),
			NULL, 0);
	dying_give_up(keeper->dying, keeper->board->latest_unique);
	while ((wait_ms = dying_tend(&keeper->dying)) >= 0)
		poll(NULL, 0, wait_ms);
}

static int run(struct loop *loop)
{
	struct keeper *keeper = &loop->keeper;

	keeper->board->keeper_pid = getpid();
	for (tend_daemon(loop); !loop->ended; tend_daemon(loop)) {
		tend_stop(loop);
		upgrade_tend(keeper);
		await_events(loop);
		take_signals(loop);
		hear(loop, &keeper->daemon);
		hear(loop, &keeper->heir);
		if (loop->ended)
			break;
	}
	finish(loop);
	board_close(keeper->board);
	return loop->status;
}

static bool loop_init(struct loop *loop, char **argv, int board_fd)
{
	*loop = (struct loop){
		.keeper = { .argv = argv,
			    .board_fd = board_fd,
			    .device = -1,
			    .daemon = NO_DAEMON,
			    .heir = NO_DAEMON,
			    .kept_device = -1,
			    .caller = -1 },
		.listener = -1,
		.ready_fd = -1,
	};
	loop->keeper.program_fd = open("/proc/self/exe", O_PATH | O_CLOEXEC);
	if (loop->keeper.program_fd < 0)
		message(LOG_ERR, "/proc/self/exe: %s", strerror(errno));
	else if (board_fd >= 0)
		board_open(board_fd, &loop->keeper.board);
	return loop->keeper.board;
}

/* Links are not followed, since an upgrade may well change one. */
static void note_program(struct board *board)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const char *path = (const char *)getauxval(AT_EXECFN);
	char *folder = *path == '/' ? NULL : getcwd(NULL, 0);

	(void)snprintf(board->program, sizeof(board->program), "%s%s%s",
		       folder ?: "", folder ? "/" : "", path);
	free(folder);
}

int keeper_mount(const struct settings *settings, char **argv, int ready_fd)
{
	struct loop loop;
	struct board *board;

	(void)signal(SIGXFSZ, SIG_IGN);
	if (!loop_init(&loop, argv, board_create()))
		return EXIT_MOUNT_FAILURE;
	board = loop.keeper.board;
	note_program(board);
	(void)snprintf(board->directory, sizeof(board->directory), "%s",
		       settings->directory);
	loop.settings = settings;
	loop.ready_fd = ready_fd;
	log_capture_libfuse();
	loop.signal_fd = process_prepare(NAME);
	if (loop.signal_fd < 0)
		return EXIT_MOUNT_FAILURE;
	loop.keeper.ledger_fd = ledger_create();
	if (loop.keeper.ledger_fd < 0)
		return fail(EXIT_MOUNT_FAILURE, "cannot make shared memory: %s",
			    strerror(-loop.keeper.ledger_fd));
	return run(&loop);
}

int keeper_take_over(char **argv)
{
	pid_t parent = getppid();
	struct keeper *keeper;
	struct loop loop;

	if (!loop_init(&loop, argv, BOARD_FD))
		return EXIT_MOUNT_FAILURE;
	keeper = &loop.keeper;
	if (keeper->board->uses_syslog)
		process_go_quiet();
	keeper->ledger_fd = LEDGER_FD;
	keeper->has_served = true;
	keeper->device = device_clone(DEVICE_FD);
	keeper->daemon = (struct kept){ .pid = parent,
					.pid_fd = pidfd_open(parent, 0),
					.link = LINK_FD,
					.device = DEVICE_FD,
					.serving_since = now_ns() };
	if (keeper->device < 0 || keeper->daemon.pid_fd < 0)
		return fail(EXIT_MOUNT_FAILURE, "%s: cannot keep the mount: %s",
			    keeper->board->directory, strerror(errno));
	/* The daemon may have died before we knew who it was. */
	if (poll(&(struct pollfd){ .fd = LINK_FD }, 1, 0) > 0) {
		close(keeper->daemon.pid_fd);
		keeper->daemon.pid = 0;
		keeper->daemon.pid_fd = -1;
		restart_after_crash(keeper);
		close(DEVICE_FD);
	}
	loop.signal_fd = process_prepare(NAME);
	if (loop.signal_fd < 0 || listen_for_calls(&loop))
		return EXIT_MOUNT_FAILURE;
	return run(&loop);
}
