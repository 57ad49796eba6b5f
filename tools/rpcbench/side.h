/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One target and its workers: the file, and the samples taken on it.
 * Functions that fail say why, and return EXIT_FAILURE.
 */
#ifndef RPCBENCH_SIDE_H
#define RPCBENCH_SIDE_H

#include "tools/rpcbench/cpu.h"
#include "tools/rpcbench/crew.h"
#include "tools/rpcbench/settings.h"
#include "tools/rpcbench/worker.h"

/* The sum of the samples of one point. */
struct figures {
	struct tally tally;
	uint64_t elapsed_ns;
	struct cpu_time cpu;
	uint64_t reconnects;
	uint64_t resends;
	unsigned int buffers; /* the fewest that a thread had */
	double last_ops_per_sec; /* of the latest sample alone */
};

struct side {
	const struct settings *settings;
	struct crew *crew;
	struct engine_config config;
	struct worker *workers;
	unsigned int nr_workers;
	struct engine_info info; /* of the point's threads */
	uint64_t span; /* the bytes of the file, or of each, that are used */
	bool prepared;
	bool filled; /* all of the span, by this process */
	struct point point;
	struct figures figures;

	/* For "rpcbench files" */
	struct file_set files;
	bool own_folder; /* this process made it, and has not given it up */
	uint64_t files_made; /* no file in it has so high a number */
};

/* Opens the first worker. side_close() follows even if this fails. */
int side_open(struct side *side, const struct settings *settings,
	      unsigned int index, struct crew *crew);
/* Removes a file that it created and could not fill. */
int side_close(struct side *side);

/*
 * Fills a file that this run has created. All sides do so before any is
 * prepared, or two runs could wait for each other's.
 */
int side_fill_new_file(struct side *side);
/* Sees to it that the file holds what the workload needs; opens all workers. */
int side_prepare(struct side *side);

/* Empties side->figures, for the samples at that point. */
void side_move_to(struct side *side, struct point point);
int side_warm_up(struct side *side);

/* Adds to side->figures, also what it saw before a failure. */
int side_sample(struct side *side, const char *label);

#endif
