// SPDX-License-Identifier: BSD-3-Clause
#include "tools/common/mount-table.h"

#include <errno.h>
#include <libmount.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/common/status.h"

#define MOUNTINFO "/proc/self/mountinfo"

static int add_entry(struct mount_table *table, struct libmnt_fs *fs)
{
	struct mount_entry *entry = &table->entries[table->count];
	const char *options = mnt_fs_get_options(fs);
	char *owner;

	if (!mnt_fs_match_fstype(fs, "fuse.rdmanfs") ||
	    mnt_fs_get_option(fs, "user_id", &owner, NULL) || !owner)
		return 0;
	entry->device = mnt_fs_get_devno(fs);
	entry->owner = (uid_t)strtoul(owner, NULL, 10);
	entry->allow_other = !mnt_fs_get_option(fs, "allow_other", NULL, NULL);
	entry->repeated = mount_table_find(table, entry->device, NULL);
	entry->source = strdup(mnt_fs_get_source(fs) ?: "");
	entry->directory = strdup(mnt_fs_get_target(fs));
	table->count++;
	if (!entry->source || !entry->directory)
		return -ENOMEM;
	return mnt_optstr_get_flags(options, &entry->flags,
				    mnt_get_builtin_optmap(MNT_LINUX_MAP));
}

int mount_table_read(struct mount_table *table)
{
	struct libmnt_iter *iter = mnt_new_iter(MNT_ITER_FORWARD);
	struct libmnt_table *all = mnt_new_table();
	int rc = iter && all ? mnt_table_parse_file(all, MOUNTINFO) : -ENOMEM;
	struct libmnt_fs *fs;

	*table = (struct mount_table){ 0 };
	if (!rc) {
		table->entries = calloc((size_t)mnt_table_get_nents(all) + 1,
					sizeof(*table->entries));
		rc = table->entries ? 0 : -ENOMEM;
	}
	while (!rc && !mnt_table_next_fs(all, iter, &fs))
		rc = add_entry(table, fs);
	mnt_unref_table(all);
	mnt_free_iter(iter);
	return rc ? fail(rc, MOUNTINFO ": %s", strerror(-rc)) : 0;
}

const struct mount_entry *mount_table_look_up(struct mount_table *table,
					      const char *path)
{
	const struct mount_entry *entry;
	dev_t device;
	int rc;

	if (mount_table_read(table))
		return NULL;
	rc = status_device(path, &device);
	if (rc) {
		message(LOG_ERR, "%s: %s", path, strerror(-rc));
		return NULL;
	}
	entry = mount_table_find(table, device, NULL);
	if (!entry)
		message(LOG_ERR, "%s is not an rdmanfs mount", path);
	return entry;
}

void mount_table_release(struct mount_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->entries[i].source);
		free(table->entries[i].directory);
	}
	free(table->entries);
	*table = (struct mount_table){ 0 };
}

const struct mount_entry *mount_table_find(const struct mount_table *table,
					   dev_t device, const char *directory)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct mount_entry *entry = &table->entries[i];

		if (entry->device == device &&
		    (!directory || !strcmp(entry->directory, directory)))
			return entry;
	}
	return NULL;
}
