// SPDX-License-Identifier: BSD-3-Clause
/* The engine for files in SERVER:/FOLDER: the path calls of librdmanfs. */
#include <errno.h>
#include <limits.h>
#include <rdmanfs.h>
#include <rdmanfs_fs.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/rpcbench/engine-ops.h"
#include "tools/rpcbench/files/set.h"

struct path_engine {
	struct engine base;
	const struct file_set *set;
	struct rdmanfs_fs *fs;
	struct stat discarded; /* every stat lands here */
};

/* A listing, and a stat of each entry that came without attributes. */
struct survey {
	struct engine_op *op;
	struct rdmanfs_fs_listing *listing;
	size_t next;
};

static struct path_engine *to_path(struct engine *engine)
{
	return (struct path_engine *)engine;
}

static int path_open(struct engine *engine, const struct engine_config *config)
{
	struct path_engine *nfs = to_path(engine);
	int rc = rdmanfs_fs_connect(config->target, config->options, 0,
				    &nfs->fs);

	if (rc)
		return engine_fail(rc, "%s", rdmanfs_last_error());
	nfs->set = config->files;
	engine->client = rdmanfs_client(rdmanfs_fs_attachment(nfs->fs));
	return 0;
}

static int path_close(struct engine *engine)
{
	engine_nfs_end_batch(engine);
	return rdmanfs_fs_disconnect(to_path(engine)->fs);
}

static void on_done(void *context, int status)
{
	struct engine_op *op = context;

	op->done(op, file_set_judge(to_path(op->engine)->set, op, status));
}

static void go_on_surveying(void *context, int status)
{
	const struct rdmanfs_fs_call call = { .size = sizeof(call),
					      .done = go_on_surveying,
					      .context = context };
	struct survey *survey = context;
	struct engine_op *op = survey->op;
	struct path_engine *nfs = to_path(op->engine);
	const struct rdmanfs_fs_entry *entry;

	while (status >= 0 && (entry = rdmanfs_fs_listing_entry(
				       survey->listing, survey->next))) {
		char path[FILE_SET_FOLDER_SIZE + NAME_MAX + 1];

		survey->next++;
		if (entry->st)
			continue;
		snprintf(path, sizeof(path), "%s/%s", nfs->set->folder,
			 entry->name);
		status =
			rdmanfs_fs_lstat(nfs->fs, path, &nfs->discarded, &call);
		if (!status)
			return;
	}
	if (status >= 0)
		status = survey->next < nfs->set->count ? -ENOENT : 0;
	rdmanfs_fs_listing_destroy(survey->listing);
	free(survey);
	op->done(op, status);
}

static int start_survey(struct path_engine *nfs, struct engine_op *op)
{
	struct survey *survey = calloc(1, sizeof(*survey));
	const struct rdmanfs_fs_call call = { .size = sizeof(call),
					      .done = go_on_surveying,
					      .context = survey };
	int rc;

	if (!survey)
		return -ENOMEM;
	survey->op = op;
	rc = rdmanfs_fs_list(nfs->fs, nfs->set->folder, 0, &survey->listing,
			     &call);
	if (rc)
		free(survey);
	return rc;
}

static int path_submit(struct engine *engine, struct engine_op *op)
{
	const struct rdmanfs_fs_call call = { .size = sizeof(call),
					      .done = on_done,
					      .context = op };
	struct path_engine *nfs = to_path(engine);
	char path[FILE_SET_PATH_SIZE];

	engine_nfs_begin_batch(engine);
	file_set_path(nfs->set, op, path);
	switch (op->kind) {
	case ENGINE_GETATTR:
		if (nfs->set->list)
			return start_survey(nfs, op);
		return rdmanfs_fs_stat(nfs->fs, path, &nfs->discarded, &call);
	case ENGINE_READ:
		return rdmanfs_fs_read_file(nfs->fs, path, op->buffer,
					    op->count, NULL, &call);
	case ENGINE_WRITE:
		return rdmanfs_fs_write_file(nfs->fs, path, op->buffer,
					     op->count, O_EXCL, FILE_SET_MODE,
					     &call);
	case ENGINE_REMOVE:
		return rdmanfs_fs_unlink(nfs->fs, path, &call);
	default:
		return -EINVAL;
	}
}

static int path_folder(struct engine *engine, enum engine_folder_action action,
		       const char *name)
{
	struct path_engine *nfs = to_path(engine);

	engine_nfs_end_batch(engine);
	switch (action) {
	case ENGINE_FIND_FOLDER:
		return rdmanfs_fs_stat(nfs->fs, name, &nfs->discarded, NULL);
	case ENGINE_MAKE_FOLDER:
		return rdmanfs_fs_mkdir(nfs->fs, name, FILE_SET_FOLDER_MODE,
					NULL);
	case ENGINE_RENAME_FOLDER:
		return rdmanfs_fs_rename(nfs->fs, nfs->set->folder, name, NULL);
	case ENGINE_REMOVE_FOLDER:
		return rdmanfs_fs_rmdir(nfs->fs, name, NULL);
	}
	return -EINVAL;
}

static void path_info(struct engine *engine, struct engine_info *info)
{
	engine_describe_client(engine->client,
			       rdmanfs_fs_attachment(to_path(engine)->fs),
			       info);
}

const struct engine_ops engine_nfs_files_ops = {
	.size = sizeof(struct path_engine),
	.check = engine_nfs_check,
	.open = path_open,
	.close = path_close,
	.buffer_alloc = engine_nfs_buffer_alloc,
	.buffer_free = engine_nfs_buffer_free,
	.submit = path_submit,
	.wait = engine_nfs_progress,
	.folder = path_folder,
	.info = path_info,
};
