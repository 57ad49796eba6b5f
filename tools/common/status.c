// SPDX-License-Identifier: BSD-3-Clause
/* The daemon reads nothing. It writes one JSON object and closes. */
#include "tools/common/status.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/rendezvous.h"

struct status_server {
	int listener;
	pthread_t thread;
	uint64_t start_ns;
	status_report_fn report;
	void *context;
};

static const struct timeval send_timeout = { .tv_sec = 1 };

int status_device(const char *path, dev_t *device)
{
	struct statx info;

	/* With an empty mask FUSE answers anyone, and from the kernel alone. */
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, 0,
		  &info))
		return -errno;
	*device = makedev(info.stx_dev_major, info.stx_dev_minor);
	return 0;
}

static void answer(const struct status_server *server, int fd)
{
	struct json_object *report = server->report(server->context);
	const char *text;
	size_t length;

	json_add_count(report, "pid", (uint64_t)getpid());
	json_add_real(report, "age_seconds",
		      (double)(now_ns() - server->start_ns) / NS_PER_SEC);
	text = json_object_to_json_string_length(report, JSON_C_TO_STRING_PLAIN,
						 &length);
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &send_timeout,
		   sizeof(send_timeout));
	send(fd, text, length, MSG_NOSIGNAL);
	json_object_put(report);
}

static void *serve(void *argument)
{
	const struct status_server *server = argument;

	for (;;) {
		int fd = rendezvous_accept(server->listener);

		if (fd >= 0) {
			answer(server, fd);
			close(fd);
		} else if (fd == -EINVAL) {
			return NULL; /* shut down by status_stop() */
		} else if (fd != -EACCES) {
			/* Out of descriptors or memory, for now. */
			sleep_until(now_ns() + 100 * NS_PER_MS);
		}
	}
}

/* Signals are for the daemon's own threads. */
static int start_thread(struct status_server *server)
{
	sigset_t all, previous;
	int rc;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	rc = pthread_create(&server->thread, NULL, serve, server);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return -rc;
}

int status_serve(dev_t device, status_report_fn report, void *context,
		 struct status_server **server)
{
	struct status_server *new;
	int rc, listener = rendezvous_listen(RENDEZVOUS_DAEMON, device);

	if (listener < 0)
		return listener;
	new = malloc(sizeof(*new));
	if (!new) {
		close(listener);
		return -ENOMEM;
	}
	*new = (struct status_server){ .listener = listener,
				       .start_ns = now_ns(),
				       .report = report,
				       .context = context };
	rc = start_thread(new);
	if (rc) {
		close(listener);
		free(new);
		return rc;
	}
	*server = new;
	return 0;
}

void status_stop(struct status_server *server)
{
	if (!server)
		return;
	shutdown(server->listener, SHUT_RDWR);
	pthread_join(server->thread, NULL);
	close(server->listener);
	free(server);
}

int status_fetch(dev_t device, uid_t owner, struct json_object **report)
{
	int rc, fd = rendezvous_connect(RENDEZVOUS_DAEMON, device, owner);

	*report = NULL;
	if (fd < 0)
		return fd;
	rc = rendezvous_receive(fd, owner, STATUS_SECONDS, report);
	close(fd);
	return rc;
}
