// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/daemon.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/keeper-call.h"
#include "tools/common/rendezvous.h"
#include "tools/common/status.h"

#define LEAST_PAUSE_NS (5 * NS_PER_MS)
/* Looking for a daemon must not take the CPU that it needs to start. */
#define PAUSE_TIMES_LOOK 4

static int failed(struct daemon *daemon, int rc, const char *why)
{
	(void)snprintf(daemon->failure, sizeof(daemon->failure), "%s", why);
	return rc;
}

static int cannot(struct daemon *daemon, int rc, const char *verb,
		  const char *why)
{
	(void)snprintf(daemon->failure, sizeof(daemon->failure),
		       "cannot %s the mount's daemon: %s", verb, why);
	return rc;
}

int daemon_find(const char *path, struct daemon *daemon)
{
	const struct mount_entry *entry = NULL;
	struct mount_table table = { 0 };
	dev_t device = 0;
	int rc = status_device(path, &device) ?: mount_table_read(&table);

	*daemon = (struct daemon){ .mount.device = device };
	if (!rc)
		entry = mount_table_find(&table, device, NULL);
	if (entry) {
		daemon->mount.owner = entry->owner;
		daemon->mount.directory = (char *)path;
	}
	mount_table_release(&table);
	if (rc)
		return failed(daemon, rc, strerror(-rc));
	if (!entry)
		return failed(daemon, -EMEDIUMTYPE,
			      "it is not on an rdmanfs mount");
	return 0;
}

int daemon_report(struct daemon *daemon, struct json_object **report)
{
	int rc = keeper_await_report(&daemon->mount, report);

	if (!rc && keeper_is_in(*report))
		return 0;
	json_object_put(*report);
	*report = NULL;
	if (rc)
		return failed(daemon, rc, keeper_explain(rc));
	return failed(
		daemon, -EOPNOTSUPP,
		"the mount has no keeper to start another daemon: unmount it and mount it again");
}

static int ask_pid(struct daemon *daemon, pid_t *pid)
{
	struct json_object *report;
	int rc = daemon_report(daemon, &report);

	*pid = (pid_t)json_get_count(report, "pid");
	json_object_put(report);
	return rc;
}

int daemon_check_keeper(struct daemon *daemon)
{
	pid_t pid;

	return ask_pid(daemon, &pid);
}

/* The kernel's word: a report's number may be stale, or another namespace's. */
static bool listens_for_mount(const struct daemon *daemon, pid_t pid)
{
	int fd = rendezvous_connect(RENDEZVOUS_DAEMON, daemon->mount.device,
				    daemon->mount.owner);
	struct ucred peer = { 0 };
	socklen_t length = sizeof(peer);

	if (fd < 0)
		return false;
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &length);
	close(fd);
	return peer.pid == pid;
}

static int kill_process(struct daemon *daemon, pid_t pid, int pidfd,
			uint64_t timeout_ns)
{
	struct pollfd ended = { .fd = pidfd, .events = POLLIN };
	const struct timespec timeout = ns_timespec(timeout_ns);

	if (!listens_for_mount(daemon, pid))
		return cannot(
			daemon, -ESRCH, "kill",
			"it has just ended, or is in another PID namespace");
	if (pidfd_send_signal(pidfd, SIGKILL, NULL, 0))
		return cannot(daemon, -errno, "kill", strerror(errno));
	daemon->ended = pid;
	if (ppoll(&ended, 1, &timeout, NULL) != 1)
		return failed(daemon, -ETIMEDOUT,
			      "the mount's daemon outlives SIGKILL");
	return 0;
}

int daemon_kill(struct daemon *daemon, uint64_t timeout_ns)
{
	pid_t pid;
	int pidfd, rc = ask_pid(daemon, &pid);

	if (rc)
		return rc;
	pidfd = pidfd_open(pid, 0);
	if (pidfd < 0)
		return cannot(daemon, -errno, "kill", strerror(errno));
	rc = kill_process(daemon, pid, pidfd, timeout_ns);
	close(pidfd);
	return rc;
}

int daemon_upgrade(struct daemon *daemon)
{
	struct json_object *answer;
	pid_t pid;
	int rc = ask_pid(daemon, &pid);

	if (rc)
		return rc;
	rc = keeper_command(&daemon->mount, "upgrade", NULL, &answer);
	if (rc)
		cannot(daemon, rc, "upgrade",
		       answer ? json_get_text(answer, "error") :
				"its keeper does not answer");
	else
		daemon->ended = pid;
	json_object_put(answer);
	return rc;
}

static bool has_successor(const struct daemon *daemon)
{
	struct json_object *report;
	bool found;

	if (status_fetch(daemon->mount.device, daemon->mount.owner, &report))
		return false;
	found = (pid_t)json_get_count(report, "pid") != daemon->ended;
	json_object_put(report);
	return found;
}

int daemon_await_next(struct daemon *daemon, uint64_t timeout_ns)
{
	uint64_t began = now_ns(), deadline = began + timeout_ns;

	while (daemon->ended && !has_successor(daemon)) {
		uint64_t now = now_ns();
		uint64_t pause =
			MAX(LEAST_PAUSE_NS, PAUSE_TIMES_LOOK * (now - began));

		if (now >= deadline)
			return failed(daemon, -ETIMEDOUT,
				      "no new daemon answers for the mount");
		sleep_until(now + MIN(pause, 100 * NS_PER_MS));
		began = now_ns();
	}
	return 0;
}
