// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/caller.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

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

#define FALL_ASLEEP_NS (100 * NS_PER_US)
#define OPENER_TRIES 100
/* A writer sleeps at last unless its write is asynchronous. */
#define WRITER_TRIES 30000

#define NR_SYSCALL_ARGS 6

#define STATUS_SLOTS 64
/* Of /proc/PID/status: well past the groups that AUTH_SYS has room for. */
#define STATUS_BYTES 2048

static void proc_path(char path[PATH_MAX], pid_t thread, const char *folder,
		      const char *name)
{
	(void)snprintf(path, PATH_MAX, "/proc/%d/task/%d/%s%s", thread, thread,
		       folder, name);
}

static FILE *open_proc(pid_t thread, const char *folder, const char *name)
{
	char path[PATH_MAX];

	proc_path(path, thread, folder, name);
	return fopen(path, "re");
}

static bool read_proc_line(pid_t thread, const char *name, char *line, int size)
{
	FILE *file = open_proc(thread, "", name);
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
	FILE *status = open_proc(thread, "", "status");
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

/*
 * Most opens need this file, and finding it costs as much as reading it. So a
 * slot keeps a thread's number and its descriptor, which fails once it has
 * gone.
 */
static ssize_t read_status(pid_t thread, char *text, size_t size)
{
	static _Atomic uint64_t slots[STATUS_SLOTS];
	_Atomic uint64_t *slot = &slots[(unsigned int)thread % STATUS_SLOTS];
	uint64_t kept = atomic_exchange(slot, 0);
	int fd = (int)(uint32_t)kept;
	ssize_t length = -1;

	if (kept >> 32 == (uint64_t)thread)
		length = pread(fd, text, size, 0);
	if (length < 0) {
		char path[PATH_MAX];

		if (kept)
			close(fd);
		proc_path(path, thread, "", "status");
		fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0)
			return -errno;
		length = read(fd, text, size);
	}
	kept = atomic_exchange(slot, (uint64_t)thread << 32 | (uint32_t)fd);
	if (kept)
		close((int)(uint32_t)kept);
	// cppcheck-suppress resourceLeak ; the slot has it
	return length;
}

unsigned int caller_groups(pid_t thread, gid_t *groups, unsigned int room)
{
	char text[STATUS_BYTES], *next;
	ssize_t length = read_status(thread, text, sizeof(text) - 1);
	unsigned int count = 0;

	text[MAX(length, 0)] = '\0';
	next = strstr(text, "\nGroups:");
	if (!next)
		return 0;
	next += strlen("\nGroups:");
	while (count < room &&
	       isdigit((unsigned char)next[strspn(next, " \t")]))
		groups[count++] = (gid_t)strtoul(next, &next, 10);
	return count;
}

/* It asks no file system, which might keep us waiting. */
static bool leads_to(const char *path, dev_t device, uint64_t inode)
{
	struct statx info;

	return !statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_INO, &info) &&
	       makedev(info.stx_dev_major, info.stx_dev_minor) == device &&
	       info.stx_ino == inode;
}

/* Whether "test" is true of any that it has of the file; -ENOENT if none. */
static int any_descriptor(pid_t thread, dev_t device, uint64_t inode,
			  bool (*test)(pid_t thread, const char *fd))
{
	struct dirent **fds = NULL;
	char path[PATH_MAX];
	int found = -ENOENT;
	int count;

	proc_path(path, thread, "fd/", "");
	// cppcheck-suppress nullPointer ; no order is needed
	count = scandir(path, &fds, NULL, NULL);
	for (int i = 0; i < count; i++) {
		proc_path(path, thread, "fd/", fds[i]->d_name);
		if (found <= 0 && leads_to(path, device, inode))
			found = test(thread, fds[i]->d_name);
		free(fds[i]);
	}
	free(fds);
	return found;
}

static bool fetch_size(pid_t thread, const char *fd)
{
	char path[PATH_MAX];
	struct statx info;

	proc_path(path, thread, "fd/", fd);
	return !statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_SIZE, &info);
}

bool caller_refresh_file(pid_t thread, dev_t device, uint64_t inode)
{
	return any_descriptor(thread, device, inode, fetch_size) > 0;
}

static bool may_be_direct(pid_t thread, const char *fd)
{
	FILE *info = open_proc(thread, "fdinfo/", fd);
	bool direct = true;
	char line[256];

	if (!info)
		return true;
	while (fgets(line, sizeof(line), info))
		if (!strncmp(line, "flags:", strlen("flags:")))
			direct = strtoul(line + strlen("flags:"), NULL, 8) &
				 O_DIRECT;
	(void)fclose(info);
	return direct;
}

bool caller_may_write_direct(pid_t thread, dev_t device, uint64_t inode)
{
	return any_descriptor(thread, device, inode, may_be_direct) != 0;
}

/* Its number; -EAGAIN if the thread has not gone to sleep, else -ENOENT. */
static long system_call_of(pid_t thread, int tries,
			   unsigned long args[NR_SYSCALL_ARGS])
{
	char line[256], *field;
	long number;

	for (;;) {
		if (!tries--)
			return -EAGAIN;
		if (!read_proc_line(thread, "syscall", line, sizeof(line)))
			return -ENOENT;
		if (strcmp(line, "running\n") != 0)
			break;
		sleep_until(now_ns() + FALL_ASLEEP_NS);
	}
	number = strtol(line, &field, 10);
	for (int i = 0; i < NR_SYSCALL_ARGS; i++)
		args[i] = strtoul(field, &field, 16);
	return number;
}

int caller_open_flags(pid_t thread)
{
	unsigned long args[NR_SYSCALL_ARGS] = { 0 };
	long number = system_call_of(thread, OPENER_TRIES, args);

#ifdef SYS_open
	if (number == SYS_open)
		return (int)args[1];
#endif
	if (number == SYS_openat)
		return (int)args[2];
	return number == -EAGAIN ? -EAGAIN : -ENOENT;
}

int caller_write_flags(pid_t thread)
{
	unsigned long args[NR_SYSCALL_ARGS] = { 0 };
	long number = system_call_of(thread, WRITER_TRIES, args);

	return number == SYS_pwritev2 ? (int)args[5] : 0;
}
