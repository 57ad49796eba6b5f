/* SPDX-License-Identifier: BSD-3-Clause */
/* The reports of many mounts, whatever state they are in. */
#ifndef TOOLS_RDMANFS_SURVEY_H
#define TOOLS_RDMANFS_SURVEY_H

#include "tools/common/json.h"
#include "tools/common/mount-table.h"

/*
 * A mount's report, never NULL, with "state", "error" and "dev" added. The
 * error is keeper_await_report()'s.
 */
struct json_object *survey_mount(const struct mount_entry *mount, int *error);
/* An array of them, one for each file system. NULL once it has said why. */
struct json_object *survey_all(void);

#endif
