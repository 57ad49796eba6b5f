/* SPDX-License-Identifier: BSD-3-Clause */
/* Files and directories on servers, reached without a mount. */
#ifndef TOOLS_RDMANFS_REMOTE_H
#define TOOLS_RDMANFS_REMOTE_H

#include <rdmanfs_fs.h>
#include <stdbool.h>

#include "tools/rdmanfs/command.h"

struct export_tree;

/* The connections of one command, which its targets share. */
struct exports {
	const char *options;
	struct export_tree *latest;
	unsigned int most; /* to keep */
};

struct remote {
	struct rdmanfs_fs *fs;
	const char *name; /* the target as it was typed */
	char *path; /* from the root of fs; it begins with a slash */
	struct export_tree *tree;
};

/* These report their own errors, and return an exit status. */

void exports_init(struct exports *exports, const struct invocation *invocation);
int exports_close(struct exports *exports);

/* The target need not exist. Closing is safe after a failed open. */
int remote_open(struct remote *remote, const char *name,
		struct exports *exports);
/* Opens a target that must exist, and looks it up. */
int remote_find(struct remote *remote, const char *name,
		struct exports *exports, struct stat *found);
void remote_close(struct remote *remote);
/* Another target's path, to be freed, if it is found in this one's export. */
char *remote_path_beside(const struct remote *remote, const char *name);

/* Reports "NAME: reason" for a negative errno; returns EXIT_FAILURE. */
int fail_on(const char *name, int error);

/* A call in flight. It must stay where it is until it is waited for. */
struct pending {
	struct rdmanfs_fs_call call;
	struct rdmanfs_fs *fs;
	int done;
	int status;
};

/* Returns the "call" argument. */
const struct rdmanfs_fs_call *pending_prepare(struct pending *pending,
					      struct rdmanfs_fs *fs);
/* Takes what the submitting function returned. */
void pending_submitted(struct pending *pending, int rc);
/* Returns the call's status. */
int pending_wait(struct pending *pending);

#endif
