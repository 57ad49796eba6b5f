// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/settings.h"

#include <errno.h>
#include <getopt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/message.h"

#define SYNOPSIS "mount.rdmanfs SERVER:/EXPORT DIR [-fnrsvw] [-o OPTIONS]"
#define MAX_DEFAULT_WORKERS 16
#define SHORT_OPTIONS ":fhno:rst:vVw"

static const char help[] =
	"usage: " SYNOPSIS "\n"
	"Mounts an NFS export over RDMA; \"mount -t rdmanfs\" runs it.\n\n"
	"  -o OPTIONS  as in nfs(5), such as vers=3,nconnect=4\n"
	"  -r, -w      read-only, or read-write\n"
	"  -s          ignore unknown options\n"
	"  -f          check everything, but do not mount\n"
	"  -v          say what was mounted\n"
	"  -n          no effect: /etc/mtab is left to the kernel\n"
	"  -h, -V      this help, or the version\n\n"
	"See mount.rdmanfs(8) for the options.\n";

static const struct option long_options[] = {
	{ "fake", no_argument, NULL, 'f' },
	{ "help", no_argument, NULL, 'h' },
	{ "no-mtab", no_argument, NULL, 'n' },
	{ "options", required_argument, NULL, 'o' },
	{ "read-only", no_argument, NULL, 'r' },
	{ "read-write", no_argument, NULL, 'w' },
	{ "sloppy", no_argument, NULL, 's' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "version", no_argument, NULL, 'V' },
	{ 0 },
};

bool settings_flag(const struct settings *settings, const char *name)
{
	return rdmanfs_options_number(settings->options, name) > 0;
}

static bool word_is(const struct settings *settings, const char *name,
		    const char *word)
{
	const char *text = rdmanfs_options_text(settings->options, name);

	return text && !strcmp(text, word);
}

static unsigned int usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ?
		       MAX_DEFAULT_WORKERS :
		       (unsigned int)CPU_COUNT(&cpus);
}

static void derive(struct settings *settings)
{
	const struct rdmanfs_options *options = settings->options;
	bool local = !settings_flag(settings, "lock") ||
		     word_is(settings, "local_lock", "all");

	settings->one_user =
		geteuid() && !settings_flag(settings, "allow_other");
	settings->kernel_checks_modes =
		settings_flag(settings, "default_permissions");
	settings->kernel_opens = settings_flag(settings, "noopen");
	settings->sync = settings_flag(settings, "sync");
	settings->writeback =
		settings_flag(settings, "writeback") && !settings->kernel_opens;
	settings->read_ahead =
		(unsigned int)rdmanfs_options_number(options, "readahead");
	settings->spin = word_is(settings, "wait", "spin");
	settings->workers =
		(unsigned int)rdmanfs_options_number(options, "workers") ?:
			MIN(usable_cpus(), MAX_DEFAULT_WORKERS);
	settings->local_flock =
		local || word_is(settings, "local_lock", "flock");
	settings->local_fcntl =
		local || word_is(settings, "local_lock", "posix");
	/* FUSE opens a device without asking us, so for anyone who finds it. */
	settings->devices = settings_flag(settings, "dev") &&
			    (rdmanfs_options_given(options, "dev") ||
			     settings->kernel_checks_modes);
}

static int next_flag(int argc, char **argv)
{
	return getopt_long(argc, argv, SHORT_OPTIONS, long_options, NULL);
}

static int parse_flags(struct settings *settings, int argc, char **argv,
		       unsigned int *parser_flags)
{
	int flag;

	while ((flag = next_flag(argc, argv)) != -1) {
		switch (flag) {
		case 'f':
			settings->fake = true;
			break;
		case 'v':
			settings->verbose = true;
			break;
		case 's':
			*parser_flags |= RDMANFS_OPTIONS_SLOPPY;
			break;
		case 'h':
			printf("%s", help);
			return finish_output(EXIT_SUCCESS);
		case 'V':
			printf("mount.rdmanfs %s\n", PACKAGE_VERSION);
			return finish_output(EXIT_SUCCESS);
		case '?':
		case ':':
			return fail_getopt(EXIT_MOUNT_USAGE, flag, argv);
		default:
			break;
		}
	}
	return -1;
}

/* A second pass, because -s also governs the -o before it. */
static int parse_options(struct rdmanfs_options *options, int argc, char **argv)
{
	int flag, rc = 0;

	optind = 0;
	while (!rc && (flag = next_flag(argc, argv)) != -1) {
		if (flag == 'o')
			rc = rdmanfs_options_parse(options, optarg);
		else if (flag == 'r')
			rc = rdmanfs_options_parse(options, "ro");
		else if (flag == 'w')
			rc = rdmanfs_options_parse(options, "rw");
	}
	return rc;
}

/* A slash at the end would have a dead mount asked whether it is a folder. */
static char *resolve(const char *directory)
{
	size_t length = strlen(directory);
	char *trimmed, *resolved;

	while (length > 1 && directory[length - 1] == '/')
		length--;
	trimmed = strndup(directory, length);
	resolved = trimmed ? realpath(trimmed, NULL) : NULL;
	free(trimmed);
	return resolved;
}

int settings_parse_again(struct settings *settings, int argc, char **argv,
			 const char *directory, const char *options)
{
	unsigned int parser_flags = RDMANFS_OPTIONS_MOUNT;
	int status = parse_flags(settings, argc, argv, &parser_flags);

	if (status >= 0)
		return status;
	if (argc - optind != 2)
		return fail(EXIT_MOUNT_USAGE, "usage: " SYNOPSIS);
	if (rdmanfs_options_create(parser_flags, &settings->options))
		return fail(EXIT_MOUNT_FAILURE, "%s", strerror(ENOMEM));
	if (parse_options(settings->options, argc, argv) ||
	    rdmanfs_options_parse(settings->options, options) ||
	    rdmanfs_target_parse(argv[optind], &settings->target))
		return fail(EXIT_MOUNT_USAGE, "%s", rdmanfs_last_error());

	if (settings_flag(settings, "noopen") && !settings_flag(settings, "ro"))
		return fail(EXIT_MOUNT_USAGE, "option 'noopen' needs 'ro'");

	settings->source = argv[optind];
	if (!rdmanfs_target_path(settings->target))
		return fail(EXIT_MOUNT_USAGE,
			    "\"%s\" names no export: write SERVER:/EXPORT",
			    settings->source);
	settings->directory =
		directory ? strdup(directory) : resolve(argv[optind + 1]);
	if (!settings->directory)
		return fail(EXIT_MOUNT_FAILURE, "mount point %s: %s",
			    argv[optind + 1], strerror(errno));
	derive(settings);
	if (settings->writeback &&
	    !(rdmanfs_options_number(settings->options, "acregmin") &&
	      rdmanfs_options_number(settings->options, "acregmax")))
		return fail(
			EXIT_MOUNT_USAGE,
			"writeback needs files' attributes to be cached: leave out noac, and times of 0");
	return -1;
}

int settings_parse(struct settings *settings, int argc, char **argv)
{
	return settings_parse_again(settings, argc, argv, NULL, "");
}

void settings_release(struct settings *settings)
{
	if (settings->options)
		rdmanfs_options_destroy(settings->options);
	if (settings->target)
		rdmanfs_target_destroy(settings->target);
	free(settings->directory);
}
