/* SPDX-License-Identifier: BSD-3-Clause */
/* What "rdmanfs stat" is told. */
#ifndef TOOLS_MOUNT_REPORT_H
#define TOOLS_MOUNT_REPORT_H

#include "tools/common/json.h"

/* A status_report_fn, for a struct mount. */
struct json_object *mount_report(void *context);

#endif
