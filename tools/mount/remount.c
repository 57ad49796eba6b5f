// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/remount.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/common/util.h"
#include "tools/mount/check.h"
#include "tools/mount/kernel-mount.h"

int remount(const struct settings *settings)
{
	unsigned long flags = MS_REMOUNT | (settings->devices ? 0 : MS_NODEV);

	if (!is_mounted(settings->directory, NULL))
		return fail(EXIT_MOUNT_FAILURE, "%s is not an rdmanfs mount",
			    settings->directory);
	for (size_t i = 0; i < ARRAY_SIZE(generic_flags); i++)
		if (settings_flag(settings, generic_flags[i].name))
			flags |= generic_flags[i].flag;
	if (!settings->fake &&
	    mount(NULL, settings->directory, NULL, flags, NULL))
		return fail(EXIT_MOUNT_FAILURE, "cannot remount %s: %s",
			    settings->directory, strerror(errno));
	return EXIT_SUCCESS;
}
