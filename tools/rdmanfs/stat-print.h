/* SPDX-License-Identifier: BSD-3-Clause */
/* A mount's report, for people. */
#ifndef TOOLS_RDMANFS_STAT_PRINT_H
#define TOOLS_RDMANFS_STAT_PRINT_H

#include "tools/common/json.h"

/* Everything, since the mount was made. */
void print_totals(const struct json_object *report);
/* A few lines, for the list of all mounts. */
void print_summary(const struct json_object *report);

/* Rates between two reports, as nfsiostat(8); "before" may be NULL. */
void print_rates(const struct json_object *report,
		 const struct json_object *before);

#endif
