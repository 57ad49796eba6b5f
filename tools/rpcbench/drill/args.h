/* SPDX-License-Identifier: BSD-3-Clause */
/* The drill's command line. */
#ifndef DRILL_ARGS_H
#define DRILL_ARGS_H

#include "tools/rpcbench/drill/fault.h"
#include "tools/rpcbench/drill/workload.h"

#define DRILL_MAX_ROUNDS 10000

struct drill_args {
	const struct fault *faults[FAULT_KINDS];
	unsigned int fault_count;
	struct fault_site site;
	/* TARGET, then each --vs. */
	struct workload_config targets[DRILL_MAX_TARGETS];
	unsigned int target_count;
	unsigned int rounds;
	uint64_t pause_ns;
	uint64_t max_stall_ns; /* 0 for no gate */
	const char *svg;
	bool expect_reconnect;
	bool json;
	bool yes;
	bool dry_run;
	bool help;
};

/* Returns 0, or EXIT_USAGE after a message. Free the arguments either way. */
int drill_args_parse(struct drill_args *args, int argc, char **argv);
void drill_args_free(struct drill_args *args);

void drill_args_print_help(void);

#endif
