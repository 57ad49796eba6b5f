// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/daemon.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "rpc/fs/setup.h"
#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/report.h"
#include "tools/common/status.h"
#include "tools/common/text.h"
#include "tools/common/util.h"
#include "tools/mount/buffers.h"
#include "tools/mount/kernel-refs.h"
#include "tools/mount/leave.h"
#include "tools/mount/log.h"
#include "tools/mount/notifier.h"
#include "tools/mount/observer.h"
#include "tools/mount/retries.h"
#include "tools/mount/session.h"
#include "tools/mount/waiters.h"
#include "tools/mount/watch.h"
#include "tools/mount/workers.h"

struct daemon {
	struct mount mount;
	struct workers *workers;
	struct status_server *status;
	int signal_fd;
};

static struct json_object *report(void *context)
{
	const struct mount *mount = context;
	const struct fs_cache *cache = mount->cache;
	struct json_object *object = report_attachment(cache->fs);
	struct json_object *counts = json_add_object(object, "cache");

	json_add_text(object, "target", mount->settings->source);
	json_add_text(object, "mountpoint", mount->settings->directory);
	json_add_count(counts, "inodes", cache->nr_inodes);
	json_add_count(counts, "names", cache->nr_names);
	json_add_count(counts, "access_entries", cache->nr_access_entries);
	json_add_count(counts, "directory_bytes", cache->listing_bytes);
	json_add_count(counts, "bytes", cache->bytes);
	json_add_count(counts, "max_bytes", cache->settings.max_bytes);
	json_add_count(counts, "evicted_names", cache->evicted_names);
	json_add_count(counts, "kernel_lookups", mount->nr_lookups);
	json_add_count(counts, "kernel_readdirs", mount->nr_readdirs);
	return object;
}

/* If it fails, it has detached. */
static int mount_init(struct mount *mount, const struct settings *settings,
		      struct rdmanfs *fs)
{
	struct fs_user user = { &kernel_observer, mount, now_ns };
	int rc;

	mount->settings = settings;
	mount->client = rdmanfs_client(fs);
	mount->intake = (pthread_rwlock_t)
		PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
	pthread_mutex_init(&mount->lock, NULL);
	CDS_INIT_LIST_HEAD(&mount->waiting);
	CDS_INIT_LIST_HEAD(&mount->postponed);
	CDS_INIT_LIST_HEAD(&mount->retries);
	rc = fs_cache_create(fs, &user, &mount->cache);
	if (rc)
		return fail(rc, "%s: %s", settings->source, strerror(-rc));
	mount->reads_check =
		!mount->cache->settings.files.min_ns || settings->kernel_opens;
	return 0;
}

static int open_events(struct daemon *daemon)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	daemon->signal_fd = signalfd(-1, &stop, SFD_CLOEXEC);
	daemon->mount.event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (daemon->signal_fd < 0 || daemon->mount.event_fd < 0)
		return fail(-errno, "cannot start: %s", strerror(errno));
	return 0;
}

static int start_threads(struct daemon *daemon)
{
	struct mount *mount = &daemon->mount;
	int rc = guard_watch(mount->guard, fuse_session_fd(mount->session));

	if (!rc)
		rc = notifier_create(mount);
	rpcrdma_set_event_callback(mount->client, log_connection_event, mount);
	/* First, so that whoever can use the mount can ask about it. */
	if (!rc)
		rc = status_serve(mount->device, report, mount,
				  &daemon->status);
	if (!rc)
		rc = mount_workers_start(mount, &daemon->workers);
	return rc ? fail(rc, "cannot start: %s", strerror(-rc)) : 0;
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

static void supervise(struct daemon *daemon)
{
	struct pollfd fds[] = {
		{ .fd = daemon->signal_fd, .events = POLLIN },
		{ .fd = daemon->mount.event_fd, .events = POLLIN },
	};
	eventfd_t events;

	while (!fds[0].revents &&
	       !mount_workers_session_ended(daemon->workers)) {
		mount_workers_place(daemon->workers);
		poll(fds, ARRAY_SIZE(fds), waiters_check(&daemon->mount));
		if (fds[1].revents)
			eventfd_read(daemon->mount.event_fd, &events);
		watch_open_files(&daemon->mount);
	}
}

static int finish(struct daemon *daemon)
{
	struct mount *mount = &daemon->mount;
	int rc;

	status_stop(daemon->status);
	leave(mount, daemon->workers);
	rpcrdma_set_event_callback(mount->client, NULL, NULL);
	kernel_refs_forget_all(mount);
	rc = fs_cache_detach(mount->cache);
	if (rc)
		message(LOG_ERR, "%s: writes may be lost: %s",
			mount->settings->directory, strerror(-rc));

	notifier_destroy(mount->notifier);
	buffers_destroy(mount->buffers);
	retries_destroy(mount);
	if (daemon->signal_fd >= 0)
		close(daemon->signal_fd);
	if (daemon->mount.event_fd >= 0)
		close(daemon->mount.event_fd);
	return rc;
}

int daemon_run(const struct settings *settings, struct rdmanfs *fs,
	       struct guard *guard, void (*ready)(void *context), void *context)
{
	struct daemon daemon = { .signal_fd = -1,
				 .mount = { .guard = guard, .event_fd = -1 } };
	struct mount *mount = &daemon.mount;
	int rc, finish_rc;

	rc = mount_init(mount, settings, fs);
	if (rc)
		return rc;
	rc = buffers_create(mount);
	if (!rc)
		rc = open_events(&daemon);
	if (!rc)
		rc = session_open(mount);
	if (!rc)
		rc = start_threads(&daemon);
	if (!rc) {
		if (settings->verbose)
			say_mounted(mount);
		ready(context);
		log_memreg(mount);
		supervise(&daemon);
	}
	finish_rc = finish(&daemon);
	return rc ? rc : finish_rc;
}
