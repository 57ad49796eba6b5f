// SPDX-License-Identifier: BSD-3-Clause
/*
 * Files are made only in a new folder with a random name, and removed by their
 * numbers, so nothing of anyone else's is touched. A folder that is to be kept
 * gets its lasting name once it is complete. A later run can therefore trust it
 * without a look inside, which would fill the caches.
 */
#include "tools/rpcbench/files/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/rpcbench/shift.h"

static int act(struct side *side, enum engine_folder_action action,
	       const char *name)
{
	return engine_folder(side->workers[0].engine, action, name);
}

static int cannot(const struct side *side, const char *verb, const char *name,
		  int error)
{
	return fail(EXIT_FAILURE, "cannot %s %s in %s: %s", verb, name,
		    side->config.target, strerror(-error));
}

/* One operation on each of the first files, with all the workers there are. */
static void describe_chore(struct job *job, const struct side *side,
			   enum engine_op_kind kind, uint64_t files)
{
	*job = (struct job){ .kind = kind, .files = files, .count = files };
	shift_staff(side, settings_largest(side->settings), job);
	job->threads = MIN(job->threads, files);
}

void folder_note_made(struct side *side, const struct job *job)
{
	for (unsigned int i = 0; i < job->threads; i++)
		side->files_made = MAX(side->files_made,
				       side->workers[i].issued * job->threads);
	side->files_made = MIN(side->files_made, side->files.count);
}

static int remove_files(struct side *side)
{
	struct job job;
	int rc;

	if (!side->files_made)
		return 0;
	describe_chore(&job, side, ENGINE_REMOVE, side->files_made);
	side->files_made = 0;
	rc = shift_tidy(side, &job, "removing the files");
	return rc ? cannot(side, "empty", side->files.folder, rc) : 0;
}

int folder_leave(struct side *side)
{
	bool own = side->own_folder;
	int rc;

	side->own_folder = false;
	if (!own || (side->settings->keep && side->files_made &&
		     side->settings->workload->kind == ENGINE_WRITE)) {
		side->files_made = 0;
		return 0;
	}
	if (remove_files(side))
		return EXIT_FAILURE;
	rc = act(side, ENGINE_REMOVE_FOLDER, side->files.folder);
	return rc ? cannot(side, "remove", side->files.folder, rc) : 0;
}

static int make_folder(struct side *side)
{
	int rc;

	snprintf(side->files.folder, sizeof(side->files.folder),
		 "rpcbench.%08" PRIx32, arc4random());
	rc = act(side, ENGINE_MAKE_FOLDER, side->files.folder);
	side->own_folder = !rc;
	return rc ? cannot(side, "make", "a folder", rc) : 0;
}

static int make_files(struct side *side, uint32_t size)
{
	struct job job;
	int status;

	describe_chore(&job, side, ENGINE_WRITE, side->files.count);
	job.data = DATA_PATTERN;
	job.size = size;
	status = shift_run(side, &job, "making the files", false);
	folder_note_made(side, &job);
	return status;
}

static int keep_as(struct side *side, const char *name)
{
	int rc = act(side, ENGINE_RENAME_FOLDER, name);

	/* Another run was quicker, and its files are as good. */
	if (rc == -ENOTEMPTY || rc == -EEXIST)
		return folder_leave(side);
	side->own_folder = rc;
	return rc ? cannot(side, "make", name, rc) : 0;
}

int folder_prepare(struct side *side, struct point point)
{
	char kept[FILE_SET_FOLDER_SIZE];

	if (side->files.folder[0] && side->span == point.size)
		return 0;
	if (folder_leave(side))
		return EXIT_FAILURE;
	side->span = point.size;
	if (side->settings->workload->kind == ENGINE_WRITE)
		return make_folder(side);

	snprintf(kept, sizeof(kept), "rpcbench-%" PRIu64 "x%" PRIu32,
		 side->files.count, point.size);
	if (act(side, ENGINE_FIND_FOLDER, kept)) {
		if (make_folder(side) || make_files(side, point.size))
			return EXIT_FAILURE;
		if (!side->settings->keep)
			return 0;
		if (keep_as(side, kept))
			return EXIT_FAILURE;
	}
	memcpy(side->files.folder, kept, sizeof(kept));
	return 0;
}

/* Its output goes to standard error, to stay out of the results. */
static int run_drop_command(const struct side *side)
{
	const char *command = side->settings->drop_command;
	const char *argv[] = { "sh", "-c", command, "sh", side->config.target,
			       NULL };
	posix_spawn_file_actions_t actions;
	int rc, status = 0;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO,
					 STDOUT_FILENO);
	rc = posix_spawn(&pid, "/bin/sh", &actions, NULL, (char *const *)argv,
			 environ);
	posix_spawn_file_actions_destroy(&actions);
	while (!rc && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		;
	if (rc || status)
		return fail(EXIT_FAILURE, "--drop-command failed: %s", command);
	return 0;
}

static int connect_again(struct side *side)
{
	for (unsigned int i = 0; i < side->nr_workers; i++) {
		struct engine *fresh;

		if (engine_open(&side->config, &fresh))
			return fail(EXIT_FAILURE, "%s", engine_last_error());
		engine_close(side->workers[i].engine);
		side->workers[i].engine = fresh;
	}
	return 0;
}

int folder_before_pass(struct side *side)
{
	const char *folder = side->files.folder;

	if (side->settings->workload->kind == ENGINE_WRITE)
		return remove_files(side);
	if (!side->settings->uncached)
		return 0;
	if (engine_is_remote(side->config.target) ? connect_again(side) :
						    run_drop_command(side))
		return EXIT_FAILURE;
	/* The way to the files is not what is measured. */
	for (unsigned int i = 0; i < side->nr_workers; i++) {
		int rc = engine_folder(side->workers[i].engine,
				       ENGINE_FIND_FOLDER, folder);

		if (rc)
			return cannot(side, "find", folder, rc);
	}
	return 0;
}
