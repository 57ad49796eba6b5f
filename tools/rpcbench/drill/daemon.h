/* SPDX-License-Identifier: BSD-3-Clause */
/* The daemon of an rdmanfs mount, and the two ways to end it. */
#ifndef DRILL_DAEMON_H
#define DRILL_DAEMON_H

#include <sys/types.h>

#include "tools/common/json.h"
#include "tools/common/mount-table.h"

struct daemon {
	struct mount_entry mount; /* the device, the owner, and the path */
	pid_t ended; /* the latest that was killed or upgraded */
	char failure[512];
};

/* Functions return 0, or -errno and the reason in "failure". */

/* Keeps the path. -EMEDIUMTYPE if that is on another kind of mount. */
int daemon_find(const char *path, struct daemon *daemon);
int daemon_check_keeper(struct daemon *daemon);
/* The caller puts the report. */
int daemon_report(struct daemon *daemon, struct json_object **report);

/* Returns once the process has ended. */
int daemon_kill(struct daemon *daemon, uint64_t timeout_ns);
int daemon_upgrade(struct daemon *daemon);
/* After either: waits until another process answers for the mount. */
int daemon_await_next(struct daemon *daemon, uint64_t timeout_ns);

#endif
