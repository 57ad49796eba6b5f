/* SPDX-License-Identifier: BSD-3-Clause */
/* Whether a target passed a fault's trial. Every report has it from here. */
#ifndef DRILL_VERDICT_H
#define DRILL_VERDICT_H

#include "tools/rpcbench/drill/trial.h"

struct verdict {
	bool passed;
	/* What is wrong with the target's own figures; or empty. */
	char flaws[512];
	/* Why the drill failed, and those flaws; empty if it passed. */
	char failure[FAULT_TEXT_SIZE + 520];
	/* "PASS" or "FAIL", the failure, and the limit on the stall. */
	char summary[FAULT_TEXT_SIZE + 640];
};

struct verdict verdict_on(const struct trial *trial, unsigned int target);

#endif
