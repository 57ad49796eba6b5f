// SPDX-License-Identifier: BSD-3-Clause
/* rpcbench(1) lists the keys. Others depend on them: only ever add. */
#include "tools/rpcbench/output.h"

#include <math.h>
#include <sys/param.h>

#include "tools/rpcbench/engine-json.h"
#include "tools/rpcbench/interrupt.h"

static void add_microseconds(struct json_object *object, const char *key,
			     uint64_t ns)
{
	json_add_real(object, key, (double)ns / NS_PER_US);
}

static void add_latency(struct json_object *object, const struct histogram *all)
{
	struct json_object *latency = json_add_object(object, "latency_us");

	json_add_real(latency, "mean",
		      (double)all->sum_ns / (double)MAX(all->count, 1) /
			      NS_PER_US);
	add_microseconds(latency, "p50", histogram_permille(all, 500));
	add_microseconds(latency, "p90", histogram_permille(all, 900));
	add_microseconds(latency, "p99", histogram_permille(all, 990));
	add_microseconds(latency, "p999", histogram_permille(all, 999));
	add_microseconds(latency, "max", all->max_ns);
}

static void add_histogram(struct json_object *object,
			  const struct histogram *histogram)
{
	struct json_object *buckets = json_add_array(object, "histogram");

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++) {
		struct json_object *bucket;

		if (!histogram->buckets[i])
			continue;
		bucket = json_object_new_object();
		add_microseconds(bucket, "up_to_us", histogram_bucket_limit(i));
		json_add_count(bucket, "count", histogram->buckets[i]);
		json_object_array_add(buckets, bucket);
	}
}

/* Of all operations, or of one kind in a mixed load. */
static void add_rates(struct json_object *object, const struct side *side,
		      const struct histogram *latency)
{
	uint64_t bytes = latency->count * side->point.size;

	json_add_count(object, "ops", latency->count);
	json_add_count(object, "bytes", bytes);
	json_add_real(object, "ops_per_sec",
		      per_second(&side->figures, latency->count));
	json_add_real(object, "bytes_per_sec",
		      per_second(&side->figures, bytes));
	add_latency(object, latency);
}

static void add_cpu(struct json_object *object, const struct figures *figures)
{
	json_add_real(object, "cpu_us_per_op",
		      per_op(figures, figures->cpu.own_ns) / NS_PER_US);
	json_add_real(object, "machine_cpu_us_per_op",
		      cpu_machine_is_known(figures->cpu) ?
			      per_op(figures, figures->cpu.machine_ns) /
				      NS_PER_US :
			      NAN);
}

static void add_side(struct json_object *object, const struct side *side)
{
	const struct figures *figures = &side->figures;
	const struct tally *tally = &figures->tally;

	engine_json_add_client(object, side->config.target, &side->info);
	if (side->config.files)
		json_add_text(object, "folder",
			      side->files.folder[0] ? side->files.folder :
						      NULL);
	json_add_count(object, "file_size", side->span);
	json_add_count(object, "buffers", figures->buffers);

	json_add_seconds(object, "seconds", figures->elapsed_ns);
	add_rates(object, side, &tally->latency);
	add_cpu(object, figures);
	json_add_count(object, "errors", tally->errors);
	json_add_count(object, "bad_bytes", tally->bad_bytes);
	engine_json_add_count(object, "reconnects", &side->info,
			      figures->reconnects);
	engine_json_add_count(object, "resends", &side->info, figures->resends);
	if (side->settings->read_percent) {
		add_rates(json_add_object(object, "reads"), side,
			  &tally->reads);
		add_rates(json_add_object(object, "writes"), side,
			  &tally->writes);
	}
	if (side->settings->histogram)
		add_histogram(object, &tally->latency);
}

static void add_ratio(struct json_object *object, const struct spread *spread)
{
	struct json_object *ratio = json_add_object(object, "ratio");

	json_add_count(ratio, "pairs", spread->count);
	json_add_real(ratio, "median", spread->median);
	json_add_real(ratio, "p25", spread->lower_quartile);
	json_add_real(ratio, "p75", spread->upper_quartile);
	json_add_real(ratio, "min", spread->min);
	json_add_real(ratio, "max", spread->max);
}

static void add_files(struct json_object *object,
		      const struct settings *settings)
{
	const struct file_set *set = &settings->files;

	json_add_count(object, "files", set->count);
	json_add_bool(object, "uncached", settings->uncached);
	json_add_count(object, "absent", set->absent_percent);
	json_add_bool(object, "list", set->list);
	json_add_count(object, "piece", set->piece);
	json_add_bool(object, "append", set->append);
	json_add_bool(object, "fsync", set->fsync);
}

void output_json(const struct result *result)
{
	const struct settings *settings = result->settings;
	struct json_object *object = json_object_new_object();

	json_add_text(object, "workload", settings->workload->name);
	json_add_count(object, "size", result->point.size);
	json_add_count(object, "depth", result->point.depth);
	json_add_count(object, "threads", result->point.threads);
	if (settings->read_percent)
		json_add_count(object, "mix", settings->read_percent);
	json_add_count(object, "rate", settings->rate);
	json_add_text(object, "write_kind",
		      settings->workload->kind == ENGINE_WRITE &&
				      !settings->files.count ?
			      settings_write_kind(settings) :
			      NULL);
	json_add_bool(object, "buffered", settings->io_mode == ENGINE_BUFFERED);
	json_add_bool(object, "verify", settings->verify);
	if (settings->files.count)
		add_files(object, settings);
	json_add_bool(object, "interrupted", interrupted());
	add_side(object, &result->sides[0]);
	if (settings->sides > 1) {
		add_side(json_add_object(object, "vs"), &result->sides[1]);
		add_ratio(object, &result->ratio);
	}
	json_print_line(object);
	json_object_put(object);
}
