// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/check.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/mount/kernel-mount.h"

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

int check_host(const struct settings *settings)
{
	const char *directory = settings->directory;
	struct statx info;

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

int check_server(const struct settings *settings)
{
	struct rdmanfs *fs;
	int rc = rdmanfs_attach(settings->target, settings->options, 0, &fs);

	/* -EINVAL is for options that do not go together. */
	if (rc)
		return fail(rc == -EINVAL ? EXIT_MOUNT_USAGE :
					    EXIT_MOUNT_FAILURE,
			    "%s", rdmanfs_last_error());
	rdmanfs_detach(fs);
	return EXIT_SUCCESS;
}
