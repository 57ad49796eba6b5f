// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/check.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/mount/buffers.h"
#include "tools/mount/kernel-mount.h"
#include "tools/mount/mountpoint.h"

#define FUSE_CONF "/etc/fuse.conf"

bool is_mounted(const char *directory, const char *source)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	char line[4 * PATH_MAX];
	struct mntent entry;
	bool found = false;

	if (!table)
		return false;
	while (getmntent_r(table, &entry, line, sizeof(line)))
		if (!strcmp(entry.mnt_dir, directory))
			found = !strcmp(entry.mnt_type, "fuse." SUBTYPE) &&
				(!source || !strcmp(entry.mnt_fsname, source));
	endmntent(table);
	return found;
}

static bool users_may_allow_others(void)
{
	FILE *file = fopen(FUSE_CONF, "re");
	bool found = false;
	char line[256], word[32];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, " %31[^# \t\r\n]", word) == 1 &&
			!strcmp(word, "user_allow_other");
	(void)fclose(file);
	return found;
}

static int check_others(const struct settings *settings)
{
	if (!settings->one_user && !users_may_allow_others())
		return fail(
			-EPERM,
			"option 'allow_other' needs 'user_allow_other' in " FUSE_CONF);
	return 0;
}

static int check_device(void)
{
	int fd = open(FUSE_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return fail(-errno, FUSE_DEVICE ": %s", strerror(errno));
	close(fd);
	return 0;
}

int check_host(const struct settings *settings)
{
	const char *directory = settings->directory;
	struct statx info;

	/* To remove it, and then fail, would uncover a local folder. */
	if (mountpoint_is_dead(directory))
		return check_device() ?: geteuid() ? check_others(settings) : 0;
	if (is_mounted(directory, settings->source))
		return fail(-EBUSY, "%s is already mounted on %s",
			    settings->source, directory);
	if (statx(AT_FDCWD, directory, AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT,
		  STATX_TYPE, &info))
		return fail(-errno, "mount point %s: %s", directory,
			    strerror(errno));
	if (!S_ISDIR(info.stx_mode))
		return fail(-ENOTDIR, "mount point %s: %s", directory,
			    strerror(ENOTDIR));
	if (access(FUSE_DEVICE, F_OK))
		return fail(-ENODEV, "there is no " FUSE_DEVICE
				     ": run \"modprobe fuse\"");
	return 0;
}

/* What fusermount3 asks of those for whom it mounts. */
static int check_user(const struct settings *settings)
{
	const char *directory = settings->directory;
	struct stat info;

	if (mountpoint_is_dead(directory))
		return 0;
	if (access(directory, W_OK) || stat(directory, &info))
		return fail(-errno, "mount point %s: %s", directory,
			    strerror(errno));
	if (info.st_mode & S_ISVTX && info.st_uid != getuid())
		return fail(-EPERM, "mount point %s is sticky, and not yours",
			    directory);
	return check_others(settings);
}

static int check_rights(const struct settings *settings)
{
	int fd = check_device();

	if (fd)
		return fd;
	/* It needs what mount(2) needs, and mounts nothing. */
	fd = (int)syscall(SYS_fsopen, "fuse", 0);
	if (fd >= 0)
		close(fd);
	if (fd >= 0 || errno != EPERM)
		return 0;
	return geteuid() ? check_user(settings) :
			   fail(-EPERM,
				"mounting needs the capability CAP_SYS_ADMIN");
}

int check_daemon(const struct settings *settings)
{
	struct mount mount = { .settings = settings };
	struct rlimit memlock;
	struct rdmanfs *fs;
	int rc;

	if (!getrlimit(RLIMIT_MEMLOCK, &memlock)) {
		memlock.rlim_cur = memlock.rlim_max;
		setrlimit(RLIMIT_MEMLOCK, &memlock);
	}
	rc = rdmanfs_attach(settings->target, settings->options, 0, &fs);
	/* -EINVAL is for options that do not go together. */
	if (rc)
		return fail(rc == -EINVAL ? EXIT_MOUNT_USAGE :
					    EXIT_MOUNT_FAILURE,
			    "%s", rdmanfs_last_error());
	mount.client = rdmanfs_client(fs);
	rc = buffers_create(&mount);
	rdmanfs_detach(fs);
	buffers_destroy(mount.buffers);
	return rc ? EXIT_MOUNT_FAILURE : EXIT_SUCCESS;
}

int check_server(const struct settings *settings)
{
	return check_rights(settings) ? EXIT_MOUNT_FAILURE :
					check_daemon(settings);
}
