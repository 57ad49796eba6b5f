/* SPDX-License-Identifier: BSD-3-Clause */
/* The drill's processes, and the only place where it waits for them. */
#ifndef DRILL_SUPERVISOR_H
#define DRILL_SUPERVISOR_H

#include <signal.h>

#include "tools/rpcbench/drill/args.h"
#include "tools/rpcbench/drill/injector.h"

struct subject {
	const struct workload_config *config;
	struct child child;
	struct workload_status *status;

	/* From the calm before a fault. */
	unsigned int connections;
	uint64_t noticed_ns; /* a stall this long is no accident */
	uint64_t reconnects; /* before this round */
};

struct supervisor {
	const struct drill_args *args;
	struct subject subjects[DRILL_MAX_TARGETS];
	unsigned int subject_count;
	struct injector injector;
	bool injector_wanted;
	bool rounds_begun;
	sigset_t signals;
	char activity[128]; /* for the progress line */
	char failure[FAULT_TEXT_SIZE]; /* the first */
	char unrestored[FAULT_TEXT_SIZE]; /* known once it is dismissed */
};

/*
 * Functions return 0, or -1 with supervisor->failure set. A signal that asks
 * the drill to stop fails the wait that it falls into.
 */

/* Returns once each file is filled. Dismiss the supervisor even if it fails. */
int supervisor_start(struct supervisor *supervisor,
		     const struct drill_args *args);

/* Moves the workloads on, waiting for as long as they make progress. */
int supervisor_enter(struct supervisor *supervisor, enum workload_phase phase);

/* Waits until it holds for each workload, or says that one did not "verb". */
typedef bool (*supervisor_condition)(const struct subject *subject,
				     uint64_t value);
int supervisor_await(struct supervisor *supervisor,
		     supervisor_condition condition, uint64_t value,
		     const char *verb);

int supervisor_pause(struct supervisor *supervisor, uint64_t duration_ns);

/* Makes the fault once, and undoes it. */
int supervisor_inject(struct supervisor *supervisor, const struct fault *fault,
		      unsigned int round, struct round_times *times);

/* After a failure: cuts the fault short, and waits until all is restored. */
void supervisor_restore(struct supervisor *supervisor);

/* Ends every process. That may still fail the drill. */
void supervisor_dismiss(struct supervisor *supervisor);

/* After that: says what is amiss, and returns an exit status. */
int supervisor_explain(const struct supervisor *supervisor);

int supervisor_fail(struct supervisor *supervisor, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
