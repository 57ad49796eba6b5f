// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/setup.h"
#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/status.h"
#include "tools/common/text.h"
#include "tools/common/units.h"
#include "tools/mount/attach.h"
#include "tools/mount/board.h"
#include "tools/mount/buffers.h"
#include "tools/mount/inherit.h"
#include "tools/mount/kernel-refs.h"
#include "tools/mount/leave.h"
#include "tools/mount/log.h"
#include "tools/mount/notifier.h"
#include "tools/mount/observer.h"
#include "tools/mount/process.h"
#include "tools/mount/report.h"
#include "tools/mount/retries.h"
#include "tools/mount/session.h"
#include "tools/mount/stalls.h"
#include "tools/mount/supervise.h"

struct daemon {
	struct mount mount;
	struct settings settings;
	struct rdmanfs *fs;
	struct workers *workers;
	struct status_server *status;
	int signal_fd;
	struct link_message order; /* that came with the device */
};

static bool is_first(const struct daemon *daemon)
{
	return !daemon->mount.board->init[0];
}

/* Before the keeper, so that nothing holds the mount command's output open. */
static void go_quiet(const struct mount *mount)
{
	if (mount->board->uses_syslog ||
	    settings_flag(mount->settings, "foreground"))
		return;
	process_go_quiet();
	mount->board->uses_syslog = true;
}

static void go_to_background(const struct mount *mount)
{
	go_quiet(mount);
	link_say(LINK_FD, LINK_BACKGROUND);
}

/* Starting */

/* Returns -1 to go on, else the exit status. */
static int prepare(struct daemon *daemon, int argc, char **argv, bool is_heir)
{
	struct mount *mount = &daemon->mount;
	int rc;

	if (board_open(BOARD_FD, &mount->board))
		return EXIT_MOUNT_FAILURE;
	if (mount->board->uses_syslog)
		process_go_quiet();
	daemon->signal_fd = process_prepare("mount.rdmanfs");
	if (daemon->signal_fd < 0)
		return EXIT_MOUNT_FAILURE;
	/* Or libibverbs leaks the queues of an adapter that is removed. */
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
	log_capture_libfuse();
	rc = ledger_open(LEDGER_FD, &mount->ledger);
	if (rc == -EPROTONOSUPPORT)
		return fail(
			EXIT_MOUNT_FAILURE,
			"the mount is in a later format than this program's %d",
			LEDGER_LATEST_FORMAT);
	if (rc)
		return fail(EXIT_MOUNT_FAILURE, "cannot map shared memory: %s",
			    strerror(-rc));
	mount->settings = &daemon->settings;
	return settings_parse_again(
		&daemon->settings, argc, argv, mount->board->directory,
		is_heir ? mount->board->heirs_options : mount->board->options);
}

static int mount_init(struct mount *mount, struct rdmanfs *fs)
{
	mount->client = rdmanfs_client(fs);
	mount->intake = (pthread_rwlock_t)
		PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	pthread_mutex_init(&mount->lock, NULL);
	CDS_INIT_LIST_HEAD(&mount->waiting);
	CDS_INIT_LIST_HEAD(&mount->postponed);
	CDS_INIT_LIST_HEAD(&mount->retries);
	mount->handle_serial = arc4random();
	mount->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (mount->event_fd < 0)
		return fail(-errno, "cannot start: %s", strerror(errno));
	return buffers_create(mount);
}

static void heed_cache(struct mount *mount)
{
	const struct fs_settings *caching = &mount->cache->settings;
	uint64_t longest = MAX(caching->files.max_ns, caching->dirs.max_ns);

	mount->reads_check =
		!caching->files.min_ns || mount->settings->kernel_opens;
	mount->board->longest_loan_ns =
		MAX(mount->board->longest_loan_ns, longest);
}

static int create_cache(struct daemon *daemon)
{
	struct mount *mount = &daemon->mount;
	struct fs_user user = { &kernel_observer, mount, now_ns };
	int rc = fs_cache_create(daemon->fs, &user, &mount->cache);

	if (rc) {
		daemon->fs = NULL;
	} else {
		fs_hold(mount->cache->root);
		rc = node_obtain(mount->cache->root);
		fs_unhold(mount->cache->root);
	}
	return rc ? fail(rc, "%s: %s", mount->settings->source, strerror(-rc)) :
		    0;
}

static int inherit_cache(struct daemon *daemon)
{
	struct mount *mount = &daemon->mount;
	struct fs_user user = { &kernel_observer, mount, now_ns };
	int rc = inherit_ledger(mount, daemon->fs) ?:
			 fs_cache_inherit(daemon->fs, &user, &mount->cache);

	return rc ? fail(rc, "cannot read the ledger: %s", strerror(-rc)) : 0;
}

/* Returns it. If the keeper has failed, it has said why. */
static int await_device(struct daemon *daemon)
{
	int fd = -1;

	link_say(LINK_FD, LINK_ATTACHED);
	while (daemon->order.type != LINK_DEVICE)
		if (link_receive(LINK_FD, &daemon->order, &fd))
			return -EPIPE;
	return fd < 0 ? fail(-EMFILE, "%s", strerror(EMFILE)) : fd;
}

static void end_pause(const struct daemon *daemon)
{
	struct board *board = daemon->mount.board;

	(void)snprintf(board->version, sizeof(board->version), "%s",
		       PACKAGE_VERSION);
	if (daemon->order.cause == START_MOUNT)
		return;
	board->last_pause_ns = now_ns() - board->pause_began;
	board->paused_ns += board->last_pause_ns;
	board->restarts += daemon->order.cause == START_RESTART;
	board->upgrades += daemon->order.cause == START_UPGRADE;
}

static int start_serving(struct daemon *daemon)
{
	struct mount *mount = &daemon->mount;
	int rc = notifier_create(mount);

	if (!rc && mount->has_inherited)
		rc = inherit_callers(mount, daemon->order.fate);
	if (rc)
		return fail(rc, "cannot take over: %s", strerror(-rc));
	rpcrdma_set_event_callback(mount->client, log_connection_event, mount);
	log_lock_notices(mount);
	if (mount->has_inherited)
		stalls_look_at_connections(mount);
	end_pause(daemon);
	/* First, so that whoever can use the mount can ask about it. */
	rc = status_serve(mount->device, mount_report, mount, &daemon->status);
	rc = rc ?: mount_workers_start(mount, &daemon->workers);
	return rc ? fail(rc, "cannot start: %s", strerror(-rc)) : 0;
}

static int start(struct daemon *daemon, bool is_heir)
{
	struct mount *mount = &daemon->mount;
	bool first = is_first(daemon);
	int device;
	int rc = first ? attach_first(mount, go_to_background, &daemon->fs) :
			 attach_again(mount, is_heir, &daemon->fs);

	rc = rc ?: mount_init(mount, daemon->fs);
	if (!rc && first)
		rc = create_cache(daemon);
	device = rc ?: await_device(daemon);
	if (device < 0)
		return device;
	rc = first ? 0 : inherit_cache(daemon);
	if (rc)
		return rc;
	heed_cache(mount);
	return session_open(mount, device) ?: start_serving(daemon);
}

static void say_mounted(const struct mount *mount)
{
	char options[TEXT_MAX];

	rdmanfs_options_format(rdmanfs_options_of(mount->cache->fs), options,
			       sizeof(options));
	printf("%s mounted on %s (%s)\n", TEXT_SAFE(mount->settings->source),
	       TEXT_SAFE(mount->settings->directory), TEXT_SAFE(options));
	(void)fflush(stdout);
}

static void say_serving(const struct daemon *daemon)
{
	const struct mount *mount = &daemon->mount;
	int program = open("/proc/self/exe", O_PATH | O_CLOEXEC);

	if (mount->has_inherited)
		message(LOG_NOTICE,
			"%s: a new daemon (version %s) serves after a pause of %s",
			mount->settings->directory, PACKAGE_VERSION,
			format_duration((double)mount->board->last_pause_ns)
				.text);
	else if (mount->settings->verbose)
		say_mounted(mount);
	go_quiet(mount);
	link_send(LINK_FD, &(struct link_message){ .type = LINK_SERVING },
		  program);
	if (program >= 0)
		close(program);
	if (!mount->has_inherited)
		log_memreg(mount);
}

/* Ending */

static int detach(struct daemon *daemon)
{
	struct mount *mount = &daemon->mount;
	int rc;

	status_stop(daemon->status);
	leave(mount, daemon->workers);
	mount->board->finished = true;
	rpcrdma_set_event_callback(mount->client, NULL, NULL);
	kernel_refs_forget_all(mount);
	rc = fs_cache_detach(mount->cache);
	if (rc)
		message(LOG_ERR, "%s: writes may be lost: %s",
			mount->settings->directory, strerror(-rc));
	retries_destroy(mount);
	return rc;
}

static int finish(struct daemon *daemon)
{
	struct mount *mount = &daemon->mount;
	int rc = mount->cache ? detach(daemon) : rdmanfs_detach(daemon->fs);

	notifier_destroy(mount->notifier);
	buffers_destroy(mount->buffers);
	nodes_destroy(mount);
	ledger_close(mount->ledger);
	board_close(mount->board);
	settings_release(&daemon->settings);
	return rc;
}

/* What a later daemon has not made its own, it leaves as it is for the next. */
static int refuse(struct daemon *daemon, bool first, int status)
{
	struct link_message refusal = { .type = LINK_REFUSED };

	(void)snprintf(refusal.text, sizeof(refusal.text), "%s",
		       message_last_failure());
	link_send(LINK_FD, &refusal, -1);
	if (!first)
		_exit(status);
	finish(daemon);
	return status;
}

int daemon_main(int argc, char **argv, bool is_heir)
{
	static struct daemon daemon;
	int status = prepare(&daemon, argc, argv, is_heir), rc;
	bool first;

	if (status >= 0)
		return refuse(&daemon, false, status);
	first = is_first(&daemon);
	rc = start(&daemon, is_heir);
	if (rc) /* -EINVAL is for options that do not go together */
		return refuse(&daemon, first,
			      rc == -EINVAL && !daemon.fs ? EXIT_MOUNT_USAGE :
							    EXIT_MOUNT_FAILURE);
	say_serving(&daemon);
	supervise(&daemon.mount, daemon.workers, daemon.signal_fd, argv);
	return finish(&daemon) ? EXIT_MOUNT_FAILURE : EXIT_SUCCESS;
}
