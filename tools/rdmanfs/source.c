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

struct rdmanfs_attr attr_from_stat(const struct stat *info)
{
	return (struct rdmanfs_attr){
		.mode = info->st_mode,
		.size = (uint64_t)info->st_size,
		.fileid = info->st_ino,
		.mtime = { info->st_mtim.tv_sec,
			   (uint32_t)info->st_mtim.tv_nsec },
	};
}

static int open_local(struct source *source)
{
	struct stat info;

	source->fd = strcmp(source->name, "-") ?
			     open(source->name, O_RDONLY | O_CLOEXEC) :
			     dup(STDIN_FILENO);
	if (source->fd < 0 || fstat(source->fd, &info))
		return fail_on(source->name, -errno);
	source->attr = attr_from_stat(&info);
	source->buffer = malloc(source->block_size);
	return source->buffer ? 0 : fail_on(source->name, -ENOMEM);
}

/* Reads in flight are pinned, and the connections need locked memory too. */
static void fit_locked_memory(struct source *source)
{
	uint64_t share =
		rpcrdma_memlock_for_calls(rdmanfs_client(source->remote.fs));

	source->depth = SOURCE_MAX_DEPTH;
	while (source->depth * source->block_size > share &&
	       source->block_size > MIN_BLOCK_SIZE) {
		if (source->depth > MIN_DEPTH)
			source->depth /= 2;
		else
			source->block_size /= 2;
	}
}

static int open_remote(struct source *source,
		       const struct rdmanfs_options *options)
{
	struct rdmanfs_result found;
	void *buffer;
	int rc = remote_find(&source->remote, source->name, options, &found);

	if (rc)
		return rc;
	source->attr = found.object.attr;
	if (S_ISDIR(source->attr.mode))
		return fail_on(source->name, -EISDIR);
	if (!S_ISREG(source->attr.mode))
		return fail(EXIT_FAILURE, "%s: not a regular file",
			    source->name);
	rc = rdmanfs_open(source->remote.fs, &found.fh, O_RDONLY, &source->file,
			  NULL, NULL);
	if (rc)
		return fail_on(source->name, rc);

	fit_locked_memory(source);
	if (source->attr.size / source->block_size < source->depth)
		source->depth = source->attr.size / source->block_size + 1;
	if (rpcrdma_buffer_alloc(rdmanfs_client(source->remote.fs),
				 source->depth * source->block_size, &buffer))
		return fail(EXIT_FAILURE, "%s", rpcrdma_last_error());
	source->buffer = buffer;
	return 0;
}

int source_open(struct source *source, const char *name, bool remote,
		const struct rdmanfs_options *options)
{
	*source = (struct source){ .name = name,
				   .fd = -1,
				   .block_size = MAX_BLOCK_SIZE };
	return remote ? open_remote(source, options) : open_local(source);
}

static char *block_buffer(const struct source *source, uint64_t block)
{
	return source->buffer + block % source->depth * source->block_size;
}

/* The size only limits read-ahead: the file ends where a read is short. */
static void read_ahead(struct source *source)
{
	struct rpcrdma_client *client = rdmanfs_client(source->remote.fs);
	uint64_t last = source->attr.size / source->block_size;

	rpcrdma_batch_begin(client);
	while (source->asked - source->taken < source->depth &&
	       (source->asked <= last || source->asked == source->taken)) {
		uint64_t block = source->asked++;
		struct pending *slot = &source->reads[block % source->depth];
		int rc = rdmanfs_read(source->file, block_buffer(source, block),
				      source->block_size,
				      block * source->block_size, NULL,
				      pending_prepare(slot, source->remote.fs));

		pending_submitted(slot, rc);
	}
	rpcrdma_batch_end(client);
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
	if (source->fd >= 0) {
		free(source->buffer);
		close(source->fd);
	}
	while (source->taken < source->asked)
		take_block(source);
	if (source->file)
		rdmanfs_close(source->file, NULL);
	remote_close(&source->remote);
}
