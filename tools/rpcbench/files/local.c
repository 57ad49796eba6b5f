// SPDX-License-Identifier: BSD-3-Clause
/*
 * The engine for files in a local folder: the system calls that any program
 * makes, one operation at a time. It holds nothing open between operations, so
 * the folder may be mounted again.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/rpcbench/engine-ops.h"
#include "tools/rpcbench/files/set.h"

struct folder_engine {
	struct engine base;
	const struct file_set *set;
	bool reads_back; /* it reads only to check what it has written */
	struct engine_op *next;
	char target[PATH_MAX]; /* canonical */
	char path[PATH_MAX + FILE_SET_PATH_SIZE]; /* the target's, and... */
	char *below; /* ...from here on an operation's */
};

static struct folder_engine *to_folder(struct engine *engine)
{
	return (struct folder_engine *)engine;
}

static int folder_check(const struct engine_config *config)
{
	(void)config;
	return 0;
}

static int folder_open(struct engine *engine,
		       const struct engine_config *config)
{
	struct folder_engine *local = to_folder(engine);
	struct stat found;

	if (!realpath(config->target, local->target) ||
	    stat(local->target, &found))
		return engine_fail(-errno, "%s: %m", config->target);
	if (!S_ISDIR(found.st_mode))
		return engine_fail(-ENOTDIR, "%s is not a folder",
				   config->target);
	local->set = config->files;
	local->reads_back = config->open_mode == ENGINE_CREATE_NEW;
	local->below = stpcpy(stpcpy(local->path, local->target), "/");
	return 0;
}

static int folder_close(struct engine *engine)
{
	(void)engine;
	return 0;
}

static int folder_buffer_alloc(struct engine *engine, size_t size,
			       void **buffer)
{
	(void)engine;
	if (posix_memalign(buffer, getpagesize(), size))
		return engine_fail(-ENOMEM,
				   "no memory for %zu bytes of buffers", size);
	return 0;
}

static void folder_buffer_free(struct engine *engine, void *buffer)
{
	(void)engine;
	free(buffer);
}

static int transfer(const struct file_set *set, int fd, struct engine_op *op)
{
	while (op->moved < op->count) {
		size_t count =
			MIN(op->count - op->moved, set->piece ?: INT_MAX);
		char *at = (char *)op->buffer + op->moved;
		ssize_t moved = op->kind == ENGINE_READ ? read(fd, at, count) :
							  write(fd, at, count);

		if (moved < 0 && errno != EINTR)
			return -errno;
		if (!moved)
			break;
		op->moved += MAX(moved, 0);
	}
	if (op->kind == ENGINE_WRITE && set->fsync && fsync(fd))
		return -errno;
	return (int)op->moved;
}

static int move_file(struct folder_engine *local, struct engine_op *op)
{
	int flags = O_RDONLY, fd, rc;

	if (op->kind == ENGINE_WRITE)
		flags = O_WRONLY | O_CREAT | O_EXCL |
			(local->set->append ? O_APPEND : 0);
	fd = open(local->path, flags | O_CLOEXEC, FILE_SET_MODE);
	if (fd < 0)
		return -errno;
	if (op->kind == ENGINE_READ && local->reads_back)
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	rc = transfer(local->set, fd, op);
	return close(fd) && rc >= 0 ? -errno : rc;
}

static const char *path_of(struct folder_engine *local, const char *name)
{
	snprintf(local->below, FILE_SET_PATH_SIZE, "%s", name);
	return local->path;
}

static int list_and_stat(struct folder_engine *local)
{
	DIR *dir = opendir(path_of(local, local->set->folder));
	const struct dirent *entry;
	uint64_t count = 0;
	struct stat st;
	int rc;

	if (!dir)
		return -errno;
	// cppcheck-suppress readdirCalled ; no other thread has this stream
	for (errno = 0; (entry = readdir(dir)); errno = 0) {
		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		if (fstatat(dirfd(dir), entry->d_name, &st,
			    AT_SYMLINK_NOFOLLOW))
			break;
		count++;
	}
	rc = -errno;
	closedir(dir);
	return !rc && count < local->set->count ? -ENOENT : rc;
}

static int perform(struct folder_engine *local, struct engine_op *op)
{
	struct stat st;

	if (op->kind == ENGINE_GETATTR && local->set->list)
		return list_and_stat(local);
	file_set_path(local->set, op, local->below);
	if (op->kind == ENGINE_GETATTR)
		return stat(local->path, &st) ? -errno : 0;
	if (op->kind == ENGINE_REMOVE)
		return unlink(local->path) ? -errno : 0;
	return move_file(local, op);
}

static int folder_submit(struct engine *engine, struct engine_op *op)
{
	struct folder_engine *local = to_folder(engine);

	if (local->next)
		return -EAGAIN;
	local->next = op;
	return 0;
}

static int folder_wait(struct engine *engine, int64_t timeout_ns)
{
	struct folder_engine *local = to_folder(engine);
	struct engine_op *op = local->next;

	(void)timeout_ns;
	if (!op)
		return 0;
	local->next = NULL;
	op->done(op, file_set_judge(local->set, op, perform(local, op)));
	return 1;
}

static int folder_act(struct engine *engine, enum engine_folder_action action,
		      const char *name)
{
	struct folder_engine *local = to_folder(engine);
	char from[sizeof(local->path)];
	struct stat st;
	int rc = 0;

	stpcpy(from, path_of(local, local->set->folder));
	path_of(local, name);
	switch (action) {
	case ENGINE_FIND_FOLDER:
		rc = stat(local->path, &st);
		break;
	case ENGINE_MAKE_FOLDER:
		rc = mkdir(local->path, FILE_SET_FOLDER_MODE);
		break;
	case ENGINE_RENAME_FOLDER:
		rc = rename(from, local->path);
		break;
	case ENGINE_REMOVE_FOLDER:
		rc = rmdir(local->path);
		break;
	}
	return rc ? -errno : 0;
}

static void folder_info(struct engine *engine, struct engine_info *info)
{
	engine_describe_path(to_folder(engine)->target, info);
}

const struct engine_ops engine_local_files_ops = {
	.size = sizeof(struct folder_engine),
	.check = folder_check,
	.open = folder_open,
	.close = folder_close,
	.buffer_alloc = folder_buffer_alloc,
	.buffer_free = folder_buffer_free,
	.submit = folder_submit,
	.wait = folder_wait,
	.folder = folder_act,
	.info = folder_info,
};
