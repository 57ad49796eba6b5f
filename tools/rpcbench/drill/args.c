// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/args.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/units.h"
#include "tools/common/util.h"
#include "tools/rpcbench/pattern.h"

#define MIB (UINT64_C(1) << 20)
#define MAX_DEPTH 1024
#define MAX_SIZE (16 * MIB)
#define MAX_BLOCKS (UINT64_C(1) << 24)
#define MAX_DURATION_NS (NS_PER_SEC * 24 * 3600)

/* What all targets have in common. */
struct load {
	uint64_t size;
	uint64_t depth;
	uint64_t file_size;
	bool overwrite;
};

static const struct option flags[] = {
	{ "fault", required_argument, NULL, 'f' },
	{ "bond", required_argument, NULL, 'b' },
	{ "device", required_argument, NULL, 'd' },
	{ "inject", required_argument, NULL, 'i' },
	{ "restore", required_argument, NULL, 'r' },
	{ "check", required_argument, NULL, 'c' },
	{ "rounds", required_argument, NULL, 'R' },
	{ "outage", required_argument, NULL, 'O' },
	{ "pause", required_argument, NULL, 'p' },
	{ "timeout", required_argument, NULL, 't' },
	{ "max-stall", required_argument, NULL, 'm' },
	{ "expect-reconnect", no_argument, NULL, 'e' },
	{ "size", required_argument, NULL, 's' },
	{ "depth", required_argument, NULL, 'D' },
	{ "file-size", required_argument, NULL, 'S' },
	{ "overwrite", no_argument, NULL, 'w' },
	{ "verify", no_argument, NULL, 'V' },
	{ "options", required_argument, NULL, 'o' },
	{ "vs", required_argument, NULL, 'v' },
	{ "vs-options", required_argument, NULL, 'P' },
	{ "json", no_argument, NULL, 'j' },
	{ "svg", required_argument, NULL, 'g' },
	{ "dry-run", no_argument, NULL, 'n' },
	{ "yes", no_argument, NULL, 'y' },
	{ "force", no_argument, NULL, 'F' },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

void drill_args_print_help(void)
{
	puts("Usage: rpcbench drill --fault NAME[,NAME] [FLAGS] TARGET\n"
	     "Makes faults under self-checking I/O, and measures the recovery.\n"
	     "TARGET is SERVER:/EXPORT/FILE, nfs://SERVER[:PORT]/EXPORT/FILE or a local path.\n"
	     "\n"
	     "Faults:\n"
	     "  port-down, switch-active, flap, all-ports-down     with --bond NAME\n"
	     "  device-remove    an rxe or siw device              with --device NAME\n"
	     "  disconnect       our own connections; needs no root\n"
	     "  daemon-kill, daemon-upgrade     of the rdmanfs mount that TARGET is on\n"
	     "  command          with --inject CMD --restore CMD [--check CMD]\n"
	     "\n"
	     "  --rounds N          of each fault (5)\n"
	     "  --outage SECONDS    how long a fault lasts (2)\n"
	     "  --pause SECONDS     quiet time after each recovery (1)\n"
	     "  --timeout SECONDS   for a command, a proof or a recovery (120)\n"
	     "  --max-stall MS      fail if TARGET stalls for longer\n"
	     "  --expect-reconnect  in each round, wait for every remote target to reconnect\n"
	     "  --size SIZE         of each read and write (4k)\n"
	     "  --depth N           operations in flight (8)\n"
	     "  --file-size SIZE    (4M, or two blocks for each operation in flight)\n"
	     "  --overwrite         allow writing on a file that exists\n"
	     "  -o OPTIONS          as in nfs(5), such as vers=4.1,nconnect=2\n"
	     "  --vs TARGET         take another target through the same faults\n"
	     "  --vs-options LIST   its options, in place of -o\n"
	     "  --json              one object a line, for each fault and target\n"
	     "  --svg FILE          draw the throughput timeline\n"
	     "  --dry-run           say what would be done, and do nothing\n"
	     "  --yes               do not ask first\n"
	     "  --force             allow a bond that carries a default route\n"
	     "\n"
	     "Exit status: 0, 1 for a failed drill or lost data, 2 for usage or a refusal.");
}

static int add_fault(struct drill_args *args, const char *name, size_t length)
{
	const struct fault *fault = NULL;

	for (size_t i = 0; i < FAULT_KINDS; i++) {
		if (!strncasecmp(fault_kinds[i]->name, name, length) &&
		    !fault_kinds[i]->name[length])
			fault = fault_kinds[i];
	}
	if (!fault)
		return fail(
			EXIT_USAGE,
			"unknown fault '%.*s': give port-down, switch-active, flap, all-ports-down, device-remove, disconnect, daemon-kill, daemon-upgrade or command",
			(int)length, name);
	for (unsigned int i = 0; i < args->fault_count; i++) {
		if (args->faults[i] == fault)
			return fail(EXIT_USAGE,
				    "%s is named twice: --rounds repeats it",
				    fault->name);
	}
	args->faults[args->fault_count++] = fault;
	return 0;
}

static int add_faults(struct drill_args *args, const char *list)
{
	static const char separators[] = ", \t";
	int rc = 0;

	for (list += strspn(list, separators); *list && !rc;
	     list += strspn(list, separators)) {
		size_t length = strcspn(list, separators);

		rc = add_fault(args, list, length);
		list += length;
	}
	return rc;
}

static int take_count(const char *flag, uint64_t most, uint64_t *count)
{
	if (parse_count(optarg, count) || !*count || *count > most)
		return fail(EXIT_USAGE,
			    "%s '%s': give a number from 1 to %" PRIu64, flag,
			    optarg, most);
	return 0;
}

static int take_size(const char *flag, uint64_t *size)
{
	if (parse_size(optarg, size) || !*size)
		return fail(EXIT_USAGE, "%s '%s': give one size, such as 64k",
			    flag, optarg);
	return 0;
}

static int take_duration(const char *flag, uint64_t unit_ns, bool may_be_zero,
			 uint64_t *ns)
{
	if (parse_duration(optarg, unit_ns, ns) || *ns > MAX_DURATION_NS ||
	    (!*ns && !may_be_zero))
		return fail(
			EXIT_USAGE,
			"%s '%s': give a time%s, such as 2s or 500ms, up to 24h",
			flag, optarg, may_be_zero ? "" : " above zero");
	return 0;
}

/* A second value would silently leave the first one undone, or untouched. */
static int take_once(const char *flag, const char **text)
{
	if (*text)
		return fail(EXIT_USAGE, "%s is given twice", flag);
	if (!*optarg)
		return fail(EXIT_USAGE, "%s is empty", flag);
	*text = optarg;
	return 0;
}

static int add_options(struct workload_config *target, const char *more)
{
	const char *before = target->engine.options;
	char *all;

	if (asprintf(&all, "%s%s%s", before ? before : "", before ? "," : "",
		     more) < 0)
		return fail(EXIT_USAGE, "out of memory");
	free((char *)before);
	target->engine.options = all;
	return 0;
}

static int take_vs(struct drill_args *args)
{
	if (args->target_count == DRILL_MAX_TARGETS)
		return fail(EXIT_USAGE, "more than %d targets",
			    DRILL_MAX_TARGETS);
	args->targets[args->target_count++].engine.target = optarg;
	return 0;
}

static int take_flag(struct drill_args *args, struct load *load, int flag,
		     char **argv)
{
	struct fault_site *site = &args->site;
	uint64_t rounds = 0;
	int rc = 0;

	switch (flag) {
	case 'f':
		return add_faults(args, optarg);
	case 'b':
		return take_once("--bond", &site->bond);
	case 'd':
		return take_once("--device", &site->device);
	case 'i':
		return take_once("--inject", &site->inject);
	case 'r':
		return take_once("--restore", &site->restore);
	case 'c':
		return take_once("--check", &site->check);
	case 'g':
		return take_once("--svg", &args->svg);
	case 'R':
		rc = take_count("--rounds", DRILL_MAX_ROUNDS, &rounds);
		args->rounds = rounds;
		return rc;
	case 'O':
		return take_duration("--outage", NS_PER_SEC, true,
				     &site->outage_ns);
	case 'p':
		return take_duration("--pause", NS_PER_SEC, true,
				     &args->pause_ns);
	case 't':
		return take_duration("--timeout", NS_PER_SEC, false,
				     &site->timeout_ns);
	case 'm':
		return take_duration("--max-stall", NS_PER_MS, false,
				     &args->max_stall_ns);
	case 's':
		return take_size("--size", &load->size);
	case 'S':
		return take_size("--file-size", &load->file_size);
	case 'D':
		return take_count("--depth", MAX_DEPTH, &load->depth);
	case 'o':
		return add_options(&args->targets[0], optarg);
	case 'v':
		return take_vs(args);
	case 'P':
		if (args->target_count == 1)
			return fail(EXIT_USAGE,
				    "--vs-options must follow a --vs");
		return add_options(&args->targets[args->target_count - 1],
				   optarg);
	case '?':
	case ':':
		return fail_getopt(EXIT_USAGE, flag, argv);
	default:
		/* --verify is always on. */
		load->overwrite |= flag == 'w';
		site->force |= flag == 'F';
		args->json |= flag == 'j';
		args->dry_run |= flag == 'n';
		args->expect_reconnect |= flag == 'e';
		args->yes |= flag == 'y';
		args->help |= flag == 'h';
		return 0;
	}
}

static const char *unmet_need(const struct drill_args *args,
			      enum fault_needs needs)
{
	const struct fault_site *site = &args->site;

	if (needs == FAULT_NEEDS_BOND)
		return site->bond ? NULL : "--bond NAME";
	if (needs == FAULT_NEEDS_DEVICE)
		return site->device ? NULL : "--device NAME";
	if (needs == FAULT_NEEDS_COMMANDS)
		return site->inject && site->restore ?
			       NULL :
			       "both --inject CMD and --restore CMD";
	if (needs == FAULT_NEEDS_MOUNT)
		return engine_is_remote(args->targets[0].engine.target) ?
			       "a TARGET on an rdmanfs mount: SERVER:/EXPORT/FILE has no daemon" :
			       NULL;
	for (unsigned int i = 0; i < args->target_count; i++) {
		if (!engine_is_remote(args->targets[i].engine.target))
			return "SERVER:/EXPORT/FILE: the connections behind a local path are not ours";
	}
	return NULL;
}

static int check_faults(const struct drill_args *args)
{
	const struct fault_site *site = &args->site;
	bool commands = false;

	if (!args->fault_count)
		return fail(EXIT_USAGE,
			    "name a fault with --fault; try --help");
	for (unsigned int i = 0; i < args->fault_count; i++) {
		const struct fault *fault = args->faults[i];
		const char *need = unmet_need(args, fault->needs);

		if (need)
			return fail(EXIT_USAGE, "%s needs %s", fault->name,
				    need);
		commands |= fault->needs == FAULT_NEEDS_COMMANDS;
	}
	if (!commands && (site->inject || site->restore || site->check))
		return fail(
			EXIT_USAGE,
			"--inject, --restore and --check need --fault command");
	return 0;
}

static int check_load(struct load *load)
{
	if (load->size % PATTERN_WORD || load->size > MAX_SIZE)
		return fail(EXIT_USAGE,
			    "--size must be a multiple of %d bytes, up to %s",
			    PATTERN_WORD, format_size(MAX_SIZE).text);
	if (!load->file_size)
		load->file_size = MAX(4 * MIB, 2 * load->depth * load->size);
	if (load->file_size / load->size < load->depth)
		return fail(
			EXIT_USAGE,
			"--file-size must be at least --size times --depth, %s",
			format_size((double)(load->size * load->depth)).text);
	if (load->file_size / load->size > MAX_BLOCKS)
		return fail(EXIT_USAGE,
			    "--file-size is more than %" PRIu64 " times --size",
			    MAX_BLOCKS);
	return 0;
}

static int complete_target(struct drill_args *args, unsigned int index,
			   const struct load *load)
{
	struct workload_config *target = &args->targets[index];
	struct engine_config *engine = &target->engine;
	const char *common = args->targets[0].engine.options;

	for (unsigned int i = 0; i < index; i++) {
		if (!strcmp(args->targets[i].engine.target, engine->target))
			return fail(
				EXIT_USAGE,
				"%s is named twice: give each target a file of its own",
				engine->target);
	}
	if (!engine->options && common && engine_is_remote(engine->target) &&
	    add_options(target, common))
		return EXIT_USAGE;
	if (!engine_is_remote(engine->target))
		args->site.paths[args->site.path_count++] = engine->target;
	engine->open_mode =
		load->overwrite ? ENGINE_READ_WRITE : ENGINE_CREATE_NEW;
	engine->io_mode = ENGINE_STABLE;
	engine->depth = load->depth;
	target->size = load->size;
	target->blocks = load->file_size / load->size;
	if (engine_check(engine))
		return fail(EXIT_USAGE, "%s", engine_last_error());
	return 0;
}

/* -o needs one target that it can apply to; --vs-options needs its own. */
static int check_options_apply(const struct drill_args *args)
{
	bool common_unused = args->targets[0].engine.options;

	for (unsigned int i = 0; i < args->target_count; i++) {
		const struct engine_config *engine = &args->targets[i].engine;

		if (engine_is_remote(engine->target))
			common_unused &= i && engine->options;
		else if (i && engine->options)
			return fail(
				EXIT_USAGE,
				"--vs-options: %s is a local path, whose mount has the options",
				engine->target);
	}
	if (common_unused)
		return fail(
			EXIT_USAGE,
			"-o: %s is a local path, whose mount has the options",
			args->targets[0].engine.target);
	return 0;
}

int drill_args_parse(struct drill_args *args, int argc, char **argv)
{
	struct load load = { .size = 4096, .depth = 8 };
	int flag, rc = 0;

	*args = (struct drill_args){
		.site.outage_ns = 2 * NS_PER_SEC,
		.site.timeout_ns = 120 * NS_PER_SEC,
		.target_count = 1,
		.rounds = 5,
		.pause_ns = NS_PER_SEC,
	};
	while (!rc &&
	       (flag = getopt_long(argc, argv, ":o:h", flags, NULL)) >= 0)
		rc = take_flag(args, &load, flag, argv);
	if (rc || args->help)
		return rc;
	if (optind == argc)
		return fail(EXIT_USAGE, "name a TARGET; try --help");
	if (optind + 1 < argc)
		return fail(
			EXIT_USAGE,
			"'%s' is one TARGET too many: further ones take --vs",
			argv[optind + 1]);
	args->targets[0].engine.target = argv[optind];

	if (check_faults(args) || check_load(&load) ||
	    check_options_apply(args))
		return EXIT_USAGE;
	for (unsigned int i = 0; !rc && i < args->target_count; i++)
		rc = complete_target(args, i, &load);
	return rc;
}

void drill_args_free(struct drill_args *args)
{
	for (unsigned int i = 0; i < args->target_count; i++)
		free((char *)args->targets[i].engine.options);
}
