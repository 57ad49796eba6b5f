// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/drill.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/json.h"
#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/common/text.h"
#include "tools/common/units.h"
#include "tools/common/util.h"
#include "tools/rpcbench/drill/report.h"
#include "tools/rpcbench/drill/rounds.h"
#include "tools/rpcbench/drill/verdict.h"
#include "tools/rpcbench/svg.h"

/* Every fault is checked before any is made. */
static int plan(const struct drill_args *args, struct trial *trials)
{
	for (unsigned int i = 0; i < args->fault_count; i++) {
		struct fault_state state = { .site = &args->site,
					     .hangup_fd = -1 };
		struct trial *trial = &trials[i];

		trial->fault = args->faults[i];
		if (trial->fault->plan(&state))
			return fail(EXIT_USAGE, "%s: %s", trial->fault->name,
				    state.text);
		memcpy(trial->plan, state.text, sizeof(trial->plan));
		trial->rounds = calloc(args->rounds, sizeof(struct round));
		if (!trial->rounds)
			return fail(EXIT_FAILURE, "out of memory");
	}
	return 0;
}

static void print_plan(FILE *out, const struct drill_args *args,
		       const struct trial *trials)
{
	for (unsigned int i = 0; i < args->target_count; i++) {
		const struct workload_config *target = &args->targets[i];

		fprintf(out, "write and read %s of %s\n",
			format_size((double)(target->blocks * target->size))
				.text,
			TEXT_SAFE(target->engine.target));
	}
	for (unsigned int i = 0; i < args->fault_count; i++)
		fprintf(out, "%s, %u round%s: %s\n", trials[i].fault->name,
			args->rounds, args->rounds == 1 ? "" : "s",
			TEXT_SAFE(trials[i].plan));
}

static void dry_run(const struct drill_args *args, const struct trial *trials)
{
	if (!args->json) {
		print_plan(stdout, args, trials);
		puts("This was a dry run: nothing was done.");
		return;
	}
	for (unsigned int i = 0; i < args->fault_count; i++) {
		struct json_object *line = json_object_new_object();

		json_add_text(line, "fault", trials[i].fault->name);
		json_add_count(line, "rounds", args->rounds);
		json_add_bool(line, "dry_run", true);
		json_add_text(line, "plan", trials[i].plan);
		json_print_line(line);
		json_object_put(line);
	}
}

static int confirm(const struct drill_args *args, const struct trial *trials)
{
	char answer[64], word[8] = "";

	if (args->yes)
		return 0;
	if (!isatty(STDIN_FILENO))
		return fail(
			EXIT_USAGE,
			"there is no terminal to ask on: give --yes to make the faults, or --dry-run to see them");
	print_plan(stderr, args, trials);
	fputs("Go ahead? [y/N] ", stderr);
	if (fgets(answer, sizeof(answer), stdin) &&
	    sscanf(answer, "%7s", word) == 1 &&
	    (!strcasecmp(word, "y") || !strcasecmp(word, "yes")))
		return 0;
	return fail(EXIT_USAGE, "nothing was done");
}

/* Returns whether a target failed by its own figures, as an exit status. */
static int report(const struct supervisor *supervisor, struct trial *trial)
{
	int status = EXIT_SUCCESS;

	memcpy(trial->failure,
	       *supervisor->failure ? supervisor->failure :
				      supervisor->unrestored,
	       sizeof(trial->failure));
	progress_clear();
	if (supervisor->args->json)
		report_json(trial);
	else
		report_text(trial);
	for (unsigned int i = 0; i < trial->target_count; i++) {
		const struct verdict verdict = verdict_on(trial, i);

		if (*verdict.flaws)
			status = fail(EXIT_FAILURE, "%s: %s %s",
				      trial->fault->name,
				      trial->outcomes[i].config->engine.target,
				      verdict.flaws);
	}
	return status;
}

static int run(const struct drill_args *args, struct trial *trials)
{
	struct trial *trial = trials, *last = trials + args->fault_count - 1;
	struct supervisor supervisor;
	int rc = supervisor_start(&supervisor, args);
	int status = EXIT_SUCCESS;

	while (!rc && !rounds_run(&supervisor, trial) && trial != last)
		status |= report(&supervisor, trial++);
	/* The last verdict waits for what can still go wrong here. */
	supervisor_dismiss(&supervisor);
	if (!rc)
		status |= report(&supervisor, trial);
	return status | supervisor_explain(&supervisor);
}

static int drill(const struct drill_args *args, struct trial *trials)
{
	int status = plan(args, trials);

	if (status)
		return status;
	if (args->dry_run) {
		dry_run(args, trials);
		return EXIT_SUCCESS;
	}
	if (confirm(args, trials) ||
	    (args->svg && svg_check_writable(args->svg)))
		return EXIT_USAGE;
	status = run(args, trials);
	if (args->svg && trials[0].target_count)
		status |= report_svg(args->svg, trials, args->fault_count);
	return status;
}

int drill_main(int argc, char **argv)
{
	/* Too large for a stack. */
	static struct trial trials[FAULT_KINDS];
	struct drill_args args;
	int status = drill_args_parse(&args, argc, argv);

	if (!status && args.help)
		drill_args_print_help();
	else if (!status)
		status = drill(&args, trials);
	for (unsigned int i = 0; i < FAULT_KINDS; i++)
		free(trials[i].rounds);
	drill_args_free(&args);
	return finish_output(status);
}
