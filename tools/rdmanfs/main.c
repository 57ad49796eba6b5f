// SPDX-License-Identifier: BSD-3-Clause
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/common/util.h"
#include "tools/rdmanfs/command.h"

struct command {
	const char *name;
	int (*run)(const struct invocation *invocation);
	const char *flags; /* the letters of those that it takes */
	int min_operands, max_operands;
	const char *synopsis;
	const char *summary;
};

static const struct command commands[] = {
	{ "stat", command_stat, "jicp", 0, 3,
	  "[--json | --prometheus] [DIR] [INTERVAL [COUNT]]",
	  "show a mount's options, connections and counters, or list every mount" },
	{ "upgrade", command_upgrade, "", 0, 1, "[DIR]",
	  "hand a mount, or every mount, to the daemon that is now installed" },
	{ "doctor", command_doctor, "jos", 0, 1,
	  "[--json] [--strict] [-o OPTIONS] [SERVER[:/EXPORT]]",
	  "find out why RDMA does not work here; --strict fails on warnings too" },
	{ "ls", command_ls, "ajlo", 1, INT_MAX,
	  "[-al] [--json] [-o OPTIONS] TARGET...",
	  "list directories on a server" },
	{ "cat", command_cat, "o", 1, INT_MAX, "[-o OPTIONS] TARGET...",
	  "write files on a server to standard output" },
	{ "cp", command_cp, "aoprR", 2, INT_MAX,
	  "[-apr] [--resume] [-o OPTIONS] SOURCE... DESTINATION",
	  "copy files, or with -r trees, to, from or between servers; -p keeps\n"
	  "      modes, owners, times and ACLs; --resume skips what is there already" },
};

static const struct option flags[] = {
	{ "all", no_argument, NULL, 'a' },
	{ "count", required_argument, NULL, 'c' },
	{ "help", no_argument, NULL, 'h' },
	{ "interval", required_argument, NULL, 'i' },
	{ "json", no_argument, NULL, 'j' },
	{ "long", no_argument, NULL, 'l' },
	{ "options", required_argument, NULL, 'o' },
	{ "prometheus", no_argument, NULL, 'p' },
	{ "strict", no_argument, NULL, 's' },
	{ 0 },
};

#define RESUME 256 /* it has no letter */

/* Its letters are those of cp(1), and some mean other things above. */
static const struct option cp_flags[] = {
	{ "archive", no_argument, NULL, 'a' },
	{ "help", no_argument, NULL, 'h' },
	{ "options", required_argument, NULL, 'o' },
	{ "preserve", no_argument, NULL, 'p' },
	{ "recursive", no_argument, NULL, 'r' },
	{ "resume", no_argument, NULL, RESUME },
	{ 0 },
};

/* read_flags() has done all that there is to do. */
#define HELP_SHOWN (-1)

static void show_help(const struct command *first, size_t count)
{
	puts("Usage:");
	for (const struct command *c = first; c < first + count; c++)
		printf("  rdmanfs %s %s\n      %s\n", c->name, c->synopsis,
		       c->summary);
	puts("\nA TARGET is SERVER:/EXPORT/FILE or nfs://SERVER[:PORT]/EXPORT/FILE.\n"
	     "OPTIONS are those of mount.rdmanfs(8), such as vers=3,proto=tcp.\n"
	     "See rdmanfs(1).");
}

static const char *flag_name(int letter)
{
	const struct option *flag = flags;

	while (flag->val != letter)
		flag++;
	return flag->name;
}

static int add_options(struct invocation *invocation, const char *list)
{
	char *joined;

	if (rdmanfs_options_parse(invocation->options, list))
		return fail(EXIT_USAGE, "%s", rdmanfs_last_error());
	if (asprintf(&joined, "%s,%s", invocation->option_list ?: "", list) < 0)
		return fail(EXIT_FAILURE, "out of memory");
	free(invocation->option_list);
	invocation->option_list = joined;
	return 0;
}

static int read_flags(const struct command *command, int argc, char **argv,
		      struct invocation *invocation)
{
	bool copies = command->run == command_cp;
	int flag;

	while ((flag = getopt_long(argc, argv,
				   copies ? ":aho:prR" : ":ac:hi:jlo:ps",
				   copies ? cp_flags : flags, NULL)) != -1) {
		if (flag == '?' || flag == ':')
			return fail_getopt(EXIT_USAGE, flag, argv);
		if (flag == 'h') {
			show_help(command, 1);
			return HELP_SHOWN;
		}
		if (flag != RESUME && !strchr(command->flags, flag))
			return fail(EXIT_USAGE, "%s does not take -%c (--%s)",
				    command->name, flag, flag_name(flag));
		if (flag == 'o' && add_options(invocation, optarg))
			return EXIT_USAGE;
		if (flag == 'i')
			invocation->interval = optarg;
		if (flag == 'c')
			invocation->count = optarg;
		invocation->all |= flag == 'a';
		invocation->json |= flag == 'j';
		invocation->long_format |= flag == 'l';
		invocation->prometheus |= flag == 'p' && !copies;
		invocation->preserve |= flag == 'p' && copies;
		invocation->recursive |= flag == 'r' || flag == 'R';
		invocation->resume |= flag == RESUME;
		invocation->strict |= flag == 's';
	}
	invocation->operands = argv + optind;
	invocation->nr_operands = argc - optind;
	if (invocation->nr_operands < command->min_operands ||
	    invocation->nr_operands > command->max_operands)
		return fail(EXIT_USAGE, "usage: rdmanfs %s %s", command->name,
			    command->synopsis);
	return 0;
}

static int run(const struct command *command, int argc, char **argv)
{
	struct invocation invocation = { 0 };
	int status;

	if (rdmanfs_options_create(0, &invocation.options))
		return fail(EXIT_FAILURE, "%s", rdmanfs_last_error());
	status = read_flags(command, argc, argv, &invocation);
	if (!status)
		status = command->run(&invocation);
	rdmanfs_options_destroy(invocation.options);
	free(invocation.option_list);
	return status == HELP_SHOWN ? EXIT_SUCCESS : status;
}

int main(int argc, char **argv)
{
	const char *word = argv[1];

	if (argc < 2)
		return fail(
			EXIT_USAGE,
			"give a command: stat, upgrade, doctor, ls, cat or cp; try --help");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(word, commands[i].name))
			return finish_output(
				run(&commands[i], argc - 1, argv + 1));

	if (!strcmp(word, "--help") || !strcmp(word, "-h") ||
	    !strcmp(word, "help"))
		show_help(commands, ARRAY_SIZE(commands));
	else if (!strcmp(word, "--version") || !strcmp(word, "-V"))
		puts("rdmanfs " PACKAGE_VERSION);
	else
		return fail(
			EXIT_USAGE,
			"'%s' is not a command; begin with stat, upgrade, doctor, ls, cat or cp",
			word);
	return finish_output(EXIT_SUCCESS);
}
