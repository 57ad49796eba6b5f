/* SPDX-License-Identifier: BSD-3-Clause */
/* Our mounts in this mount namespace. Reading the table touches none. */
#ifndef TOOLS_COMMON_MOUNT_TABLE_H
#define TOOLS_COMMON_MOUNT_TABLE_H

#include <stdbool.h>
#include <sys/types.h>

struct mount_entry {
	char *source;
	char *directory;
	dev_t device;
	uid_t owner;
	unsigned long flags; /* of mount(2) */
	bool allow_other;
	bool repeated; /* an earlier entry has the device: a bind mount */
};

struct mount_table {
	struct mount_entry *entries;
	size_t count;
};

/* These two say why they fail. Release the table even then. */
int mount_table_read(struct mount_table *table);
/* Reads the table, and finds the mount that holds a path. */
const struct mount_entry *mount_table_look_up(struct mount_table *table,
					      const char *path);
void mount_table_release(struct mount_table *table);

/* The first entry for a device; at that directory, unless NULL. Or NULL. */
const struct mount_entry *mount_table_find(const struct mount_table *table,
					   dev_t device, const char *directory);

#endif
