// SPDX-License-Identifier: BSD-3-Clause
/*
 * The mount helper. It forks the keeper, and waits to hear that the mount is
 * usable. The keeper runs this program again for each daemon; see process.h.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/mount/check.h"
#include "tools/mount/daemon.h"
#include "tools/mount/keeper.h"
#include "tools/mount/process.h"
#include "tools/mount/remount.h"

#define READY_FD 3

static int await_keeper(pid_t child, int ready_fd)
{
	int status = 0;
	char byte;

	if (read(ready_fd, &byte, 1) == 1)
		return EXIT_SUCCESS;
	if (waitpid(child, &status, 0) != child)
		return EXIT_MOUNT_FAILURE;
	if (WIFSIGNALED(status))
		return fail(EXIT_MOUNT_FAILURE, "the keeper died: %s",
			    strsignal(WTERMSIG(status)));
	return WEXITSTATUS(status);
}

static int fork_keeper(const struct settings *settings, char **argv)
{
	int ready[2];
	pid_t child;

	if (pipe2(ready, O_CLOEXEC) || (child = fork()) < 0)
		return fail(EXIT_MOUNT_FAILURE, "cannot fork: %s",
			    strerror(errno));
	if (child) {
		close(ready[1]);
		return await_keeper(child, ready[0]);
	}
	/* Whoever gives up on the helper wants no mount to appear later. */
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	/* The caller's pipes, locks and files must not stay open in us. */
	dup3(ready[1], READY_FD, O_CLOEXEC);
	closefrom(READY_FD + 1);
	return keeper_mount(settings, argv, READY_FD);
}

static int run(const struct settings *settings, char **argv)
{
	if (settings_flag(settings, "remount"))
		return remount(settings);
	if (check_host(settings))
		return EXIT_MOUNT_FAILURE;
	if (settings->fake)
		return check_server(settings);
	if (settings_flag(settings, "foreground"))
		return keeper_mount(settings, argv, -1);
	return fork_keeper(settings, argv);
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
	const char *role = process_take_role();
	struct settings settings = { 0 };
	int status;

	if (role && !strcmp(role, ROLE_KEEPER))
		return keeper_take_over(argv);
	if (role)
		return daemon_main(argc, argv, !strcmp(role, ROLE_HEIR));
	fill_standard_descriptors();
	status = settings_parse(&settings, argc, argv);
	if (status < 0)
		status = run(&settings, argv);
	settings_release(&settings);
	return status;
}
