// SPDX-License-Identifier: BSD-3-Clause
/* Opening, syncing and closing. */
#include "rpc/fs/path/open.h"

#include <errno.h>

#include "rpc/fs/io.h"
#include "rpc/fs/open.h"
#include "rpc/fs/path/walk.h"
#include "rpc/fs/settle.h"
#include "rpc/nfs/core/error.h"

#define KNOWN_FLAGS                                                            \
	(O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_NOFOLLOW | O_SYNC |        \
	 O_DSYNC | O_DIRECT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | O_LARGEFILE)

static bool is_exclusive(int flags)
{
	return (flags & O_CREAT) && (flags & O_EXCL);
}

static void set_arguments(struct fs_op *op)
{
	const struct path_request *request = path_request_of(op);

	op->make.flags = request->flags;
	op->make.rights = fs_open_rights(request->flags);
	op->make.mode = request->mode & ALLPERMS;
	op->make.wants_data = true;
}

static void created(struct fs_op *op, int status)
{
	/* Something that is no file has the name, which we took to be free. */
	if (status == -EEXIST && !is_exclusive(op->make.flags))
		status = -ESTALE;
	else if (status == -EISDIR && is_exclusive(op->make.flags))
		status = -EEXIST;
	if (!status)
		path_enter_child(op);
	fs_op_return(op, status);
}

static void create(struct fs_op *op)
{
	if (path_request_of(op)->at->slash) {
		fs_op_return(op, -EISDIR);
		return;
	}
	set_arguments(op);
	fs_create(op, created);
}

static int check_type(uint32_t mode)
{
	if (S_ISDIR(mode))
		return -EISDIR;
	if (S_ISLNK(mode))
		return -ELOOP;
	return S_ISREG(mode) ? 0 : -ENXIO;
}

static void found(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);

	if (status == -ENOENT && (request->flags & O_CREAT) &&
	    request->at->last) {
		create(op);
		return;
	}
	status = status ?: check_type(op->child->attr.mode);
	if (status) {
		fs_op_return(op, status);
		return;
	}
	path_enter_child(op);
	set_arguments(op);
	fs_open(op, fs_op_return);
}

void path_open_last(struct fs_op *op, fs_step_fn next)
{
	const struct path_request *request = path_request_of(op);
	int flags = request->flags;

	fs_op_push(op, next);
	if (is_exclusive(flags) && !path_cursor_at_entry(request->at))
		fs_op_return(op, -EEXIST);
	else if (is_exclusive(flags) ||
		 ((flags & O_CREAT) && request->at->slash))
		create(op);
	else
		path_walk_last(op, !(flags & O_NOFOLLOW), found);
}

static void opened(struct fs_op *op, int status)
{
	if (!status) {
		struct fs_file *inner = fs_file_hand_over(op);
		struct rdmanfs_fs_file *file = (void *)inner->upper;

		file->file = inner;
		atomic_init(&file->users, 1);
		*path_request_of(op)->opened = file;
	}
	path_finish(op, status);
}

static void at_parent(struct fs_op *op, int status)
{
	if (status)
		path_finish(op, status);
	else
		path_open_last(op, opened);
}

static void start_open(struct fs_op *op, int status)
{
	(void)status;
	path_walk_to_parent(op, 0, at_parent);
}

int rdmanfs_fs_open(struct rdmanfs_fs *fs, const char *path, int flags,
		    mode_t mode, struct rdmanfs_fs_file **file,
		    const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc;

	if ((flags & ~KNOWN_FLAGS) || (flags & O_ACCMODE) == O_ACCMODE)
		return nfs_fail(-EINVAL, "open flags %#o are not supported",
				flags);
	rc = path_request_create(fs, path, NULL, call, &request);
	if (rc)
		return rc;
	request->flags = flags & O_CREAT ? flags : flags & ~O_EXCL;
	request->mode = mode;
	request->opened = file;
	return path_run(request, start_open);
}

static void start_fsync(struct fs_op *op, int status)
{
	(void)status;
	fs_fsync(op, path_finish);
}

int rdmanfs_fs_fsync(struct rdmanfs_fs_file *file,
		     const struct rdmanfs_fs_call *call)
{
	struct path_request *request;

	return path_request_on_file(file, false, call, &request) ?:
		       path_run(request, start_fsync);
}

static void closed(struct fs_op *op, int status)
{
	(void)status;
	path_finish(op, path_request_of(op)->status);
}

/* An application that then goes idle would leave the close half done. */
void path_close_and_finish(struct fs_op *op, int status)
{
	path_request_of(op)->status = status;
	fs_op_drop_files(op);
	fs_need_settled(op, op->inode, closed);
}

static void flushed(struct fs_op *op, int status)
{
	op->opened = op->file;
	path_close_and_finish(op, status);
}

static void flush(struct fs_op *op, int status)
{
	(void)status;
	fs_flush(op, flushed);
}

static void await_users(struct fs_op *op, int status)
{
	struct path_request *request = path_request_of(op);
	struct rdmanfs_fs_file *file = request->file;

	path_insist(op);
	request->file = NULL;
	file->closer = op;
	op->step = flush;
	/* The caller's use ends, and this request's. */
	if (atomic_fetch_sub(&file->users, 2) == 2)
		flush(op, status);
}

int rdmanfs_fs_close(struct rdmanfs_fs_file *file,
		     const struct rdmanfs_fs_call *call)
{
	struct path_request *request;

	return path_request_on_file(file, true, call, &request) ?:
		       path_run(request, await_users);
}
