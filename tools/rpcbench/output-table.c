// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "tools/common/text.h"
#include "tools/common/units.h"

#define POINT_COLUMNS "%-1s%8s %5s"
#define THREADS_COLUMN " %7s"
#define RATE_COLUMNS " %6s %8s %7s %7s %7s %7s"
#define CPU_COLUMNS " %7s %7s"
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
	bool swept = side->settings->threads.count > 1;
	unsigned int connections =
		info->connections / (swept ? side->point.threads : 1);

	printf("%s%s%s: transport %s", mark, mark[0] ? " = " : "",
	       TEXT_SAFE(side->config.target), info->transport);
	print_field("device ", info->device);
	print_field("memreg=", info->memreg);
	print_field("type ", info->file_system);
	print_field("proto=", info->mount_proto);
	print_field("vers=", info->version);
	if (connections)
		printf(", %u connection%s%s", connections,
		       connections == 1 ? "" : "s", swept ? " a thread" : "");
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

static void print_files(FILE *out, const struct settings *settings)
{
	const struct file_set *set = &settings->files;

	fprintf(out, ", %" PRIu64 " file%s", set->count,
		set->count == 1 ? "" : "s");
	if (settings->workload->kind != ENGINE_WRITE)
		fprintf(out, ", %s",
			settings->uncached ? "uncached" : "warm caches");
	if (set->absent_percent)
		fprintf(out, ", %" PRIu64 "%% of the names absent",
			set->absent_percent);
	if (set->list)
		fprintf(out, ", an operation lists and stats them all");
	if (set->piece)
		fprintf(out, ", in pieces of %s",
			format_size((double)set->piece).text);
	fprintf(out, "%s%s", set->append ? ", O_APPEND" : "",
		set->fsync ? ", fsync" : "");
}

void output_describe(FILE *out, const struct settings *settings)
{
	uint64_t threads = settings->threads.largest;

	fprintf(out, "%s, %s%" PRIu64 " thread%s", settings->workload->name,
		settings->threads.count > 1 ? "up to " : "", threads,
		threads == 1 ? "" : "s");
	if (settings->read_percent)
		fprintf(out, ", %" PRIu64 "%% reads", settings->read_percent);
	if (settings->files.count)
		print_files(out, settings);
	else if (settings->workload->kind == ENGINE_WRITE)
		fprintf(out, ", %s writes%s", settings_write_kind(settings),
			settings->io_mode == ENGINE_STABLE ?
				"" :
				" (the time includes the COMMIT)");
	if (settings->rate)
		fprintf(out, ", paced at %" PRIu64 " op/s", settings->rate);
	if (settings->verify)
		fputs(", checking the data", out);
}

static void print_point(const struct settings *settings, const char *mark,
			const char *size, const char *depth,
			const char *threads)
{
	printf(POINT_COLUMNS, mark, size, depth);
	if (settings->threads.count > 1)
		printf(THREADS_COLUMN, threads);
}

static void print_heading(const struct result *result)
{
	const struct settings *settings = result->settings;

	output_describe(stdout, settings);
	putchar('\n');
	for (unsigned int i = 0; i < settings->sides; i++)
		print_target(&result->sides[i], side_mark(result, i));
	puts("CPU for one operation: \"own\" is this process, \"all\" the whole machine\n");
	print_point(settings, "", "size", "depth", "threads");
	printf(RATE_COLUMNS CPU_COLUMNS "\n", "op/s", "data/s", "p50", "p99",
	       "p99.9", "max", "own CPU", "all CPU");
}

static void print_note(uint64_t count, const char *what)
{
	if (count)
		printf("  %s: %" PRIu64 "\n", what, count);
}

static struct formatted latency_at(const struct histogram *latency,
				   unsigned int permille)
{
	return format_duration((double)histogram_permille(latency, permille));
}

static void print_rates(const struct side *side,
			const struct histogram *latency)
{
	double rate = per_second(&side->figures, latency->count);
	uint32_t size = side->point.size;

	printf(RATE_COLUMNS, format_count(rate).text,
	       size ? format_size(rate * size).text : "-",
	       latency_at(latency, 500).text, latency_at(latency, 990).text,
	       latency_at(latency, 999).text, latency_at(latency, 1000).text);
}

static void print_kind(const struct side *side, const char *name,
		       const struct histogram *latency)
{
	print_point(side->settings, "", name, "", "");
	print_rates(side, latency);
	putchar('\n');
}

static void print_row(const struct side *side, const char *mark)
{
	const struct figures *figures = &side->figures;
	const struct tally *tally = &figures->tally;
	const struct point point = side->point;
	char depth[16], threads[16];

	snprintf(depth, sizeof(depth), "%u", point.depth);
	snprintf(threads, sizeof(threads), "%u", point.threads);
	print_point(side->settings, mark,
		    point.size ? format_size(point.size).text : "-", depth,
		    threads);
	print_rates(side, &tally->latency);
	printf(CPU_COLUMNS "\n",
	       format_duration(per_op(figures, figures->cpu.own_ns)).text,
	       cpu_machine_is_known(figures->cpu) ?
		       format_duration(per_op(figures, figures->cpu.machine_ns))
			       .text :
		       "-");
	if (side->settings->read_percent) {
		print_kind(side, "reads", &tally->reads);
		print_kind(side, "writes", &tally->writes);
	}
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
		const struct side *side = &result->sides[i];

		print_row(side, side_mark(result, i));
		if (result->settings->histogram)
			print_histogram(&side->figures.tally.latency);
	}
	if (ratio->count)
		printf("  A/B %.2f, the median of %u pair%s; "
		       "middle half %.2f to %.2f, all %.2f to %.2f\n",
		       ratio->median, ratio->count,
		       ratio->count == 1 ? "" : "s", ratio->lower_quartile,
		       ratio->upper_quartile, ratio->min, ratio->max);
	fflush(stdout);
}
