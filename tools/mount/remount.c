// SPDX-License-Identifier: BSD-3-Clause
/*
 * The kernel takes the generic flags, and a new daemon the other options. The
 * kernel goes first, since its part is the one that can be undone at once.
 */
#include "tools/mount/remount.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/keeper-call.h"
#include "tools/common/message.h"
#include "tools/common/util.h"
#include "tools/mount/changes.h"
#include "tools/mount/check.h"
#include "tools/mount/kernel-mount.h"

#define CHANGEABLE                                                             \
	(MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_SYNCHRONOUS |       \
	 MS_NOATIME)

static unsigned long wanted_flags(const struct settings *settings,
				  const struct mount_entry *entry,
				  const struct changes *changes)
{
	unsigned long flags = settings->devices ? 0 : MS_NODEV;

	for (size_t i = 0; i < ARRAY_SIZE(generic_flags); i++)
		if (settings_flag(settings, generic_flags[i].name))
			flags |= generic_flags[i].flag;
	/* The mount's "noac" implies it. */
	if (rdmanfs_options_number(changes->wanted, "sync") > 0)
		flags |= MS_SYNCHRONOUS;
	if (!rdmanfs_options_given(settings->options, "atime"))
		flags |= entry->flags & MS_NOATIME;
	/* An ordinary user's mount has these whatever was asked. */
	if (entry->owner)
		flags |= entry->flags & (MS_NOSUID | MS_NODEV);
	return flags & CHANGEABLE;
}

static int set_flags(const struct mount_entry *entry, unsigned long flags)
{
	/* Given no flag about atime, the kernel keeps those that it has. */
	if (entry->flags & MS_NOATIME || flags & MS_NOATIME)
		flags |= flags & MS_NOATIME ?: MS_RELATIME;
	if (mount(NULL, entry->directory, NULL, MS_REMOUNT | flags, NULL))
		return fail(-errno, "cannot remount %s: %s", entry->directory,
			    strerror(errno));
	return 0;
}

static int tell_keeper(const struct mount_entry *entry, const char *command,
		       const char *options)
{
	struct json_object *answer;
	int rc = keeper_command(entry, command, options, &answer);

	json_object_put(answer);
	return rc;
}

static int check_successor(struct settings settings,
			   const struct changes *changes)
{
	settings.options = changes->wanted;
	return check_daemon(&settings);
}

static int apply(const struct settings *settings,
		 const struct mount_entry *entry, const struct changes *changes)
{
	unsigned long flags = wanted_flags(settings, entry, changes);
	unsigned long present = entry->flags & CHANGEABLE;
	bool hand_over = *changes->for_daemon;

	if (geteuid() && flags != present)
		return fail(
			EXIT_MOUNT_FAILURE,
			"%s: only root may change the kernel's flags, such as ro and sync",
			entry->directory);
	if (hand_over && tell_keeper(entry, "status", NULL))
		return EXIT_MOUNT_FAILURE;
	if (settings->fake)
		return hand_over ? check_successor(*settings, changes) :
				   EXIT_SUCCESS;

	if (!geteuid() && (flags != present || !hand_over) &&
	    set_flags(entry, flags))
		return EXIT_MOUNT_FAILURE;
	if (!hand_over || !tell_keeper(entry, "remount", changes->for_daemon))
		return EXIT_SUCCESS;
	if (flags != present)
		set_flags(entry, present);
	return EXIT_MOUNT_FAILURE;
}

static int remount_entry(const struct settings *settings,
			 const struct mount_entry *entry)
{
	struct changes changes = { 0 };
	struct json_object *report;
	int status = EXIT_MOUNT_FAILURE;
	int rc = keeper_await_report(entry, &report);

	if (rc) {
		message(LOG_ERR, "%s: %s", entry->directory,
			keeper_explain(rc));
	} else if (!changes_find(settings, entry, report, &changes)) {
		/* Where there is no keeper, the kernel's flag alone will do. */
		if (!keeper_is_in(report) &&
		    !strcmp(changes.for_daemon, "sync"))
			changes.for_daemon[0] = '\0';
		status = apply(settings, entry, &changes);
	}
	rdmanfs_options_destroy(changes.wanted);
	json_object_put(report);
	return status;
}

int remount(const struct settings *settings)
{
	const struct mount_entry *entry;
	int status = EXIT_MOUNT_FAILURE;
	struct mount_table table;

	entry = mount_table_look_up(&table, settings->directory);
	if (entry) {
		entry = mount_table_find(&table, entry->device,
					 settings->directory);
		if (entry)
			status = remount_entry(settings, entry);
		else
			message(LOG_ERR, "%s is not a mount point",
				settings->directory);
	}
	mount_table_release(&table);
	return status;
}
