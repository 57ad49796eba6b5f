/* SPDX-License-Identifier: BSD-3-Clause */
/* What the command line asks of the mount itself. */
#ifndef TOOLS_MOUNT_SETTINGS_H
#define TOOLS_MOUNT_SETTINGS_H

#include <rdmanfs.h>
#include <stdbool.h>

/* mount(8), "EXIT STATUS" */
#define EXIT_MOUNT_USAGE 1
#define EXIT_MOUNT_FAILURE 32

struct settings {
	const char *source; /* as typed, which is how "mount -a" knows it */
	char *directory;
	struct rdmanfs_target *target;
	struct rdmanfs_options *options;
	bool fake;
	bool verbose;

	bool one_user;
	bool kernel_checks_modes;
	bool sync;
	unsigned int workers; /* but never fewer than connections */
	bool kernel_opens; /* noopen */
	bool writeback;
	unsigned int read_ahead; /* bytes */
	bool spin;
	bool devices;
	bool local_flock;
	bool local_fcntl;
};

/* Returns -1 to go on, else the status to exit with. */
int settings_parse(struct settings *settings, int argc, char **argv);
/* For a daemon, which must not touch the directory. The options come last. */
int settings_parse_again(struct settings *settings, int argc, char **argv,
			 const char *directory, const char *options);
void settings_release(struct settings *settings);

bool settings_flag(const struct settings *settings, const char *name);

#endif
