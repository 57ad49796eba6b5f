/* SPDX-License-Identifier: BSD-3-Clause */
/* Questions and orders to a mount's keeper, and through it to the daemons. */
#ifndef TOOLS_COMMON_KEEPER_CALL_H
#define TOOLS_COMMON_KEEPER_CALL_H

#include "tools/common/json.h"
#include "tools/common/mount-table.h"

/*
 * The daemon's report; if the keeper is between daemons, after a short wait for
 * the next. The caller puts it. With an error it is the keeper's, or NULL.
 *   -EAGAIN  there is a keeper, but still no daemon
 * Other errors are those of rendezvous.h, and -ESRCH means that it is dead.
 */
int keeper_await_report(const struct mount_entry *mount,
			struct json_object **report);
/* What such an error means, for a person. */
const char *keeper_explain(int error);

/*
 * Gives a command, with options unless NULL, and says why it fails. The caller
 * puts the answer.
 */
int keeper_command(const struct mount_entry *mount, const char *command,
		   const char *options, struct json_object **answer);
/* Whether a daemon's report is of a mount that has a keeper. */
bool keeper_is_in(const struct json_object *report);

#endif
