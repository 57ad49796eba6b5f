/* SPDX-License-Identifier: BSD-3-Clause */
/* Reports in the text exposition format of Prometheus. */
#ifndef TOOLS_RDMANFS_STAT_PROMETHEUS_H
#define TOOLS_RDMANFS_STAT_PROMETHEUS_H

#include "tools/common/json.h"

/* Takes an array as survey_all() gives it. */
void print_prometheus(const struct json_object *reports);

#endif
