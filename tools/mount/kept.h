/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the keeper's parts share. A file calls only those below it:
 *
 *   keeper.c     the loop, signals, and the mount's beginning and end
 *   upgrade.c    calls to the keeper, and the heir that they start
 *   restart.c    starting a daemon, and what follows its death
 */
#ifndef TOOLS_MOUNT_KEPT_H
#define TOOLS_MOUNT_KEPT_H

#include <stdbool.h>
#include <sys/types.h>

#include "tools/mount/board.h"
#include "tools/mount/link.h"

#define NO_DAEMON ((struct kept){ .pid_fd = -1, .link = -1, .device = -1 })

/* A daemon, as its keeper sees it */
struct kept {
	pid_t pid; /* 0 for none */
	int pid_fd;
	int link; /* -1 once it has closed */
	int device; /* its clone, once it has been given one */
	enum start_cause cause;
	bool attached;
	uint64_t serving_since; /* or 0 */
	char reason[sizeof((struct link_message){ 0 }.text)]; /* it last gave */
};

struct keeper {
	char **argv;
	struct board *board;
	int board_fd;
	int ledger_fd;
	int program_fd; /* of the last daemon that served */
	int device; /* never read from */
	bool has_served;

	struct kept daemon;
	struct kept heir;
	struct dying *dying;
	int kept_device; /* of a daemon that has yielded, for the next; or -1 */
	enum request_fate fate;
	unsigned int failures; /* daemons in a row that were of no use */
	uint64_t restart_at;

	/* A call that waits for a hand-over */
	int caller;
	enum start_cause wanted;
	uint64_t caller_deadline;
};

#endif
