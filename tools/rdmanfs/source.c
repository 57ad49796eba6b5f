// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/message.h"

#define MAX_BLOCK_SIZE ((size_t)1 << 20)
#define MIN_BLOCK_SIZE ((size_t)16 << 10)
#define MIN_DEPTH 4

static int open_local(struct source *source)
{
	source->fd = strcmp(source->name, "-") ?
			     open(source->name, O_RDONLY | O_CLOEXEC) :
			     dup(STDIN_FILENO);
	if (source->fd < 0 || fstat(source->fd, &source->info))
		return fail_on(source->name, -errno);
	source->buffer = malloc(source->block_size);
	return source->buffer ? 0 : fail_on(source->name, -ENOMEM);
}

/* Reads in flight are pinned, and the connections need locked memory too. */
static void fit_locked_memory(struct source *source)
{
	uint64_t share = rpcrdma_memlock_for_calls(
		rdmanfs_client(rdmanfs_fs_attachment(source->remote.fs)));

	source->depth = SOURCE_MAX_DEPTH;
	while (source->depth * source->block_size > share &&
	       source->block_size > MIN_BLOCK_SIZE) {
		if (source->depth > MIN_DEPTH)
			source->depth /= 2;
		else
			source->block_size /= 2;
	}
}

static int open_remote(struct source *source, struct exports *exports)
{
	uint64_t blocks;
	void *buffer;
	int rc = remote_find(&source->remote, source->name, exports,
			     &source->info);

	if (rc)
		return rc;
	if (S_ISDIR(source->info.st_mode))
		return fail_on(source->name, -EISDIR);
	if (!S_ISREG(source->info.st_mode))
		return fail(EXIT_FAILURE, "%s: not a regular file",
			    source->name);
	rc = rdmanfs_fs_open(source->remote.fs, source->remote.path, O_RDONLY,
			     0, &source->file, NULL);
	rc = rc ?: rdmanfs_fs_fstat(source->file, &source->info, NULL);
	if (rc)
		return fail_on(source->name, rc);

	fit_locked_memory(source);
	blocks = (uint64_t)source->info.st_size / source->block_size + 1;
	if (blocks < source->depth)
		source->depth = blocks;
	if (rdmanfs_fs_buffer_alloc(source->remote.fs,
				    source->depth * source->block_size,
				    &buffer))
		return fail(EXIT_FAILURE, "%s", rdmanfs_last_error());
	source->buffer = buffer;
	return 0;
}

int source_open(struct source *source, const char *name, bool remote,
		struct exports *exports)
{
	*source = (struct source){ .name = name,
				   .fd = -1,
				   .block_size = MAX_BLOCK_SIZE };
	return remote ? open_remote(source, exports) : open_local(source);
}

static char *block_buffer(const struct source *source, uint64_t block)
{
	return source->buffer + block % source->depth * source->block_size;
}

/* The size only limits read-ahead: the file ends where a read is short. */
static void read_ahead(struct source *source)
{
	struct rdmanfs_fs *fs = source->remote.fs;
	uint64_t last = (uint64_t)source->info.st_size / source->block_size;

	rdmanfs_fs_batch_begin(fs);
	while (source->asked - source->taken < source->depth &&
	       (source->asked <= last || source->asked == source->taken)) {
		uint64_t block = source->asked++;
		struct pending *slot = &source->reads[block % source->depth];
		int rc = rdmanfs_fs_pread(
			source->file, block_buffer(source, block),
			source->block_size, block * source->block_size,
			pending_prepare(slot, fs));

		pending_submitted(slot, rc);
	}
	rdmanfs_fs_batch_end(fs);
}

static int take_block(struct source *source)
{
	return pending_wait(&source->reads[source->taken++ % source->depth]);
}

int source_read(struct source *source, const char **data, size_t *length)
{
	ssize_t count = 0;

	*data = source->buffer;
	if (source->fd >= 0) {
		count = read(source->fd, source->buffer, source->block_size);
		if (count < 0)
			count = -errno;
	} else if (!source->at_end) {
		read_ahead(source);
		*data = block_buffer(source, source->taken);
		count = take_block(source);
		source->at_end = count < (ssize_t)source->block_size;
	}
	if (count < 0)
		return fail_on(source->name, (int)count);
	*length = (size_t)count;
	return 0;
}

void source_close(struct source *source)
{
	if (source->fd >= 0)
		close(source->fd);
	while (source->taken < source->asked)
		take_block(source);
	if (source->file)
		rdmanfs_fs_close(source->file, NULL);
	if (!source->remote.fs)
		free(source->buffer);
	else if (source->buffer)
		rdmanfs_fs_buffer_release(source->remote.fs, source->buffer);
	remote_close(&source->remote);
}
