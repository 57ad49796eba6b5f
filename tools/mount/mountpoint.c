// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/mountpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/keeper-call.h"
#include "tools/common/message.h"
#include "tools/common/rendezvous.h"
#include "tools/common/status.h"
#include "tools/common/util.h"
#include "tools/mount/kernel-mount.h"
#include "tools/mount/mount.h"

#define ANSWER_SECONDS 2

static bool is_reachable(const char *role, const struct mount_entry *entry)
{
	int fd = rendezvous_connect(role, entry->device, entry->owner);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* In a child, since a live mount that we cannot reach may never answer. */
static bool is_disconnected(const char *directory)
{
	struct statfs info;
	int status = 0;
	pid_t child = fork();

	if (!child) {
		closefrom(STDERR_FILENO + 1);
		alarm(ANSWER_SECONDS);
		_exit(statfs(directory, &info) && errno == ENOTCONN ?
			      EXIT_SUCCESS :
			      EXIT_FAILURE);
	}
	return child > 0 && waitpid(child, &status, 0) == child && !status;
}

bool mountpoint_is_dead(const char *directory)
{
	const struct mount_entry *entry = NULL;
	struct mount_table table = { 0 };
	dev_t device;
	bool dead;

	if (!status_device(directory, &device) && !mount_table_read(&table))
		entry = mount_table_find(&table, device, directory);
	dead = entry && !is_reachable(RENDEZVOUS_KEEPER, entry) &&
	       !is_reachable(RENDEZVOUS_DAEMON, entry) &&
	       is_disconnected(directory);
	mount_table_release(&table);
	return dead;
}

/* In a child, since it may wait for a daemon that we have yet to start. */
static int unmount(const char *directory, dev_t device, bool lazy)
{
	dev_t top;

	closefrom(STDERR_FILENO + 1);
	if (status_device(directory, &top) || top != device)
		return EXIT_FAILURE;
	if (!umount2(directory, UMOUNT_NOFOLLOW | (lazy ? MNT_DETACH : 0)))
		return EXIT_SUCCESS;
	if (errno == EPERM)
		execlp("fusermount3", "fusermount3", lazy ? "-uqz" : "-uq",
		       "--", directory, (char *)NULL);
	return EXIT_FAILURE;
}

pid_t mountpoint_unmount(const char *directory, dev_t device, bool lazy)
{
	pid_t child = fork();

	if (!child)
		_exit(unmount(directory, device, lazy));
	return child;
}

/* At the last moment, since it uncovers a local folder. */
static int remove_dead_mounts(const char *directory)
{
	dev_t device;

	while (mountpoint_is_dead(directory) &&
	       !status_device(directory, &device)) {
		pid_t child = mountpoint_unmount(directory, device, true);
		int status = 0;

		if (child < 0 || waitpid(child, &status, 0) != child || status)
			return fail(-EBUSY,
				    "cannot remove the dead mount on %s",
				    directory);
	}
	return 0;
}

static int add_kernel_options(const struct settings *settings, char **list)
{
	bool root = !geteuid();
	char *source;
	int rc;

	if (asprintf(&source, "fsname=%s", settings->source) < 0)
		return -1;
	rc = fuse_opt_add_opt_escaped(list, source) |
	     fuse_opt_add_opt(list, "subtype=" SUBTYPE);
	free(source);

	/* libfuse begins with nosuid and nodev, and holds users to them. */
	if (root)
		rc |= fuse_opt_add_opt(list, "suid");
	if (root && settings->devices)
		rc |= fuse_opt_add_opt(list, "dev");
	if (!settings->one_user)
		rc |= fuse_opt_add_opt(list, "allow_other");
	if (settings->kernel_checks_modes)
		rc |= fuse_opt_add_opt(list, "default_permissions");
	for (size_t i = 0; i < ARRAY_SIZE(generic_flags); i++)
		if (settings_flag(settings, generic_flags[i].name))
			rc |= fuse_opt_add_opt(list, generic_flags[i].name);
	return rc;
}

/* libfuse mounts only for a session, of which we want no more. */
static int mount_with(struct fuse_session *session, const char *directory,
		      dev_t *device)
{
	int fd, rc;

	if (fuse_session_mount(session, directory))
		return -EIO;
	fd = fcntl(fuse_session_fd(session), F_DUPFD_CLOEXEC, 0);
	rc = fd < 0 ? -errno : status_device(directory, device);
	if (!rc)
		return fd;
	if (fd >= 0)
		close(fd);
	fuse_session_unmount(session);
	return fail(rc, "%s: %s", directory, strerror(-rc));
}

int mountpoint_mount(const struct settings *settings, dev_t *device)
{
	static const struct fuse_lowlevel_ops none;
	char *argv[] = { "mount.rdmanfs", "-o", NULL, NULL };
	struct fuse_args args = FUSE_ARGS_INIT(3, argv);
	static struct fuse_session *session; /* see below */
	int rc = -ENOMEM;

	if (add_kernel_options(settings, &argv[2]))
		message(LOG_ERR, "%s", strerror(ENOMEM));
	else
		session = fuse_session_new(&args, &none, sizeof(none), NULL);
	fuse_opt_free_args(&args);
	free(argv[2]);
	/* It is kept, since only unmounting frees all of it. */
	if (session)
		rc = remove_dead_mounts(settings->directory) ?:
			     mount_with(session, settings->directory, device);
	return rc;
}
