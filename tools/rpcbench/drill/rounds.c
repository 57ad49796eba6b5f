// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/rounds.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/param.h>

#include "tools/common/clock.h"

/* A stall shows a fault only if it stands well out from the calm before. */
#define NOTICED_TIMES_CALM 4

static bool caught_up(const struct subject *subject, uint64_t since_ns)
{
	const struct workload_status *status = subject->status;

	return status->caught_up_ns >= since_ns &&
	       status->connections_up >= subject->connections;
}

static bool lost_connection(const struct subject *subject, uint64_t since_ns)
{
	return subject->status->first_down_ns >= since_ns;
}

static bool reconnected(const struct subject *subject, uint64_t unused)
{
	(void)unused;
	return !subject->connections ||
	       subject->status->reconnects > subject->reconnects;
}

/* The kernel may tell a client of a failover long after the bond shows it. */
static int await_reconnects(struct supervisor *supervisor,
			    const struct fault *fault)
{
	if (!supervisor->args->expect_reconnect ||
	    fault->needs == FAULT_NEEDS_MOUNT)
		return 0;
	return supervisor_await(supervisor, reconnected, 0, "reconnect");
}

/* Undoing a fault can be a failover too, so look again after the pause. */
static int await_calm(struct supervisor *supervisor, const char *verb)
{
	if (supervisor_await(supervisor, caught_up, now_ns(), verb) ||
	    supervisor_pause(supervisor, supervisor->args->pause_ns))
		return -1;
	return supervisor_await(supervisor, caught_up, now_ns(), verb);
}

static int disconnect(struct supervisor *supervisor, struct round_times *times)
{
	uint64_t now = now_ns();

	*times = (struct round_times){ now, now, now, now };
	for (unsigned int i = 0; i < supervisor->subject_count; i++)
		supervisor->subjects[i].status->drops_wanted++;
	return supervisor_await(supervisor, lost_connection, now,
				"lose its connection");
}

/* Returns whether this workload noticed the fault. */
static bool measure(const struct subject *subject,
		    const struct round_times *times, uint64_t *ns)
{
	struct workload_status *status = subject->status;
	uint64_t down = atomic_exchange(&status->first_down_ns, 0);
	uint64_t up = atomic_exchange(&status->last_up_ns, 0);
	uint64_t stall = atomic_exchange(&status->stall_ns, 0);

	/* One that has not recovered is stalled still. */
	if (status->caught_up_ns < times->restored_ns)
		stall = MAX(stall, now_ns() - status->caught_up_ns);
	ns[MEASURE_STALL] = stall;
	ns[MEASURE_INJECT] = times->injected_ns - times->begin_ns;
	ns[MEASURE_OUTAGE] = times->restored_ns - times->begin_ns;
	if (down > times->begin_ns && ns[MEASURE_OUTAGE])
		ns[MEASURE_DETECT] = down - times->begin_ns;
	if (down && up > down)
		ns[MEASURE_RECONNECT] = up - down;
	return down || stall >= subject->noticed_ns;
}

static int run_round(struct supervisor *supervisor, struct trial *trial)
{
	struct round *round = &trial->rounds[trial->round_count];
	const struct fault *fault = trial->fault;
	bool noticed = false;
	int rc;

	(void)snprintf(supervisor->activity, sizeof(supervisor->activity),
		       "%s: round %u of %u", fault->name,
		       trial->round_count + 1, supervisor->args->rounds);
	supervisor->rounds_begun = true;
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		struct subject *subject = &supervisor->subjects[i];

		subject->reconnects = subject->status->reconnects;
	}
	if (fault->inject ?
		    supervisor_inject(supervisor, fault, trial->round_count,
				      &round->times) :
		    disconnect(supervisor, &round->times))
		return -1;
	rc = await_reconnects(supervisor, fault) ?:
		     await_calm(supervisor, "recover");
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		struct outcome *outcome = &trial->outcomes[i];

		if (measure(&supervisor->subjects[i], &round->times,
			    round->ns[i])) {
			outcome->rounds_noticed++;
			noticed = true;
		} else {
			outcome->unnoticed_stall_ns =
				MAX(outcome->unnoticed_stall_ns,
				    round->ns[i][MEASURE_STALL]);
		}
	}
	/* What a command did, only its effect or the user's check can prove. */
	if (!noticed && fault->needs == FAULT_NEEDS_COMMANDS &&
	    !supervisor->args->site.check)
		return supervisor_fail(
			supervisor,
			"the --inject command had no effect: no connection was lost and I/O went on; if that is right, prove the fault with --check CMD");
	trial->round_count++;
	return rc;
}

static struct counters read_counters(const struct workload_status *status)
{
	return (struct counters){ status->ops, status->errors,
				  status->bad_bytes, status->reconnects,
				  status->resends };
}

static int begin(struct supervisor *supervisor, struct trial *trial)
{
	uint64_t now = now_ns();

	(void)snprintf(supervisor->activity, sizeof(supervisor->activity),
		       "%s: warming up", trial->fault->name);
	trial->target_count = supervisor->subject_count;
	trial->outcomes[0].max_stall_ns = supervisor->args->max_stall_ns;
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		struct workload_status *status = supervisor->subjects[i].status;

		trial->outcomes[i].counters = read_counters(status);
		timeline_start(&status->timeline, now);
	}
	if (supervisor_enter(supervisor, WORKLOAD_RUNNING) ||
	    await_calm(supervisor, "answer"))
		return -1;
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		struct subject *subject = &supervisor->subjects[i];
		struct workload_status *status = subject->status;
		uint64_t calm = atomic_exchange(&status->stall_ns, 0);

		trial->outcomes[i].calm_stall_ns = calm;
		status->first_down_ns = 0;
		subject->connections = status->connections_up;
		subject->noticed_ns =
			MAX(MIN_NOTICED_NS, NOTICED_TIMES_CALM * calm);
		/* Here a short stall has a better witness: the connection. */
		if (subject->connections)
			subject->noticed_ns =
				MAX(subject->noticed_ns,
				    supervisor->args->site.outage_ns / 2);
	}
	return 0;
}

static void collect(const struct subject *subject, uint64_t end_ns,
		    struct outcome *outcome)
{
	const struct workload_status *status = subject->status;
	struct counters now = read_counters(status), before = outcome->counters;

	outcome->config = subject->config;
	outcome->info = status->info;
	outcome->counters = (struct counters){
		.ops = now.ops - before.ops,
		.errors = now.errors - before.errors,
		.bad_bytes = now.bad_bytes - before.bad_bytes,
		.reconnects = now.reconnects - before.reconnects,
		.resends = now.resends - before.resends,
	};
	outcome->last_error = status->last_error;
	outcome->last_bad_offset = status->last_bad_offset;
	outcome->read_back =
		status->reached == WORKLOAD_PARKED && status->audited;
	outcome->timeline = status->timeline;
	timeline_end(&outcome->timeline, end_ns);
}

int rounds_run(struct supervisor *supervisor, struct trial *trial)
{
	int rc = begin(supervisor, trial);
	uint64_t end_ns;

	while (!rc && trial->round_count < supervisor->args->rounds)
		rc = run_round(supervisor, trial);
	end_ns = now_ns();
	if (rc)
		supervisor_restore(supervisor);

	(void)snprintf(supervisor->activity, sizeof(supervisor->activity),
		       "%s: reading everything back", trial->fault->name);
	if (supervisor_enter(supervisor, WORKLOAD_PARKED))
		rc = -1;
	for (unsigned int i = 0; i < supervisor->subject_count; i++)
		collect(&supervisor->subjects[i], end_ns, &trial->outcomes[i]);
	trial->ended_early = rc;
	return rc;
}
