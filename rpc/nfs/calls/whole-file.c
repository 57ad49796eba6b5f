// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/calls/whole-file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "rpc/nfs/core/request.h"

static bool is_plain(const char *path)
{
	for (;;) {
		size_t length = strcspn(path, "/");

		/* Empty, "." or ".." */
		if (length <= 2 && !strncmp(path, "..", length))
			return false;
		if (!path[length])
			return true;
		path += length + 1;
	}
}

/* Returns how many names come before the last. */
static unsigned int split(char *names)
{
	unsigned int folders = 0;

	for (; (names = strchr(names, '/')); folders++)
		*names++ = '\0';
	return folders;
}

static void finish(struct nfs_op *op, int status)
{
	struct nfs_whole_walk *walk = nfs_request_of(op)->walk;

	if (walk) {
		walk->blamed = op->whole.blamed;
		walk->parent = op->whole.parent;
	}
	nfs_request_finish(op, status);
}

static int run(struct rdmanfs *fs, enum nfs_proc proc,
	       const struct rdmanfs_fh *dir, const char *path,
	       const struct nfs_whole *whole, struct rdmanfs_result *result,
	       struct nfs_whole_walk *walk, const struct rdmanfs_call *call)
{
	size_t length = strlen(path);
	struct nfs_request *request;
	struct nfs_op *op;
	int rc;

	if (walk) {
		walk->blamed = length;
		walk->parent.len = 0;
	}
	if (!is_plain(path))
		return -EINVAL;
	if (!fs->version->start[proc] || length >= sizeof(request->name) ||
	    fs->early_writes)
		return -EOPNOTSUPP;
	/* The rest of the compound may not fit inline, and a refusal clears it.
	 */
	if (rpcrdma_is_device_memory(fs->client, whole->buffer, whole->size))
		return -EOPNOTSUPP;
	rc = nfs_request_on_handle(fs, proc, dir, result, call, &request);
	if (rc)
		return rc;
	request->walk = walk;
	op = &request->op;
	op->name = memcpy(request->name, path, length + 1);
	op->whole = *whole;
	op->whole.folders = split(request->name);
	op->whole.blamed = length;
	op->done = finish;
	return nfs_request_run(request, nfs_request_start);
}

int nfs_read_whole(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *path, void *buffer, size_t size,
		   struct rdmanfs_result *result, struct nfs_whole_walk *walk,
		   const struct rdmanfs_call *call)
{
	const struct nfs_whole whole = { .buffer = buffer, .size = size };

	return run(fs, NFS_READ_WHOLE, dir, path, &whole, result, walk, call);
}

int nfs_read_whole_briefly(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
			   const char *path, void *buffer, size_t size,
			   struct rdmanfs_result *result,
			   struct nfs_whole_walk *walk,
			   const struct rdmanfs_call *call)
{
	const struct nfs_whole whole = { .buffer = buffer,
					 .size = size,
					 .brief = true };

	return run(fs, NFS_READ_WHOLE, dir, path, &whole, result, walk, call);
}

int nfs_write_whole(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    const char *path, const void *data, size_t size, int flags,
		    uint32_t mode, struct rdmanfs_result *result,
		    struct nfs_whole_walk *walk,
		    const struct rdmanfs_call *call)
{
	const struct nfs_whole whole = {
		.buffer = (void *)data,
		.size = size,
		.mode = mode & ALLPERMS,
		.exclusive = flags & O_EXCL,
	};

	if (flags & ~O_EXCL)
		return -EINVAL;
	return run(fs, NFS_WRITE_WHOLE, dir, path, &whole, result, walk, call);
}
