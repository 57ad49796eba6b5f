/* SPDX-License-Identifier: BSD-3-Clause */
/* A fault's trial, for people and for programs. */
#ifndef DRILL_REPORT_H
#define DRILL_REPORT_H

#include "tools/rpcbench/drill/trial.h"

void report_text(const struct trial *trial);
void report_json(const struct trial *trial);

/* One chart for each trial that began. Returns 0, or an exit status. */
int report_svg(const char *path, const struct trial *trials,
	       unsigned int count);

#endif
