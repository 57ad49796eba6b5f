/* SPDX-License-Identifier: BSD-3-Clause */
/* One job on all of a side's workers: buffers, progress line and outcome. */
#ifndef RPCBENCH_SHIFT_H
#define RPCBENCH_SHIFT_H

#include "tools/rpcbench/side.h"

/* What O_DIRECT asks of offsets and lengths on common file systems. */
#define DIRECT_ALIGNMENT 4096

/* Sets a job's threads and depth, to keep as much in flight as the point. */
void shift_staff(const struct side *side, struct point point, struct job *job);

/*
 * Adds errors and bad bytes to side->figures, and the rest only if "measured".
 * Returns 0 or EXIT_FAILURE, and says why unless it was a signal.
 */
int shift_run(struct side *side, struct job *job, const char *label,
	      bool measured);

/* Of the job that has just run. */
uint64_t shift_elapsed_ns(const struct side *side, const struct job *job);

/* For a job without data, even after a failure. Returns -errno, silently. */
int shift_tidy(struct side *side, struct job *job, const char *label);

#endif
