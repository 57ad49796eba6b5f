/* SPDX-License-Identifier: BSD-3-Clause */
/* What the rounds of one fault showed. */
#ifndef DRILL_TRIAL_H
#define DRILL_TRIAL_H

#include "tools/common/clock.h"
#include "tools/rpcbench/drill/args.h"
#include "tools/rpcbench/drill/injector.h"
#include "tools/rpcbench/spread.h"

/* A shorter stall is hitless. */
#define MIN_NOTICED_NS (100 * NS_PER_MS)

/* The first three are a target's; the others are the same for all. */
enum measure {
	MEASURE_STALL,
	MEASURE_DETECT, /* from the fault to the loss of a connection */
	MEASURE_RECONNECT, /* from there to the last connection made */
	MEASURE_INJECT,
	MEASURE_OUTAGE, /* from the start of the fault until it was undone */
	MEASURES,
};

struct round {
	struct round_times times;
	uint64_t ns[DRILL_MAX_TARGETS][MEASURES]; /* 0 if it was not seen */
};

struct counters {
	uint64_t ops;
	uint64_t errors;
	uint64_t bad_bytes;
	uint64_t reconnects;
	uint64_t resends;
};

struct outcome {
	const struct workload_config *config;
	struct engine_info info;
	struct counters counters;
	int last_error;
	uint64_t last_bad_offset;
	unsigned int rounds_noticed;
	uint64_t calm_stall_ns; /* the longest before the first round */
	uint64_t unnoticed_stall_ns; /* the longest of the other rounds */
	bool read_back;
	uint64_t max_stall_ns; /* its limit; 0 for none */
	struct timeline timeline;
};

struct trial {
	const struct fault *fault;
	char plan[FAULT_TEXT_SIZE];
	char failure[FAULT_TEXT_SIZE]; /* of the drill itself; or empty */
	bool ended_early;
	struct round *rounds;
	unsigned int round_count;
	struct outcome outcomes[DRILL_MAX_TARGETS];
	unsigned int target_count; /* 0 if it never began */
};

/* In nanoseconds, over the rounds in which it was seen. */
struct spread trial_spread(const struct trial *trial, unsigned int target,
			   enum measure measure);

/* The highest rate of any target, over so many slots at a time. */
double trial_peak_rate(const struct trial *trial, unsigned int slots);

#endif
