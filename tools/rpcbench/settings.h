/* SPDX-License-Identifier: BSD-3-Clause */
/* rpcbench's command line. */
#ifndef RPCBENCH_SETTINGS_H
#define RPCBENCH_SETTINGS_H

#include "tools/rpcbench/engine.h"
#include "tools/rpcbench/files/set.h"

#define MAX_SWEEP 32
#define MAX_PAIRS 1000
#define MAX_SIDES 2
/* Writes in flight while a file is made. */
#define FILL_DEPTH 4

struct workload {
	const char *name;
	enum engine_op_kind kind;
	bool random;
	bool mixed; /* it writes, but reads in part */
};

struct sweep {
	uint64_t values[MAX_SWEEP];
	unsigned int count;
	uint64_t largest;
};

/* One run of a sweep. */
struct point {
	uint32_t size;
	unsigned int depth;
	unsigned int threads;
};

struct settings {
	const struct workload *workload;
	const char *targets[MAX_SIDES]; /* the second is that of --vs */
	char *options[MAX_SIDES];
	unsigned int sides;
	struct sweep sizes; /* only 0 if no data moves */
	struct sweep depths;
	struct sweep threads;
	uint64_t read_percent; /* 0 unless the workload is mixed */
	uint64_t count; /* these four are 0 for none */
	uint64_t time_ns;
	uint64_t warmup_ns;
	uint64_t rate;
	uint64_t pairs; /* 1 without --vs */
	uint64_t file_size; /* 0 if not given */
	uint64_t new_file_size;
	enum engine_io_mode io_mode;
	bool kind_given; /* by --write-kind */
	bool buffered_given;
	bool overwrite;
	bool verify;
	bool histogram;
	bool json;
	const char *svg;

	/* For "rpcbench files"; otherwise the count is 0 */
	struct file_set files;
	const char *drop_command;
	bool uncached;
	bool keep;
};

/* Returned when there is something to run; anything else is an exit status. */
#define SETTINGS_RUN (-1)

/* Reports what is wrong. settings_release() follows in any case. */
int settings_parse(struct settings *settings, int argc, char **argv);
void settings_release(struct settings *settings);

bool settings_move_data(const struct settings *settings);
const char *settings_write_kind(const struct settings *settings);

/* The sweep goes through sizes, for each through depths, then threads. */
unsigned int settings_points(const struct settings *settings);
struct point settings_point(const struct settings *settings,
			    unsigned int index);
struct point settings_largest(const struct settings *settings);

/* Calls on a local folder block, so there each one in flight takes a thread. */
unsigned int settings_workers(const struct settings *settings,
			      const char *target, struct point point);

/* How the first thread opens a side's target. */
struct engine_config settings_engine(const struct settings *settings,
				     unsigned int side);

#endif
