/* SPDX-License-Identifier: BSD-3-Clause */
/* Results: a table or JSON on standard output, and a picture of them all. */
#ifndef RPCBENCH_OUTPUT_H
#define RPCBENCH_OUTPUT_H

#include <stdio.h>

#include "tools/common/clock.h"
#include "tools/rpcbench/side.h"
#include "tools/rpcbench/spread.h"

/* Of one point of the sweep. */
struct result {
	const struct settings *settings;
	const struct side *sides;
	struct point point;
	struct spread ratio; /* the first side's speed over the second's */
	bool first;
};

void output_table(const struct result *result);
void output_json(const struct result *result);
/* What is measured, as the table's first line says it. */
void output_describe(FILE *out, const struct settings *settings);

/* Has room for every point of the sweep; free() it. NULL without memory. */
struct plot *plot_create(const struct settings *settings);
/* The points come in the sweep's order. */
void plot_add(struct plot *plot, const struct result *result);
/* Writes the file of --svg, with any failure. Returns 0 or an exit status. */
int plot_draw(const struct plot *plot, const struct side *sides,
	      const char *failure);

static inline double per_second(const struct figures *figures, uint64_t total)
{
	return figures->elapsed_ns ? (double)total * NS_PER_SEC /
					     (double)figures->elapsed_ns :
				     0;
}

static inline double per_op(const struct figures *figures, uint64_t total)
{
	uint64_t ops = figures->tally.latency.count;

	return ops ? (double)total / (double)ops : 0;
}

#endif
