// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/settings.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/units.h"
#include "tools/common/util.h"
#include "tools/rpcbench/files/args.h"
#include "tools/rpcbench/pattern.h"
#include "tools/rpcbench/svg.h"

#define MAX_TIME_NS (NS_PER_SEC * 365 * 24 * 3600)
#define DEFAULT_FILE_SIZE (UINT64_C(64) << 20)
#define DEFAULT_FILES 1000
#define SMALL_FILE_SIZE 3072
#define NOT_GIVEN UINT64_MAX

static const char usage[] =
	"Usage: rpcbench null|getattr|read|write|rw [FLAGS] TARGET\n"
	"       rpcbench randread|randwrite|randrw [FLAGS] TARGET\n"
	"       rpcbench files read|create|stat [FLAGS] TARGET\n"
	"       rpcbench drill --fault NAME[,NAME] [FLAGS] TARGET\n"
	"\n"
	"TARGET is SERVER:/EXPORT/FILE, nfs://SERVER[:PORT]/EXPORT/FILE or a local\n"
	"path, which is driven with O_DIRECT and io_uring. null needs only SERVER.\n"
	"\n"
	"  -o OPTIONS           as in nfs(5); proto=rdma,port=20049,hard by default\n"
	"  --size LIST          bytes in an operation, such as 4k,64k,1m (4k)\n"
	"  --depth LIST         operations in flight on each thread (1)\n"
	"  --mix PERCENT        rw, randrw: the share of reads (50)\n"
	"  --file-size SIZE     how much of the file to use (64m for a new file)\n"
	"  --overwrite          allow writing on a file that exists\n"
	"  --write-kind KIND    stable (the default), unstable or buffered\n"
	"  --buffered           buffered writes, and the page cache for a local path\n";

static const char common_usage[] =
	"  --threads LIST       each has its own connections (1)\n"
	"  --time SECONDS       of each run (5, or 1 with --vs)\n"
	"  --count N            stop after this many operations\n"
	"  --warmup SECONDS     unmeasured, before each run (a fifth of it, up to 1)\n"
	"  --rate N             operations a second; latency counts from when due\n"
	"  --verify             check what is read, and read back what was written\n"
	"  --vs TARGET          take turns with another target, and print the ratio\n"
	"  --vs-options OPTIONS that target's options (those of -o)\n"
	"  --pairs N            turns for each target (11)\n"
	"  --histogram          also print the distribution of latencies\n"
	"  --json               one object a line, one for each run\n"
	"  --svg FILE           draw the runs' rates and latencies\n"
	"\n"
	"Exit status: 0, 1 for a failed run or bad data, 2 for usage. See rpcbench(1).\n";

static const struct workload workloads[] = {
	{ .name = "null", .kind = ENGINE_NULL },
	{ .name = "getattr", .kind = ENGINE_GETATTR },
	{ .name = "read", .kind = ENGINE_READ },
	{ .name = "write", .kind = ENGINE_WRITE },
	{ .name = "rw", .kind = ENGINE_WRITE, .mixed = true },
	{ .name = "randread", .kind = ENGINE_READ, .random = true },
	{ .name = "randwrite", .kind = ENGINE_WRITE, .random = true },
	{ .name = "randrw",
	  .kind = ENGINE_WRITE,
	  .random = true,
	  .mixed = true },
};

#define FILES_PREFIX "files "
static const struct workload file_workloads[] = {
	{ .name = FILES_PREFIX "read", .kind = ENGINE_READ },
	{ .name = FILES_PREFIX "create", .kind = ENGINE_WRITE },
	{ .name = FILES_PREFIX "stat", .kind = ENGINE_GETATTR },
};

static const char *const write_kinds[] = {
	[ENGINE_STABLE] = "stable",
	[ENGINE_UNSTABLE] = "unstable",
	[ENGINE_BUFFERED] = "buffered",
};

/* The other workloads skip this many, so that no abbreviation is ambiguous. */
#define FILES_FLAGS 9
static const struct option flags[] = {
	{ "files", required_argument, NULL, 'F' },
	{ "uncached", no_argument, NULL, 'U' },
	{ "drop-command", required_argument, NULL, 'D' },
	{ "absent", required_argument, NULL, 'A' },
	{ "list", no_argument, NULL, 'L' },
	{ "piece", required_argument, NULL, 'P' },
	{ "append", no_argument, NULL, 'a' },
	{ "fsync", no_argument, NULL, 'y' },
	{ "keep", no_argument, NULL, 'K' },

	{ "options", required_argument, NULL, 'o' },
	{ "size", required_argument, NULL, 's' },
	{ "s", required_argument, NULL, 's' }, /* not to be taken for --svg */
	{ "depth", required_argument, NULL, 'd' },
	{ "threads", required_argument, NULL, 'j' },
	{ "mix", required_argument, NULL, 'm' },
	{ "time", required_argument, NULL, 't' },
	{ "count", required_argument, NULL, 'n' },
	{ "warmup", required_argument, NULL, 'w' },
	{ "rate", required_argument, NULL, 'r' },
	{ "file-size", required_argument, NULL, 'f' },
	{ "overwrite", no_argument, NULL, 'W' },
	{ "verify", no_argument, NULL, 'c' },
	{ "write-kind", required_argument, NULL, 'k' },
	{ "buffered", no_argument, NULL, 'b' },
	{ "vs", required_argument, NULL, 'v' },
	{ "vs-options", required_argument, NULL, 'O' },
	{ "pairs", required_argument, NULL, 'p' },
	{ "histogram", no_argument, NULL, 'H' },
	{ "json", no_argument, NULL, 'J' },
	{ "svg", required_argument, NULL, 'S' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

/* A flag whose value is a whole number from 1 up. */
struct quantity {
	const char *flag;
	int (*parse)(const char *text, uint64_t *value);
	uint64_t max;
	const char *range;
};

static int parse_percent(const char *text, uint64_t *percent)
{
	char number[32];
	size_t length = strlen(text);

	if (length && text[length - 1] == '%')
		length--;
	if (length >= sizeof(number))
		return -ERANGE;
	snprintf(number, sizeof(number), "%.*s", (int)length, text);
	return parse_count(number, percent);
}

static const struct quantity size_flag = { "size", parse_size, 1U << 30,
					   "a size from 1 to 1g, such as 4k" };
static const struct quantity depth_flag = { "depth", parse_count, 4096,
					    "a number from 1 to 4096" };
static const struct quantity threads_flag = { "threads", parse_count, 256,
					      "a number from 1 to 256" };
static const struct quantity mix_flag = {
	"mix", parse_percent, 99, "a percentage of reads from 1 to 99"
};
static const struct quantity count_flag = { "count", parse_count, INT64_MAX,
					    "a number from 1 up" };
static const struct quantity rate_flag = { "rate", parse_count, NS_PER_SEC,
					   "a number from 1 to 1000M" };
static const struct quantity pairs_flag = { "pairs", parse_count, MAX_PAIRS,
					    "a number from 1 to 1000" };
static const struct quantity file_size_flag = {
	"file-size", parse_size, UINT64_C(1) << 50,
	"a size from 1 to 1024t, such as 1g"
};

static const struct quantity files_flag = { "files", parse_count, FILE_SET_MAX,
					    "a number from 1 to 100M" };
static const struct quantity piece_flag = { "piece", parse_size, 1U << 30,
					    "a size from 1 to 1g, such as 4k" };

static int take_number(const struct quantity *quantity, const char *text,
		       uint64_t *value)
{
	if (quantity->parse(text, value) || !*value || *value > quantity->max)
		return fail(EXIT_USAGE, "--%s: '%s' is not %s", quantity->flag,
			    text, quantity->range);
	return 0;
}

static int take_sweep(const struct quantity *quantity, char *list,
		      struct sweep *sweep)
{
	const char *padded = strstr(list, ",0");

	if (padded && isdigit((unsigned char)padded[2]))
		return fail(EXIT_USAGE,
			    "--%s: the comma in '%s' would begin another value",
			    quantity->flag, list);
	*sweep = (struct sweep){ 0 };
	do {
		uint64_t value;

		if (take_number(quantity, strsep(&list, ","), &value))
			return EXIT_USAGE;
		if (sweep->count == MAX_SWEEP)
			return fail(EXIT_USAGE, "--%s takes at most %d values",
				    quantity->flag, MAX_SWEEP);
		sweep->values[sweep->count++] = value;
		sweep->largest = MAX(sweep->largest, value);
	} while (list && *list);
	return 0;
}

static int take_time(const char *flag, uint64_t least_ns, uint64_t *ns)
{
	if (parse_duration(optarg, NS_PER_SEC, ns) || *ns < least_ns ||
	    *ns > MAX_TIME_NS)
		return fail(EXIT_USAGE,
			    "--%s: '%s' is not a time of up to a year, "
			    "such as 10, 0.5 or 2min",
			    flag, optarg);
	return 0;
}

/* Lists given one after another add up, as they do for mount(8). */
static int take_options(char **list)
{
	char *joined;

	if (asprintf(&joined, "%s%s%s", *list ? *list : "", *list ? "," : "",
		     optarg) < 0)
		return fail(EXIT_FAILURE, "out of memory");
	free(*list);
	*list = joined;
	return 0;
}

static int take_write_kind(struct settings *settings)
{
	for (size_t i = 0; i < ARRAY_SIZE(write_kinds); i++) {
		if (!strcasecmp(optarg, write_kinds[i])) {
			settings->io_mode = (enum engine_io_mode)i;
			settings->kind_given = true;
			return 0;
		}
	}
	return fail(EXIT_USAGE,
		    "--write-kind: '%s' is not stable, unstable or buffered",
		    optarg);
}

static int take_absent(uint64_t *percent)
{
	if (parse_percent(optarg, percent) || *percent > 100)
		return fail(
			EXIT_USAGE,
			"--absent: '%s' is not a whole percentage, such as 50",
			optarg);
	return 0;
}

static int take_file_workload(struct settings *settings, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(file_workloads); i++) {
		if (!strcasecmp(word, file_workloads[i].name +
					      strlen(FILES_PREFIX))) {
			settings->workload = &file_workloads[i];
			return 0;
		}
	}
	return fail(EXIT_USAGE,
		    "unknown workload 'files %s': use read, create or stat",
		    word);
}

static int take_word(struct settings *settings, const char *word)
{
	if (settings->targets[0])
		return fail(EXIT_USAGE, "one target is enough: '%s' is extra",
			    word);
	if (settings->workload) {
		settings->targets[0] = word;
		return 0;
	}
	if (settings->files.count)
		return take_file_workload(settings, word);
	for (size_t i = 0; i < ARRAY_SIZE(workloads); i++) {
		if (!strcasecmp(word, workloads[i].name)) {
			settings->workload = &workloads[i];
			return 0;
		}
	}
	if (!strcmp(word, "drill") || !strcmp(word, "files"))
		return fail(EXIT_USAGE, "%s must come before its flags", word);
	return fail(EXIT_USAGE,
		    "unknown workload '%s': use null, getattr, read, write, "
		    "rw, randread, randwrite, randrw, files or drill",
		    word);
}

static int take_files_flag(struct settings *settings, int flag, char **argv)
{
	switch (flag) {
	case 'F':
		return take_number(&files_flag, optarg, &settings->files.count);
	case 'P':
		return take_number(&piece_flag, optarg, &settings->files.piece);
	case 'A':
		return take_absent(&settings->files.absent_percent);
	case 'D':
		settings->drop_command = optarg;
		return 0;
	case 'U':
		settings->uncached = true;
		return 0;
	case 'L':
		settings->files.list = true;
		return 0;
	case 'a':
		settings->files.append = true;
		return 0;
	case 'y':
		settings->files.fsync = true;
		return 0;
	case 'K':
		settings->keep = true;
		return 0;
	default:
		return fail_getopt(EXIT_USAGE, flag, argv);
	}
}

static int take_flag(struct settings *settings, int flag, char **argv)
{
	switch (flag) {
	case 'o':
		return take_options(&settings->options[0]);
	case 'O':
		return take_options(&settings->options[1]);
	case 's':
		return take_sweep(&size_flag, optarg, &settings->sizes);
	case 'd':
		return take_sweep(&depth_flag, optarg, &settings->depths);
	case 'j':
		return take_sweep(&threads_flag, optarg, &settings->threads);
	case 'm':
		return take_number(&mix_flag, optarg, &settings->read_percent);
	case 'n':
		return take_number(&count_flag, optarg, &settings->count);
	case 'r':
		return take_number(&rate_flag, optarg, &settings->rate);
	case 'p':
		return take_number(&pairs_flag, optarg, &settings->pairs);
	case 'f':
		return take_number(&file_size_flag, optarg,
				   &settings->file_size);
	case 't':
		return take_time("time", 1, &settings->time_ns);
	case 'w':
		return take_time("warmup", 0, &settings->warmup_ns);
	case 'k':
		return take_write_kind(settings);
	case 'v':
		if (settings->targets[1])
			return fail(EXIT_USAGE, "--vs can be given only once");
		settings->targets[1] = optarg;
		return 0;
	case 'b':
		settings->buffered_given = true;
		return 0;
	case 'W':
		settings->overwrite = true;
		return 0;
	case 'c':
		settings->verify = true;
		return 0;
	case 'H':
		settings->histogram = true;
		return 0;
	case 'S':
		settings->svg = optarg;
		return 0;
	case 'J':
		settings->json = true;
		return 0;
	default:
		return take_files_flag(settings, flag, argv);
	}
}

static void apply_defaults(struct settings *settings)
{
	bool paired = settings->targets[1];

	settings->sides = paired ? 2 : 1;
	if (settings->buffered_given)
		settings->io_mode = ENGINE_BUFFERED;
	if (settings->workload->mixed && !settings->read_percent)
		settings->read_percent = 50;
	if (!settings->pairs)
		settings->pairs = paired ? 11 : 1;
	if (!settings->time_ns && !settings->count)
		settings->time_ns = (paired ? 1 : 5) * NS_PER_SEC;
	if (settings->warmup_ns == NOT_GIVEN)
		settings->warmup_ns =
			settings->count ?
				0 :
				MIN(settings->time_ns / 5, NS_PER_SEC);
	if (!settings_move_data(settings)) {
		settings->sizes = (struct sweep){ .count = 1 };
		settings->verify = false;
	}
}

static int check_sizes(struct settings *settings)
{
	uint64_t one_each = settings->sizes.largest * settings->threads.largest;
	uint64_t in_flight = one_each * settings->depths.largest;
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();

	if (in_flight > memory / 2)
		return fail(EXIT_USAGE,
			    "size x depth x threads is %s, over half of memory",
			    format_size((double)in_flight).text);
	if (settings->file_size && settings->file_size < one_each)
		return fail(EXIT_USAGE,
			    "--file-size must be at least size x threads, %s",
			    format_size((double)one_each).text);
	for (unsigned int i = 0; i < settings->sizes.count; i++)
		if (settings->verify &&
		    settings->sizes.values[i] % PATTERN_WORD)
			return fail(
				EXIT_USAGE,
				"--verify needs a --size that is a multiple "
				"of %d, not %" PRIu64,
				PATTERN_WORD, settings->sizes.values[i]);
	settings->new_file_size = settings->file_size ?
					  settings->file_size :
					  MAX(DEFAULT_FILE_SIZE, in_flight);
	return 0;
}

static int check_targets(const struct settings *settings)
{
	bool remote[MAX_SIDES] = { false };

	for (unsigned int i = 0; i < settings->sides; i++) {
		struct engine_config config = settings_engine(settings, i);

		if (engine_check(&config))
			return fail(EXIT_USAGE, "%s", engine_last_error());
		remote[i] = config.open_mode == ENGINE_NO_FILE ||
			    engine_is_remote(config.target);
	}
	if (settings->options[1] && !remote[1])
		return fail(EXIT_USAGE,
			    "--vs-options needs --vs SERVER:/EXPORT/FILE");
	if (settings->options[0] && !remote[0] &&
	    (!remote[1] || settings->options[1]))
		return fail(EXIT_USAGE,
			    "-o does not apply to the local path %s: "
			    "it has the options of its mount",
			    settings->targets[0]);
	return 0;
}

static const char *example_target(const struct settings *settings)
{
	if (settings->files.count)
		return "SERVER:/EXPORT or a local folder";
	return settings->workload->kind == ENGINE_NULL ? "SERVER" :
							 "SERVER:/EXPORT/FILE";
}

static int finish(struct settings *settings)
{
	if (!settings->workload)
		return fail(EXIT_USAGE, "no workload: try 'rpcbench %s--help'",
			    settings->files.count ? FILES_PREFIX : "");
	if (!settings->targets[0])
		return fail(EXIT_USAGE, "%s needs a target, such as %s",
			    settings->workload->name, example_target(settings));
	if (settings->pairs && !settings->targets[1])
		return fail(EXIT_USAGE, "--pairs needs --vs");
	if (settings->read_percent && !settings->workload->mixed)
		return fail(EXIT_USAGE, "--mix needs rw or randrw");
	if (settings->buffered_given && settings->kind_given &&
	    settings->io_mode != ENGINE_BUFFERED)
		return fail(EXIT_USAGE,
			    "--buffered contradicts --write-kind %s",
			    settings_write_kind(settings));
	apply_defaults(settings);
	if (settings->files.count && files_check_settings(settings))
		return EXIT_USAGE;
	if (check_sizes(settings) || check_targets(settings))
		return EXIT_USAGE;
	if (settings->svg && svg_check_writable(settings->svg))
		return EXIT_USAGE;
	return SETTINGS_RUN;
}

int settings_parse(struct settings *settings, int argc, char **argv)
{
	bool files = argc > 1 && !strcmp(argv[1], "files");
	const struct option *known = files ? flags : flags + FILES_FLAGS;
	const char *help = files ? files_usage : usage;
	uint64_t size = files ? SMALL_FILE_SIZE : 4096;
	int flag, status = 0;

	*settings = (struct settings){
		.sizes = { .values = { size }, .count = 1, .largest = size },
		.depths = { .values = { 1 }, .count = 1, .largest = 1 },
		.threads = { .values = { 1 }, .count = 1, .largest = 1 },
		.warmup_ns = NOT_GIVEN,
		.files.count = files ? DEFAULT_FILES : 0,
	};
	argc -= files;
	argv += files;
	optind = 0;
	while (!status &&
	       (flag = getopt_long(argc, argv, ":o:hV", known, NULL)) != -1) {
		if (flag == 'h' || flag == 'V') {
			if (flag == 'h')
				printf("%s%s", help, common_usage);
			else
				puts("rpcbench " PACKAGE_VERSION);
			return EXIT_SUCCESS;
		}
		status = take_flag(settings, flag, argv);
	}
	while (!status && optind < argc)
		status = take_word(settings, argv[optind++]);
	return status ? status : finish(settings);
}

void settings_release(struct settings *settings)
{
	for (unsigned int i = 0; i < MAX_SIDES; i++)
		free(settings->options[i]);
}

bool settings_move_data(const struct settings *settings)
{
	return settings->workload->kind == ENGINE_READ ||
	       settings->workload->kind == ENGINE_WRITE;
}

const char *settings_write_kind(const struct settings *settings)
{
	return write_kinds[settings->io_mode];
}

unsigned int settings_points(const struct settings *settings)
{
	return settings->sizes.count * settings->depths.count *
	       settings->threads.count;
}

struct point settings_point(const struct settings *settings, unsigned int index)
{
	const struct sweep *depths = &settings->depths;
	const struct sweep *threads = &settings->threads;
	unsigned int outer = index / threads->count;

	return (struct point){
		.size = settings->sizes.values[outer / depths->count],
		.depth = depths->values[outer % depths->count],
		.threads = threads->values[index % threads->count],
	};
}

struct point settings_largest(const struct settings *settings)
{
	return (struct point){ .size = settings->sizes.largest,
			       .depth = settings->depths.largest,
			       .threads = settings->threads.largest };
}

unsigned int settings_workers(const struct settings *settings,
			      const char *target, struct point point)
{
	bool blocks = settings->files.count && !engine_is_remote(target);

	return point.threads * (blocks ? point.depth : 1);
}

static enum engine_open_mode open_mode(const struct settings *settings)
{
	enum engine_op_kind kind = settings->workload->kind;

	if (kind == ENGINE_NULL)
		return ENGINE_NO_FILE;
	if (kind == ENGINE_GETATTR)
		return ENGINE_ATTRIBUTES;
	if (settings->overwrite)
		return ENGINE_READ_WRITE;
	return kind == ENGINE_READ ? ENGINE_READ_OR_CREATE : ENGINE_CREATE_NEW;
}

struct engine_config settings_engine(const struct settings *settings,
				     unsigned int side)
{
	bool writes = settings->workload->kind == ENGINE_WRITE;
	const char *options = settings->options[side];

	return (struct engine_config){
		.target = settings->targets[side],
		.options = options ? options : settings->options[0],
		.files = settings->files.count ? &settings->files : NULL,
		.open_mode = open_mode(settings),
		.draft = true,
		.io_mode = settings->io_mode,
		.depth = MAX(settings->depths.largest, FILL_DEPTH),
		.constant_buffers = writes && !settings->verify,
	};
}
