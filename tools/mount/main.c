// SPDX-License-Identifier: BSD-3-Clause
/*
 * The mount helper. It forks before anything else, since neither threads nor
 * RDMA survive a fork, and the parent waits to hear that the mount is usable.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/mount/check.h"
#include "tools/mount/daemon.h"
#include "tools/mount/log.h"
#include "tools/mount/remount.h"

#define READY_FD 3
#define MAX_RETRY_PAUSE_NS (10 * NS_PER_SEC)

/* Lets the parent exit with success, if it is still waiting. */
static void go_to_background(void *context)
{
	bool *parent_waits = context;
	int null_fd;

	if (!*parent_waits)
		return;
	*parent_waits = false;
	prctl(PR_SET_PDEATHSIG, 0);
	setsid();
	message_use_syslog();
	null_fd = open("/dev/null", O_RDWR);
	if (null_fd >= 0) {
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(null_fd, fd);
		close(null_fd);
	}
	if (write(READY_FD, "", 1) < 0)
		message(LOG_NOTICE, "the mount command has gone");
	close(READY_FD);
}

/* nfs(5): "retry" is for a server that is not there yet. */
static bool worth_retrying(const struct settings *settings, int rc)
{
	bool background = settings_flag(settings, "bg");

	switch (-rc) {
	case ECONNREFUSED:
	case ECONNRESET:
	case EHOSTUNREACH:
	case ENETUNREACH:
	case ETIMEDOUT:
		return true;
	case ENODEV: /* an adapter may come later, but hardly without its
			drivers */
		return background ||
		       rdmanfs_options_given(settings->options, "retry") ||
		       !access("/sys/class/infiniband", F_OK);
	case ENXIO: /* at boot, the resolver may come later */
		return background;
	default:
		return false;
	}
}

static int attach(const struct settings *settings, bool *parent_waits,
		  struct rdmanfs **fs)
{
	int64_t minutes = rdmanfs_options_number(settings->options, "retry");
	bool background = settings_flag(settings, "bg");
	uint64_t start = now_ns(), pause = NS_PER_SEC / 2;

	for (bool first = true;; first = false) {
		int rc = rdmanfs_attach(settings->target, settings->options, 0,
					fs);

		if (!rc)
			return 0;
		if (!worth_retrying(settings, rc) ||
		    (now_ns() - start) / NS_PER_SEC / 60 >= (uint64_t)minutes)
			return fail(rc, "%s", rdmanfs_last_error());
		if (first)
			message(LOG_WARNING, "%s; retrying%s for %lld min",
				rdmanfs_last_error(),
				background ? " in the background" : "",
				(long long)minutes);
		if (background)
			go_to_background(parent_waits);
		sleep_until(now_ns() + pause);
		pause = MIN(2 * pause, MAX_RETRY_PAUSE_NS);
	}
}

static int serve(const struct settings *settings, bool parent_waits)
{
	struct rlimit memlock;
	struct guard *guard;
	struct rdmanfs *fs;
	int status;
	int rc;

	if (!getrlimit(RLIMIT_MEMLOCK, &memlock)) {
		memlock.rlim_cur = memlock.rlim_max;
		setrlimit(RLIMIT_MEMLOCK, &memlock);
	}
	/* Or libibverbs leaks the queues of an adapter that is removed. */
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
	/* Write-back waits for us, so we must not wait for it. Root only. */
	prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0);
	(void)signal(SIGPIPE, SIG_IGN);
	log_capture_libfuse();
	if (chdir("/"))
		return fail(EXIT_MOUNT_FAILURE, "/: %s", strerror(errno));
	if (guard_start(&guard))
		return EXIT_MOUNT_FAILURE;
	rc = attach(settings, &parent_waits, &fs);
	if (rc == -EINVAL) /* options that do not go together */
		status = EXIT_MOUNT_USAGE;
	else if (rc || daemon_run(settings, fs, guard, go_to_background,
				  &parent_waits))
		status = EXIT_MOUNT_FAILURE;
	else
		status = EXIT_SUCCESS;
	guard_destroy(guard);
	return status;
}

static int await_daemon(pid_t child, int ready_fd)
{
	int status = 0;
	char byte;

	if (read(ready_fd, &byte, 1) == 1)
		return EXIT_SUCCESS;
	if (waitpid(child, &status, 0) != child)
		return EXIT_MOUNT_FAILURE;
	if (WIFSIGNALED(status))
		return fail(EXIT_MOUNT_FAILURE, "the daemon died: %s",
			    strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status);
}

static int fork_and_serve(const struct settings *settings)
{
	int ready[2];
	pid_t child;

	if (pipe2(ready, O_CLOEXEC) || (child = fork()) < 0)
		return fail(EXIT_MOUNT_FAILURE, "cannot fork: %s",
			    strerror(errno));
	if (child) {
		close(ready[1]);
		return await_daemon(child, ready[0]);
	}
	/* Whoever gives up on the helper wants no mount to appear later. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	/* The caller's pipes, locks and files must not stay open in us. */
	dup3(ready[1], READY_FD, O_CLOEXEC);
	closefrom(READY_FD + 1);
	return serve(settings, true);
}

static int run(const struct settings *settings)
{
	if (settings_flag(settings, "remount"))
		return remount(settings);
	if (check_host(settings))
		return EXIT_MOUNT_FAILURE;
	if (settings->fake)
		return check_server(settings);
	if (settings_flag(settings, "foreground"))
		return serve(settings, false);
	return fork_and_serve(settings);
}

/* So that nothing we open is taken for standard input, output or error. */
static void fill_standard_descriptors(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

int main(int argc, char **argv)
{
	struct settings settings = { 0 };
	int status;

	fill_standard_descriptors();
	status = settings_parse(&settings, argc, argv);
	if (status < 0)
		status = run(&settings);
	settings_release(&settings);
	return status;
}
