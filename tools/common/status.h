/* SPDX-License-Identifier: BSD-3-Clause */
/* How "rdmanfs stat" gets a report from a mount's daemon. */
#ifndef TOOLS_COMMON_STATUS_H
#define TOOLS_COMMON_STATUS_H

#include <sys/types.h>

#include "tools/common/json.h"

#define STATUS_SECONDS 5 /* to wait for an answer */

struct status_server;

/*
 * Returns a new object, such as report_attachment()'s with "target" and
 * "mountpoint" added. It runs on the status thread, and must not wait for the
 * NFS server. "pid" and "age_seconds" are added to it.
 */
typedef struct json_object *(*status_report_fn)(void *context);

/* Answers this user and root about a mount, on a thread of its own. */
int status_serve(dev_t device, status_report_fn report, void *context,
		 struct status_server **server);
/* Once it returns, the report function is not running. NULL is allowed. */
void status_stop(struct status_server *server);

/* The device of the file system at a path, without asking that file system. */
int status_device(const char *path, dev_t *device);

/*
 * Asks the daemon of a device, which must run as "owner" or as root. The caller
 * puts the report. The errors are those of rendezvous.h.
 */
int status_fetch(dev_t device, uid_t owner, struct json_object **report);

#endif
