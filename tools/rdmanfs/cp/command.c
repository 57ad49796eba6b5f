// SPDX-License-Identifier: BSD-3-Clause
/* rdmanfs cp and rdmanfs cat: from the operands to items. */
#include "tools/rdmanfs/command.h"

#include <malloc.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/common/util.h"
#include "tools/rdmanfs/cp/begun.h"
#include "tools/rdmanfs/cp/crew.h"
#include "tools/rdmanfs/cp/keep.h"
#include "tools/rdmanfs/cp/links.h"
#include "tools/rdmanfs/cp/mark.h"
#include "tools/rdmanfs/cp/stop.h"
#include "tools/rdmanfs/cp/top.h"
#include "tools/rdmanfs/cp/walk.h"
#include "tools/rdmanfs/remote.h"

/*
 * Each file is used once, so a small cache will do and a delegation would only
 * cost calls. Its attributes must be new, to show whether it changed meanwhile.
 */
#define CACHE_OPTIONS "namecache=4M,delegations=0,acregmax=0"

struct command {
	struct copy copy;
	struct exports exports;
	char *const *sources;
	int nr_sources;
	bool all_remote;
	bool *has_failed; /* for each source; it has been reported */
	struct remote origin; /* keeps the export that is being read */
	int status;

	const char *destination; /* as it was typed */
	struct remote target;
	struct folder top;
	char *new_name; /* in "top", unless that takes each source by its own */
	void *bases; /* tsearch(3): the names that it has been given */
};

/* A target's path has lost its single dots, so this is for the text as typed.
 */
static bool ends_in_dot(const char *name)
{
	const char *end = name + strlen(name);

	while (end > name && end[-1] == '/')
		end--;
	return end - name >= 2 && !strncmp(end - 2, "/.", 2);
}

static bool names_directory(const char *name)
{
	return (*name && name[strlen(name) - 1] == '/') || ends_in_dot(name);
}

/* NULL without memory. */
static char *without_last_slashes(const char *path)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	return strndup(path, length);
}

/* The destination */

static int open_above(struct command *command, const char *path)
{
	char *plain = without_last_slashes(path);
	char *shown = without_last_slashes(command->destination);
	int rc = -ENOMEM;

	if (plain && shown && (command->new_name = strdup(basename(plain))))
		rc = top_open_above(&command->top, &command->copy,
				    command->target.fs, plain, shown);
	free(plain);
	free(shown);
	return rc;
}

static int open_top(struct command *command, const char *path)
{
	const struct place root = place_root(command->target.fs);
	bool wants_directory = names_directory(command->destination);
	struct stat st;
	int rc = place_stat(&root, path, true, &st);

	if (!rc && S_ISDIR(st.st_mode))
		return top_open(&command->top, &command->copy, root.fs, path,
				command->destination);
	if (rc && (rc != -ENOENT || !*path ||
		   (wants_directory && !command->copy.recursive)))
		return rc;
	if (command->nr_sources > 1 || (!rc && wants_directory))
		return -ENOTDIR;
	return open_above(command, path);
}

static int open_stdout(struct command *command)
{
	struct stat st;

	command->copy.to_stdout = true;
	command->copy.recursive = false;
	/* A terminal or a pager would clash with the bar. */
	if (fstat(STDOUT_FILENO, &st) || !S_ISREG(st.st_mode))
		command->copy.meter.shown = false;
	command->top.prefix = strdup("");
	command->new_name = strdup("standard output");
	if (!command->top.prefix || !command->new_name)
		return -ENOMEM;
	return command->nr_sources > 1 && !command->all_remote ? -ENOTDIR : 0;
}

static int open_destination(struct command *command)
{
	const char *name = command->destination;
	int rc;

	if (rdmanfs_target_is_remote(name)) {
		int status =
			remote_open(&command->target, name, &command->exports);

		if (status)
			return status;
	}
	rc = strcmp(name, "-") ?
		     open_top(command, command->target.path ?: name) :
		     open_stdout(command);
	return rc ? fail_on(name, rc) : 0;
}

/* The sources */

static bool is_remote(const struct command *command, const char *name)
{
	return command->all_remote || rdmanfs_target_is_remote(name);
}

static int check_sources(const struct command *command)
{
	for (int i = 0; i < command->nr_sources; i++) {
		const char *name = command->sources[i];

		if (!command->target.fs && !is_remote(command, name))
			return fail(EXIT_USAGE,
				    "neither %s nor %s is SERVER:/PATH", name,
				    command->destination);
		if (!command->new_name && !strcmp(name, "-"))
			return fail(
				EXIT_USAGE,
				"%s is a directory; name a file for standard input",
				command->destination);
	}
	return 0;
}

static void leave_origin(struct command *command)
{
	crew_wait(command->copy.crew);
	block_pool_destroy(&command->copy.pool);
	remote_close(&command->origin);
	command->origin = (struct remote){ 0 };
}

/* Sets *path, from the root of command->origin. Returns an exit status. */
static int reach_source(struct command *command, const char *name, char **path)
{
	struct remote *origin = &command->origin;
	bool remote = is_remote(command, name);
	int status;

	*path = remote && origin->fs ? remote_path_beside(origin, name) : NULL;
	if (*path)
		return 0;
	if (remote || origin->fs)
		leave_origin(command);
	status = remote ? remote_open(origin, name, &command->exports) : 0;
	if (status)
		return status;
	*path = strdup(remote ? origin->path : name);
	return *path ? 0 : fail_on(name, -ENOMEM);
}

static int stat_source(const struct command *command, struct item *item)
{
	int rc = item->name ? place_stat(&item->from, item->name, item->follows,
					 &item->st) :
			      or_errno(fstat(STDIN_FILENO, &item->st));
	bool is_dir = S_ISDIR(item->st.st_mode);

	if (rc || (is_dir && (!command->copy.recursive || !item->name)))
		return fail_on(item->operand, rc ?: -EISDIR);
	if (!is_dir && command->new_name &&
	    names_directory(command->destination))
		return fail_on(command->destination, -ENOENT);
	if (item->from.fs && !command->copy.recursive &&
	    !S_ISREG(item->st.st_mode))
		return fail(EXIT_FAILURE, "%s: not a regular file",
			    item->operand);
	return 0;
}

/* Runs a step, which returns an exit status, for each source that has not
 * failed. */
static void for_each_source(struct command *command,
			    int (*step)(struct command *command,
					struct item *item))
{
	for (int i = 0; i < command->nr_sources && !stop_check(); i++) {
		const char *name = command->sources[i];
		struct item item = { .copy = &command->copy,
				     .folder = &command->top,
				     .operand = name,
				     .follows = !command->copy.recursive ||
						names_directory(name),
				     .writes_through =
					     !command->copy.recursive ||
					     command->new_name };
		char *path;
		int status;

		if (command->has_failed[i])
			continue;
		status = reach_source(command, name, &path);
		item.from = place_root(command->origin.fs);
		item.name = strcmp(name, "-") ? path : NULL;
		status = status				     ?:
				 stat_source(command, &item) ?:
				 step(command, &item);
		command->has_failed[i] = status;
		command->status = worse(command->status, status);
		free(path);
	}
}

static int count_source(struct command *command, struct item *item)
{
	struct meter *meter = &command->copy.meter;

	if (!S_ISREG(item->st.st_mode) &&
	    (!item->name || !command->copy.recursive))
		meter->total_unknown = true;
	meter_count(meter, &item->from, item->name, &item->st);
	return 0;
}

/* The last name of its path, or "." for what has none; NULL without memory. */
static char *base_name(const struct item *item)
{
	bool is_root = item->from.fs && !strcmp(item->name, "/");
	char *path = without_last_slashes(
		is_root ? rdmanfs_fs_root_path(item->from.fs) : item->name);
	char *base;

	if (!path)
		return NULL;
	base = basename(path);
	base = strdup(!*base || !strcmp(base, "..") ||
				      ends_in_dot(item->operand) ?
			      "." :
			      base);
	free(path);
	return base;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Sets item->new_name. Returns 1 if an earlier source had it too, 0 or -ENOMEM.
 */
static int claim_base(struct command *command, struct item *item)
{
	char *base = base_name(item);
	char **found =
		base ? tsearch(base, &command->bases, compare_names) : NULL;

	if (found)
		item->new_name = *found;
	if (found && *found == base)
		return 0;
	free(base);
	return found ? 1 : -ENOMEM;
}

/* A later one may replace their files, so no link must be made to those. */
static void finish_earlier_sources(struct copy *copy)
{
	crew_wait(copy->crew);
	links_forget(copy->links);
}

static int copy_source(struct command *command, struct item *item)
{
	struct copy *copy = &command->copy;
	char path[PATH_MAX];
	bool merges;
	int repeated;

	item->new_name = command->new_name;
	repeated = item->new_name ? 0 : claim_base(command, item);
	if (repeated < 0)
		return fail_on(item->operand, repeated);
	if (repeated && !S_ISDIR(item->st.st_mode))
		return fail(EXIT_FAILURE, "%s: will not overwrite the new %s",
			    item->operand, item_path(item, DESTINATION, path));
	if (copy->resume && command->nr_sources == 1 && !command->new_name &&
	    S_ISDIR(item->st.st_mode) &&
	    !names_directory(command->destination) && is_begun_copy(item))
		item->new_name = ".";
	if (!copy->pool.fs)
		block_pool_init(&copy->pool,
				item->from.fs ?: command->target.fs);

	/* Of sources that fill one directory, the later wins. */
	merges = repeated || !strcmp(item->new_name, ".");
	if (merges)
		finish_earlier_sources(copy);
	walk_start(item, command->new_name && !S_ISDIR(item->st.st_mode));
	if (merges)
		finish_earlier_sources(copy);
	return 0;
}

/* The commands */

/* Each local directory on the way down takes two descriptors. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void copy_all(struct command *command)
{
	struct copy *copy = &command->copy;

	command->status = open_destination(command) ?: check_sources(command);
	if (command->status)
		return;
	copy->mark_seed = mark_seed(!command->target.fs,
				    copy->preserve + copy->with_xattrs);
	copy->takes_nfs4_acls =
		!copy->to_stdout && has_nfs4_acl(&command->top.to);
	raise_file_limit();
	if (copy->meter.shown)
		for_each_source(command, count_source);
	if (!copy->to_stdout)
		stop_catch_signals();
	meter_start(&copy->meter);
	for_each_source(command, copy_source);
	leave_origin(command);
	progress_clear();
}

static int run(struct command *command, const struct invocation *invocation)
{
	struct copy *copy = &command->copy;
	char *options;

	if (asprintf(&options, CACHE_OPTIONS "%s",
		     invocation->option_list ?: "") < 0)
		return fail(EXIT_FAILURE, "out of memory");
	/* Or what the caches hold would wander, and leave each thread's heap
	 * large. */
	mallopt(M_ARENA_MAX, 1);
	place_read_umask();
	exports_init(&command->exports, invocation);
	command->exports.options = options;
	command->sources = invocation->operands;
	command->top.to = place_root(NULL);
	command->has_failed = calloc((size_t)command->nr_sources, sizeof(bool));
	copy->meter.shown = progress_due();
	copy->crew = crew_create(walk_run);
	copy->links = links_create();
	if (command->has_failed && copy->crew && copy->links)
		copy_all(command);
	else
		command->status = fail(EXIT_FAILURE, "out of memory");

	crew_destroy(copy->crew);
	links_destroy(copy->links);
	top_close(&command->top);
	remote_close(&command->target);
	command->status =
		worse(command->status, exports_close(&command->exports));
	tdestroy(command->bases, free);
	free(command->has_failed);
	free(command->new_name);
	free(options);
	stop_obey();
	return worse(command->status, copy->failed);
}

int command_cat(const struct invocation *invocation)
{
	struct command command = { .nr_sources = invocation->nr_operands,
				   .all_remote = true,
				   .destination = "-" };

	return run(&command, invocation);
}

int command_cp(const struct invocation *invocation)
{
	struct command command = {
		.copy = { .recursive = invocation->recursive || invocation->all,
			  .preserve = invocation->preserve || invocation->all,
			  .with_xattrs = invocation->all,
			  .resume = invocation->resume },
		.nr_sources = invocation->nr_operands - 1,
		.destination =
			invocation->operands[invocation->nr_operands - 1],
	};

	return run(&command, invocation);
}
