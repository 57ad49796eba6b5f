// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/util.h"
#include "tools/mount/link.h"

#define NR_FDS (PROGRAM_FD + 1 - LINK_FD)
#define PROGRAM_PATH "/proc/self/fd/7"
/* Among the flags in /proc/PID/stat: exiting, and killed by a signal */
#define DYING_FLAGS (0x4 | 0x400)

_Static_assert(PROGRAM_FD == 7, "it is in PROGRAM_PATH");

static void fill_signals(sigset_t *signals)
{
	sigemptyset(signals);
	sigaddset(signals, SIGTERM);
	sigaddset(signals, SIGINT);
	sigaddset(signals, SIGHUP);
}

/* Ours with the role added, in one allocation. */
static char **environment_with(const char *role)
{
	size_t count = 0, size = sizeof(ROLE_VARIABLE "=") + strlen(role);
	char **list;

	while (environ[count])
		count++;
	list = malloc((count + 2) * sizeof(*list) + size);
	if (!list)
		return NULL;
	list[0] = (char *)&list[count + 2];
	(void)snprintf(list[0], size, ROLE_VARIABLE "=%s", role);
	memcpy((void *)&list[1], (void *)environ, (count + 1) * sizeof(*list));
	return list;
}

/* "fds" are all above those that they become, or -1. */
static int spawn(const struct launch *launch, const int *fds, pid_t *pid)
{
	char **environment = environment_with(launch->role);
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	int rc = environment ? 0 : ENOMEM;
	sigset_t signals;

	fill_signals(&signals);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &signals);
	posix_spawnattr_setflags(&attr,
				 POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < NR_FDS && !rc; i++)
		rc = fds[i] < 0 ?
			     posix_spawn_file_actions_addclose(&actions,
							       LINK_FD + i) :
			     posix_spawn_file_actions_adddup2(&actions, fds[i],
							      LINK_FD + i);
	rc = rc	   ?:
		     posix_spawn_file_actions_addclosefrom_np(&actions,
							      PROGRAM_FD + 1);
	rc = rc	   ?:
		     posix_spawn(pid, launch->path ?: PROGRAM_PATH, &actions,
				 &attr, launch->argv, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attr);
	free((void *)environment);
	return -rc;
}

static int spawn_with_link(const struct launch *launch, int link, pid_t *pid)
{
	int fds[NR_FDS] = { link, launch->board, launch->ledger, launch->device,
			    launch->path ? -1 : launch->program };
	int rc = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		if (fds[i] < 0)
			continue;
		fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, PROGRAM_FD + 1);
		if (fds[i] < 0)
			rc = -errno;
	}
	rc = rc ?: spawn(launch, fds, pid);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	return rc;
}

int process_launch(const struct launch *launch, pid_t *pid, int *link)
{
	int ends[2];
	int rc = link_create(ends);

	if (rc)
		return rc;
	rc = spawn_with_link(launch, ends[1], pid);
	close(ends[1]);
	if (rc)
		close(ends[0]);
	else
		*link = ends[0];
	return rc;
}

const char *process_take_role(void)
{
	const char *role = getenv(ROLE_VARIABLE);

	if (!role)
		return NULL;
	/* The text stays where it is. */
	unsetenv(ROLE_VARIABLE);
	for (int fd = LINK_FD; fd < PROGRAM_FD; fd++)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	close(PROGRAM_FD);
	return role;
}

static void raise_limit(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(resource, &limit);
}

/* To kill either would free little, and take every open file with it. */
static void avoid_oom_killer(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	dprintf(fd, "-1000\n");
	close(fd);
}

int process_prepare(const char *name)
{
	sigset_t signals;
	int fd;

	prctl(PR_SET_NAME, name);
	raise_limit(RLIMIT_MEMLOCK);
	raise_limit(RLIMIT_FSIZE); /* the ledger is a file */
	/* These two need privileges. Write-back waits for us: we must not. */
	prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0);
	avoid_oom_killer();
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	(void)signal(SIGCHLD, SIG_DFL);
	fill_signals(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0 || chdir("/"))
		return fail(-errno, "cannot start: %s", strerror(errno));
	return fd;
}

int process_next_signal(int signal_fd)
{
	struct signalfd_siginfo info;

	return read(signal_fd, &info, sizeof(info)) > 0 ? (int)info.ssi_signo :
							  0;
}

void process_go_quiet(void)
{
	int null_fd = open("/dev/null", O_RDWR);

	message_use_syslog();
	if (null_fd < 0)
		return;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null_fd, fd);
	close(null_fd);
}

bool process_has_gone(int pid_fd)
{
	return poll(&(struct pollfd){ .fd = pid_fd, .events = POLLIN }, 1, 0) >
	       0;
}

/* "or_stuck" also counts one that sleeps unkillably, or has gone. */
static bool thread_is_dying(pid_t pid, const char *thread, bool or_stuck)
{
	char text[NAME_MAX + 32], *field;
	ssize_t length;
	int fd;

	(void)snprintf(text, sizeof(text), "/proc/%d/task/%s/stat", (int)pid,
		       thread);
	fd = open(text, O_RDONLY | O_CLOEXEC);
	length = fd < 0 ? 0 : read(fd, text, sizeof(text) - 1);
	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
	field = strrchr(text, ')');
	if (or_stuck && (!field || !strncmp(field, ") D", 3)))
		return true;
	/* The flags are the seventh field after the name. */
	for (int i = 0; field && i < 7; i++)
		field = strchr(field + 1, ' ');
	return field && (strtoul(field, NULL, 10) & DYING_FLAGS);
}

/*
 * One that has yet to run after the signal could still read a request, or take
 * the wake-up for one from the next daemon.
 */
static bool threads_have_stopped(pid_t pid)
{
	const struct dirent *entry;
	bool stopped = true;
	char path[32];
	DIR *threads;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", (int)pid);
	threads = opendir(path);
	if (!threads)
		return true;
	// cppcheck-suppress readdirCalled ; the stream is our own
	while (stopped && (entry = readdir(threads)))
		stopped = entry->d_name[0] == '.' ||
			  thread_is_dying(pid, entry->d_name, true);
	closedir(threads);
	return stopped;
}

/*
 * Its descriptor tells only of the last thread's end. That may wait for a core
 * dump, or for a page that only the next daemon can unlock.
 */
bool process_is_dying(pid_t pid, int pid_fd)
{
	char first[16];

	(void)snprintf(first, sizeof(first), "%d", (int)pid);
	return process_has_gone(pid_fd) ||
	       (thread_is_dying(pid, first, false) &&
		threads_have_stopped(pid));
}
