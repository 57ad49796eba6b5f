/* SPDX-License-Identifier: BSD-3-Clause */
/* What only "rpcbench files" asks of the command line. */
#ifndef RPCBENCH_FILES_ARGS_H
#define RPCBENCH_FILES_ARGS_H

#include "tools/rpcbench/settings.h"

/* All but the flags that every workload has. */
extern const char files_usage[];

/* Once the defaults are in. Reports what is wrong, and returns EXIT_USAGE. */
int files_check_settings(const struct settings *settings);

#endif
