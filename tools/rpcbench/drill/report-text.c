// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "tools/common/text.h"
#include "tools/common/units.h"
#include "tools/rpcbench/drill/verdict.h"

#define CHART_COLUMNS 64
#define CHART_ROWS 4

static void print_spread(const char *name, const struct trial *trial,
			 unsigned int target, enum measure measure)
{
	struct spread spread = trial_spread(trial, target, measure);

	if (spread.count)
		printf("  %-13s median %-9s max %s\n", name,
		       format_duration(spread.median).text,
		       format_duration(spread.max).text);
}

static bool fault_during(const struct trial *trial, uint64_t from_ns,
			 uint64_t to_ns)
{
	for (unsigned int i = 0; i < trial->round_count; i++) {
		const struct round_times *times = &trial->rounds[i].times;

		if (times->begin_ns < to_ns && times->restoring_ns >= from_ns)
			return true;
	}
	return false;
}

static void print_chart(const struct trial *trial,
			const struct timeline *timeline)
{
	unsigned int slots = howmany(timeline->used, CHART_COLUMNS);
	double peak = trial_peak_rate(trial, slots);
	uint64_t slot_ns = timeline->slot_ns;

	for (int row = CHART_ROWS - 1; row >= 0; row--) {
		bool top = row == CHART_ROWS - 1;

		printf("  %9s%2s |", top ? format_size(peak).text : "",
		       top ? "/s" : "");
		for (unsigned int at = 0; at < timeline->used; at += slots) {
			double level = timeline_rate(timeline, at, slots) /
				       MAX(peak, 1) * CHART_ROWS;

			if (level > row)
				putchar(level >= row + 0.5 ? '#' : '.');
			else
				putchar(' ');
		}
		putchar('\n');
	}
	printf("  %11s +", "x: fault");
	for (unsigned int at = 0; at < timeline->used; at += slots) {
		uint64_t from = timeline->start_ns + at * slot_ns;

		putchar(fault_during(trial, from, from + slots * slot_ns) ?
				'x' :
				'-');
	}
	printf(" %s\n",
	       format_duration((double)(timeline->used * slot_ns)).text);
}

static void print_unnoticed(const struct trial *trial,
			    const struct outcome *outcome)
{
	printf("  %-13s in %u of %u rounds; the others ", "noticed",
	       outcome->rounds_noticed, trial->round_count);
	if (outcome->unnoticed_stall_ns < MIN_NOTICED_NS)
		puts("were hitless, or off its path");
	else
		printf("stalled for up to %s, the calm before for %s\n",
		       format_duration((double)outcome->unnoticed_stall_ns)
			       .text,
		       format_duration((double)outcome->calm_stall_ns).text);
}

static void print_target(const struct trial *trial, unsigned int target)
{
	const struct outcome *outcome = &trial->outcomes[target];
	const struct counters *counters = &outcome->counters;
	const struct verdict verdict = verdict_on(trial, target);

	printf("\n%s", TEXT_SAFE(outcome->config->engine.target));
	printf(" (%s)\n", TEXT_SAFE(engine_client_text(&outcome->info).text));
	print_spread("stall", trial, target, MEASURE_STALL);
	print_spread("to detect", trial, target, MEASURE_DETECT);
	print_spread("to reconnect", trial, target, MEASURE_RECONNECT);
	if (outcome->info.connections)
		printf("  %-13s %" PRIu64 "\n  %-13s %" PRIu64 "\n",
		       "reconnects", counters->reconnects, "resends",
		       counters->resends);
	printf("  %-13s %" PRIu64 " in %" PRIu64 " operations\n", "errors",
	       counters->errors, counters->errors + counters->ops);
	printf("  %-13s %" PRIu64 "%s\n", "bad bytes", counters->bad_bytes,
	       outcome->read_back ? ", with the whole file read back" :
				    ", but the file was NOT all read back");
	if (outcome->rounds_noticed < trial->round_count)
		print_unnoticed(trial, outcome);
	print_chart(trial, &outcome->timeline);
	printf("  %-13s %s\n", "verdict", TEXT_SAFE(verdict.summary));
}

void report_text(const struct trial *trial)
{
	printf("%s, %u round%s: %s\n", trial->fault->name, trial->round_count,
	       trial->round_count == 1 ? "" : "s", TEXT_SAFE(trial->plan));
	print_spread("to inject", trial, 0, MEASURE_INJECT);
	print_spread("until undone", trial, 0, MEASURE_OUTAGE);
	for (unsigned int i = 0; i < trial->target_count; i++)
		print_target(trial, i);
	putchar('\n');
	(void)fflush(stdout);
}
