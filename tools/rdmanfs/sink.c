// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/message.h"

static bool is_stdout(const struct sink *sink)
{
	return !strcmp(sink->name, "-");
}

static bool ends_in_slash(const char *name)
{
	return *name && name[strlen(name) - 1] == '/';
}

/* Returns the sink's mode, or a negative errno. */
static int find_mode(const struct sink *sink)
{
	const struct remote *remote = &sink->remote;
	struct stat info;

	if (!remote->fs)
		return stat(sink->name, &info) ? -errno : (int)info.st_mode;
	return rdmanfs_fs_stat(remote->fs, remote->path, &info, NULL) ?:
		       (int)info.st_mode;
}

int sink_open(struct sink *sink, const char *name, struct exports *exports)
{
	int mode;

	*sink = (struct sink){ .name = name, .fd = -1 };
	if (is_stdout(sink))
		return 0;
	if (rdmanfs_target_is_remote(name)) {
		int status = remote_open(&sink->remote, name, exports);

		if (status)
			return status;
	}
	mode = find_mode(sink);
	sink->is_directory = mode >= 0 && S_ISDIR(mode);
	if (mode < 0 && (mode != -ENOENT || ends_in_slash(name)))
		return fail_on(name, mode);
	if (ends_in_slash(name) && !sink->is_directory)
		return fail_on(name, -ENOTDIR);
	return 0;
}

void sink_close(struct sink *sink)
{
	tdestroy(sink->bases, free);
	remote_close(&sink->remote);
}

/*
 * Emptying the source would lose it. One file can be reached by two addresses,
 * or through a mount, where handles and device numbers differ but these do not.
 */
static int refuse_same_file(const struct sink *sink,
			    const struct source *source,
			    const struct stat *info)
{
	const struct stat *other = &source->info;

	if (S_ISREG(info->st_mode) && info->st_ino == other->st_ino &&
	    info->st_size == other->st_size &&
	    info->st_mtim.tv_sec == other->st_mtim.tv_sec &&
	    info->st_mtim.tv_nsec == other->st_mtim.tv_nsec)
		return fail(EXIT_FAILURE, "%s and %s are the same file",
			    source->name, sink->file_name);
	return 0;
}

/* As cp(1): the source's permissions, less the umask. */
static mode_t creation_mode(const struct source *source)
{
	mode_t mask = umask(0);

	umask(mask);
	return (S_ISREG(source->info.st_mode) ?
			source->info.st_mode & ACCESSPERMS :
			DEFFILEMODE) &
	       ~mask;
}

static int begin_local(struct sink *sink, const struct source *source)
{
	struct stat info;

	sink->fd = is_stdout(sink) ?
			   dup(STDOUT_FILENO) :
			   open(sink->file_name, O_WRONLY | O_CREAT | O_CLOEXEC,
				creation_mode(source));
	if (sink->fd < 0 || fstat(sink->fd, &info))
		return fail_on(sink->file_name, -errno);
	sink->is_file = S_ISREG(info.st_mode);
	if (refuse_same_file(sink, source, &info))
		return EXIT_FAILURE;
	if (!is_stdout(sink) && sink->is_file && ftruncate(sink->fd, 0))
		return fail_on(sink->file_name, -errno);
	return 0;
}

static int begin_remote(struct sink *sink, const struct source *source,
			const char *path)
{
	struct stat info;
	int rc = rdmanfs_fs_stat(sink->remote.fs, path, &info, NULL);
	int flags = rc ? O_WRONLY | O_CREAT | O_EXCL : O_WRONLY | O_TRUNC;

	if (!rc && !S_ISREG(info.st_mode))
		return fail(EXIT_FAILURE, "%s: not a regular file",
			    sink->file_name);
	if (!rc && refuse_same_file(sink, source, &info))
		return EXIT_FAILURE;
	if (!rc || rc == -ENOENT)
		rc = rdmanfs_fs_open(sink->remote.fs, path, flags,
				     creation_mode(source), &sink->file, NULL);
	return rc ? fail_on(sink->file_name, rc) : 0;
}

/* The path of the file itself, given that of the sink; NULL without memory. */
static char *file_path(const struct sink *sink, const char *path,
		       const char *base)
{
	char *joined;

	if (!sink->is_directory)
		return strdup(path);
	if (asprintf(&joined, "%s%s%s", path,
		     !*path || ends_in_slash(path) ? "" : "/", base) < 0)
		return NULL;
	return joined;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Of two sources with one name, the second would replace the first's copy. */
static int claim_base(struct sink *sink, const struct source *source,
		      const char *base)
{
	char *copy;

	if (tfind(base, &sink->bases, compare_names))
		return fail(EXIT_FAILURE, "%s: will not overwrite the new %s",
			    source->name, sink->file_name);
	copy = strdup(base);
	if (copy && tsearch(copy, &sink->bases, compare_names))
		return 0;
	free(copy);
	return fail_on(sink->name, -ENOMEM);
}

int sink_begin(struct sink *sink, const struct source *source, const char *base)
{
	char *path;
	int status;

	sink->offset = 0;
	sink->file_name = file_path(
		sink, is_stdout(sink) ? "standard output" : sink->name, base);
	if (!sink->file_name)
		return fail_on(sink->name, -ENOMEM);
	if (sink->is_directory && claim_base(sink, source, base))
		return EXIT_FAILURE;
	if (!sink->remote.fs)
		return begin_local(sink, source);

	sink->is_file = true;
	path = file_path(sink, sink->remote.path, base);
	if (!path)
		return fail_on(sink->name, -ENOMEM);
	status = begin_remote(sink, source, path);
	free(path);
	return status;
}

static int write_all(int fd, const char *data, size_t length)
{
	while (length) {
		ssize_t count = write(fd, data, length);

		if (count < 0)
			return -errno;
		data += count;
		length -= (size_t)count;
	}
	return 0;
}

/* Writes return once copied, so the library keeps many in flight. */
int sink_write(struct sink *sink, const char *data, size_t length)
{
	int rc = sink->file ? rdmanfs_fs_pwrite(sink->file, data, length,
						sink->offset, NULL) :
			      write_all(sink->fd, data, length);

	if (rc < 0) {
		sink->failed = true;
		return fail_on(sink->file_name, rc);
	}
	sink->offset += length;
	return 0;
}

int sink_end(struct sink *sink)
{
	int rc = 0;

	if (sink->file)
		rc = rdmanfs_fs_close(sink->file, NULL);
	else if (sink->fd >= 0 && close(sink->fd))
		rc = -errno;
	if (rc && !sink->failed)
		fail_on(sink->file_name, rc);

	free(sink->file_name);
	sink->file_name = NULL;
	sink->file = NULL;
	sink->fd = -1;
	sink->failed = false;
	return rc ? EXIT_FAILURE : 0;
}
