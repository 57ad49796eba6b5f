/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The socket between a keeper and one daemon. Its messages are a released
 * format (doc/ledger.md), and either end ignores a type that it does not know.
 *
 *     daemon                     keeper
 *     ATTACHED            -->
 *                         <--    DEVICE
 *     SERVING             -->
 *                         <--    YIELD
 *     YIELDED or REFUSED  -->
 */
#ifndef TOOLS_MOUNT_LINK_H
#define TOOLS_MOUNT_LINK_H

#include <stdint.h>

enum link_type {
	/* From the daemon */
	LINK_BACKGROUND = 1, /* the mount command need not wait any longer */
	LINK_ATTACHED = 2, /* it has changed nothing of an earlier daemon's */
	LINK_SERVING = 3, /* with a descriptor of its program */
	LINK_YIELDED = 4, /* it is exiting, with nothing under way */
	LINK_REFUSED = 5, /* to start, or to yield; with the reason */
	LINK_SIGNALLED = 6, /* to stop */

	/* From the keeper */
	LINK_DEVICE = 64, /* with a descriptor, a cause and a fate */
	LINK_YIELD = 65,
	LINK_CARRY_ON = 66, /* after all */
	LINK_FLUSH = 67, /* the end is near */
	LINK_STOP = 68,
};

/* Why there is a new daemon */
enum start_cause {
	START_MOUNT = 0,
	START_RESTART = 1,
	START_UPGRADE = 2,
	START_REMOUNT = 3,
};

/* What has become of the requests that the last one had read */
enum request_fate {
	REQUESTS_KEPT = 0, /* it answered them, or left them in the ledger */
	REQUESTS_RESENT = 1,
	REQUESTS_FAILED = 2,
};

struct link_message {
	uint32_t type;
	uint16_t cause;
	uint16_t fate;
	char text[1016];
};

int link_create(int ends[2]);
/* The descriptor may be -1. It fails only if the other end has gone. */
int link_send(int link, const struct link_message *message, int fd);
int link_say(int link, enum link_type type);
/* Blocks. *fd is -1 if none came. -EPIPE if the other end has gone. */
int link_receive(int link, struct link_message *message, int *fd);

#endif
