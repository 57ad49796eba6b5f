// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/caller.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "tools/common/clock.h"
#include "tools/common/util.h"

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
/* Those that do not end a process by default; signal(7). */
#define HARMLESS_SIGNALS                                                       \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGSTOP) |     \
	 SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU) |     \
	 SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

/* In /proc/PID/stat: the flags come this many fields after the name. */
#define FIELDS_TO_FLAGS 7
#define PF_SIGNALED 0x400

#define FALL_ASLEEP_TRIES 100
#define FALL_ASLEEP_NS (100 * NS_PER_US)

static FILE *open_proc(pid_t thread, const char *name)
{
	char path[64];

	(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", thread,
		       thread, name);
	return fopen(path, "re");
}

static bool read_proc_line(pid_t thread, const char *name, char *line, int size)
{
	FILE *file = open_proc(thread, name);
	bool found = file && fgets(line, size, file);

	if (file)
		(void)fclose(file);
	return found;
}

/* Only for a thread that is exiting: in execve(2) it holds this file's lock. */
static bool exits_by_signal(pid_t thread)
{
	char line[256];
	const char *field;

	if (!read_proc_line(thread, "stat", line, sizeof(line)))
		return false;
	field = strrchr(line, ')');
	for (int i = 0; field && i < FIELDS_TO_FLAGS; i++)
		field = strchr(field + 1, ' ');
	return field && (strtoul(field, NULL, 10) & PF_SIGNALED);
}

/* If we cannot see it we say that it is, since the caller would wait for ever.
 */
bool own_thread_is_stuck(pid_t thread)
{
	char line[256];
	const char *name_end;

	if (!read_proc_line(thread, "stat", line, sizeof(line)))
		return true;
	name_end = strrchr(line, ')');
	return !name_end || !strncmp(name_end, ") D", strlen(") D"));
}

static uint64_t signals_in(const char *line, const char *key)
{
	size_t length = strlen(key);

	return strncmp(line, key, length) ? 0 :
					    strtoull(line + length, NULL, 16);
}

enum caller_state caller_state(pid_t thread)
{
	FILE *status = open_proc(thread, "status");
	uint64_t pending = 0, survived = HARMLESS_SIGNALS;
	bool has_memory = false;
	char line[256];

	if (!status)
		return CALLER_UNKNOWN;
	while (fgets(line, sizeof(line), status)) {
		pending |= signals_in(line, "SigPnd:") |
			   signals_in(line, "ShdPnd:");
		survived |= signals_in(line, "SigBlk:") |
			    signals_in(line, "SigIgn:") |
			    signals_in(line, "SigCgt:");
		has_memory |= !strncmp(line, "VmSize:", strlen("VmSize:"));
	}
	(void)fclose(status);
	if ((pending & ~survived) || (!has_memory && exits_by_signal(thread)))
		return CALLER_KILLED;
	return CALLER_ALIVE;
}

/* It asks no file system, which might keep us waiting. */
static bool leads_to(const char *path, dev_t device, uint64_t inode)
{
	struct statx info;

	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &info) &&
	       makedev(info.stx_dev_major, info.stx_dev_minor) == device &&
	       info.stx_ino == inode;
}

bool caller_refresh_file(pid_t thread, dev_t device, uint64_t inode)
{
	struct dirent **fds = NULL;
	char path[PATH_MAX];
	struct statx info;
	bool found = false;
	int length = snprintf(path, sizeof(path), "/proc/%d/task/%d/fd/",
			      thread, thread);
	// cppcheck-suppress nullPointer ; no order is needed
	int count = scandir(path, &fds, NULL, NULL);

	for (int i = 0; i < count; i++) {
		(void)snprintf(path + length, sizeof(path) - length, "%s",
			       fds[i]->d_name);
		found = found || (leads_to(path, device, inode) &&
				  !statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC,
					 STATX_SIZE, &info));
		free(fds[i]);
	}
	free(fds);
	return found;
}

static int open_flags_in(char *line)
{
	long number = strtol(line, &line, 10);
	unsigned long args[3];

	for (size_t i = 0; i < ARRAY_SIZE(args); i++)
		args[i] = strtoul(line, &line, 16);
#ifdef SYS_open
	if (number == SYS_open)
		return (int)args[1];
#endif
	return number == SYS_openat ? (int)args[2] : -ENOENT;
}

int caller_open_flags(pid_t thread)
{
	char line[256];

	for (int i = 0; i < FALL_ASLEEP_TRIES; i++) {
		if (!read_proc_line(thread, "syscall", line, sizeof(line)))
			return -ENOENT;
		if (strcmp(line, "running\n") != 0)
			return open_flags_in(line);
		sleep_until(now_ns() + FALL_ASLEEP_NS);
	}
	return -EAGAIN;
}
