// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "tools/common/text.h"
#include "tools/common/units.h"

#define COLUMNS "%-1s%8s %5s %7s %11s %8s %8s %8s %8s %8s"
/* The histogram's lines, four to each doubling. */
#define BUCKETS_PER_LINE (HISTOGRAM_STEPS / 4)
#define LINES (HISTOGRAM_BUCKETS / BUCKETS_PER_LINE)

static const char *side_mark(const struct result *result, unsigned int index)
{
	if (result->settings->sides == 1)
		return "";
	return index ? "B" : "A";
}

static void print_field(const char *name, const char *value)
{
	if (value[0])
		printf(", %s%s", name, TEXT_SAFE(value));
}

static void print_target(const struct side *side, const char *mark)
{
	const struct engine_info *info = &side->info;

	printf("%s%s%s: transport %s", mark, mark[0] ? " = " : "",
	       TEXT_SAFE(side->config.target), info->transport);
	print_field("device ", info->device);
	print_field("memreg=", info->memreg);
	print_field("type ", info->file_system);
	print_field("proto=", info->mount_proto);
	print_field("vers=", info->version);
	if (info->connections)
		printf(", %u connection%s", info->connections,
		       info->connections == 1 ? "" : "s");
	else if (side->span && !side->config.files)
		printf(", %s", side->config.io_mode == ENGINE_BUFFERED ?
				       "page cache" :
				       "O_DIRECT");
	if (side->config.files)
		print_field("in ", side->files.folder);
	else if (side->span)
		printf(", over %s", format_size((double)side->span).text);
	putchar('\n');
}

static void print_files(const struct settings *settings)
{
	const struct file_set *set = &settings->files;

	printf(", %" PRIu64 " file%s", set->count, set->count == 1 ? "" : "s");
	if (settings->workload->kind != ENGINE_WRITE)
		printf(", %s", settings->uncached ? "uncached" : "warm caches");
	if (set->absent_percent)
		printf(", %" PRIu64 "%% of the names absent",
		       set->absent_percent);
	if (set->list)
		printf(", an operation lists and stats them all");
	if (set->piece)
		printf(", in pieces of %s",
		       format_size((double)set->piece).text);
	printf("%s%s", set->append ? ", O_APPEND" : "",
	       set->fsync ? ", fsync" : "");
}

static void print_heading(const struct result *result)
{
	const struct settings *settings = result->settings;

	printf("%s, %" PRIu64 " thread%s", settings->workload->name,
	       settings->threads, settings->threads == 1 ? "" : "s");
	if (settings->files.count)
		print_files(settings);
	else if (settings->workload->kind == ENGINE_WRITE)
		printf(", %s writes%s", settings_write_kind(settings),
		       settings->io_mode == ENGINE_STABLE ?
			       "" :
			       " (the time includes the COMMIT)");
	if (settings->rate)
		printf(", paced at %" PRIu64 " op/s", settings->rate);
	printf("%s\n", settings->verify ? ", checking the data" : "");
	for (unsigned int i = 0; i < settings->sides; i++)
		print_target(&result->sides[i], side_mark(result, i));
	printf("\n" COLUMNS "\n", "", "size", "depth", "op/s", "data/s", "p50",
	       "p99", "p99.9", "max", "CPU/op");
}

static void print_note(uint64_t count, const char *what)
{
	if (count)
		printf("  %s: %" PRIu64 "\n", what, count);
}

static struct formatted latency_at(const struct tally *tally,
				   unsigned int permille)
{
	return format_duration(
		(double)histogram_permille(&tally->latency, permille));
}

static void print_row(const struct figures *figures, struct point point,
		      const char *mark)
{
	const struct tally *tally = &figures->tally;
	char depth[16];

	snprintf(depth, sizeof(depth), "%u", point.depth);
	printf(COLUMNS "\n", mark,
	       point.size ? format_size(point.size).text : "-", depth,
	       format_count(per_second(figures, tally->latency.count)).text,
	       point.size ?
		       format_size(per_second(figures, tally->bytes)).text :
		       "-",
	       latency_at(tally, 500).text, latency_at(tally, 990).text,
	       latency_at(tally, 999).text, latency_at(tally, 1000).text,
	       format_duration(per_op(figures, figures->cpu_ns)).text);
	print_note(tally->errors, "errors");
	print_note(tally->bad_bytes, "bad bytes");
	print_note(figures->reconnects, "reconnects");
	print_note(figures->resends, "resends");
	if (figures->buffers < point.depth)
		print_note(figures->buffers,
			   "buffers, shared for lack of locked memory");
}

static void print_histogram(const struct histogram *histogram)
{
	static const char bar[] = "########################################";
	uint64_t counts[LINES] = { 0 }, tallest = 0, seen = 0;

	for (unsigned int i = 0; i < HISTOGRAM_BUCKETS; i++)
		counts[i / BUCKETS_PER_LINE] += histogram->buckets[i];
	for (unsigned int i = 0; i < LINES; i++)
		tallest = MAX(tallest, counts[i]);
	for (unsigned int i = 0; i < LINES; i++) {
		uint64_t limit =
			histogram_bucket_limit((i + 1) * BUCKETS_PER_LINE - 1);

		if (!counts[i])
			continue;
		seen += counts[i];
		printf("  up to %8s %10" PRIu64 " %7.3f%% %.*s\n",
		       format_duration((double)limit).text, counts[i],
		       100.0 * (double)seen / (double)histogram->count,
		       (int)howmany(counts[i] * (sizeof(bar) - 1), tallest),
		       bar);
	}
}

void output_table(const struct result *result)
{
	const struct spread *ratio = &result->ratio;

	if (result->first)
		print_heading(result);
	for (unsigned int i = 0; i < result->settings->sides; i++) {
		const struct figures *figures = &result->sides[i].figures;

		print_row(figures, result->point, side_mark(result, i));
		if (result->settings->histogram)
			print_histogram(&figures->tally.latency);
	}
	if (ratio->count)
		printf("  A/B %.2f, the median of %u pair%s; "
		       "middle half %.2f to %.2f, all %.2f to %.2f\n",
		       ratio->median, ratio->count,
		       ratio->count == 1 ? "" : "s", ratio->lower_quartile,
		       ratio->upper_quartile, ratio->min, ratio->max);
	fflush(stdout);
}
