// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/report.h"

#include "tools/common/clock.h"
#include "tools/rpcbench/drill/verdict.h"
#include "tools/rpcbench/engine-json.h"

static void add_ms(struct json_object *object, const char *key, uint64_t ns)
{
	json_add_real(object, key, (double)ns / NS_PER_MS);
}

static void add_spread(struct json_object *line, const char *key,
		       struct spread spread)
{
	struct json_object *object;

	if (!spread.count) {
		json_add_text(line, key, NULL);
		return;
	}
	object = json_add_object(line, key);
	json_add_real(object, "median", spread.median / NS_PER_MS);
	json_add_real(object, "max", spread.max / NS_PER_MS);
}

static void add_timeline(struct json_object *line, const struct trial *trial,
			 unsigned int target)
{
	const struct timeline *timeline = &trial->outcomes[target].timeline;
	struct json_object *object = json_add_object(line, "timeline");
	struct json_object *rates, *rounds;

	add_ms(object, "interval_ms", timeline->slot_ns);
	rates = json_add_array(object, "bytes_per_sec");
	for (unsigned int at = 0; at < timeline->used; at++)
		json_object_array_add(
			rates, json_object_new_uint64((uint64_t)timeline_rate(
				       timeline, at, 1)));
	rounds = json_add_array(object, "faults");
	for (unsigned int i = 0; i < trial->round_count; i++) {
		const struct round *round = &trial->rounds[i];
		struct json_object *entry = json_object_new_object();

		add_ms(entry, "begin_ms",
		       round->times.begin_ns - timeline->start_ns);
		add_ms(entry, "end_ms",
		       round->times.restored_ns - timeline->start_ns);
		add_ms(entry, "stall_ms", round->ns[target][MEASURE_STALL]);
		json_object_array_add(rounds, entry);
	}
}

static void add_workload(struct json_object *line,
			 const struct outcome *outcome)
{
	const struct workload_config *config = outcome->config;

	engine_json_add_client(line, config->engine.target, &outcome->info);
	json_add_count(line, "file_size", config->blocks * config->size);
	json_add_count(line, "size", config->size);
	json_add_count(line, "depth", config->engine.depth);
}

static void add_ms_or_null(struct json_object *line, const char *key,
			   uint64_t ns)
{
	if (ns)
		add_ms(line, key, ns);
	else
		json_add_text(line, key, NULL);
}

static void add_verdict(struct json_object *line, const struct trial *trial,
			unsigned int target)
{
	const struct verdict verdict = verdict_on(trial, target);

	add_ms_or_null(line, "max_stall_ms",
		       trial->outcomes[target].max_stall_ns);
	json_add_text(line, "verdict", verdict.passed ? "pass" : "fail");
	json_add_text(line, "failure", verdict.passed ? NULL : verdict.failure);
	json_add_bool(line, "ended_early", trial->ended_early);
}

static void print_target(const struct trial *trial, unsigned int target)
{
	static const char *const keys[MEASURES] = {
		[MEASURE_STALL] = "stall_ms",
		[MEASURE_DETECT] = "detect_ms",
		[MEASURE_RECONNECT] = "reconnect_ms",
		[MEASURE_INJECT] = "inject_ms",
		[MEASURE_OUTAGE] = "outage_ms",
	};
	const struct outcome *outcome = &trial->outcomes[target];
	const struct counters *counters = &outcome->counters;
	struct json_object *line = json_object_new_object();

	json_add_text(line, "fault", trial->fault->name);
	add_workload(line, outcome);
	json_add_count(line, "rounds", trial->round_count);
	json_add_count(line, "rounds_noticed", outcome->rounds_noticed);
	add_ms_or_null(line, "calm_stall_ms", outcome->calm_stall_ns);
	for (enum measure measure = 0; measure < MEASURES; measure++)
		add_spread(line, keys[measure],
			   trial_spread(trial, target, measure));
	engine_json_add_count(line, "reconnects", &outcome->info,
			      counters->reconnects);
	engine_json_add_count(line, "resends", &outcome->info,
			      counters->resends);
	json_add_count(line, "ops", counters->ops);
	json_add_count(line, "errors", counters->errors);
	json_add_count(line, "bad_bytes", counters->bad_bytes);
	json_add_bool(line, "read_back", outcome->read_back);
	add_verdict(line, trial, target);
	add_timeline(line, trial, target);
	json_print_line(line);
	json_object_put(line);
}

void report_json(const struct trial *trial)
{
	for (unsigned int i = 0; i < trial->target_count; i++)
		print_target(trial, i);
}
