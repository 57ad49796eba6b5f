// SPDX-License-Identifier: BSD-3-Clause
/*
 * Reading or writing a whole file, by the first of three ways that can:
 *
 * 1. one compound from the root, in which the server walks the path;
 * 2. our own walk, and one compound for the last name;
 * 3. open, transfer and close.
 *
 * A compound passes the caches, so afterwards they are told what it did.
 */
#include <errno.h>
#include <string.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/entries.h"
#include "rpc/fs/names.h"
#include "rpc/fs/path/attr.h"
#include "rpc/fs/path/io.h"
#include "rpc/fs/path/open.h"
#include "rpc/fs/path/walk.h"

/* The long way */

static void transferred(struct fs_op *op, int status)
{
	if (status >= 0)
		path_stat(op->inode, path_request_of(op)->st);
	path_close_and_finish(op, status);
}

static void opened(struct fs_op *op, int status)
{
	struct path_request *request = path_request_of(op);

	if (status) {
		path_finish(op, status);
		return;
	}
	op->file = fs_file_get(op->opened);
	if (request->whole.writes)
		path_write(op, transferred);
	else
		path_read(op, transferred);
}

/* One compound */

/* Sets one of the operation's inodes; it may be blank, if none was cached. */
static bool take_inode(struct fs_op *op, struct fs_inode **slot,
		       const struct rdmanfs_fh *fh)
{
	struct fs_inode *inode = fs_inode_find(op->cache, fh);

	if (!inode)
		return false;
	path_set(slot, inode);
	fs_inode_put(inode);
	return true;
}

static void note_write(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);
	const struct rdmanfs_fh *parent = &request->whole.walk.parent;
	const char *path = request->at->path, *slash = strrchr(path, '/');
	bool known = parent->len && take_inode(op, &op->other, parent);

	if (known)
		fs_entries_changed(op, op->other, &op->result.dir,
				   slash ? slash + 1 : path, status);
	if (op->result.fh.len && take_inode(op, &op->child, &op->result.fh))
		fs_inode_truncated(op->child, 0, false);
	else if (!status || status == -EIO || status == -ETIMEDOUT)
		known = false;
	else
		return;
	/* There is no telling what has changed. */
	if (!known)
		fs_names_clear(op->cache);
}

static int note_read(struct fs_op *op, int count)
{
	path_set(&op->child, NULL);
	op->child = fs_inode_obtain(op->cache, &op->result.fh,
				    &op->result.object.attr, op->sent);
	if (!op->child)
		return -ENOMEM;
	path_stat(op->child, path_request_of(op)->st);
	return count;
}

/* These few attributes can only show that the cached ones are out of date. */
static int note_brief_read(struct fs_op *op, int count)
{
	const struct rdmanfs_attr *seen = &op->result.object.attr;

	if (!take_inode(op, &op->child, &op->result.fh))
		return -ENOMEM;
	if (op->child->attr.change != seen->change ||
	    op->child->attr.size != seen->size)
		fs_inode_expire(op->child);
	return count;
}

static void compound_done(struct fs_op *op, int status)
{
	struct path_request *request = path_request_of(op);

	if (status == -EOPNOTSUPP) {
		request->whole.otherwise(op, op->abandoned ? -ECANCELED : 0);
		return;
	}
	if (request->whole.writes) {
		note_write(op, status);
		status = status ?: (int)request->transfer.size;
	} else if (status >= 0) {
		status = request->st ? note_read(op, status) :
				       note_brief_read(op, status);
	}
	if (request->whole.walk.blamed)
		request->at->blamed =
			request->whole.start + request->whole.walk.blamed;
	else
		request->at->blamed = request->at->dir_blamed;
	path_finish(op, status);
}

/* Sends the path from "start" on. It ends the request, or else goes on. */
static void try_compound(struct fs_op *op, size_t start, fs_step_fn otherwise)
{
	struct path_request *request = path_request_of(op);
	const struct iovec *data = &request->transfer.one;
	const struct rdmanfs_fh *dir = fs_handle(op->inode);
	const char *path = request->at->path + start;
	const struct rdmanfs_call *call = fs_op_call(op, compound_done);
	int rc;

	request->whole.start = start;
	request->whole.otherwise = otherwise;
	if (request->whole.writes)
		rc = nfs_write_whole(op->cache->fs, dir, path, data->iov_base,
				     data->iov_len, request->flags & O_EXCL,
				     request->mode, &op->result,
				     &request->whole.walk, call);
	else
		rc = (request->st ? nfs_read_whole : nfs_read_whole_briefly)(
			op->cache->fs, dir, path, data->iov_base, data->iov_len,
			&op->result, &request->whole.walk, call);
	/* The path has dots, or slashes to spare. */
	fs_op_sent(op, rc == -EINVAL ? -EOPNOTSUPP : rc);
}

static void open_last(struct fs_op *op, int status)
{
	if (status)
		path_finish(op, status);
	else
		path_open_last(op, opened);
}

static void at_parent(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);
	const struct path_cursor *cursor = request->at;
	size_t start = cursor->blamed - strlen(cursor->name);

	if (status || request->whole.reached_file ||
	    start == request->whole.start)
		open_last(op, status);
	else
		try_compound(op, start, open_last);
}

static void walk(struct fs_op *op, int status)
{
	struct path_request *request = path_request_of(op);

	if (status) {
		path_finish(op, status);
		return;
	}
	request->whole.reached_file = op->result.fh.len;
	path_walk_to_parent(op, 0, at_parent);
}

static void start(struct fs_op *op, int status)
{
	struct path_request *request = path_request_of(op);

	if (op->abandoned) {
		path_finish(op, -ECANCELED);
	} else if (request->retried || request->at->length > RDMANFS_MAX_PATH) {
		walk(op, status);
	} else {
		path_set(&op->inode, path_root(request));
		try_compound(op, strspn(request->at->path, "/"), walk);
	}
}

static int run(struct path_request *request, void *data, size_t size)
{
	int rc = path_transfer_init(&request->transfer,
				    &(struct iovec){ data, size }, 1, 0);

	return rc ? path_discard(request, rc) : path_run(request, start);
}

int rdmanfs_fs_read_file(struct rdmanfs_fs *fs, const char *path, void *buffer,
			 size_t size, struct stat *st,
			 const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_create(fs, path, NULL, call, &request);

	if (rc)
		return rc;
	request->flags = O_RDONLY;
	request->st = st;
	return run(request, buffer, size);
}

int rdmanfs_fs_write_file(struct rdmanfs_fs *fs, const char *path,
			  const void *data, size_t size, int flags, mode_t mode,
			  const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc;

	if (flags & ~O_EXCL)
		return path_fail(-EINVAL);
	rc = path_request_create(fs, path, NULL, call, &request);
	if (rc)
		return rc;
	request->flags = flags | O_WRONLY | O_CREAT | O_TRUNC | O_SYNC;
	request->mode = mode;
	request->whole.writes = true;
	return run(request, (void *)data, size);
}
